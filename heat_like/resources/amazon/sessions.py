"""Turns a login into clients, and keeps them for a while."""

import os
import threading

from cachetools import TTLCache, cached

from heat_like.resources.amazon.api import Aws
from heat_like.resources.connector import NoLogin
from heat_like.resources.contract import Login


def region_of_environment() -> str:
    return os.environ.get("AWS_REGION") or os.environ.get("AWS_DEFAULT_REGION", "")


def connect(login: Login) -> Aws:
    """Raises NoLogin if it leads to another account than the one that it has noted."""
    variables = frozenset((name, value) for name, value in os.environ.items() if name.startswith("AWS_"))
    aws = _open(login["profile"], login.get("region") or region_of_environment(), variables)
    if "account" in login and (aws.partition, aws.account) != (login["partition"], login["account"]):
        source = f'the profile "{login["profile"]}" is' if login["profile"] else "the credentials are"
        raise NoLogin(f"the stack is in the AWS account {login['account']}, and {source} for {aws.account}")
    return aws


# The time is that for which a change of the files in ~/.aws may go unseen.
@cached(TTLCache(32, 600), lock=threading.Lock())
def _open(profile: str, region: str, variables: frozenset[tuple[str, str]]) -> Aws:
    import boto3
    from botocore.exceptions import BotoCoreError

    try:
        session = boto3.Session(profile_name=profile or None, region_name=region or None)
        if not session.region_name:
            raise NoLogin("AWS needs a region: set AWS_REGION, or give the profile one")
        credentials = session.get_credentials()
    except BotoCoreError as error:
        raise NoLogin(f"cannot log in to AWS: {' '.join(str(error).split())}") from None
    if credentials is None:
        if profile:
            raise NoLogin(f'the AWS profile "{profile}" has no credentials')
        raise NoLogin("AWS needs credentials: set AWS_PROFILE, or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY")
    return Aws(session)
