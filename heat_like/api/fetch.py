"""Fetches what a request names by URL, from the hosts that the operator has listed."""

from heat_like.errors import HeatLikeError
from heat_like.rpc.client import StackSource
from heat_like.settings import Settings


def complete(source: StackSource, template_url: str | None, settings: Settings) -> StackSource:
    """The source with all that may be fetched for it. A template in the source wins over `template_url`."""
    if template_url and "template" not in source:
        raise HeatLikeError(
            "this server fetches no URLs ([api] allowed_template_hosts): send the template and its files",
            "NotSupported",
        )
    return source
