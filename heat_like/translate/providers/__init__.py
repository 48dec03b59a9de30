"""The built-in providers."""

from pathlib import Path

from heat_like.translate.mapping.provider import Provider

_HERE = Path(__file__).parent


class OpenStack(Provider):
    folder = _HERE / "openstack"


class Amazon(Provider):
    folder = _HERE / "amazon"


class Kubernetes(Provider):
    folder = _HERE / "kubernetes"
