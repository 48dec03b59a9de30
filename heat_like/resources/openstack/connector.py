"""Logins to OpenStack: a cloud of clouds.yaml, the OS_* variables, or a Keystone user's token and then a trust."""

import os
import re
from contextlib import suppress
from typing import Any

from heat_like.resources.connector import Applicant, Connector, NoLogin
from heat_like.resources.contract import Login, StepFailed, TryAgain
from heat_like.resources.openstack.api import COMPUTE, TRUSTS
from heat_like.resources.openstack.sessions import connect, trustee_session
from heat_like.settings import Settings

# Conflicts that waiting does not resolve.
_LASTING = re.compile(
    r"quota exceeded|already exists|duplicate entry|attempting to store|already allocated|already has a floating IP"
    r"|mac address \S+ is in use",
    re.IGNORECASE,
)


class OpenStackConnector(Connector):
    title, extra, client_module = "OpenStack", "openstack", "openstack"

    def log_in(self, applicant: Applicant) -> Login:
        stored = applicant.stored or {}
        if applicant.token:
            login = {"token": applicant.token, "region": stored.get("region") or applicant.settings.service.region_name}
            return login | {"project_id": connect(self.completed(login, applicant.settings)).project_id}
        if "trust_id" in stored:
            return stored
        if stored and not applicant.profile:
            with suppress(NoLogin):
                connect(stored)
                return stored
        login = stored | {"profile": applicant.profile or os.environ.get("OS_CLOUD", "")}
        api = connect(login)
        config = api.connection.config
        place = {"auth_url": config.auth.get("auth_url"), "region": config.get_region_name()}
        return login | place | {"project_id": api.project_id}

    def completed(self, login: Login, settings: Settings) -> Login:
        return login if "profile" in login else login | {"trustee": vars(settings.trustee)}

    def delegate(self, login: Login, applicant: Applicant) -> Login:
        if "token" not in login:
            return login
        settings, stored = applicant.settings, applicant.stored or {}
        api = connect(self.completed(login, settings))
        session = api.connection.session
        roles = sorted(settings.trustee.delegated_roles or session.auth.get_access(session).role_names)
        terms = {"user_id": api.user_id, "project_id": api.project_id, "roles": roles, "region": login["region"]}
        if terms.items() <= stored.items() and api.get(TRUSTS, stored["trust_id"]):
            return stored
        trust = {
            "trustor_user_id": api.user_id,
            "trustee_user_id": trustee_session(vars(settings.trustee)).get_user_id(),
            "project_id": api.project_id,
            # A key pair belongs to a user.
            "impersonation": True,
            "roles": [{"name": name} for name in roles],
        }
        return terms | {"trust_id": api.create(TRUSTS, trust)["id"]}

    def is_delegated(self, login: Login) -> bool:
        return "trust_id" in login

    def withdraw(self, login: Login) -> None:
        from keystoneauth1.exceptions import NotFound

        with suppress(NotFound):  # Keystone's answer to a login with a trust that is gone
            connect(login).delete(TRUSTS, login["trust_id"])

    def explain(self, error: Exception) -> Exception | None:
        from keystoneauth1 import exceptions as keystoneauth
        from openstack.exceptions import HttpException, SDKException

        if isinstance(error, HttpException):
            return _refusal(error.response, error.status_code or 0, error.details or error.message)
        if isinstance(error, keystoneauth.HttpError):
            return _refusal(error.response, error.http_status, f"Keystone: {error.message}")
        if isinstance(error, keystoneauth.SSLError):
            return StepFailed(str(error))
        if isinstance(error, keystoneauth.ConnectionError | keystoneauth.DiscoveryFailure):
            return TryAgain(str(error), may_have_acted=True)
        return StepFailed(str(error)) if isinstance(error, keystoneauth.ClientException | SDKException) else None

    def availability_zones(self, login: Login, region: str) -> list[str]:
        zones = connect(login).call(COMPUTE, "GET", "/os-availability-zone")["availabilityZoneInfo"]
        return [zone["zoneName"] for zone in zones]


def _refusal(response: Any, status: int, words: str) -> StepFailed:
    words = " ".join(str(words).split())
    if status == 429 or status >= 500 or (status == 409 and not _LASTING.search(words)):
        after = "" if response is None else response.headers.get("Retry-After", "")
        is_change = response is None or response.request.method != "GET"
        return TryAgain(words, after=int(after) if after.isdigit() else 0, may_have_acted=status >= 500 and is_change)
    return StepFailed(words)


CONNECTOR = OpenStackConnector()
