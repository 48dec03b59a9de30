"""Finds the faults in a provider's data files."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable
from functools import partial
from typing import TYPE_CHECKING

from heat_like import entry_points
from heat_like.settings import HOST_PARAMETERS
from heat_like.template.loading.source import Where
from heat_like.template.problems import Problem, Report, unknown_name
from heat_like.template.tosca.snippets import Written, as_map, entries, items
from heat_like.translate.mapping.language import ARITY, INDEX, ITEM, as_call, as_path, walk
from heat_like.translate.mapping.subjects import ATTRIBUTES, FACTS
from heat_like.translate.steps import Lookup

if TYPE_CHECKING:
    from heat_like.translate.mapping.provider import Provider

_STEP_KEYS = ("when", "after")

# Gives the first name of a path that leads nowhere, and the names that could stand there.
_Follow = Callable[[list[str]], tuple[str, Collection[str]] | None]


def check_types(top: Written, report: Report) -> None:
    as_map(top, "a file of types", ("title", "types", "lookups", "common_arguments"), report)
    require_keys(top, ("title", "types"), report)
    lookups = entries(top, "lookups", report)
    for lookup in lookups.values():
        _check_names(as_map(lookup, "a look-up", ("attributes", "minimums", "names"), report), report)
    for written in entries(top, "types", report).values():
        keys = ("arguments", "requirements", "lists", "attributes", "formerly", "host")
        own = as_map(written, "a type", keys, report)
        _check_names(own, report)
        for kind in entries(own, "requirements", report).values():
            _check_choice(kind, lookups, "look-up", report)
        if host := own.given("host"):
            require_keys(as_map(host, "a host", HOST_PARAMETERS, report), HOST_PARAMETERS, report)
        for name in entries(own, "formerly", report).values():
            known = [*own.value.get("arguments", ()), *own.value.get("requirements", ())]
            _check_choice(name, known, "argument", report)


def check_normative(top: Written, provider: Provider, report: Report) -> None:
    as_map(top, "a mapping", FACTS, report)
    members: dict[str, dict[str, Written | None]] = {}
    for kind in FACTS:
        own = as_map(top.get(kind), f"the mapping of a {kind}", ("steps", "values", "refuses", "warns"), report)
        steps, values = entries(own, "steps", report), entries(own, "values", report)
        for name, written in (*steps.items(), *values.items()):
            if name in FACTS[kind] or (name in steps and name in values):
                report.error(Problem(f'a {kind} already has "{name}"', written.where, on_key=True))
        members[kind] = dict.fromkeys([*FACTS[kind], *values]) | steps
        if kind in top.value:
            require_keys(own.get("values"), ATTRIBUTES.get(kind, ()), report)

    def follow(kind: str, path: list[str]) -> tuple[str, Collection[str]] | None:
        name, *rest = path
        if name not in members[kind]:
            return name, members[kind]
        if inner := FACTS[kind].get(name):
            return follow(inner, rest) if rest else None
        known = _attributes(step, provider) if (step := members[kind][name]) else []
        return (rest[0], known) if rest and (rest[0] not in known or rest[1:]) else None

    for kind in FACTS.keys() & top.value.keys():
        own, known = top.get(kind), partial(follow, kind)
        for written in entries(own, "steps", Report()).values():
            _check_step(written, provider, report)
            _check_expressions(written, known, report)
        _check_expressions(own.get("values"), known, report)
        for written in (*items(own, "refuses", report), *items(own, "warns", report)):
            require_keys(as_map(written, "a rule", ("fact", "when", "because"), report), ("fact", "because"), report)
            _check_choice(written.get("fact"), FACTS[kind], "fact", report)
            _check_expressions(written.get("when"), known, report)


def check_engine(top: Written, provider: Provider, report: Report) -> None:
    as_map(top, "a mapping", ("lookup_type", "types"), report)
    require_keys(top, ("types", "lookup_type") if provider.lookups else ("types",), report)
    for name, written in entries(top, "types", report).items():
        if name not in provider.types:
            report.error(unknown_name(f'there is no type "{name}"', name, provider.types, written.where, on_key=True))
            continue
        own = as_map(written, "a type", ("resources", "defaults", "attributes"), report)
        resources = entries(own, "resources", report)
        as_map(own.get("defaults"), "this type", provider.arguments(name), report)
        follow = partial(_follow_argument, provider.arguments(name), resources)
        for resource in resources.values():
            if resource.given("lookup"):
                _check_step(resource, provider, report)
            else:
                as_map(resource, "a resource", ("type", "properties", "for_each", *_STEP_KEYS), report)
                _check_choice(resource.get("type"), entry_points.RESOURCE_TYPES.names, "resource type", report)
            _check_expressions(resource, follow, report, has_item=resource.given("for_each") is not None)
        require_keys(own.get("attributes"), provider.attributes(name), report)
        _check_expressions(own.get("attributes"), follow, report)


def require_keys(holder: Written, keys: Iterable[str], report: Report) -> None:
    for key in keys:
        if not isinstance(holder.value, dict) or key not in holder.value:
            report.error(Problem(f'"{key}" is missing', holder.where, on_key=True))


def _follow_argument(
    arguments: list[str], resources: Collection[str], path: list[str]
) -> tuple[str, Collection[str]] | None:
    if path[0] == "resources":
        return None if len(path) > 1 and path[1] in resources else (path[-1], resources)
    return None if path[0] in arguments else (path[0], arguments)


def _attributes(step: Written, provider: Provider) -> list[str]:
    if (kind := str(step.get("lookup").value)) in provider.lookups:
        return provider.lookup_attributes(kind)
    return provider.attributes(name) if (name := str(step.get("type").value)) in provider.types else []


def _check_step(step: Written, provider: Provider, report: Report) -> None:
    if step.given("lookup"):
        as_map(step, "a look-up", ("lookup", *Lookup.value_fields, *_STEP_KEYS), report)
        _check_choice(step.get("lookup"), provider.lookups, "look-up", report)
        return
    as_map(step, "a step", ("type", "arguments", *_STEP_KEYS), report)
    if _check_choice(step.get("type"), provider.types, "type", report):
        as_map(step.get("arguments"), "this type", provider.arguments(step.value["type"]), report)


def _check_expressions(written: Written, follow: _Follow, report: Report, has_item: bool = False) -> None:
    for part, where, is_in_loop in walk(*written, has_item):
        if path := as_path(part):
            if not (is_in_loop and path[0] in (ITEM, INDEX)) and (fault := follow(path)):
                report.error(unknown_name(f'{part} leads nowhere: there is no "{fault[0]}"', *fault, where))
        elif found := as_call(part):
            _check_call(*found, where, report)


def _check_call(name: str, arguments: list[object], where: Where, report: Report) -> None:
    if name not in ARITY:
        report.error(unknown_name(f"there is no function {name}", name, ARITY, where.at(name), on_key=True))
    elif not ARITY[name][0] <= len(arguments) <= ARITY[name][1]:
        report.error(Problem(f"{name} cannot take {len(arguments)} argument(s)", where.at(name)))


def _check_choice(written: Written, known: Collection[str], what: str, report: Report) -> bool:
    if not (is_known := isinstance(written.value, str) and written.value in known):
        report.error(unknown_name(f'there is no {what} "{written.value}"', written.value, known, written.where))
    return is_known


def _check_names(holder: Written, report: Report) -> None:
    for key in holder.value.keys() & {"arguments", "lists", "attributes", "minimums", "names"}:
        if not isinstance(names := holder.value[key], list) or not all(isinstance(name, str) for name in names):
            report.error(Problem(f"{key} must be a list of names", holder.where.at(key)))
