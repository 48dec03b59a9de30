"""Calls to the services of one account in one region."""

import re
import threading
from typing import Any
from urllib.parse import urlsplit

from heat_like.resources.connector import CONNECT_TIMEOUT, READ_TIMEOUT

Object = dict[str, Any]

_CONNECTIONS_PER_HOST = 64
_MISSING = re.compile(r"NotFound|^NoSuch|NonExistent|DoesNotExist|^404$")
# By the start of a region's name: its partition, and the domain of its endpoints.
_PARTITIONS = {
    "cn-": ("aws-cn", "amazonaws.com.cn"),
    "eusc-": ("aws-eusc", "amazonaws.eu"),
    "us-gov-": ("aws-us-gov", "amazonaws.com"),
    "us-iso-": ("aws-iso", "c2s.ic.gov"),
    "us-isob-": ("aws-iso-b", "sc2s.sgov.gov"),
    "eu-isoe-": ("aws-iso-e", "cloud.adc-e.uk"),
    "us-isof-": ("aws-iso-f", "csp.hci.ic.gov"),
    "": ("aws", "amazonaws.com"),
}


def partition_and_domain(region: str) -> tuple[str, str]:
    return next(place for start, place in _PARTITIONS.items() if region.startswith(start))


def code_of(error: Exception) -> str:
    """AWS's name for a refusal; empty for any other error."""
    response = getattr(error, "response", None)
    return str(response.get("Error", {}).get("Code") or "") if isinstance(response, dict) else ""


def given(value: Any) -> Any:
    """Without the fields that are not set, at any depth."""
    if isinstance(value, dict):
        return {key: given(item) for key, item in value.items() if item is not None}
    return [given(item) for item in value] if isinstance(value, list) else value


class Service:
    """Arguments that are None are left out."""

    def __init__(self, client: Any) -> None:
        self._client = client
        self.host: str = urlsplit(client.meta.endpoint_url).hostname or ""

    def call(self, operation: str, /, **arguments: Any) -> Object:
        answer: Object = getattr(self._client, operation)(**given(arguments))
        answer.pop("ResponseMetadata", None)
        return answer

    def maybe(self, operation: str, /, *also_missing: str, **arguments: Any) -> Object | None:
        """None if what the call names is not there. `also_missing` has further codes that say so."""
        try:
            return self.call(operation, **arguments)
        except Exception as error:
            if _MISSING.search(code_of(error)) or code_of(error) in also_missing:
                return None
            raise

    def list(self, operation: str, key: str, /, **arguments: Any) -> list[Any]:
        """The items under `key` of every page."""
        if not self._client.can_paginate(operation):
            return self.call(operation, **arguments).get(key) or []
        pages = self._client.get_paginator(operation).paginate(**given(arguments))
        return [item for page in pages for item in page.get(key) or ()]


class Aws:
    """All threads share it. boto3's clients are safe for that, and the session that makes them is not."""

    def __init__(self, session: Any) -> None:
        self._session, self._lock = session, threading.Lock()
        self._services: dict[tuple[str, str], Service] = {}
        self.region: str = session.region_name
        self.domain = partition_and_domain(self.region)[1]
        identity = self.service("sts").call("get_caller_identity")
        self.account: str = identity["Account"]
        self.partition: str = identity["Arn"].split(":")[1]

    def service(self, name: str, region: str = "") -> Service:
        from botocore.config import Config

        with self._lock:
            if (key := (name, region or self.region)) not in self._services:
                config = Config(
                    retries={"mode": "standard", "total_max_attempts": 1},
                    connect_timeout=CONNECT_TIMEOUT,
                    read_timeout=READ_TIMEOUT,
                    max_pool_connections=_CONNECTIONS_PER_HOST,
                    user_agent_extra="heat-like",
                )
                self._services[key] = Service(self._session.client(name, region_name=key[1], config=config))
            return self._services[key]

    @property
    def ec2(self) -> Service:
        return self.service("ec2")

    @property
    def iam(self) -> Service:
        return self.service("iam")

    @property
    def s3(self) -> Service:
        return self.service("s3")

    @property
    def sns(self) -> Service:
        return self.service("sns")

    @property
    def sqs(self) -> Service:
        return self.service("sqs")

    @property
    def ssm(self) -> Service:
        return self.service("ssm")
