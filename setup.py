"""Packaging. Template versions, resource types and all else that a plug-in can add are registered here."""

from pathlib import Path

from setuptools import find_packages, setup

HOT_VERSIONS = {
    "2013-05-23": None,
    "2014-10-16": None,
    "2015-04-30": None,
    "2015-10-15": None,
    "2016-04-08": None,
    "2016-10-14": "newton",
    "2017-02-24": "ocata",
    "2017-09-01": "pike",
    "2018-03-02": "queens",
    "2018-08-31": "rocky",
    "2021-04-16": "wallaby",
}

TEMPLATES = [
    "AWSTemplateFormatVersion.2010-09-09 = heat_like.template.cfn.versions:Aws20100909",
    "HeatTemplateFormatVersion.2012-12-12 = heat_like.template.cfn.versions:Heat20121212",
    *(
        f"heat_template_version.{name} = heat_like.template.hot.versions:Hot{date.replace('-', '')}"
        for date, release in HOT_VERSIONS.items()
        for name in (date, release)
        if name
    ),
    *(
        f"tosca_definitions_version.{name} = heat_like.template.tosca.versions:Tosca1{minor}"
        for minor in range(4)
        for name in (f"tosca_simple_yaml_1_{minor}", f"http://docs.oasis-open.org/tosca/ns/simple/yaml/1.{minor}")
    ),
    "tosca_definitions_version.tosca_simple_yaml_1_0_0 = heat_like.template.tosca.versions:Tosca10",
    "tosca_definitions_version.tosca_2_0 = heat_like.template.tosca.versions:Tosca20",
]

RESOURCE_TYPES = [
    "OS::Heat::None = heat_like.resources.builtin.values:Nothing",
    "OS::Heat::Value = heat_like.resources.builtin.values:Value",
    "OS::Heat::RandomString = heat_like.resources.builtin.random_string:RandomString",
    "OS::Heat::TestResource = heat_like.resources.builtin.waiting:TestResource",
    "OS::Heat::Delay = heat_like.resources.builtin.waiting:Delay",
    "OS::Heat::ResourceGroup = heat_like.resources.builtin.groups:ResourceGroup",
    "OS::Heat::ResourceChain = heat_like.resources.builtin.groups:ResourceChain",
    "OS::Heat::SoftwareConfig = heat_like.resources.builtin.configs:SoftwareConfig",
    "OS::Heat::StructuredConfig = heat_like.resources.builtin.configs:StructuredConfig",
    "OS::Heat::CloudConfig = heat_like.resources.builtin.configs:CloudConfig",
    "OS::Heat::MultipartMime = heat_like.resources.builtin.configs:MultipartMime",
    "OS::Heat::SoftwareComponent = heat_like.resources.builtin.configs:SoftwareComponent",
    "OS::Heat::SoftwareDeployment = heat_like.resources.builtin.deployments:SoftwareDeployment",
    "OS::Heat::StructuredDeployment = heat_like.resources.builtin.deployments:StructuredDeployment",
    "OS::Heat::DeployedServer = heat_like.resources.builtin.deployments:DeployedServer",
    "OS::Heat::SoftwareDeploymentGroup = heat_like.resources.builtin.deployment_groups:SoftwareDeploymentGroup",
    "OS::Heat::StructuredDeploymentGroup = heat_like.resources.builtin.deployment_groups:StructuredDeploymentGroup",
    "OS::Heat::SoftwareDeployments = heat_like.resources.builtin.deployment_groups:SoftwareDeploymentGroup",
    "OS::Heat::StructuredDeployments = heat_like.resources.builtin.deployment_groups:StructuredDeploymentGroup",
    "OS::Heat::AutoScalingGroup = heat_like.resources.builtin.scaling:AutoScalingGroup",
    "OS::Heat::ScalingPolicy = heat_like.resources.builtin.scaling:ScalingPolicy",
    "OS::Heat::WaitCondition = heat_like.resources.builtin.wait_conditions:WaitCondition",
    "OS::Heat::WaitConditionHandle = heat_like.resources.builtin.wait_conditions:WaitConditionHandle",
    "OS::Heat::UpdateWaitConditionHandle = heat_like.resources.builtin.wait_conditions:UpdateWaitConditionHandle",
    "OS::Heat::Stack = heat_like.resources.builtin.stacks:Stack",
    "AWS::CloudFormation::Stack = heat_like.resources.builtin.stacks:AwsStack",
    "AWS::CloudFormation::WaitCondition = heat_like.resources.builtin.wait_conditions:AwsWaitCondition",
    "AWS::CloudFormation::WaitConditionHandle = heat_like.resources.builtin.wait_conditions:AwsWaitConditionHandle",
    "Local::File = heat_like.resources.local.file:File",
    "Local::Command = heat_like.resources.local.command:Command",
]

