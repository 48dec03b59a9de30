"""What an operation printed, made fit to show: no hidden values, no temporary paths, and not too long."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from heat_like.secrecy import Secrecy, scrubbed

_KEPT_LOG = 2**16
_SHOWN_LINES, _SHOWN_CHARACTERS = 20, 2000
_REMOTE_FOLDER = r"/[^\s'\"]*/heat-like\.\w{8}"
_COLOUR = r"\x1b\[[0-9;]*[A-Za-z]"
# Ansible quotes the lines around a value that it warns of, and cuts long ones short.
_QUOTED_INPUTS = r"Origin: .*/private/inputs\.yaml.*\n\n?(?: *(?:\d+|\^)(?: .*)?(?:\n|$))*"
# How Ansible and a tracing shell spell a value, where `scrubbed` would not know it.
_SPELLINGS: tuple[Callable[[str], str], ...] = (
    lambda text: json.dumps(text, ensure_ascii=False)[1:-1],
    lambda text: text.replace("'", "'\\''"),
    lambda text: text.replace("'", "'\"'\"'"),
)


class Ending(NamedTuple):
    """What an operation that succeeded left."""

    outputs: dict[str, Any]
    log: str


@dataclass
class Transcript:
    """Text is scrubbed before it is cut, since half a secret would not be recognised."""

    folder: Path
    properties: dict[str, Any]
    secrecy: Secrecy = False

    def clean(self, text: str) -> str:
        text = re.sub(_QUOTED_INPUTS, "", text)
        if self.secrecy:
            spellings = [self.properties, *(_respelled(self.properties, spell) for spell in _SPELLINGS)]
            by_number = {str(number): spelling for number, spelling in enumerate(spellings)}
            text = scrubbed(text, by_number, dict.fromkeys(by_number, self.secrecy))
        folders = [re.escape(str(self.folder.resolve())), re.escape(str(self.folder))]
        if "/heat-like." in text:
            folders.append(_REMOTE_FOLDER)
        text = re.sub(rf"(?:{'|'.join(folders)})(?:/bundle)?(?:/work)?(/?)", lambda path: "" if path[1] else ".", text)
        return re.sub(_COLOUR, "", text).replace("\0", "").encode(errors="replace").decode()

    def log(self, text: str) -> str:
        return self.clean(text).encode()[-_KEPT_LOG:].decode(errors="ignore")

    def last_lines(self, text: str) -> str:
        return "\n".join(self.clean(text).strip().splitlines()[-_SHOWN_LINES:])[-_SHOWN_CHARACTERS:]

    def first_lines(self, text: str) -> str:
        return "\n".join(self.clean(text).strip().splitlines()[:_SHOWN_LINES])[:_SHOWN_CHARACTERS]


def _respelled(value: Any, spell: Callable[[str], str]) -> Any:
    if isinstance(value, dict):
        return {key: _respelled(item, spell) for key, item in value.items()}
    if isinstance(value, list):
        return [_respelled(item, spell) for item in value]
    return spell(value) if isinstance(value, str) else value
