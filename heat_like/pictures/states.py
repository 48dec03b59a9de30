"""The few states that a picture tells apart, and their colours."""

from typing import NamedTuple


class Colours(NamedTuple):
    line: str
    fill: str
    line_on_dark: str
    fill_on_dark: str


STATES = {
    "complete": Colours("#1a7f4b", "#e9f7ef", "#46c283", "#14291f"),
    "running": Colours("#1766d1", "#e6f0fe", "#62a5ff", "#142440"),
    "failed": Colours("#cc2936", "#fdebec", "#ff7078", "#3a181c"),
    "suspended": Colours("#9a6700", "#fdf4d9", "#e0b040", "#30270f"),
    "waiting": Colours("#78828f", "#ffffff", "#8791a0", "#1b2029"),
    "deleted": Colours("#78828f", "#eceef1", "#8791a0", "#272c35"),
}
_BY_STATUS = {"IN_PROGRESS": "running", "FAILED": "failed"}
# A stack that was rolled back has not done what was asked.
_COMPLETED = {"INIT": "waiting", "SUSPEND": "suspended", "DELETE": "deleted", "ROLLBACK": "failed"}


def state_of(resource_status: str) -> str:
    """A key of STATES, or nothing for a resource of a file."""
    action, _, status = resource_status.partition("_")
    return resource_status and (_BY_STATUS.get(status) or _COMPLETED.get(action, "complete"))
