"""What an exporter is."""

from dataclasses import dataclass, field
from typing import Any, ClassVar

from heat_like import entry_points
from heat_like.errors import HeatLikeError, suggest
from heat_like.template.problems import Report
from heat_like.translate.steps import Translation


@dataclass(frozen=True)
class Request:
    """`public_key` is the text at `public_key_path`, if that path was given and the file is there."""

    cluster_name: str
    deletes: bool = False
    extra: dict[str, Any] = field(default_factory=dict)
    public_key_path: str = "~/.ssh/id_rsa.pub"
    public_key: str | None = None


class Exporter:
    # The providers that it can write; none stands for any.
    providers: ClassVar[tuple[str, ...]] = ()
    # Whether operations reach their servers over SSH, so that those need an address and an open port.
    uses_ssh: ClassVar[bool] = True
    # Whether it can write a request that `deletes`, and one with `extra` keywords.
    can_delete: ClassVar[bool] = False
    takes_extra: ClassVar[bool] = False

    def export(self, translation: Translation, request: Request, report: Report) -> str:
        """The same text for the same arguments. What the format cannot express goes to `report`."""
        raise NotImplementedError

    def command(self, path: str, request: Request) -> list[str] | None:
        """What carries out the export that is saved at `path`; None if no command can."""
        return None

    def environment(self, hidden_inputs: dict[str, Any]) -> dict[str, str]:
        """The variables that give that command the hidden inputs."""
        return {}


def load_exporter(name: str) -> Exporter:
    if name not in (known := entry_points.EXPORTERS.names):
        hint = suggest(name, known) or f"There are: {', '.join(sorted(known))}."
        raise HeatLikeError(f'there is no configuration tool "{name}". {hint}')
    exporter: Exporter = entry_points.EXPORTERS.load(name, Exporter)()
    return exporter
