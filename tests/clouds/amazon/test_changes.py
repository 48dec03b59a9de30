import json

from tests.clouds.amazon.parts import GROUP, IMAGE, INSTANCE, ROLE, SUBNET, ZONE, attribute, policy, ref, resource, tags

PUBLIC_KEY = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAABAgMEBQYHCAkKCwwNDg8QERITFBUWFxgZGhscHR4f"


def changed(one, **properties):
    return one | {"properties": one["properties"] | properties}


def test_a_network_without_depends_on(account, stack):
    resources = SUBNET | {
        "gateway": resource("EC2::InternetGateway"),
        "link": resource("EC2::VPCGatewayAttachment", VpcId=ref("vpc"), InternetGatewayId=ref("gateway")),
        "table": resource("EC2::RouteTable", VpcId=ref("vpc")),
        "route": resource(
            "EC2::Route", RouteTableId=ref("table"), DestinationCidrBlock="0.0.0.0/0", GatewayId=ref("gateway")
        ),
        "server": changed(INSTANCE, PrivateIpAddress="10.0.1.9"),
        "address": resource("EC2::EIP", InstanceId=ref("server")),
    }
    names = {
        "vpc": ["CidrBlock", "DefaultSecurityGroup", "DefaultNetworkAcl"],
        "subnet": ["AvailabilityZone", "NetworkAclAssociationId"],
        "server": ["PrivateIp", "PublicIp", "VpcId"],
    }
    ids = stack.create(resources, **{name: attribute(owner, name) for owner in names for name in names[owner]})
    assert set(stack.engine.resources("required_by")["link"]) == {"route", "server", "address"}
    assert (ids["link"], ids["route"]) == (f"IGW|{ids['vpc']}", f"{ids['table']}|0.0.0.0/0")
    in_vpc = f"[?VpcId == '{ids['vpc']}']"
    [acl] = account.all("ec2", "describe_network_acls", f"NetworkAcls{in_vpc}")
    assert stack.engine.outputs() == {
        "CidrBlock": "10.0.0.0/16",
        "DefaultSecurityGroup": account.all("ec2", "describe_security_groups", f"SecurityGroups{in_vpc}.GroupId")[0],
        "DefaultNetworkAcl": acl["NetworkAclId"],
        "AvailabilityZone": ZONE,
        "NetworkAclAssociationId": acl["Associations"][0]["NetworkAclAssociationId"],
        "PrivateIp": "10.0.1.9",
        "PublicIp": ids["address"],
        "VpcId": ids["vpc"],
    }


def test_suspend_stops_an_instance_and_resume_starts_it(account, stack):
    server = stack.create(SUBNET | {"server": INSTANCE})["server"]
    for action, state in [("SUSPEND", "stopped"), ("RESUME", "running")]:
        assert stack.engine.act(action) == f"{action}_COMPLETE", stack.engine.reason()
        assert account.instance(server)["State"]["Name"] == state


def test_an_update_leaves_a_stopped_instance_stopped(account, stack):
    server = stack.create(SUBNET | {"server": INSTANCE})["server"]
    account.ec2.stop_instances(InstanceIds=[server])
    stack.update(SUBNET | {"server": changed(INSTANCE, InstanceType="t3.large")})
    assert account.instance(server)["State"]["Name"] == "stopped"


def test_an_instance_with_many_options_changes_in_place(account, stack):
    around = SUBNET | {"group": GROUP, "role": ROLE}
    around |= {name: resource("IAM::InstanceProfile", Roles=[ref("role")]) for name in ("one", "two")}
    interface = {
        "DeviceIndex": "0",
        "SubnetId": ref("subnet"),
        "GroupSet": [ref("group")],
        "AssociatePublicIpAddress": "true",
    }
    server = resource(
        "EC2::Instance",
        ImageId=IMAGE,
        NetworkInterfaces=[interface],
        IamInstanceProfile=ref("one"),
        DisableApiTermination=True,
        MetadataOptions={"HttpTokens": "required"},
        BlockDeviceMappings=[{"DeviceName": "/dev/sdb", "Ebs": {"VolumeSize": 1, "DeleteOnTermination": False}}],
        PropagateTagsToVolumeOnCreation=True,
        Tags=tags(team="a"),
    )
    ids = stack.create(around | {"server": server})
    other = changed(
        server,
        IamInstanceProfile=ref("two"),
        DisableApiTermination=None,
        MetadataOptions={"HttpTokens": "optional"},
        BlockDeviceMappings=[{"DeviceName": "/dev/sdb", "Ebs": {"VolumeSize": 1, "DeleteOnTermination": True}}],
    )
    assert stack.update(around | {"server": other}) == ids
    links = f"IamInstanceProfileAssociations[?InstanceId == '{ids['server']}'].IamInstanceProfile.Arn"
    [arn] = account.all("ec2", "describe_iam_instance_profile_associations", links)
    assert arn.endswith(ids["two"])


