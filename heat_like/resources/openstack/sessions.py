"""Turns a login into a connection, and keeps it for a while."""

import json
import os
import threading
from typing import Any

from cachetools import TTLCache, cached

from heat_like.resources.connector import READ_TIMEOUT, NoLogin
from heat_like.resources.contract import Login
from heat_like.resources.openstack.api import Api

_CONNECTIONS_PER_HOST = 64


def _key(login: Login) -> str:
    return json.dumps([login, {name: os.environ[name] for name in os.environ if name[:3] == "OS_"}], sort_keys=True)


# The time is that for which a change of clouds.yaml may go unseen.
@cached(TTLCache(256, 600), key=_key, lock=threading.Lock())
def connect(login: Login) -> Api:
    """Raises NoLogin if it leads to another project than the one that it has noted."""
    if "profile" not in login:
        return _with_keystone(login)
    api = _with_profile(login["profile"], login.get("region"))
    if "project_id" in login and api.project_id != login["project_id"]:
        source = f'the cloud "{login["profile"]}"' if login["profile"] else "the OS_* variables"
        raise NoLogin(f"the stack is in the project {login['project_id']} of {login['auth_url']}, not that of {source}")
    return api


def trustee_session(trustee: dict[str, Any], trust_id: str | None = None) -> Any:
    from keystoneauth1.identity.generic import Password

    names = ("auth_url", "username", "user_id", "password", "user_domain_id", "user_domain_name")
    given = {name: trustee[name] for name in names if trustee[name]}
    return _session(trustee, Password(trust_id=trust_id, **given))


def _with_profile(profile: str, region: str | None) -> Api:
    import openstack
    from keystoneauth1.exceptions import AuthPluginException

    try:
        options = {"region_name": region} if region else {}
        connection = openstack.connect(profile or None, app_name="heat-like", api_timeout=READ_TIMEOUT, **options)
        session = _widened(connection.session)
    except (AuthPluginException, openstack.exceptions.ConfigException) as error:
        if profile:
            raise NoLogin(f'cannot use the cloud "{profile}" of clouds.yaml: {error}') from None
        raise NoLogin(
            "OpenStack needs credentials: set OS_CLOUD to a cloud of clouds.yaml, or source an RC file"
        ) from None
    if not session.get_project_id():
        raise NoLogin("the OpenStack credentials are for no project")
    return Api(connection)


def _with_keystone(login: Login) -> Api:
    from openstack.connection import Connection

    trustee = login["trustee"]
    if not trustee["auth_url"]:
        raise NoLogin("this server has no user to act through a trust: set [trustee] or [keystone_authtoken]")
    session = (
        _token_session(trustee, login["token"]) if "token" in login else trustee_session(trustee, login["trust_id"])
    )
    return Api(Connection(session=session, region_name=login["region"], interface=trustee["interface"]))


def _token_session(trustee: dict[str, Any], token: str) -> Any:
    """The token is used as it is: one from an application credential cannot be traded for another."""
    from keystoneauth1 import access
    from keystoneauth1.identity.access import AccessInfoPlugin

    root = trustee["auth_url"].rstrip("/").removesuffix("/v3")
    headers = {"X-Auth-Token": token, "X-Subject-Token": token}
    answer = _session(trustee, None).get(f"{root}/v3/auth/tokens", headers=headers, authenticated=False)
    return _session(trustee, AccessInfoPlugin(access.create(body=answer.json(), auth_token=token), f"{root}/v3"))


def _session(trustee: dict[str, Any], auth: Any) -> Any:
    from keystoneauth1.session import Session

    return _widened(Session(auth, verify=trustee["cafile"] or True, timeout=READ_TIMEOUT, app_name="heat-like"))


def _widened(session: Any) -> Any:
    """All of a worker's threads share it."""
    for adapter in session.session.adapters.values():
        adapter.init_poolmanager(10, _CONNECTIONS_PER_HOST)
    return session
