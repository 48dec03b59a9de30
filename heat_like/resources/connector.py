"""How stacks get into a cloud. Only the built-in types use this."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from typing import ClassVar, NotRequired, TypedDict, TypeVar

from heat_like.errors import HeatLikeError
from heat_like.resources.contract import Login, TryAgain
from heat_like.settings import PROVIDERS, Settings

OPENSTACK, AMAZON = PROVIDERS
KUBERNETES = "kubernetes"
# Seconds for a connection and for an answer. No client may retry by itself: a create must be looked for first.
CONNECT_TIMEOUT, READ_TIMEOUT = 10, 60
_PAUSES = (0.2, 1.0, 2.0)
# They log the bodies of requests, with hidden values in them, and warn of what the error then says again.
_CLIENT_LOGGERS = ("boto3", "botocore", "keystoneauth", "kubernetes", "openstack")

Answer = TypeVar("Answer")


class NoLogin(HeatLikeError):
    """A missing extra or credential, in one line that says what to do."""


class Caller(TypedDict):
    """One who has logged in to the REST API. `token` is Keystone's."""

    user_id: str
    project_id: str | None
    token: NotRequired[str]


@dataclass(frozen=True)
class Applicant:
    """Who wants a login.

    With a `token`, it is a Keystone user. Else `profile` names a cloud of clouds.yaml, an AWS profile or a context of
    kubeconfig; if it is empty, the environment of this process decides. `stored` is what the stack has so far.
    """

    settings: Settings
    profile: str = ""
    token: str = field(default="", repr=False)
    stored: Login | None = None


class Connector:
    """One instance serves all threads. It imports its client only in the methods that use it."""

    title: ClassVar[str]
    extra: ClassVar[str]
    client_module: ClassVar[str]

    def log_in(self, applicant: Applicant) -> Login:
        """A login that works now, as JSON. Raises NoLogin.

        It names a profile rather than holding its secrets, and notes the account that it leads to. No later use may
        reach another, where every object would seem to be gone: a `stored` login fixes the account and the region.
        """
        raise NotImplementedError

    def completed(self, login: Login, settings: Settings) -> Login:
        """What a step is given: a stored login, with the parts that come from this process's settings."""
        return login

    def delegate(self, login: Login, applicant: Applicant) -> Login:
        """What to store, so that the stack's work outlives the request."""
        return login

    def is_delegated(self, login: Login) -> bool:
        """Whether `delegate` has made something in the cloud, which `withdraw` removes."""
        return False

    def withdraw(self, login: Login) -> None:
        pass

    def explain(self, error: Exception) -> Exception | None:
        """The client's error as TryAgain or StepFailed, in the cloud's own words; None if it is not the client's."""
        return None

    def availability_zones(self, login: Login, region: str) -> list[str]:
        """For Fn::GetAZs. An empty region is the login's."""
        raise NotImplementedError

    def pseudo_parameters(self, login: Login | None) -> dict[str, str]:
        """Those that this cloud answers in its own way. Without a login: what is known with no call and no client."""
        return {}

    def stored_value(self, login: Login, name: str) -> str:
        """For the parameter types of AWS Systems Manager. Raises BadValue."""
        raise NotImplementedError

    def require_client(self) -> None:
        if find_spec(self.client_module) is None:
            raise NoLogin(f"{self.title} needs {self.client_module}: pip install 'heat-like[{self.extra}]'")


@cache
def load_connector(name: str) -> Connector:
    for client in _CLIENT_LOGGERS:
        logging.getLogger(client).setLevel(logging.ERROR)
    connector: Connector = import_module(f"heat_like.resources.{name}.connector").CONNECTOR
    return connector


@contextmanager
def explained(name: str | None) -> Iterator[None]:
    """Around every call of a type, a constraint or a connector, so that none of them handles its client's errors."""
    try:
        yield
    except Exception as error:
        if name is None:
            raise
        if isinstance(error, ModuleNotFoundError):
            load_connector(name).require_client()
            raise
        if (explanation := load_connector(name).explain(error)) is None:
            raise
        raise explanation from None


def patiently(name: str | None, read: Callable[[], Answer]) -> Answer:
    """For a read that someone waits for. A step is tried again by its worker, and holds no thread meanwhile."""
    for pause in _PAUSES:
        began = time.monotonic()
        try:
            with explained(name):
                return read()
        except TryAgain as refusal:
            if time.monotonic() - began >= CONNECT_TIMEOUT:
                raise
            time.sleep(min(max(pause, refusal.after), CONNECT_TIMEOUT))
    with explained(name):
        return read()