def test_a_replaced_instance_hands_over_its_volume_and_its_address(account, stack):
    around = SUBNET | {
        "key": resource("EC2::KeyPair", KeyName="imported", PublicKeyMaterial=PUBLIC_KEY),
        "volume": resource("EC2::Volume", Size=1, AvailabilityZone=ZONE),
        "address": resource("EC2::EIP", InstanceId=ref("server")),
    }
    server = changed(INSTANCE, Volumes=[{"Device": "/dev/sdf", "VolumeId": ref("volume")}])
    old = stack.create(around | {"server": server})
    new = stack.update(around | {"server": changed(server, KeyName=ref("key"))})
    assert [name for name in old if old[name] != new[name]] == ["server"]
    assert account.instance(new["server"])["PublicIpAddress"] == old["address"]


def test_a_volume_is_never_replaced(account, stack):
    volume = resource("EC2::Volume", Size=1, AvailabilityZone=ZONE)
    ids = stack.create({"it": volume})
    stack.update(
        {"it": changed(volume, AvailabilityZone="us-east-1b")}, fails="AvailabilityZone of a volume cannot change"
    )
    assert stack.update({"it": volume}) == ids


def test_a_named_role_is_replaced_under_its_name(account, later, stack):
    document = json.dumps(policy("s3:GetObject", Resource="*"))
    arn = account.iam.create_policy(PolicyName="read", PolicyDocument=document)["Policy"]["Arn"]
    later(account.iam.delete_policy, PolicyArn=arn)
    role = changed(ROLE, RoleName="named", ManagedPolicyArns=[arn], PermissionsBoundary=arn)
    stack.create({"it": role})
    stack.update({"it": (moved := changed(role, Path="/moved/"))}, arn=attribute("it", "Arn"))
    assert stack.engine.outputs() == {"arn": f"arn:aws:iam::{account.id}:role/moved/named"}
    stack.update({"it": changed(moved, ManagedPolicyArns=None, PermissionsBoundary=None)})
    assert account.iam.list_attached_role_policies(RoleName="named")["AttachedPolicies"] == []
    assert "PermissionsBoundary" not in account.iam.get_role(RoleName="named")["Role"]


def test_an_interface_changes_its_listed_addresses(account, stack):
    def interface(*ends):
        listed = [{"PrivateIpAddress": f"10.0.1.{end}", "Primary": end == 5} for end in (5, *ends)]
        return SUBNET | {"it": resource("EC2::NetworkInterface", SubnetId=ref("subnet"), PrivateIpAddresses=listed)}

    ids = stack.create(interface(6, 7))
    assert stack.update(interface(7, 8), others=attribute("it", "SecondaryPrivateIpAddresses")) == ids
    assert sorted(stack.engine.outputs()["others"]) == ["10.0.1.7", "10.0.1.8"]


def test_generated_fifo_names_and_undone_settings(account, stack):
    def resources(**settings):
        return {
            "queue": resource("SQS::Queue", FifoQueue="true", **settings),
            "topic": resource("SNS::Topic", FifoTopic="true", **settings),
        }

    ids = stack.create(resources(ContentBasedDeduplication=True, KmsMasterKeyId="alias/k"), name="x" * 90)
    assert [name[-5:] for name in ids.values()] == [".fifo", ".fifo"]
    assert stack.update(resources()) == ids
    queue = account.sqs.get_queue_attributes(QueueUrl=ids["queue"], AttributeNames=["All"])["Attributes"]
    for actual in (queue, account.sns.get_topic_attributes(TopicArn=ids["topic"])["Attributes"]):
        assert (actual["ContentBasedDeduplication"], actual.get("KmsMasterKeyId") or None) == ("false", None)
