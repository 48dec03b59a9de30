"""Interfaces and artifacts, as each type and at last a template lay theirs over what they inherit."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from heat_like.template.loading.source import Where
from heat_like.template.problems import Problem, Report, unknown_name
from heat_like.template.tosca.snippets import Written, as_map, entries, items, text_of
from heat_like.template.tosca.typesystem.fields import is_definition

if TYPE_CHECKING:
    from heat_like.template.tosca.typesystem.library import Library
    from heat_like.template.tosca.typesystem.types import Type

HOSTS = ("SELF", "HOST", "SOURCE", "TARGET", "ORCHESTRATOR")
# Before 1.3 there is no `operations`: every other key of an interface names an operation.
INTERFACE_KEYS = ("type", "description", "inputs", "operations", "notifications", "derived_from", "version", "metadata")
_OPERATION_KEYS = ("description", "implementation", "inputs", "outputs")
_IMPLEMENTATION_KEYS = ("primary", "dependencies", "timeout", "operation_host")
_ARTIFACT_KEYS = (
    "type",
    "file",
    "repository",
    "description",
    "deploy_path",
    "artifact_version",
    "checksum",
    "checksum_algorithm",
    "properties",
)


class Artifact(NamedTuple):
    """`definition` is empty for one that is written as a file's name alone."""

    file: Written
    type: Type | None
    definition: Written


class Implementation(NamedTuple):
    primary: Artifact | None = None
    dependencies: tuple[Artifact, ...] = ()
    timeout: int | None = None
    host: str | None = None


class Operation(NamedTuple):
    where: Where
    implementation: Implementation
    inputs: dict[str, Written]
    outputs: dict[str, Written]


class Interface(NamedTuple):
    type: Type | None
    inputs: dict[str, Written]
    operations: dict[str, Operation]


