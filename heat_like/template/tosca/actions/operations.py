"""Prepares an operation for its template: its files, its inputs, and where its outputs go."""

from __future__ import annotations

import posixpath
from typing import NamedTuple

from heat_like.template.evaluator.nodes import Node
from heat_like.template.loading.source import Where
from heat_like.template.problems import Problem, unknown_name
from heat_like.template.tosca.compiled.expressions import Locate, encode
from heat_like.template.tosca.compiled.specs import (
    ADDRESS,
    ATTRIBUTES,
    PLAYBOOK,
    SCRIPT,
    FileId,
    OperationSpec,
    Placement,
)
from heat_like.template.tosca.files.locating import places, root_of
from heat_like.template.tosca.files.packing import TOO_LARGE, unpack_file
from heat_like.template.tosca.model.entities import Entity, NodeTemplate, Relationship, field_of
from heat_like.template.tosca.model.instances import host_of
from heat_like.template.tosca.snippets import Written
from heat_like.template.tosca.static import Context, StaticPass
from heat_like.template.tosca.typesystem.interfaces import Artifact, Operation
from heat_like.template.tosca.typesystem.types import key_of

_KINDS = {".yaml": PLAYBOOK, ".yml": PLAYBOOK, ".sh": SCRIPT, ".bash": SCRIPT}
# The other operations of a relationship run on the host of its source.
_ON_TARGET = ("pre_configure_target", "post_configure_target", "add_source", "remove_source")


class Call(NamedTuple):
    """`files` gives the key among the request's files for each name in the work folder."""

    entity: Entity
    name: str
    operation: Operation
    kind: str
    primary: str
    files: dict[str, str]
    placements: list[Placement]
    inputs: dict[str, Node]
    outputs: dict[str, tuple[Entity, str, str]]
    hosts: list[NodeTemplate]

    def spec(self, locate: Locate, file_id: FileId) -> OperationSpec:
        where = self.operation.where
        return {
            "kind": self.kind,
            "primary": self.primary,
            "files": {name: file_id(key) for name, key in self.files.items()},
            "placements": self.placements,
            "inputs": {name: encode(node, locate) for name, node in self.inputs.items()},
            "outputs": {name: [*locate(entity)[0], key, kind] for name, (entity, key, kind) in self.outputs.items()},
            "wanted": sorted({*self.operation.outputs, *self.entity.wanted.get(self.name, ())}),
            "hosts": [name for host in self.hosts for name, _ in locate(host)[:1]],
            "timeout": self.operation.implementation.timeout,
            "where": [where.source.name, *where.path],
        }


