"""What a template can ask of the cloud that it runs on."""

from collections.abc import Mapping
from typing import Any

from heat_like.settings import PROVIDERS
from heat_like.template.evaluator.evaluation import UNKNOWN

OPENSTACK, AMAZON = PROVIDERS


class Cloud:
    """This one is offline: it knows only the provider, and the pseudo parameters that it is told."""

    is_offline = True

    def __init__(self, provider: str = OPENSTACK, known: Mapping[str, str] | None = None) -> None:
        self.provider, self._known = provider, known or {}

    def pseudo_parameters(self) -> Mapping[str, str]:
        """AWS's, as far as they are known."""
        return self._known

    def availability_zones(self, region: str) -> Any:
        return UNKNOWN

    def stored_value(self, name: str) -> Any:
        """A parameter of AWS Systems Manager. Raises BadValue."""
        return UNKNOWN

    def check(self, constraint: str, value: Any) -> None:
        """Raise BadValue if a cloud constraint refuses the value."""
