import base64

from tests.clouds.amazon.parts import (
    GROUP,
    IMAGE,
    INSTANCE,
    RETAGGED,
    ROLE,
    SUBNET,
    TAGGED,
    VPC,
    ZONE,
    attribute,
    has_tags,
    ref,
    resource,
)
from tests.clouds.contract import Case

GATEWAYS = {"gateway": resource("EC2::InternetGateway"), "other": resource("EC2::InternetGateway")}
TABLE = resource("EC2::RouteTable", VpcId=ref("vpc"))
INTERFACE = resource("EC2::NetworkInterface", SubnetId=ref("subnet"))
SERVERS = SUBNET | {"one": INSTANCE, "two": INSTANCE}
SSH = {"IpProtocol": "tcp", "FromPort": "22", "ToPort": 22, "CidrIp": "192.0.2.0/24"}


def one(cloud, kind, filter_name, value):
    operation = f"describe_{kind}"
    [found] = cloud.all(
        "ec2", operation, kind.title().replace("_", ""), Filters=[{"Name": filter_name, "Values": [value]}]
    )
    return found


def retag(cloud, physical_id):
    cloud.ec2.create_tags(Resources=[physical_id], Tags=[{"Key": "changed", "Value": "by hand"}])


def tagged(kind, filter_name):
    return lambda cloud, key, properties: has_tags(one(cloud, kind, filter_name, key)["Tags"], properties)


def verify_vpc(cloud, vpc_id, properties):
    has_tags(one(cloud, "vpcs", "vpc-id", vpc_id)["Tags"], properties)
    answer = cloud.ec2.describe_vpc_attribute(VpcId=vpc_id, Attribute="enableDnsHostnames")
    assert answer["EnableDnsHostnames"]["Value"] == (properties["EnableDnsHostnames"] == "true")


def verify_subnet(cloud, subnet_id, properties):
    subnet = one(cloud, "subnets", "subnet-id", subnet_id)
    assert (subnet["AvailabilityZone"], subnet["MapPublicIpOnLaunch"]) == (ZONE, properties["MapPublicIpOnLaunch"])


def detach_gateway(cloud, physical_id):
    gateway = one(cloud, "internet_gateways", "attachment.vpc-id", vpc_id := physical_id.removeprefix("IGW|"))
    cloud.ec2.detach_internet_gateway(InternetGatewayId=gateway["InternetGatewayId"], VpcId=vpc_id)


def verify_route(cloud, physical_id, properties):
    table_id, destination = physical_id.split("|")
    routes = one(cloud, "route_tables", "route-table-id", table_id)["Routes"]
    [route] = [route for route in routes if route["DestinationCidrBlock"] == destination == "0.0.0.0/0"]
    assert [key for key in ("GatewayId", "NetworkInterfaceId") if route.get(key)] == [
        "GatewayId" if properties["GatewayId"] else "NetworkInterfaceId"
    ]


def reroute(cloud, physical_id):
    table_id, destination = physical_id.split("|")
    vpc_id = one(cloud, "route_tables", "route-table-id", table_id)["VpcId"]
    gateway_id = one(cloud, "internet_gateways", "attachment.vpc-id", vpc_id)["InternetGatewayId"]
    cloud.ec2.replace_route(RouteTableId=table_id, DestinationCidrBlock=destination, GatewayId=gateway_id)


def rules_of(cloud, group_id):
    return cloud.ec2.describe_security_group_rules(Filters=[{"Name": "group-id", "Values": [group_id]}])[
        "SecurityGroupRules"
    ]


def verify_group(cloud, group_id, properties):
    actual = [(rule["IsEgress"], rule["ToPort"], rule.get("Description") or None) for rule in rules_of(cloud, group_id)]
    inward = [(False, rule["ToPort"], rule.get("Description")) for rule in properties["SecurityGroupIngress"]]
    assert sorted(actual) == [*inward, (True, 443 if "SecurityGroupEgress" in properties else -1, None)]


