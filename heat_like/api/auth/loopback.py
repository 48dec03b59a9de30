"""`auth_strategy = none`: nobody logs in, so only programs on this machine may call."""

import ipaddress
from urllib.parse import urlsplit

from falcon import Request, Response

from heat_like.errors import HeatLikeError


class LoopbackOnly:
    """Host and Origin keep out web pages in a browser on this machine."""

    def process_request(self, request: Request, response: Response) -> None:
        if not is_loopback(request.remote_addr):
            raise _refusal("the caller's address")
        for header, prefix in (("Host", "//"), ("Origin", "")):
            if (value := request.get_header(header)) is not None and not is_loopback(host_of(prefix + value)):
                raise _refusal(f"the {header} header")


def is_loopback(host: str) -> bool:
    """No name but localhost counts: any other could be made to point elsewhere."""
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host == "localhost"
    return (getattr(address, "ipv4_mapped", None) or address).is_loopback


def host_of(url: str) -> str:
    try:
        return urlsplit(url).hostname or ""
    except ValueError:
        return ""


def _refusal(what: str) -> HeatLikeError:
    return HeatLikeError(f"this server answers only on loopback, and {what} is foreign", "Forbidden")