class InterfaceReader:
    """In a template, inputs are values, and an operation must have been declared."""

    def __init__(self, library: Library, report: Report, *, is_template: bool) -> None:
        self._library, self._report, self._is_template = library, report, is_template

    def interfaces(self, holder: Written, inherited: dict[str, Interface]) -> dict[str, Interface]:
        if not (own := entries(holder, "interfaces", self._report)):
            return inherited
        interfaces = dict(inherited)
        for key, written in own.items():
            name = interface_named(key, inherited, written.where, self._library) or key
            base, named = inherited.get(name), written.given("type")
            kind = self._library.find("interface", named, self._report) if named else None
            if base is None and not named:
                kind = self._library.lookup("interface", key, written.where)
                if kind is None and self._is_template:
                    message = f'there is no interface "{key}"'
                    self._report.error(unknown_name(message, key, inherited, written.where, on_key=True))
                    continue
            if kind and (base is None or base.type is not kind):
                base = _merged(base, kind.interface)
            interfaces[name] = self.interface(written, base or Interface(None, {}, {}))
        return interfaces

    def interface(self, written: Written, base: Interface) -> Interface:
        report = self._report
        snippet = report.expect_map(written.value, written.where, "an interface")
        inputs, operations = self._inputs(written), dict(base.operations)
        if self._is_template and inputs:  # they win over all that the types say
            operations = {name: old._replace(inputs=old.inputs | inputs) for name, old in operations.items()}
        own = {name: written.get(name) for name in snippet if name not in INTERFACE_KEYS}
        for name, operation in (own | entries(written, "operations", report)).items():
            if name not in operations and base.type and base.type.interface.operations:
                message = f'the interface {base.type.name} has no operation "{name}"'
                problem = unknown_name(message, name, operations, operation.where, on_key=True)
                if self._is_template or base.type.is_normative:
                    (report.error if self._is_template else report.warn)(problem)
            operations[name] = self._operation(operation, name, operations.get(name))
        for name, notification in entries(written, "notifications", report).items():
            if notification.given("implementation") or notification.given("outputs"):
                report.warn(Problem(f'nothing sends the notification "{name}"', notification.where, on_key=True))
        return Interface(base.type, base.inputs | inputs, operations)

    def artifacts(self, holder: Written, inherited: dict[str, Artifact]) -> dict[str, Artifact]:
        if not (own := entries(holder, "artifacts", self._report)):
            return inherited
        read = {name: self._artifact(written, inherited.get(name)) for name, written in own.items()}
        return inherited | {name: artifact for name, artifact in read.items() if artifact}

    def _operation(self, written: Written, name: str, base: Operation | None) -> Operation:
        base = base or Operation(written.where, Implementation(), {}, {})
        if isinstance(written.value, str):
            return base._replace(where=written.where, implementation=self._implementation(written, base))
        written = as_map(written, f'the operation "{name}"', _OPERATION_KEYS, self._report)
        if implementation := written.given("implementation"):
            base = base._replace(where=written.where, implementation=self._implementation(implementation, base))
        outputs = entries(written, "outputs", self._report)
        return base._replace(inputs=base.inputs | self._inputs(written), outputs=base.outputs | outputs)

    def _implementation(self, written: Written, base: Operation) -> Implementation:
        if isinstance(written.value, str):
            return Implementation(self._artifact(written))
        written = as_map(written, "an implementation", _IMPLEMENTATION_KEYS, self._report)
        primary, timeout = written.given("primary"), written.get("timeout")
        if timeout.value is not None and (type(timeout.value) is not int or timeout.value < 0):
            self._report.error(Problem("timeout must be a whole number of seconds", timeout.where))
        return Implementation(
            self._artifact(primary) if primary else base.implementation.primary,
            tuple(filter(None, map(self._artifact, items(written, "dependencies", self._report)))),
            timeout.value or None,
            read_host(written, self._report),
        )

    def _artifact(self, written: Written, base: Artifact | None = None) -> Artifact | None:
        if isinstance(written.value, str):
            return Artifact(written, None, Written({}, written.where))
        written = as_map(written, "an artifact", _ARTIFACT_KEYS, self._report)
        if base and "file" not in written.value:
            return base._replace(definition=Written(base.definition.value | written.value, written.where))
        if not isinstance(written.value.get("file"), str):
            self._report.error(Problem("an artifact needs a file, as text", written.where.at("file")))
            return None
        named = written.given("type")
        kind = self._library.find("artifact", named, self._report) if named else None
        return Artifact(written.get("file"), kind, written)

    def _inputs(self, holder: Written) -> dict[str, Written]:
        """Those that have a value."""
        inputs = {}
        for name, written in entries(holder, "inputs", self._report).items():
            snippet = written.value
            has_value = isinstance(snippet, dict) and ("value" in snippet or "default" in snippet)
            if not is_definition(snippet) or (self._is_template and not (has_value and "type" in snippet)):
                inputs[name] = written
            elif has_value:
                inputs[name] = written.get("value" if "value" in snippet else "default")
        return inputs


def read_host(holder: Written, report: Report) -> str | None:
    host = text_of(holder.given("operation_host"), "operation_host", report)
    if host is not None and host not in HOSTS:
        message = f"operation_host must be one of {', '.join(HOSTS)}"
        report.error(unknown_name(message, host, HOSTS, holder.where.at("operation_host")))
        return None
    return host


def interface_named(name: str, interfaces: dict[str, Interface], where: Where, library: Library) -> str | None:
    """An interface can be called by its own name, or by that of its type."""
    if name in interfaces:
        return name
    kind = library.lookup("interface", name, where)
    return next((key for key, known in interfaces.items() if kind and known.type and known.type.is_a(kind.key)), None)


def _merged(base: Interface | None, declared: Interface) -> Interface:
    """An interface whose type is refined keeps what it had."""
    if base is None:
        return declared
    kept = {name: old for name, old in base.operations.items() if old.implementation.primary or old.inputs}
    return Interface(declared.type, declared.inputs | base.inputs, base.operations | declared.operations | kept)
