"""Connects a command to the service that its flags name."""

import logging
from argparse import Namespace
from contextlib import AbstractContextManager

from heat_like.cli.main import interrupt_on_sigterm
from heat_like.config import read_settings
from heat_like.library.session import AnyClient, Session, in_process, over_broker, over_rest
from heat_like.settings import Settings

__all__ = ["AnyClient", "Session", "connect", "embedded", "is_remote"]


def is_remote(arguments: Namespace) -> bool:
    """Only a flag leads to a server: no variable does."""
    return arguments.url is not None or arguments.os_cloud is not None


def connect(arguments: Namespace) -> AbstractContextManager[Session]:
    project = getattr(arguments, "project", None)
    overrides = {"state_dir": arguments.state_dir, "transport_url": arguments.transport_url}
    settings = read_settings(arguments.config_file, default_project=project, **overrides)
    if is_remote(arguments):
        return over_rest(settings, arguments.url, arguments.os_cloud, arguments.os_cacert)
    if settings.service.transport_url:
        for name in ("oslo.messaging", "oslo_messaging", "amqp"):  # a failure is told once, by the error
            logging.getLogger(name).setLevel(logging.CRITICAL)
        return over_broker(settings, arguments.config_file)
    return embedded(settings)


def embedded(settings: Settings) -> AbstractContextManager[Session]:
    interrupt_on_sigterm()
    return in_process(settings)
