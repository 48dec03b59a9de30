"""Nodes that already have a provider's type: their properties and requirements are its module's arguments."""

from collections.abc import Iterator
from typing import Any

from heat_like.template.evaluator.function import BadValue
from heat_like.template.problems import Problem
from heat_like.template.tosca.compiled.specs import ATTRIBUTES, PROPERTIES
from heat_like.template.tosca.model.entities import NodeTemplate
from heat_like.template.tosca.snippets import Written, as_map, named_items
from heat_like.translate.mapping.provider import Provider
from heat_like.translate.steps import Lookup, Resource, Step, Steps
from heat_like.translate.topology.reading import Reader, Reading
from heat_like.translate.values import Attribute, Jinja, Value

# Before a kind of object, it names the id that a node has as one: a network has another as a subnet.
AS = "id as "


class Passer:
    def __init__(self, reader: Reader, provider: Provider, steps: Steps) -> None:
        self._reader, self._provider, self._steps, self._report = reader, provider, steps, reader.report

    def steps_of(self, node: NodeTemplate, type_name: str) -> list[Step]:
        """Its resource, which has the node's name, and then its look-ups."""
        own, reader = self._provider.types[type_name], self._reader
        known, formerly = self._provider.arguments(type_name), own.get("formerly", {})
        resource = Resource(
            name=node.full_name, node=node.full_name, where=node.written.where, type=type_name, arguments={}
        )
        made: list[Step] = [resource]
        if len(reader.topology.multiplied.of[node]) != 1:
            self._report.error(resource.problem("only a Compute can be scaled"))
        given: dict[str, list[Value]] = {}
        for key in reader.topology.keys_of(node, PROPERTIES):
            if (name := formerly.get(key, key)) in known:
                written = node.assigned[PROPERTIES].get(key) or node.type.properties[key].default
                assert written is not None
                try:
                    value = _with_jinja(reader.value(node, PROPERTIES, key, {}), written)
                except BadValue as error:
                    reader.fail(f'the property "{key}" of {node}', written.where, error)
                else:
                    given.setdefault(name, []).extend([] if value is None else [value])
        for key, value in self._requirements(node, own, made):
            given.setdefault(key, []).append(value)
        for name, values in given.items():
            if name in own.get("lists", ()) and values:
                listed = [item for value in values for item in (value if isinstance(value, list) else [value])]
                is_whole = len(values) == 1 and not isinstance(values[0], str | Reading | Attribute)
                resource.arguments[name] = values[0] if is_whole else listed
            elif len(values) > 1:
                self._report.error(resource.problem(f'"{name}" is given {len(values)} times'))
            elif values:
                resource.arguments[name] = values[0]
        if "name" in known:
            resource.arguments = {"name": reader.first_name(node.full_name)} | resource.arguments
        self._steps.update({step.name: step for step in made})
        return made

    def _requirements(self, node: NodeTemplate, own: dict[str, Any], made: list[Step]) -> Iterator[tuple[str, Value]]:
        kinds, formerly = own.get("requirements", {}), own.get("formerly", {})
        for link in node.relationships or ():
            if (name := formerly.get(link.requirement, link.requirement)) in kinds:
                for instance in self._reader.topology.multiplied.of[link.target]:
                    yield name, Reading(instance, ATTRIBUTES, f"{AS}{kinds[name]}")
        for key, written in named_items(node.written, "requirements", self._report):
            name = formerly.get(key, key)
            if name in kinds and (node_filter := written.given("node_filter")) and not written.given("node"):
                yield name, self._filtered(node, name, kinds[name], node_filter, made)

    def _filtered(self, node: NodeTemplate, name: str, kind: str, node_filter: Written, made: list[Step]) -> Value:
        """A name or an id is used as it is. A size is a minimum."""
        rules = self._provider.lookups[kind]
        lookup = Lookup(name="", node=node.full_name, where=node_filter.where, kind=kind)
        as_map(node_filter, "a node filter that the cloud answers", (PROPERTIES,), self._report)
        for key, written in named_items(node_filter, PROPERTIES, self._report):
            criteria = lookup.at_least if key in rules.get("minimums", ()) else lookup.equal
            if isinstance(written.value, list) and len(written.value) == 1 and isinstance(written.value[0], dict):
                written = Written(written.value[0], written.where.at(0))
            for operator, chosen in (("equal", lookup.equal), ("greater_or_equal", lookup.at_least)):
                if isinstance(written.value, dict) and written.value.keys() == {operator}:
                    criteria, written = chosen, written.get(operator)
            try:
                criteria[key] = _with_jinja(self._reader.folded(written, node, {}), written)
            except BadValue as error:
                self._reader.fail(f"the node_filter of {node}", written.where, error)
            value = criteria.get(key)
            if isinstance(value, dict | list) or (criteria is lookup.at_least and isinstance(value, str | bool)):
                message = f"the node_filter of {node} takes a plain value, equal, or greater_or_equal with a number"
                self._report.error(Problem(message, written.where))
        if len(lookup.equal) == 1 and not lookup.at_least and next(iter(lookup.equal)) in rules.get("names", ()):
            return next(iter(lookup.equal.values()))
        lookup.name = self._steps.claim(f"{node.full_name}_{name}")
        made.append(lookup)
        return Attribute(lookup.name, "id")


def _with_jinja(value: Value, written: Written) -> Value:
    """Only text that stands in the node itself: what an input or another node gives is data."""
    if isinstance(value, str):
        return Jinja(value) if value == written.value and ("{{" in value or "{%" in value) else value
    if isinstance(value, dict):
        return {key: _with_jinja(item, written.get(key)) for key, item in value.items()}
    if isinstance(value, list) and isinstance(written.value, list) and len(value) == len(written.value):
        return [_with_jinja(item, written._replace(value=own)) for item, own in zip(value, written.value, strict=True)]
    return value
