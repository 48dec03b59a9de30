"""Renames TOSCA instances wherever stored specs and programs name them or their relationships."""

from collections.abc import Mapping
from typing import Any

from heat_like.records import Copy, NodeRecord
from heat_like.template.tosca.compiled.specs import Condition, EntitySpec, Expression, OperationSpec, Program

# From the former names of instances, and ids of relationships, to the present ones.
Names = Mapping[str, str]


def rename_nodes(copies: list[Copy], moves: Names) -> dict[str, str]:
    """`copies` are all of a stack's nodes, still under their old names. Gives the relationships whose ids change."""
    records = [(copy.name, record) for copy in copies if (record := copy.details.node)]
    old_ids = {name: record["spec"]["id"] for name, record in records}
    for name, record in records:
        if name in moves:
            spec = record["spec"]
            node = moves[name].removesuffix(name.removeprefix(spec["name"]))
            spec["id"], spec["name"] = node + spec["id"].removeprefix(spec["name"]), node
    new_ids = {name: record["spec"]["id"] for name, record in records}
    links = {}
    for name, record in records:
        for link in record["spec"]["links"]:
            if (target := link["target"]) in old_ids and (name in moves or target in moves):
                number = link["id"].removeprefix(f"{old_ids[name]}--{old_ids[target]}")
                links[link["id"]] = f"{new_ids[name]}--{new_ids[target]}{number}"
    names = {**moves, **links}
    for _, record in records:
        _rename_in_record(record, names, links)
    return links


def rename_in_program(program: Program, names: Names) -> None:
    program["preconditions"] = _conditions(program["preconditions"], names)
    for step in program["steps"].values():
        step["filters"] = _conditions(step["filters"], names)
        for activity in step["activities"]:
            if "program" in activity:
                rename_in_program(activity["program"], names)
            for target in activity["targets"]:
                target["instance"], target["link"] = _all([target["instance"], target["link"]], names)
                if operation := target.get("operation"):
                    target["operation"] = _operation(operation, names)


def _rename_in_record(record: NodeRecord, names: Names, links: Names) -> None:
    spec = record["spec"]
    spec["needs"] = _all(spec["needs"], names)
    _rename_in_entity(spec, names)
    for link in spec["links"]:
        link["id"], link["target"] = _all([link["id"], link["target"]], names)
        _rename_in_entity(link, names)
    record["values"] = {links.get(link, link): values for link, values in record["values"].items()}
    record["marks"] = {_mark(mark, links): how for mark, how in record["marks"].items()}


def _rename_in_entity(spec: EntitySpec, names: Names) -> None:
    spec["properties"], spec["attributes"] = _values(spec["properties"], names), _values(spec["attributes"], names)
    spec["operations"] = {name: _operation(operation, names) for name, operation in spec["operations"].items()}


def _operation(operation: OperationSpec, names: Names) -> OperationSpec:
    outputs = {name: [*_all(place[:2], names), *place[2:]] for name, place in operation["outputs"].items()}
    inputs, hosts = _values(operation["inputs"], names), _all(operation["hosts"], names)
    return {**operation, "inputs": inputs, "outputs": outputs, "hosts": hosts}


def _values(values: dict[str, Expression], names: Names) -> dict[str, Expression]:
    return {key: _expression(value, names) for key, value in values.items()}


def _expression(expression: Expression, names: Names) -> Expression:
    match expression:
        case ["read", instance, link, *place]:
            return ["read", *_all([instance, link], names), *place]
        case ["pick", whole, path]:
            return ["pick", _expression(whole, names), path]
        case ["list", items]:
            return ["list", [_expression(item, names) for item in items]]
        case ["map", items]:
            return ["map", _values(items, names)]
        case ["call", function, arguments]:
            return ["call", function, _expression(arguments, names)]
    return expression


def _conditions(by_subject: dict[str, Condition], names: Names) -> dict[str, Condition]:
    def renamed(condition: Condition) -> Condition:
        kind, operand, *rest = condition
        return [kind, _expression(operand, names) if kind == "test" else list(map(renamed, operand)), *rest]

    return {names.get(subject, subject): renamed(condition) for subject, condition in by_subject.items()}


def _mark(mark: str, links: Names) -> str:
    """Its last part may be a relationship's id, alone or before an operation."""
    path, slash, last = mark.rpartition("/")
    link, space, operation = last.rpartition(" ")
    return path + slash + links.get(last, links.get(link, link) + space + operation)


def _all(keys: list[Any], names: Names) -> list[Any]:
    return [names.get(key, key) for key in keys]
