"""Reads the files that opera 0.7.0 keeps in a state folder. They are never changed."""

import hashlib
import os
from functools import cached_property
from typing import Any

from heat_like.errors import HeatLikeError
from heat_like.plan.request.inputs import StackSource
from heat_like.settings import Limits
from heat_like.sources.csar import open_package
from heat_like.sources.data_files import parse_json, read_map
from heat_like.sources.gather import read_given

_UNPACKED = "csars/csar/"
_NOT_VALUES = ("state", "tosca_id", "tosca_name")


class OperaState:
    def __init__(self, folder: str, limits: Limits) -> None:
        self._folder, self._limits = folder, limits

    @staticmethod
    def is_in(folder: str) -> bool:
        return any(os.path.exists(os.path.join(folder, name)) for name in ("root_file", "instances"))

    @cached_property
    def digest(self) -> str:
        """Of the instances alone, since `root_file` and `inputs` may be mended by hand."""
        return hashlib.sha256(repr(self._texts).encode()).hexdigest()[:32]

    @cached_property
    def status(self) -> str:
        """In the words of `opera info`."""
        states = {node["state"] for node in self.nodes.values()}
        if not states:
            return "initialized"
        if "error" in states:
            return "error"
        if states == {"initial"}:
            return "undeployed"
        if states & {"stopping", "deleting"}:
            return "undeploying"
        return "deployed" if states == {"started"} else "deploying"

    @cached_property
    def root_file(self) -> str:
        return read_given(self._path("root_file"), self._limits).strip("\r\n")

    def template(self) -> str:
        """The path of the template, or of the folder into which opera has unpacked a zipped CSAR."""
        before, unpacked, entry = self.root_file.rpartition(_UNPACKED)
        # The copy in this folder comes first: the other may belong to the project that this one was copied from.
        for folder in (self._path(_UNPACKED), before + unpacked) if unpacked else ():
            if os.path.isfile(path := os.path.join(folder, entry)):
                return folder if self._entry_of(folder) == os.path.abspath(path) else path
        if os.path.isfile(self.root_file):
            return self.root_file
        raise HeatLikeError(
            f"opera deployed the template {self.root_file}, which is not there now. Run this in the folder where opera"
            f" ran, or edit {self._path('root_file')} to give its present path."
        )

    def inputs(self) -> dict[str, Any]:
        path = self._path("inputs")
        return read_map(path, self._limits, "opera's inputs").data if os.path.exists(path) else {}

    @cached_property
    def nodes(self) -> dict[str, dict[str, Any]]:
        """The state, the values and the relationships of each node instance, by its id."""
        instances = {key: self._values(key) for key in self._texts}
        links = {key: source for key in instances if (source := _source_of(key, instances))}
        nodes: dict[str, dict[str, Any]] = {}
        for key, values in instances.items():
            if key not in links:
                nodes[key] = {"state": str(values.get("state", "initial")), "values": _own(values), "links": {}}
        for key, source in links.items():
            if source in nodes:
                nodes[source]["links"][key] = _own(instances[key])
        return nodes

    @cached_property
    def _texts(self) -> dict[str, str]:
        folder = self._path("instances")
        try:
            names = sorted(os.listdir(folder))
        except FileNotFoundError:
            return {}
        except OSError as error:
            raise HeatLikeError(f"cannot read {folder}: {error.strerror}") from None
        # An id ends in its number; other files are what editors and file managers leave.
        names = [name for name in names if name.rpartition("_")[2].isdigit() and not name.startswith("._")]
        return {name: read_given(os.path.join(folder, name), self._limits) for name in names}

    def _values(self, key: str) -> dict[str, Any]:
        path = self._path("instances", key)
        entries = parse_json(self._texts[key], path, self._limits)
        if not isinstance(entries, dict) or not all(isinstance(entry, dict) for entry in entries.values()):
            raise HeatLikeError(f'{path} is not an instance as opera writes it, with "is_set" and "data" for each name')
        return {name: entry.get("data") for name, entry in entries.items() if entry.get("is_set")}

    def _entry_of(self, folder: str) -> str | None:
        try:
            package = open_package(folder, self._limits)
        except HeatLikeError:
            return None
        return package.entry if package else None

    def _path(self, *names: str) -> str:
        return os.path.join(self._folder, *names)


def as_export(nodes: dict[str, dict[str, Any]], source: StackSource) -> dict[str, Any]:
    """What the engine adopts."""
    resources = {key: {"resource_id": key, "resource_data": node} for key, node in nodes.items()}
    return {"template_name": source["template_name"], "resources": resources}


def _source_of(key: str, instances: dict[str, Any]) -> str | None:
    """A relationship's id joins those of two nodes with two hyphens, which a node's name may hold too."""
    parts = key.split("--")
    return next((source for end in range(1, len(parts)) if (source := "--".join(parts[:end])) in instances), None)


def _own(values: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if name not in _NOT_VALUES}