# By module of heat_like.resources. A class is named as the last part of its type.
CLOUD_TYPES = {
    "openstack.neutron.networks": ["OS::Neutron::Net", "OS::Neutron::ProviderNet"],
    "openstack.neutron.subnets": ["OS::Neutron::Subnet", "OS::Neutron::SubnetPool"],
    "openstack.neutron.ports": ["OS::Neutron::Port"],
    "openstack.neutron.routers": ["OS::Neutron::Router"],
    "openstack.neutron.router_parts": [
        "OS::Neutron::RouterInterface",
        "OS::Neutron::RouterGateway",
        "OS::Neutron::ExtraRoute",
    ],
    "openstack.neutron.floating_ips": ["OS::Neutron::FloatingIP", "OS::Neutron::FloatingIPAssociation"],
    "openstack.neutron.security_groups": ["OS::Neutron::SecurityGroup", "OS::Neutron::SecurityGroupRule"],
    "openstack.nova.server": ["OS::Nova::Server"],
    "openstack.nova.key_pairs": ["OS::Nova::KeyPair"],
    "openstack.nova.flavors": ["OS::Nova::Flavor"],
    "openstack.nova.server_groups": ["OS::Nova::ServerGroup"],
    "openstack.cinder.volumes": ["OS::Cinder::Volume"],
    "openstack.cinder.attachments": ["OS::Cinder::VolumeAttachment"],
    "openstack.cinder.volume_types": ["OS::Cinder::VolumeType"],
    "openstack.glance": ["OS::Glance::WebImage"],
    "openstack.keystone.identities": [
        "OS::Keystone::Project",
        "OS::Keystone::User",
        "OS::Keystone::Group",
        "OS::Keystone::Role",
    ],
    "openstack.keystone.assignments": ["OS::Keystone::UserRoleAssignment", "OS::Keystone::GroupRoleAssignment"],
    # TYPE@PROVIDER takes the place of TYPE in the stacks of that provider.
    "openstack.lookalikes.instance": ["AWS::EC2::Instance@openstack"],
    "openstack.lookalikes.networking": [
        "AWS::EC2::SecurityGroup@openstack",
        "AWS::EC2::EIP@openstack",
        "AWS::EC2::EIPAssociation@openstack",
    ],
    "openstack.lookalikes.volumes": ["AWS::EC2::Volume@openstack", "AWS::EC2::VolumeAttachment@openstack"],
    "kubernetes.objects": ["Kubernetes::Object"],
    "amazon.ec2.networks": [
        "AWS::EC2::VPC",
        "AWS::EC2::Subnet",
        "AWS::EC2::InternetGateway",
        "AWS::EC2::VPCGatewayAttachment",
    ],
    "amazon.ec2.routes": ["AWS::EC2::RouteTable", "AWS::EC2::Route", "AWS::EC2::SubnetRouteTableAssociation"],
    "amazon.ec2.security_groups": [
        "AWS::EC2::SecurityGroup",
        "AWS::EC2::SecurityGroupIngress",
        "AWS::EC2::SecurityGroupEgress",
    ],
    "amazon.ec2.key_pairs": ["AWS::EC2::KeyPair"],
    "amazon.ec2.instances": ["AWS::EC2::Instance"],
    "amazon.ec2.interfaces": ["AWS::EC2::NetworkInterface"],
    "amazon.ec2.addresses": ["AWS::EC2::EIP", "AWS::EC2::EIPAssociation"],
    "amazon.ec2.volumes": ["AWS::EC2::Volume", "AWS::EC2::VolumeAttachment"],
    "amazon.s3.buckets": ["AWS::S3::Bucket", "AWS::S3::BucketPolicy"],
    "amazon.sqs": ["AWS::SQS::Queue"],
    "amazon.sns": ["AWS::SNS::Topic"],
    "amazon.iam": ["AWS::IAM::Role", "AWS::IAM::RolePolicy", "AWS::IAM::InstanceProfile"],
}
RESOURCE_TYPES += [
    f"{name} = heat_like.resources.{module}:{name.partition('@')[0].rpartition('::')[2]}"
    for module, names in CLOUD_TYPES.items()
    for name in names
]

# Each is in heat_like.resources.CLOUD.lookups, under its name in capitals.
CLOUD_CONSTRAINTS = {
    "openstack": {
        "cinder": "backup snapshot volume vtype",
        "glance": "image",
        "keystone": "domain group project region role service user",
        "neutron": "address_scope floatingip network port qos_policy router security_group segment subnet subnetpool",
        "nova": "flavor keypair network server",
    },
    "amazon": {
        "aws": "availability_zone hosted_zone image instance key_pair security_group security_group_name"
        " ssm_parameter subnet volume vpc"
    },
}