def verify_rule(cloud, rule_id, properties):
    [rule] = cloud.ec2.describe_security_group_rules(SecurityGroupRuleIds=[rule_id])["SecurityGroupRules"]
    assert (rule["ToPort"], rule["Description"]) == (22, properties["Description"])
    assert [one for one in rules_of(cloud, rule["GroupId"]) if one["IsEgress"] == rule["IsEgress"]] == [rule]


def revoke(direction):
    def tamper(cloud, rule_id):
        [rule] = cloud.ec2.describe_security_group_rules(SecurityGroupRuleIds=[rule_id])["SecurityGroupRules"]
        getattr(cloud.ec2, f"revoke_security_group_{direction}")(
            GroupId=rule["GroupId"], SecurityGroupRuleIds=[rule_id]
        )

    return tamper


def verify_key(cloud, name, properties):
    has_tags((pair := one(cloud, "key_pairs", "key-name", name))["Tags"], properties)
    stored = cloud.ssm.get_parameter(Name=f"/ec2/keypair/{pair['KeyPairId']}", WithDecryption=True)["Parameter"]
    assert "PRIVATE KEY" in stored["Value"]


def verify_instance(cloud, instance_id, properties):
    instance = cloud.instance(instance_id)
    has_tags(instance["Tags"], properties)
    assert (instance["State"]["Name"], instance["InstanceType"]) == ("running", properties["InstanceType"])
    assert instance["SourceDestCheck"] == properties["SourceDestCheck"]
    assert ("IamInstanceProfile" in instance) == ("IamInstanceProfile" in properties)
    assert len(instance["SecurityGroups"]) == len(properties["SecurityGroupIds"])
    answer = cloud.ec2.describe_instance_attribute(InstanceId=instance_id, Attribute="userData")
    assert answer["UserData"]["Value"] == properties["UserData"]
    devices = {device["DeviceName"] for device in instance["BlockDeviceMappings"]}
    assert devices == {"/dev/sdb", properties["Volumes"][0]["Device"]}


def verify_interface(cloud, interface_id, properties):
    interface = one(cloud, "network_interfaces", "network-interface-id", interface_id)
    has_tags(interface["TagSet"], properties)
    assert interface["Description"] == properties["Description"]
    assert len(interface["PrivateIpAddresses"]) == 1 + properties["SecondaryPrivateIpAddressCount"]


def disassociate(cloud, address):
    cloud.ec2.disassociate_address(AssociationId=one(cloud, "addresses", "public-ip", address)["AssociationId"])


def verify_address(cloud, address, properties):
    has_tags((found := one(cloud, "addresses", "public-ip", address))["Tags"], properties)
    assert cloud.instance(found["InstanceId"])["PublicIpAddress"] == address


def verify_volume(cloud, volume_id, properties):
    has_tags((volume := one(cloud, "volumes", "volume-id", volume_id))["Tags"], properties)
    assert (volume["Size"], volume["VolumeType"]) == (int(properties["Size"]), properties["VolumeType"])


def verify_attachment(cloud, physical_id, properties):
    volume_id, instance_id = physical_id.split("|")
    [link] = one(cloud, "volumes", "volume-id", volume_id)["Attachments"]
    assert (link["InstanceId"], link["Device"]) == (instance_id, properties["Device"])


def detach_volume(cloud, physical_id):
    volume_id, instance_id = physical_id.split("|")
    cloud.ec2.detach_volume(VolumeId=volume_id, InstanceId=instance_id, Device="/dev/sdg")


def encoded(text):
    return base64.b64encode(text.encode()).decode()


