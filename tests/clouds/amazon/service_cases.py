"""S3, SQS, SNS and IAM."""

import json

from tests.clouds.amazon.parts import RETAGGED, ROLE, TAGGED, attribute, has_tags, policy, ref, resource, tags, trust
from tests.clouds.contract import Case

READ, WRITE = policy("s3:GetObject", Resource="*"), policy("s3:PutObject", Resource="*")
QUEUES = {"one": resource("SQS::Queue"), "two": resource("SQS::Queue")}


def bucket_policy(action):
    return policy(action, Principal={"AWS": "arn:aws:iam::111122223333:root"}, Resource="arn:aws:s3:::{unique}/*")


def verify_bucket(cloud, name, properties):
    has_tags(cloud.s3.get_bucket_tagging(Bucket=name)["TagSet"], properties)
    versioning = "Enabled" if properties["VersioningConfiguration"] else "Suspended"
    assert cloud.s3.get_bucket_versioning(Bucket=name)["Status"] == versioning
    [rule] = cloud.s3.get_bucket_cors(Bucket=name)["CORSRules"]
    assert rule["MaxAgeSeconds"] == int(properties["CorsConfiguration"]["CorsRules"][0]["MaxAge"])


def verify_bucket_policy(cloud, name, properties):
    assert json.loads(cloud.s3.get_bucket_policy(Bucket=name)["Policy"]) == properties["PolicyDocument"]


def verify_queue(cloud, url, properties):
    has_tags(tags(**cloud.sqs.list_queue_tags(QueueUrl=url)["Tags"]), properties)
    actual = cloud.sqs.get_queue_attributes(QueueUrl=url, AttributeNames=["All"])["Attributes"]
    assert actual["DelaySeconds"] == (properties["DelaySeconds"] or "0")
    assert bool(actual.get("RedrivePolicy")) == ("RedrivePolicy" in properties)


def verify_topic(cloud, arn, properties):
    has_tags(cloud.sns.list_tags_for_resource(ResourceArn=arn)["Tags"], properties)
    assert cloud.sns.get_topic_attributes(TopicArn=arn)["Attributes"]["DisplayName"] == properties["DisplayName"]
    [subscription] = cloud.sns.list_subscriptions_by_topic(TopicArn=arn)["Subscriptions"]
    assert f"-{properties['DisplayName']}-" in subscription["Endpoint"]


def subscribed(queue):
    return {"DisplayName": queue, "Subscription": [{"Protocol": "sqs", "Endpoint": attribute(queue, "Arn")}]}


def verify_role(cloud, name, properties):
    has_tags((role := cloud.iam.get_role(RoleName=name)["Role"])["Tags"], properties)
    for key in ("Path", "Description", "AssumeRolePolicyDocument"):
        assert role[key] == properties[key]
    assert cloud.iam.list_role_policies(RoleName=name)["PolicyNames"] == [properties["Policies"][0]["PolicyName"]]


def verify_role_policy(cloud, physical_id, properties):
    name, role = physical_id.split("|")
    assert cloud.iam.get_role_policy(RoleName=role, PolicyName=name)["PolicyDocument"] == properties["PolicyDocument"]


def roles_of(cloud, profile):
    return cloud.all("iam", "get_instance_profile", "InstanceProfile.Roles[].RoleName", InstanceProfileName=profile)


def verify_profile(cloud, name, properties):
    [role] = roles_of(cloud, name)
    assert f"-{properties['Roles'][0]['get_resource']}-" in role


def cors(seconds):
    return {"CorsRules": [{"AllowedMethods": ["GET"], "AllowedOrigins": ["*"], "MaxAge": seconds}]}


CASES = [
    Case(
        "AWS::S3::Bucket",
        {"VersioningConfiguration": {"Status": "Enabled"}, "CorsConfiguration": cors("60"), **TAGGED},
        {"VersioningConfiguration": None, "CorsConfiguration": cors(90), **RETAGGED},
        lambda cloud, name: cloud.s3.delete_bucket_cors(Bucket=name),
        "CorsConfiguration",
        verify=verify_bucket,
    ),
    Case(
        "AWS::S3::BucketPolicy",
        {"Bucket": ref("bucket"), "PolicyDocument": bucket_policy("s3:GetObject")},
        {"PolicyDocument": bucket_policy("s3:PutObject")},
        lambda cloud, name: cloud.s3.put_bucket_policy(
            Bucket=name, Policy=json.dumps(bucket_policy("s3:*")).replace("{unique}", name)
        ),
        "PolicyDocument",
        {"bucket": resource("S3::Bucket", BucketName="{unique}")},
        verify_bucket_policy,
    ),
    Case(
        "AWS::SQS::Queue",
        {"DelaySeconds": "5", **TAGGED},
        {
            "DelaySeconds": None,
            "RedrivePolicy": {"deadLetterTargetArn": attribute("one", "Arn"), "maxReceiveCount": "3"},
            **RETAGGED,
        },
        lambda cloud, url: cloud.sqs.set_queue_attributes(QueueUrl=url, Attributes={"VisibilityTimeout": "1"}),
        "VisibilityTimeout",
        QUEUES,
        verify_queue,
    ),
    Case(
        "AWS::SNS::Topic",
        subscribed("one") | TAGGED,
        subscribed("two") | RETAGGED,
        lambda cloud, arn: cloud.sns.set_topic_attributes(
            TopicArn=arn, AttributeName="DisplayName", AttributeValue="x"
        ),
        "DisplayName",
        QUEUES,
        verify_topic,
    ),
    Case(
        "AWS::IAM::Role",
        {
            "AssumeRolePolicyDocument": trust(),
            "Path": "/apps/",
            "Description": "first",
            "Policies": [{"PolicyName": "read", "PolicyDocument": READ}],
            **TAGGED,
        },
        {
            "AssumeRolePolicyDocument": trust("lambda"),
            "Description": "second",
            "MaxSessionDuration": "7200",
            "Policies": [{"PolicyName": "write", "PolicyDocument": json.dumps(WRITE)}],
            **RETAGGED,
        },
        lambda cloud, name: cloud.iam.put_role_policy(
            RoleName=name, PolicyName="write", PolicyDocument=json.dumps(READ)
        ),
        "Policies",
        verify=verify_role,
    ),
    Case(
        "AWS::IAM::RolePolicy",
        {"RoleName": ref("role"), "PolicyName": "own", "PolicyDocument": READ},
        {"PolicyDocument": WRITE},
        lambda cloud, key: cloud.iam.delete_role_policy(RoleName=key.partition("|")[2], PolicyName="own"),
        None,
        {"role": ROLE},
        verify_role_policy,
    ),
    Case(
        "AWS::IAM::InstanceProfile",
        {"Roles": [ref("one")]},
        {"Roles": [ref("two")]},
        lambda cloud, name: cloud.iam.remove_role_from_instance_profile(
            InstanceProfileName=name, RoleName=roles_of(cloud, name)[0]
        ),
        "Roles",
        {"one": ROLE, "two": ROLE},
        verify_profile,
    ),
]