CONSTRAINTS = [
    f"{name} = heat_like.template.inputs.formats:{name}"
    for name in (
        "cron_expression",
        "dns_domain",
        "dns_name",
        "expiration",
        "ip_addr",
        "ip_or_cidr",
        "iso_8601",
        "json_string",
        "mac_addr",
        "net_cidr",
        "rel_dns_name",
        "timezone",
    )
] + [
    f"{service}.{name} = heat_like.resources.{cloud}.lookups:{service.upper()}_{name.upper()}"
    for cloud, services in CLOUD_CONSTRAINTS.items()
    for service, names in services.items()
    for name in names.split()
]

USER_EXTRAS = {
    "ansible": ["ansible-core>=2.16"],
    "aws": ["boto3>=1.41.1"],
    "cron": ["croniter>=2"],
    "eventlet": ["eventlet>=0.39"],
    "http-basic": ["bcrypt>=4", "oslo.policy>=4.4"],
    "keystone": ["keystonemiddleware>=10.7", "oslo.policy>=4.4", "WebOb>=1.8"],
    "kubernetes": ["kubernetes>=31"],
    "mariadb": ["PyMySQL>=1.1"],
    "openstack": ["openstacksdk>=4"],
    "postgresql": ["psycopg[binary]>=3.2"],
}
ALL = sorted({requirement for extra in USER_EXTRAS.values() for requirement in extra})
STOCK_CLIENTS = ["openstacksdk", "python-heatclient", "python-openstackclient"]
TEST = [
    *ALL,
    *STOCK_CLIENTS,
    "hypothesis>=6.100",
    "jinja2",
    "markdown-it-py>=3",
    "pip",
    "playwright>=1.45",
    "pytest>=8",
    "pytest-timeout",
    "pytest-xdist",
    "setuptools>=70.1",
    "tzdata",
]
LINT = [
    "ruff",
    "mypy",
    "import-linter",
    "reno",
    "types-PyYAML",
    "types-cachetools",
    "types-croniter",
    "types-regex",
    "types-requests",
    "types-six",
]

setup(
    name="heat-like",
    version="0.1.0",
    description="One orchestration service for Heat (HOT), CloudFormation and TOSCA templates",
    long_description=Path(__file__).with_name("README.md").read_text(encoding="utf-8"),
    long_description_content_type="text/markdown",
    python_requires=">=3.11",
    classifiers=[
        "Operating System :: POSIX",
        *(f"Programming Language :: Python :: 3.{minor}" for minor in (11, 12, 13)),
    ],
    packages=find_packages(include=["heat_like", "heat_like.*"]),
    package_data={
        "heat_like": ["py.typed"],
        "heat_like.api.page": ["static/*"],
        "heat_like.translate.exporters.ansible": ["payload/*.py"],
        "heat_like.translate.providers": ["*/*.yaml"],
    },
    install_requires=[
        "alembic>=1.13",
        "cachetools>=5.3",
        "cheroot>=11.1,<12",
        "cryptography>=42",
        "falcon>=4",
        "oslo.config>=9.4",
        "oslo.log>=6",
        "oslo.messaging>=16",
        "platformdirs>=4",
        "prettytable>=3.10",
        "prometheus-client>=0.20",
        "PyYAML>=6",
        "regex>=2024.4",
        "requests>=2.32",
        "shtab>=1.14",
        "six>=1.16",
        "SQLAlchemy>=2.0",
        "stevedore>=5.2",
        "yaql>=3.0",
    ],
    extras_require={**USER_EXTRAS, "all": ALL, "test": TEST, "lint": LINT},
    entry_points={
        "console_scripts": ["heat-like = heat_like.cli.main:main"],
        "oslo.config.opts": ["heat_like = heat_like.config:list_options"],
        "oslo.policy.policies": ["heat_like = heat_like.api.policy:list_rules"],
        "heat_like.templates": TEMPLATES,
        "heat_like.resource_types": RESOURCE_TYPES,
        "heat_like.constraints": CONSTRAINTS,
        "heat_like.providers": [
            f"{name.lower()} = heat_like.translate.providers:{name}" for name in ("OpenStack", "Amazon", "Kubernetes")
        ],
        "heat_like.exporters": [
            f"{name.lower()} = heat_like.translate.exporters.{name.lower()}:{name}"
            for name in ("Ansible", "Kubernetes", "Hot", "CloudFormation")
        ],
    },
)
