from datetime import UTC, datetime

from tests.clouds.amazon.parts import ROLE, attribute, ref, resource, tags

VERSIONED = {"VersioningConfiguration": {"Status": "Enabled"}}
AROUND = {
    "role": ROLE,
    "queue": resource("SQS::Queue"),
    "other": resource(
        "S3::Bucket",
        AccessControl="LogDeliveryWrite",
        OwnershipControls={"Rules": [{"ObjectOwnership": "BucketOwnerPreferred"}]},
        **VERSIONED,
    ),
}
EVERYTHING = VERSIONED | {
    "AccelerateConfiguration": {"AccelerationStatus": "Enabled"},
    "BucketEncryption": {
        "ServerSideEncryptionConfiguration": [
            {
                "ServerSideEncryptionByDefault": {"SSEAlgorithm": "aws:kms", "KMSMasterKeyID": "k"},
                "BucketKeyEnabled": "true",
            }
        ]
    },
    "CorsConfiguration": {
        "CorsRules": [{"AllowedMethods": ["GET"], "AllowedOrigins": ["*"], "ExposedHeaders": ["Date"]}]
    },
    "LifecycleConfiguration": {
        "Rules": [
            {
                "Id": "logs",
                "Status": "Enabled",
                "Prefix": "logs/",
                "TagFilters": tags(kind="log"),
                "ExpirationInDays": "365",
                "Transition": {"StorageClass": "Glacier", "TransitionInDays": 30},
                "NoncurrentVersionExpirationInDays": 7,
            },
            {"Id": "all", "Status": "Disabled", "ExpirationDate": "2040-01-01T00:00:00Z"},
        ]
    },
    "LoggingConfiguration": {"DestinationBucketName": ref("other"), "LogFilePrefix": "access/"},
    "NotificationConfiguration": {
        "QueueConfigurations": [
            {
                "Queue": attribute("queue", "Arn"),
                "Event": "s3:ObjectCreated:*",
                "Filter": {"S3Key": {"Rules": [{"Name": "suffix", "Value": ".jpg"}]}},
            }
        ]
    },
    "OwnershipControls": {"Rules": [{"ObjectOwnership": "BucketOwnerEnforced"}]},
    "PublicAccessBlockConfiguration": {"BlockPublicAcls": True},
    "ReplicationConfiguration": {
        "Role": attribute("role", "Arn"),
        "Rules": [{"Id": "copy", "Status": "Enabled", "Destination": {"Bucket": attribute("other", "Arn")}}],
    },
    "WebsiteConfiguration": {
        "IndexDocument": "index.html",
        "ErrorDocument": "404.html",
        "RoutingRules": [
            {"RoutingRuleCondition": {"HttpErrorCodeReturnedEquals": 404}, "RedirectRule": {"HostName": "a.test"}}
        ],
    },
}


def test_every_configuration_comes_drifts_and_goes(account, stack):
    name = stack.create(AROUND | {"it": resource("S3::Bucket", **EVERYTHING)})["it"]
    s3, bucket = account.s3, {"Bucket": name}
    logs, everything = s3.get_bucket_lifecycle_configuration(**bucket)["Rules"]
    assert logs["Filter"] == {"And": {"Prefix": "logs/", "Tags": tags(kind="log")}}
    assert logs["Transitions"] == [{"Days": 30, "StorageClass": "GLACIER"}]
    assert everything["Expiration"]["Date"] == datetime(2040, 1, 1, tzinfo=UTC)
    assert s3.get_bucket_website(**bucket)["ErrorDocument"] == {"Key": "404.html"}

    for call in ("bucket_encryption", "bucket_lifecycle", "bucket_website", "public_access_block"):
        getattr(s3, f"delete_{call}")(**bucket)
    s3.put_bucket_logging(**bucket, BucketLoggingStatus={})
    assert stack.drift() == {
        "it": [
            "BucketEncryption",
            "LifecycleConfiguration",
            "LoggingConfiguration",
            "PublicAccessBlockConfiguration",
            "WebsiteConfiguration",
        ]
    }
    stack.converge()

    assert stack.update(AROUND | {"it": resource("S3::Bucket")})["it"] == name
    assert s3.get_bucket_versioning(**bucket)["Status"] == "Suspended"
    assert "LoggingEnabled" not in s3.get_bucket_logging(**bucket)
    assert all(s3.get_public_access_block(**bucket)["PublicAccessBlockConfiguration"].values())
    logs = stack.engine.ids()["other"]
    for key, version in account.all("s3", "list_object_versions", "Versions[].[Key, VersionId]", Bucket=logs):
        s3.delete_object(Bucket=logs, Key=key, VersionId=version)


def test_a_lock_can_be_added_and_not_removed(account, stack):
    stack.create({"it": resource("S3::Bucket", **VERSIONED)})
    rule = {"DefaultRetention": {"Mode": "GOVERNANCE", "Days": 1}}
    locked = resource("S3::Bucket", **VERSIONED, ObjectLockEnabled=True, ObjectLockConfiguration={"Rule": rule})
    name = stack.update({"it": locked})["it"]
    assert (
        account.s3.get_object_lock_configuration(Bucket=name)["ObjectLockConfiguration"]["Rule"]["DefaultRetention"][
            "Days"
        ]
        == 1
    )
    stack.update({"it": resource("S3::Bucket", **VERSIONED)}, fails="cannot turn ObjectLockEnabled off")


def test_a_bucket_that_is_not_empty_is_not_deleted(account, stack):
    name = stack.create({"it": resource("S3::Bucket")}, name="Long_Name." + "x" * 80)["it"]
    assert (name[:11], len(name)) == ("long-name-x", 63)
    account.s3.put_object(Bucket=name, Key="k", Body=b"v")
    assert stack.engine.delete() == "DELETE_FAILED"
    assert "The bucket you tried to delete is not empty (BucketNotEmpty)" in stack.engine.reason()
    account.s3.delete_object(Bucket=name, Key="k")


def test_a_name_can_be_used_again(account, stack):
    for _ in range(2):
        stack.create({"it": resource("S3::Bucket", BucketName=f"{account.unique}-again")})
        stack.delete()
