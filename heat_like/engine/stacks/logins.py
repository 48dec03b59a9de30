"""A stack's logins to its clouds: how a request gets them, and how its work uses them."""

import logging
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any

from heat_like.db.errors import StoreError
from heat_like.db.writer import Writer
from heat_like.engine.stacks import doubts
from heat_like.errors import HeatLikeError
from heat_like.records import Keyring, Stack
from heat_like.resources.connector import Applicant, Caller, NoLogin, explained, load_connector, patiently
from heat_like.resources.contract import Login, StepFailed, TryAgain
from heat_like.settings import Settings
from heat_like.template.evaluator.evaluation import UNKNOWN
from heat_like.template.evaluator.function import BadValue
from heat_like.template.inputs.cloud import AMAZON, OPENSTACK, Cloud
from heat_like.template.inputs.constraints import cloud_constraint

LOG = logging.getLogger(__name__)


def usable_login(connector: str | None, login: Login | None, settings: Settings) -> Login:
    """A stored login, completed with what only this process's settings have. Empty for a type with no cloud."""
    if connector is None:
        return {}
    if login is None:
        title = load_connector(connector).title
        raise NoLogin(
            f"the stack has no login to {title}, as its template showed no need: name a type of {title} in it"
        )
    return load_connector(connector).completed(login, settings)


class StoredLogins(Cloud):
    """The cloud as a stack that runs sees it."""

    is_offline = False

    def __init__(self, root: Stack, provider: str, settings: Settings) -> None:
        super().__init__(provider)
        self._root, self._settings = root, settings

    def pseudo_parameters(self) -> Mapping[str, str]:
        if self.provider == AMAZON:
            return load_connector(AMAZON).pseudo_parameters(self._login(AMAZON))
        region = self._settings.cloudformation.region
        own = {"AWS::Region": region, "AWS::AccountId": self._root.project}
        return own | {"AWS::Partition": "aws", "AWS::URLSuffix": "amazonaws.com"}

    def availability_zones(self, region: str) -> Any:
        provider = AMAZON if self.provider == AMAZON else OPENSTACK
        if provider == OPENSTACK:
            try:
                has_login = self._login(OPENSTACK) is not None
            except NoLogin:
                has_login = False
            if not has_login:
                return list(self._settings.cloudformation.availability_zones)
        return self._ask(provider, lambda login: load_connector(provider).availability_zones(login, region))

    def stored_value(self, name: str) -> Any:
        return self._ask(AMAZON, lambda login: load_connector(AMAZON).stored_value(login, name))

    def _login(self, connector: str) -> Login | None:
        return self._root.login(connector)

    def _ask(self, connector: str, question: Callable[[Login], Any]) -> Any:
        login = usable_login(connector, self._login(connector), self._settings)
        try:
            return patiently(connector, lambda: question(login))
        except StepFailed as refusal:
            raise BadValue(f"cannot ask {load_connector(connector).title}: {{}}", refusal) from None


class RequestLogins(StoredLogins):
    """One request's logins. It logs in to a cloud when something first needs that."""

    ssh_access: dict[str, str] | None = None

    def __init__(self, root: Stack, provider: str, settings: Settings, caller: Caller | None) -> None:
        super().__init__(root, provider, settings)
        self._caller = caller
        self._logins: dict[str, Login] = {}

    def check(self, constraint: str, value: Any) -> None:
        if lookup := cloud_constraint(constraint):
            self._ask(lookup.connector, lambda login: lookup(login, value))

    def require(self, connectors: Iterable[str]) -> None:
        for connector in sorted(connectors):
            self._login(connector)

    def renew(self) -> None:
        """For what the stack has made so far. If that fails, its steps try the stored login, and say what is wrong."""
        for connector in self._root.keyring.logins if self._root.keyring else ():
            with suppress(HeatLikeError):
                self._login(connector)

    @contextmanager
    def delegation(self, *, is_optional: bool = False) -> Iterator[Callable[[Writer, Stack], None]]:
        """Gives what puts the logins into the root's record. What was delegated and is not stored is withdrawn."""
        granted: dict[str, Login] = {}
        is_stored = False

        def store(rows: Writer, root: Stack) -> None:
            def note_commit() -> None:
                nonlocal is_stored
                is_stored = True

            if granted:
                doubts.retire_logins(rows, root, [name for name in granted if granted[name] != root.login(name)])
                root.keyring = Keyring({**(root.keyring.logins if root.keyring else {}), **granted})
                rows.after_commit.append(note_commit)

        try:
            for name in self._logins:
                with suppress(*([HeatLikeError] if is_optional else [])):
                    if (login := self._delegate(name)) != self._root.login(name):
                        granted[name] = login
            yield store
        except StoreError:
            is_stored = True  # or it may be
            raise
        finally:
            for name, login in {} if is_stored else granted.items():
                self._withdraw(name, login)

    def _login(self, connector: str) -> Login | None:
        if connector not in self._logins:
            load_connector(connector).require_client()
            applicant = self._applicant(connector)
            with _refused_as(f"cannot log in to {load_connector(connector).title}"):
                self._logins[connector] = patiently(connector, lambda: load_connector(connector).log_in(applicant))
        return self._logins[connector]

    def _delegate(self, connector: str) -> Login:
        refusal = f"{load_connector(connector).title} will not let this server act for you"
        with _refused_as(refusal), explained(connector):
            return load_connector(connector).delegate(self._logins[connector], self._applicant(connector))

    def _withdraw(self, name: str, login: Login) -> None:
        try:
            if (connector := load_connector(name)).is_delegated(login):
                patiently(name, lambda: connector.withdraw(usable_login(name, login, self._settings)))
        except (StepFailed, HeatLikeError) as error:
            LOG.warning("cannot withdraw an unused login to %s: %s", name, error)

    def _applicant(self, connector: str) -> Applicant:
        caller, project, stored = self._caller, self._root.project, self._root.login(connector)
        if caller and connector == OPENSTACK and "token" in caller:
            if caller["project_id"] == project:
                return Applicant(self._settings, token=caller["token"], stored=stored)
            if stored is None:
                raise NoLogin(f"only a token for the project {project} can make OpenStack's resources in it")
            return Applicant(self._settings, stored=stored)
        profile = self._profile(connector)
        if caller and profile is None:
            title = load_connector(connector).title
            raise NoLogin(f"this server has no credentials of {title} for your project ([DEFAULT] cloud_profiles)")
        return Applicant(self._settings, profile or "", stored=stored)

    def _profile(self, connector: str) -> str | None:
        entries = self._settings.service.cloud_profiles
        prefixes = (f"{project}:{connector}:" for project in (self._root.project, "*"))
        return next((one.removeprefix(start) for start in prefixes for one in entries if one.startswith(start)), None)


class OptionalLogins(RequestLogins):
    """For validation. A template is valid without credentials: what they would tell is then unknown."""

    def pseudo_parameters(self) -> Mapping[str, str]:
        try:
            return super().pseudo_parameters()
        except NoLogin:
            return {}

    def require(self, connectors: Iterable[str]) -> None:
        pass

    def _ask(self, connector: str, question: Callable[[Login], Any]) -> Any:
        try:
            return super()._ask(connector, question)
        except NoLogin:
            return UNKNOWN


@contextmanager
def _refused_as(subject: str) -> Iterator[None]:
    try:
        yield
    except TryAgain as refusal:
        raise HeatLikeError(f"{subject}: {refusal}", "Unavailable") from None
    except StepFailed as refusal:
        raise NoLogin(f"{subject}: {refusal}") from None
