"""What a provider is: a folder of data files, which are checked when they load."""

from __future__ import annotations

from functools import cache
from pathlib import Path
from typing import Any, ClassVar

from heat_like import entry_points
from heat_like.errors import HeatLikeError
from heat_like.settings import Limits
from heat_like.template.loading.document import load_map
from heat_like.template.loading.source import Where
from heat_like.template.problems import MALFORMED, Report
from heat_like.template.tosca.snippets import Written
from heat_like.translate.mapping import checks


class Provider:
    """Its node types are named NAME.nodes.TYPE, after the plug-in."""

    folder: ClassVar[Path]

    def __init__(self, name: str) -> None:
        """Raises TemplateError for faults in the files."""
        self.name, report = name, Report()
        types, normative, engine = (self.read(file) for file in ("types", "normative", "engine"))
        checks.check_types(types, report)
        report.raise_errors()
        self.title: str = types.value["title"]
        self.types: dict[str, dict[str, Any]] = types.value["types"]
        self.lookups: dict[str, dict[str, Any]] = types.value.get("lookups") or {}
        self._common_arguments: list[str] = types.value.get("common_arguments") or []
        checks.check_normative(normative, self, report)
        checks.check_engine(engine, self, report)
        report.raise_errors()
        self.normative: dict[str, dict[str, Any]] = normative.value
        self.engine: dict[str, Any] = engine.value

    def read(self, file: str) -> Written:
        """One of its data files. An exporter may keep one of its own here."""
        path = self.folder / f"{file}.yaml"
        try:
            text = path.read_text(encoding="utf-8")
        except (OSError, ValueError) as error:
            cause = getattr(error, "strerror", None) or error
            raise entry_points.PluginError(f"the provider {self.name} cannot read {path}: {cause}") from None
        document = load_map(text, str(path), Limits(), "a mapping", is_yaml_1_2=True)
        return Written(document.data, Where(document.source))

    def arguments(self, type_name: str) -> list[str]:
        """All that a resource of this type can be given, under today's names."""
        own = self.types[type_name]
        return [*own.get("arguments", ()), *own.get("requirements", ()), *self._common_arguments]

    def attributes(self, type_name: str) -> list[str]:
        return ["id", *self.types[type_name].get("attributes", ())]

    def lookup_attributes(self, kind: str) -> list[str]:
        return ["id", *self.lookups[kind].get("attributes", ())]


@cache
def load_provider(name: str) -> Provider:
    if name not in (known := entry_points.PROVIDERS.names):
        raise HeatLikeError(f"the provider must be one of: {', '.join(sorted(known))}", MALFORMED)
    provider: Provider = entry_points.PROVIDERS.load(name, Provider)(name)
    return provider
