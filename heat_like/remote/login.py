"""Finds the endpoint and the login, in the OS_* variables or in clouds.yaml."""

import base64
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from heat_like.errors import HeatLikeError
from heat_like.remote.connection import Endpoint, first_cause

_SECONDS_FOR_KEYSTONE = 60
# openstacksdk's name for the cloud that the variables describe.
_FROM_VARIABLES = "envvars"


def find_endpoint(url: str | None, cloud: str | None, ca_file: str | None) -> Endpoint:
    """One of `url` and `cloud` is needed. With both, the cloud gives only the login."""
    if cloud is not None:
        if not (name := cloud or os.environ.get("OS_CLOUD")):
            raise HeatLikeError("--os-cloud names no cloud, and $OS_CLOUD is not set")
        return _from_cloud(name, url, ca_file)
    assert url is not None
    if (headers := _plain_login(os.environ)) is None:
        return _from_cloud(_FROM_VARIABLES, url, ca_file)
    certificate, key = os.environ.get("OS_CERT") or None, os.environ.get("OS_KEY")
    verify = ca_file or os.environ.get("OS_CACERT") or True
    return Endpoint(url, lambda: headers, verify, (certificate, key) if certificate and key else certificate)


def _plain_login(variables: Mapping[str, str]) -> dict[str, str] | None:
    """None if the login needs Keystone."""
    method = variables.get("OS_AUTH_TYPE")
    if method in ("none", "noauth"):
        return {}
    if method == "http_basic":
        if not (variables.get("OS_USERNAME") and variables.get("OS_PASSWORD")):
            raise HeatLikeError("OS_AUTH_TYPE=http_basic needs $OS_USERNAME and $OS_PASSWORD")
        pair = os.fsencode(f"{variables['OS_USERNAME']}:{variables['OS_PASSWORD']}")
        return {"Authorization": f"Basic {base64.b64encode(pair).decode()}"}
    token = (variables.get("OS_AUTH_TOKEN") or variables.get("OS_TOKEN") or "").strip()
    if token and not (method in ("token", "v3token") and variables.get("OS_AUTH_URL")):
        if not re.fullmatch("[!-~]+", token):
            raise HeatLikeError("the token in $OS_AUTH_TOKEN or $OS_TOKEN holds a character that no token has")
        return {"X-Auth-Token": token}
    return None if variables.get("OS_AUTH_URL") else {}


def _from_cloud(name: str, url: str | None, ca_file: str | None) -> Endpoint:
    subject = "the OS_* variables" if name == _FROM_VARIABLES else f'the cloud "{name}"'
    try:
        from openstack.config import OpenStackConfig
    except ImportError:
        raise HeatLikeError(f"a login with {subject} needs openstacksdk: pip install 'heat-like[openstack]'") from None
    with _explained(f"cannot use {subject}"), _without_variable("OS_CLOUD"):
        overrides: dict[str, Any] = {"cacert": ca_file} if ca_file else {}
        clouds = OpenStackConfig(load_yaml_config=name != _FROM_VARIABLES)
        cloud = clouds.get_one(name, api_timeout=_SECONDS_FOR_KEYSTONE, **overrides)
        session = cloud.get_session()
        session.redirect = False  # the password would follow

    def login() -> Mapping[str, str]:
        """Asked for each request, so that a long wait outlives its first token."""
        with _explained(f"cannot log in with {subject}"):
            return session.get_auth_headers() or {}

    if url is None:
        login()
        with _explained(f"cannot find the orchestration service of {subject}"):
            url = cloud.get_session_endpoint("orchestration")
        if not url:
            raise HeatLikeError(f"{subject} has no orchestration service")
    return Endpoint(url, login, True if session.verify is None else session.verify, session.cert)


@contextmanager
def _without_variable(name: str) -> Iterator[None]:
    """openstacksdk lets $OS_CLOUD rename the cloud of the other variables."""
    value = os.environ.pop(name, None)
    try:
        yield
    finally:
        if value is not None:
            os.environ[name] = value


@contextmanager
def _explained(what: str) -> Iterator[None]:
    """A mistake in clouds.yaml can raise anything."""
    try:
        yield
    except Exception as error:
        if mark := getattr(error, "problem_mark", None):  # YAML's own message may quote a password
            raise HeatLikeError(f"{what}: {mark.name}:{mark.line + 1}: not valid YAML") from None
        is_network = isinstance(error.__context__, OSError)
        raise HeatLikeError(f"{what}: {first_cause(error) if is_network else ' '.join(str(error).split())}") from None