CASES = [
    Case(
        "AWS::EC2::VPC",
        {"CidrBlock": "10.0.0.0/16", "EnableDnsHostnames": "true", "InstanceTenancy": "dedicated", **TAGGED},
        {"EnableDnsHostnames": "false", "InstanceTenancy": "default", **RETAGGED},
        lambda cloud, vpc_id: cloud.ec2.modify_vpc_attribute(VpcId=vpc_id, EnableDnsSupport={"Value": False}),
        "EnableDnsSupport",
        verify=verify_vpc,
    ),
    Case(
        "AWS::EC2::Subnet",
        SUBNET["subnet"]["properties"] | {"MapPublicIpOnLaunch": True},
        {"MapPublicIpOnLaunch": False},
        lambda cloud, key: cloud.ec2.modify_subnet_attribute(SubnetId=key, MapPublicIpOnLaunch={"Value": True}),
        "MapPublicIpOnLaunch",
        VPC,
        verify_subnet,
    ),
    Case(
        "AWS::EC2::InternetGateway",
        TAGGED,
        RETAGGED,
        retag,
        "Tags",
        verify=tagged("internet_gateways", "internet-gateway-id"),
    ),
    Case(
        "AWS::EC2::VPCGatewayAttachment",
        {"VpcId": ref("vpc"), "InternetGatewayId": ref("gateway")},
        {"InternetGatewayId": ref("other")},
        detach_gateway,
        None,
        VPC | GATEWAYS,
    ),
    Case(
        "AWS::EC2::RouteTable",
        {"VpcId": ref("vpc"), **TAGGED},
        RETAGGED,
        retag,
        "Tags",
        VPC,
        tagged("route_tables", "route-table-id"),
    ),
    Case(
        "AWS::EC2::Route",
        {"RouteTableId": ref("table"), "DestinationCidrBlock": "0.0.0.0/0", "GatewayId": ref("gateway")},
        {"GatewayId": None, "NetworkInterfaceId": ref("interface")},
        reroute,
        "NetworkInterfaceId",
        {
            **SUBNET,
            **GATEWAYS,
            "link": resource("EC2::VPCGatewayAttachment", VpcId=ref("vpc"), InternetGatewayId=ref("gateway")),
            "table": TABLE,
            "interface": INTERFACE,
        },
        verify_route,
    ),
    Case(
        "AWS::EC2::SubnetRouteTableAssociation",
        {"SubnetId": ref("subnet"), "RouteTableId": ref("table")},
        {"RouteTableId": ref("other")},
        lambda cloud, key: cloud.ec2.disassociate_route_table(AssociationId=key),
        None,
        SUBNET | {"table": TABLE, "other": TABLE},
        lambda cloud, key, properties: one(cloud, "route_tables", "association.route-table-association-id", key),
        is_replaced=True,
    ),
    Case(
        "AWS::EC2::SecurityGroup",
        GROUP["properties"] | {"SecurityGroupIngress": [SSH, SSH | {"FromPort": 80, "ToPort": 80}]},
        {
            "SecurityGroupIngress": [
                SSH | {"Description": "for staff"},
                {"IpProtocol": 17, "FromPort": 53, "ToPort": 53, "SourceSecurityGroupId": ref("peer")},
            ],
            "SecurityGroupEgress": [{"IpProtocol": "tcp", "FromPort": 443, "ToPort": 443, "CidrIpv6": "::/0"}],
        },
        lambda cloud, key: cloud.ec2.authorize_security_group_ingress(GroupId=key, **SSH | {"FromPort": 1}),
        "SecurityGroupIngress",
        VPC | {"peer": GROUP},
        verify_group,
    ),
    *(
        Case(
            f"AWS::EC2::SecurityGroup{direction.title()}",
            SSH | {"GroupId": attribute("group", "GroupId"), "Description": "first"},
            {"Description": "second"},
            revoke(direction),
            None,
            VPC | {"group": resource("EC2::SecurityGroup", **GROUP["properties"], SecurityGroupIngress=[])},
            verify_rule,
        )
        for direction in ("ingress", "egress")
    ),
    Case(
        "AWS::EC2::KeyPair",
        {"KeyName": "{unique}", "KeyType": "ed25519", **TAGGED},
        RETAGGED,
        lambda cloud, name: retag(cloud, one(cloud, "key_pairs", "key-name", name)["KeyPairId"]),
        "Tags",
        verify=verify_key,
    ),
    Case(
        "AWS::EC2::Instance",
        {
            "ImageId": IMAGE,
            "InstanceType": "t3.micro",
            "SubnetId": ref("subnet"),
            "SecurityGroupIds": [ref("group")],
            "UserData": encoded("#!/bin/sh\necho one"),
            "BlockDeviceMappings": [
                {"DeviceName": "/dev/sdb", "Ebs": {"VolumeSize": "9", "DeleteOnTermination": True}}
            ],
            "Volumes": [{"Device": "/dev/sdf", "VolumeId": ref("volume")}],
            "SourceDestCheck": False,
            **TAGGED,
        },
        {
            "InstanceType": "t3.large",
            "SecurityGroupIds": [ref("group"), ref("other")],
            "UserData": encoded("#!/bin/sh\necho two"),
            "Volumes": [{"Device": "/dev/sdg", "VolumeId": ref("volume")}],
            "SourceDestCheck": True,
            "IamInstanceProfile": ref("profile"),
            **RETAGGED,
        },
        lambda cloud, key: cloud.ec2.modify_instance_attribute(InstanceId=key, InstanceType={"Value": "t3.nano"}),
        "InstanceType",
        {
            **SUBNET,
            "group": GROUP,
            "other": GROUP,
            "volume": resource("EC2::Volume", Size=1, AvailabilityZone=ZONE),
            "role": ROLE,
            "profile": resource("IAM::InstanceProfile", Roles=[ref("role")]),
        },
        verify_instance,
    ),
    Case(
        "AWS::EC2::NetworkInterface",
        {"SubnetId": ref("subnet"), "Description": "first", "SecondaryPrivateIpAddressCount": 2, **TAGGED},
        {"Description": "second", "SecondaryPrivateIpAddressCount": 1, "GroupSet": [ref("group")], **RETAGGED},
        lambda cloud, key: cloud.ec2.assign_private_ip_addresses(
            NetworkInterfaceId=key, SecondaryPrivateIpAddressCount=1
        ),
        "SecondaryPrivateIpAddressCount",
        SUBNET | {"group": GROUP},
        verify_interface,
    ),
    Case(
        "AWS::EC2::EIP",
        {"Domain": "vpc", "InstanceId": ref("one"), **TAGGED},
        {"InstanceId": ref("two"), **RETAGGED},
        disassociate,
        "InstanceId",
        SERVERS,
        verify_address,
    ),
    Case(
        "AWS::EC2::EIPAssociation",
        {"AllocationId": attribute("address", "AllocationId"), "InstanceId": ref("one")},
        {"InstanceId": None, "NetworkInterfaceId": ref("interface")},
        lambda cloud, key: cloud.ec2.disassociate_address(AssociationId=key),
        None,
        SUBNET | {"one": INSTANCE, "interface": INTERFACE, "address": resource("EC2::EIP")},
        lambda cloud, key, properties: one(cloud, "addresses", "association-id", key),
        is_replaced=True,
    ),
    Case(
        "AWS::EC2::Volume",
        {"AvailabilityZone": ZONE, "Size": "1", "VolumeType": "gp2", "Encrypted": "true", **TAGGED},
        {"Size": 2, "VolumeType": "gp3", **RETAGGED},
        retag,
        "Tags",
        verify=verify_volume,
    ),
    Case(
        "AWS::EC2::VolumeAttachment",
        {"VolumeId": ref("volume"), "InstanceId": ref("one"), "Device": "/dev/sdf"},
        {"InstanceId": ref("two"), "Device": "/dev/sdg"},
        detach_volume,
        None,
        SERVERS | {"volume": resource("EC2::Volume", Size=1, AvailabilityZone=attribute("one", "AvailabilityZone"))},
        verify_attachment,
        is_replaced=True,
    ),
]