class Preparer:
    """Without `needs_files`, a missing file stops only a deployment."""

    def __init__(self, static: StaticPass, needs_files: bool) -> None:
        self._static, self._report, self._needs_files = static, static.report, needs_files
        self._files = static.scope.surroundings.files
        self._root = root_of(static.scope.template.name, self._files)
        self._found: dict[Where, dict[str, str]] = {}

    def prepare(
        self, entity: Entity, name: str, extra: dict[str, Node] | None = None, caller: Context | None = None
    ) -> Call:
        """`extra` inputs win over the operation's own. The artifacts that `caller` has used come along."""
        static, operation = self._static, entity.operations[name]
        context, implementation = Context(static, entity.part, entity), operation.implementation
        static.budget.add_resource()
        inputs = {key: static.fold(written, context) for key, written in operation.inputs.items()} | (extra or {})
        uses = [*context.uses, *(caller.uses if caller else ())]
        assert implementation.primary is not None
        primary, *others = (self._named(entity, one) for one in (implementation.primary, *implementation.dependencies))
        files: dict[str, str] = {}
        for artifact in (primary, *others, *(use.artifact for use in uses)):
            self._add(artifact, files)
        # The node's other artifacts come along if they can.
        for artifact in entity.artifacts.values():
            files = {name: key for name, key in self._find(artifact).items() if self._files[key] != TOO_LARGE} | files
        placements: list[Placement] = [
            {"file": _base_name(use.artifact), "path": use.path, "remove": use.remove} for use in uses if use.path
        ]
        mapped = {key: self._mapping(entity, written) for key, written in operation.outputs.items()}
        outputs = {key: place for key, place in mapped.items() if place}
        hosts, kind = hosts_of(entity, name, implementation.host), self._kind(primary, files)
        return Call(entity, name, operation, kind, _base_name(primary), files, placements, inputs, outputs, hosts)

    def check_artifacts(self, entity: Entity) -> None:
        """An image, or a file in a repository, is not among the files."""
        for artifact in entity.artifacts.values():
            is_image = artifact.type is not None and artifact.type.is_a("tosca.artifacts.Deployment.Image")
            if not (is_image or artifact.definition.given("repository") or "://" in artifact.file.value):
                self._require(artifact)

    @staticmethod
    def _named(entity: Entity, artifact: Artifact) -> Artifact:
        """An implementation may give the name of an artifact in place of a file."""
        return artifact if artifact.definition.value else entity.artifacts.get(artifact.file.value, artifact)

    def _add(self, artifact: Artifact, files: dict[str, str]) -> None:
        for name, key in self._require(artifact).items():
            if self._files[key] == TOO_LARGE:
                message = f'"{name}" is larger than {self._static.budget.limits.max_file_size} characters'
                self._report.error(Problem(f"{message} ([limits] max_file_size)", artifact.file.where))
            elif files.setdefault(name, key) != key:
                self._report.error(Problem(f'two files of this operation are named "{name}"', artifact.file.where))

    def _require(self, artifact: Artifact) -> dict[str, str]:
        if not (found := self._find(artifact)) and not self._static.library.dialect.is_built_in(artifact.file.value):
            name, where = artifact.file
            near = (posixpath.basename(key) for key in self._files)
            message = f'the file "{name}" was not found'
            problem = unknown_name(message, posixpath.basename(name), near, where, rule="unreadable-file")
            if artifact.definition.given("repository"):
                problem = Problem("an operation's own files cannot come from a repository: give a URL", where)
            (self._report.error if self._needs_files else self._static.deferred.append)(problem)
        return found

    def _find(self, artifact: Artifact) -> dict[str, str]:
        """The file under its base name, or all files of the folder."""
        name, where = artifact.file
        if where not in self._found:
            self._found[where], base = {}, _base_name(artifact)
            for place in (
                () if artifact.definition.given("repository") else (*places(name, where.source.name, self._root), name)
            ):
                self._static.budget.tick()
                folder = place.rstrip("/") + "/"
                if place in self._files:
                    self._found[where] = {base: place}
                    self._verify(artifact, place)
                else:
                    inside = (key for key in self._files if key.startswith(folder))
                    self._found[where] = {posixpath.join(base, key[len(folder) :]): key for key in inside}
                if self._found[where]:
                    break
        return self._found[where]

    def _verify(self, artifact: Artifact, key: str) -> None:
        if (checksum := artifact.definition.given("checksum")) is None or self._files[key] == TOO_LARGE:
            return
        import hashlib

        algorithm = artifact.definition.get("checksum_algorithm")
        try:
            digest = hashlib.new(str(algorithm.value).replace("-", "").lower(), self._content(key)).hexdigest()
        except (ValueError, TypeError):
            self._report.error(Problem("a checksum needs a checksum_algorithm such as SHA-256", algorithm.where))
            return
        if digest != str(checksum.value).lower():
            self._report.error(Problem(f'the checksum of "{artifact.file.value}" is {digest}', checksum.where))

    def _kind(self, primary: Artifact, files: dict[str, str]) -> str:
        name = _base_name(primary)
        if files and name not in files and any(key.startswith(f"{name}/") for key in files):
            self._report.error(Problem("an implementation must be a file, not a folder", primary.file.where))
        if primary.type and primary.type.is_a("tosca.artifacts.Implementation.Bash"):
            return SCRIPT
        if kind := _KINDS.get(posixpath.splitext(name)[1].lower()):
            return kind
        return SCRIPT if name in files and self._content(files[name]).startswith(b"#!") else PLAYBOOK

    def _content(self, key: str) -> bytes:
        try:
            return unpack_file(self._files[key])[0]
        except ValueError:  # running it reports that
            return b""

    def _mapping(self, entity: Entity, written: Written) -> tuple[Entity, str, str] | None:
        """An output that is only declared goes to no attribute."""
        path, where = written.given("mapping") or written.given("value") or written
        if isinstance(path, dict | None):
            return None
        owners = {"SELF": entity}
        if isinstance(entity, Relationship):
            owners |= {"SOURCE": entity.source, "TARGET": entity.target}
        if not isinstance(path, list) or len(path) not in (2, 3) or str(path[0]) not in owners:
            message = f"an output maps to a list [{' or '.join(owners)}, capability if any, attribute]"
            self._report.error(Problem(message, where))
            return None
        owner, key = owners[path[0]], key_of(*map(str, path[1:])) if len(path) == 3 else str(path[1])
        if (field := field_of(owner, ATTRIBUTES, key)) is None:
            known = owner.type.fields[ATTRIBUTES]
            self._report.error(unknown_name(f'{owner} has no attribute "{key}"', key, known, where.at(len(path) - 1)))
            return None
        return owner, key, field.primitive


def hosts_of(entity: Entity, operation: str, chosen: str | None) -> list[NodeTemplate]:
    """The nodes whose address counts, the nearest first. A node's own does only if the template chooses it."""
    if isinstance(entity, Relationship):
        is_on_target = chosen == "TARGET" or (chosen != "SOURCE" and operation.rpartition(".")[2] in _ON_TARGET)
        entity = entity.target if is_on_target else entity.source
    chain: dict[NodeTemplate, None] = {}
    node = entity if isinstance(entity, NodeTemplate) and chosen != "ORCHESTRATOR" else None
    while node and node not in chain:
        chain[node] = None
        node = host_of(node)
    nodes = list(chain)[0 if chosen in ("SELF", "SOURCE", "TARGET") else 1 :]
    return [node for node in nodes if field_of(node, ATTRIBUTES, ADDRESS)]


def _base_name(artifact: Artifact) -> str:
    return posixpath.basename(posixpath.normpath(artifact.file.value))  # type: ignore[no-any-return]
