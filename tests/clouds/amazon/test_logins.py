from tests.clouds.amazon.parts import resource

QUEUE = {"queue": resource("SQS::Queue")}


def test_a_stack_stays_in_its_region(account, stack, monkeypatch):
    stack.create(QUEUE)
    monkeypatch.setenv("AWS_REGION", "eu-west-1")
    stack.update(QUEUE | {"other": resource("SQS::Queue")})
    assert len(account.all("sqs", "list_queues", "QueueUrls")) == 2


def test_a_stack_is_not_looked_for_in_another_account(account, stack, monkeypatch):
    stack.create(QUEUE)
    with monkeypatch.context() as patch:
        patch.setenv("AWS_ACCESS_KEY_ID", "testing")
        assert stack.engine.delete() == "DELETE_FAILED"
        assert f"the stack is in the AWS account {account.id}, and the credentials are for" in stack.engine.reason()


def test_a_stack_remembers_its_profile(account, stack, monkeypatch, write):
    names = ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN", "AWS_REGION")
    lines = [f"{name.lower().replace('aws_region', 'region')} = {account.environment[name]}" for name in names]
    monkeypatch.setenv("AWS_CONFIG_FILE", write("config", "\n".join(["[profile shop]", *lines])))
    for name in names:
        monkeypatch.delenv(name)
    monkeypatch.setenv("AWS_PROFILE", "shop")
    url = stack.create(QUEUE)["queue"]
    assert account.all("sqs", "list_queues", "QueueUrls") == [url]
    monkeypatch.delenv("AWS_PROFILE")
    stack.delete()
