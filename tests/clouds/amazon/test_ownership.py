"""No type takes over, changes or deletes what was there before it."""

import json

from tests.clouds.amazon.parts import ROLE, attribute, policy, ref, resource, tags, trust

TAKEN = "already exists, and is not this resource's"
READ = policy("s3:GetObject", Resource="*")


def refuse_each(account, stack, resources, words=TAKEN):
    before = account.listing()
    for one in resources:
        stack.create({"it": one}, fails=words)
        stack.delete()
        assert account.listing() == before, one


def test_names_that_are_taken(account, later, stack):
    name = account.unique
    later(account.sqs.delete_queue, QueueUrl=(url := account.sqs.create_queue(QueueName=name)["QueueUrl"]))
    later(account.sns.delete_topic, TopicArn=account.sns.create_topic(Name=name)["TopicArn"])
    account.s3.create_bucket(Bucket=name)
    later(account.s3.delete_bucket, Bucket=name)
    public = policy("s3:GetObject", Principal="*", Resource=f"arn:aws:s3:::{name}/*")
    account.s3.put_bucket_policy(Bucket=name, Policy=json.dumps(public))
    account.iam.create_role(RoleName=name, AssumeRolePolicyDocument=json.dumps(trust()))
    later(account.iam.delete_role, RoleName=name)
    account.iam.put_role_policy(RoleName=name, PolicyName="read", PolicyDocument=json.dumps(READ))
    later(account.iam.delete_role_policy, RoleName=name, PolicyName="read")
    account.ec2.create_key_pair(KeyName=name)
    later(account.ec2.delete_key_pair, KeyName=name)
    same = [
        resource("SQS::Queue", QueueName=name),
        resource("SNS::Topic", TopicName=name),
        resource("S3::Bucket", BucketName=name),
        resource("S3::BucketPolicy", Bucket=name, PolicyDocument=public),
        resource("IAM::Role", RoleName=name, AssumeRolePolicyDocument=trust()),
        resource("IAM::RolePolicy", RoleName=name, PolicyName="read", PolicyDocument=READ),
    ]
    refuse_each(account, stack, same)
    refuse_each(account, stack, [resource("EC2::KeyPair", KeyName=name)], "InvalidKeyPair.Duplicate")
    assert json.loads(account.s3.get_bucket_policy(Bucket=name)["Policy"]) == public
    assert not account.sqs.list_queue_tags(QueueUrl=url).get("Tags")


def test_links_that_exist(account, later, stack):
    ec2 = account.ec2
    later(ec2.delete_vpc, **(vpc := {"VpcId": ec2.create_vpc(CidrBlock="10.0.0.0/16")["Vpc"]["VpcId"]}))
    subnet = {"SubnetId": ec2.create_subnet(**vpc, CidrBlock="10.0.1.0/24")["Subnet"]["SubnetId"]}
    later(ec2.delete_subnet, **subnet)
    gateway = {"InternetGatewayId": ec2.create_internet_gateway()["InternetGateway"]["InternetGatewayId"]}
    later(ec2.delete_internet_gateway, **gateway)
    ec2.attach_internet_gateway(**vpc, **gateway)
    later(ec2.detach_internet_gateway, **vpc, **gateway)
    table = {"RouteTableId": ec2.create_route_table(**vpc)["RouteTable"]["RouteTableId"]}
    later(ec2.delete_route_table, **table)
    ec2.create_route(
        **(route := table | {"DestinationCidrBlock": "0.0.0.0/0", "GatewayId": gateway["InternetGatewayId"]})
    )
    later(ec2.disassociate_route_table, AssociationId=ec2.associate_route_table(**table, **subnet)["AssociationId"])
    same = [
        resource("EC2::VPCGatewayAttachment", **vpc, **gateway),
        resource("EC2::Route", **route),
        resource("EC2::SubnetRouteTableAssociation", **table, **subnet),
    ]
    refuse_each(account, stack, same)


def test_a_name_that_has_gone_to_another_stack_is_left_alone(account, later, stack):
    url = stack.create({"queue": resource("SQS::Queue", QueueName="shared")})["queue"]
    account.sqs.delete_queue(QueueUrl=url)
    account.sqs.create_queue(QueueName="shared", tags={"heat-like:token": "another"})
    later(account.sqs.delete_queue, QueueUrl=url)
    assert stack.drift() == {"queue": "DELETED"}
    stack.delete()
    assert account.all("sqs", "list_queues", "QueueUrls") == [url]


def test_a_role_leaves_the_policy_of_another_resource_alone(account, stack):
    own = {"own": resource("IAM::RolePolicy", RoleName=ref("role"), PolicyName="read", PolicyDocument=READ)}
    stack.create({"role": ROLE} | own)
    greedy = resource("IAM::Role", **ROLE["properties"], Policies=[{"PolicyName": "read", "PolicyDocument": READ}])
    stack.update({"role": greedy} | own, fails="already has an inline policy read")
    stack.update({"role": ROLE} | own)


def test_a_group_and_its_separate_rules_leave_each_other_alone(account, stack):
    def resources(port):
        rule = {"IpProtocol": "tcp", "FromPort": port, "ToPort": port, "CidrIp": "10.0.0.1/8"}
        return {
            "group": resource("EC2::SecurityGroup", GroupDescription="d", SecurityGroupIngress=[rule]),
            "rule": resource(
                "EC2::SecurityGroupIngress", GroupName=ref("group"), IpProtocol=-1, SourceSecurityGroupName=ref("group")
            ),
        }

    ids = stack.create(resources(22), name="sg", group_id=attribute("group", "GroupId"))
    assert ids["group"].startswith("sg_group-")
    assert stack.update(resources(80)) == ids


def test_an_update_keeps_the_tags_of_others_and_converging_does_not(account, stack):
    url = stack.create({"queue": resource("SQS::Queue", Tags=tags(a=1))})["queue"]
    account.sqs.tag_queue(QueueUrl=url, Tags={"theirs": "x"})
    assert stack.engine.update(stack.template({"queue": resource("SQS::Queue", Tags=tags(b=2))})) == "UPDATE_COMPLETE"
    assert account.sqs.list_queue_tags(QueueUrl=url)["Tags"].keys() == {"heat-like:token", "theirs", "b"}
    stack.converge()
    assert account.sqs.list_queue_tags(QueueUrl=url)["Tags"].keys() == {"heat-like:token", "b"}
