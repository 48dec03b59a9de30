"""What CloudFormation's language asks of the account."""

import pytest

from heat_like.errors import HeatLikeError
from tests.clouds.amazon.cloud import IMAGE_PARAMETER
from tests.clouds.amazon.parts import IMAGE
from tests.support import aws

NOTHING = "Resources: {Nothing: {Type: OS::Heat::None}}\n"


def create(stack, body, name="s", **source):
    assert stack.engine.create(aws(body), name, provider="amazon", **source) == "CREATE_COMPLETE", stack.engine.reason()
    return stack.engine.outputs()


def test_ssm_parameter_types(account, stack, later):
    for name, value, kind in [("/t/word", "hello", "String"), ("/t/list", "a,b", "StringList")]:
        account.ssm.put_parameter(Name=name, Value=value, Type=kind)
        later(account.ssm.delete_parameter, Name=name)
    body = f"""
        Parameters:
          Word: {{Type: 'AWS::SSM::Parameter::Value<String>', Default: /t/word}}
          List: {{Type: 'AWS::SSM::Parameter::Value<List<String>>', Default: /t/list}}
          Name: {{Type: 'AWS::SSM::Parameter::Name', Default: /t/word}}
          Image: {{Type: 'AWS::SSM::Parameter::Value<AWS::EC2::Image::Id>', Default: {IMAGE_PARAMETER}}}
        Outputs: {{o: {{Value: [!Ref Word, !Ref List, !Ref Name, !Ref Image]}}}}
        {NOTHING}"""
    assert create(stack, body) == {"o": ["hello", ["a", "b"], "/t/word", account.image()]}


@pytest.mark.parametrize(
    ("kind", "value", "words"),
    [
        ("AWS::EC2::AvailabilityZone::Name", "us-east-1z", "no availability zone"),
        ("AWS::EC2::Image::Id", "ami-00000000", "no image"),
        ("AWS::EC2::Instance::Id", "i-00000000", "no instance"),
        ("AWS::EC2::KeyPair::KeyName", "*", "no key pair"),
        ("AWS::EC2::SecurityGroup::GroupName", "def*", "no security group"),
        ("AWS::EC2::SecurityGroup::Id", "sg-00000000", "no security group"),
        ("AWS::EC2::Volume::Id", "vol-00000000", "no volume"),
        ("AWS::EC2::VPC::Id", "vpc-00000000", "no VPC"),
        ("AWS::Route53::HostedZone::Id", "Z0", "no hosted zone"),
        ("List<AWS::EC2::Subnet::Id>", "subnet-00000000", "no subnet"),
        ("AWS::SSM::Parameter::Value<String>", "/t/none", "no SSM parameter"),
    ],
)
def test_a_parameter_must_name_what_exists(amazon_cloud, engine, kind, value, words):
    with pytest.raises(HeatLikeError, match=words):
        engine.create(
            aws(f"Parameters: {{P: {{Type: '{kind}'}}}}\n{NOTHING}"), provider="amazon", parameters={"P": value}
        )


def test_a_secure_string_is_not_read(account, engine, later):
    account.ssm.put_parameter(Name="/t/secret", Value="swordfish", Type="SecureString")
    later(account.ssm.delete_parameter, Name="/t/secret")
    body = f"Parameters: {{P: {{Type: 'AWS::SSM::Parameter::Value<String>', Default: /t/secret}}}}\n{NOTHING}"
    with pytest.raises(HeatLikeError, match="is a SecureString"):
        engine.create(aws(body), provider="amazon")


def test_the_region_and_its_zones(account, stack, monkeypatch):
    monkeypatch.setenv("AWS_REGION", "eu-central-1")
    body = """
        Resources: {Bucket: {Type: AWS::S3::Bucket}}
        Outputs:
          place: {Value: !Sub '${AWS::Partition} ${AWS::Region} ${AWS::AccountId} ${AWS::URLSuffix}'}
          zones: {Value: !GetAZs ''}
          elsewhere: {Value: !Select [0, !GetAZs us-east-1]}
          site: {Value: !GetAtt Bucket.WebsiteURL}
    """
    assert create(stack, body) == {
        "place": f"aws eu-central-1 {account.id} amazonaws.com",
        "zones": ["eu-central-1a", "eu-central-1b", "eu-central-1c"],
        "elsewhere": "us-east-1a",
        "site": f"http://{(bucket := stack.engine.ids()['Bucket'])}.s3-website.eu-central-1.amazonaws.com",
    }
    assert account.s3.get_bucket_location(Bucket=bucket)["LocationConstraint"] == "eu-central-1"


def test_one_stack_imports_what_another_exports(account, stack):
    network = """
        Resources: {Vpc: {Type: AWS::EC2::VPC, Properties: {CidrBlock: 10.0.0.0/16}}}
        Outputs: {Id: {Value: !Ref Vpc, Export: {Name: !Sub '${AWS::StackName}-vpc'}}}
    """
    subnet = """
        Resources:
          Subnet: {Type: AWS::EC2::Subnet, Properties: {VpcId: !ImportValue network-vpc, CidrBlock: 10.0.1.0/24}}
        Outputs: {Id: {Value: !GetAtt Subnet.VpcId}}
    """
    exported, network_id = create(stack, network, "network"), stack.engine.id
    assert create(stack, subnet, "subnet") == exported
    stack.delete()
    stack.engine.id = network_id


def test_user_data_is_encoded_once_and_no_value_is_left_out(account, stack):
    body = f"""
        Resources:
          Server:
            Type: AWS::EC2::Instance
            Properties:
              ImageId: {IMAGE}
              KeyName: !Ref AWS::NoValue
              UserData: {{Fn::Base64: 'hé'}}
              Tags: [{{Key: a, Value: true}}, !Ref AWS::NoValue]
        Outputs: {{o: {{Value: !GetAtt Server.State.Name}}}}
    """
    assert create(stack, body) == {"o": "running"}
    server = stack.engine.ids()["Server"]
    assert account.ec2.describe_instance_attribute(InstanceId=server, Attribute="userData")["UserData"] == {
        "Value": "aMOp"
    }
    assert {"Key": "a", "Value": "true"} in account.instance(server)["Tags"]


def test_an_unsupported_property_validates_and_is_refused_by_name(account, cli, write):
    body = "Resources: {Bucket: {Type: AWS::S3::Bucket, Properties: {MetricsConfigurations: [{Id: all}]}}}"
    path, words = write("t.yaml", aws(body)), 'resource "Bucket", property "MetricsConfigurations": it is not supported'
    validated = cli("validate", path, "--provider", "amazon")
    assert validated.status == 0
    assert f"warning: {words}" in validated.err
    created = cli("stack", "create", "s", "-t", path, "--provider", "amazon")
    assert created.status == 1
    assert words in created.err
