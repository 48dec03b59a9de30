"""Puts an imported topology in the place of an abstract node. Its nodes join the same stack, under that node's name."""

from __future__ import annotations

from collections.abc import Collection
from typing import NamedTuple

from heat_like.template.loading.source import Where
from heat_like.template.problems import Problem, unknown_name
from heat_like.template.tosca.compiled.specs import ATTRIBUTES, DEPLOY, PROPERTIES, UNDEPLOY
from heat_like.template.tosca.model.entities import NodeTemplate
from heat_like.template.tosca.model.parts import TOPOLOGY, Part, output_value
from heat_like.template.tosca.model.requirements import matches
from heat_like.template.tosca.snippets import Written, as_map, entries, items
from heat_like.template.tosca.static import Context, StaticPass
from heat_like.template.tosca.typesystem.fields import Field
from heat_like.template.tosca.typesystem.types import Type

_KEYS = ("node_type", "substitution_filter", PROPERTIES, ATTRIBUTES, "capabilities", "requirements", "interfaces")
_NO_LIFECYCLE = "a substitution is deployed and undeployed in the order of its requirements, not by a workflow"
_DIRECTIVES = {"substitute": True, "substitutable": True, "select": False, "selectable": False}


class _Mapping(NamedTuple):
    """From `name` of the substituted type to `own` of the node `target`, or else to that input or output."""

    name: str
    target: str
    own: str
    where: Where


class Substitutions:
    """Before 1.3 no directive is needed: a node without a create operation is abstract."""

    def __init__(self, static: StaticPass, needs_directive: bool) -> None:
        self._static, self._report, self._needs_directive = static, static.report, needs_directive
        imported = list(static.library.templates.values())[1:]
        sections = filter(None, (Written(template.data, template.top).given(TOPOLOGY) for template in imported))
        self._offers = [
            (kind, section)
            for section in sections
            if (mappings := section.given("substitution_mappings")) and (kind := self.mapped_type(mappings))
        ]

    def mapped_type(self, mappings: Written) -> Type | None:
        mappings = as_map(mappings, "substitution_mappings", _KEYS, self._report)
        if (named := mappings.given("node_type")) is None:
            self._report.error(Problem("substitution_mappings needs a node_type", mappings.where, on_key=True))
            return None
        return self._static.library.find("node", named, self._report)

    def substitute(self, node: NodeTemplate) -> Part | None:
        static, where = self._static, node.written.where
        is_asked_for = self._is_directed(node)
        if not is_asked_for and (self._needs_directive or "Standard.create" in node.operations or not self._offers):
            return None
        if (section := self._choose(node)) is None:
            if is_asked_for:
                message = f"no imported topology can substitute for {node}, which is a {node.type.name}"
                static.deferred.append(Problem(message, where.at("directives")))
            return None
        if node.part.depth >= (most := static.budget.limits.max_stack_depth):
            message = f"substitutions are nested more than {most} deep ([limits] max_stack_depth)"
            self._report.error(Problem(message, where, hint="Does a topology substitute for one of its own nodes?"))
            return None
        node.inner = part = Part([section], static.library, self._report, node)
        node.operations, node.after = {}, list(part.nodes.values())
        self.connect(part, node.type)
        return part

    def connect(self, part: Part, kind: Type) -> None:
        """Without a mapping, a property feeds the input of its name, and an output the attribute of its name."""
        mappings, outer, report = part.mappings, part.outer, self._report
        assert mappings is not None
        part.fed_inputs = {name: name for name in kind.properties if name in part.inputs}
        for name, target, own, where in self._mapped(mappings, PROPERTIES, kind.properties, part, "input"):
            if own:  # up to 1.2, a property can go straight to a node
                part.nodes[target].assigned[PROPERTIES][own] = Written({"get_input": f"{target}/{own}"}, where)
                part.inputs[target := f"{target}/{own}"] = Field(where)
                part.inputs[target].is_required = False
            part.fed_inputs[target] = name
        values = {name: output_value(part.outputs[name]) for name in kind.attributes if name in part.outputs}
        for name, target, own, where in self._mapped(
            mappings, ATTRIBUTES, kind.attributes | kind.properties, part, "output"
        ):
            values[name] = (
                Written({"get_attribute": [target, own]}, where) if own else output_value(part.outputs[target])
            )
        for name, node, own, _ in self._mapped(mappings, "requirements", kind.requirements, part, ""):
            part.fed_requirements[node, own] = name
        stand_ins = self._mapped(mappings, "capabilities", kind.capabilities, part, "")
        workflows = self._mapped_operations(mappings, kind, part)
        if outer is None:
            return
        outer.workflows = workflows
        for name in part.workflows.keys() & {DEPLOY, UNDEPLOY}:
            self._static.deferred.append(Problem(_NO_LIFECYCLE, part.workflows[name].where, on_key=True))
        outer.stand_ins = {name: (part.nodes[node], own) for name, node, own, _ in stand_ins}
        outer.assigned[ATTRIBUTES] |= values
        outer.from_inner = set(values)
        for name, field in part.inputs.items():
            if field.is_required and not field.default and name not in part.fed_inputs:
                report.error(
                    Problem(f'no property of {outer} is mapped to the input "{name}"', field.where, on_key=True)
                )

    def _mapped_operations(self, mappings: Written, kind: Type, part: Part) -> dict[str, Written]:
        report, found = self._report, {}
        known = [f"{name}.{key}" for name, interface in kind.interfaces.items() for key in interface.operations]
        for interface in entries(mappings, "interfaces", report):
            for key, named in entries(mappings.get("interfaces"), interface, report).items():
                if (name := f"{interface}.{key}") not in known:
                    message = f'the substituted type has no operation "{name}"'
                    report.error(unknown_name(message, name, known, named.where, on_key=True))
                elif str(named.value) not in part.workflows:
                    message = f'there is no workflow named "{named.value}"'
                    report.error(unknown_name(message, named.value, part.workflows, named.where))
                elif interface == "Standard":
                    self._static.deferred.append(Problem(_NO_LIFECYCLE, named.where, on_key=True))
                else:
                    found[name] = named
        return found

    def _is_directed(self, node: NodeTemplate) -> bool:
        is_directed = False
        for name, where in items(node.written, "directives", self._report):
            if not isinstance(name, str) or name not in _DIRECTIVES:
                self._report.warn(unknown_name(f'the directive "{name}" is unknown', name, _DIRECTIVES, where))
            elif not _DIRECTIVES[name]:
                self._static.deferred.append(Problem(f"there is no inventory to select {node} from", where))
            else:
                is_directed = True
        if "node_filter" in node.written.value:
            where = node.written.where.at("node_filter")
            self._static.deferred.append(Problem(f"there is no inventory to select {node} from", where, on_key=True))
        return is_directed

    def _choose(self, node: NodeTemplate) -> Written | None:
        """The first that fits, but one for the node's very type before one for a derived type."""
        context = Context(self._static, node.part, node)
        for kind, section in sorted(self._offers, key=lambda offer: offer[0] is not node.type):
            test = section.get("substitution_mappings").given("substitution_filter")
            is_own = section.where.source is node.written.where.source
            if kind.is_a(node.type.key) and not is_own and (not test or matches(node, test, self._static, context)):
                return section
        return None

    def _mapped(
        self, mappings: Written, section: str, known: Collection[str], part: Part, single: str
    ) -> list[_Mapping]:
        """Each is `[node, name]`; in some sections it can be the name of a `single` input or output."""
        found, report = [], self._report
        for name, written in entries(mappings, section, report).items():
            path, where = written.given("mapping") or written
            target, *own = [str(step) for step in path] if isinstance(path, list) and path else [str(path)]
            targets: Collection[str] = part.nodes if own else part.inputs if single == "input" else part.outputs
            if name not in known:
                message = f'the substituted type has no "{name}" among its {section}'
                report.error(unknown_name(message, name, known, written.where, on_key=True))
            elif len(own) > 1 or not (own or single):
                report.error(Problem(f"this mapping is a list [node, name]{single and f', or [{single}]'}", where))
            elif target not in targets:
                message = f'there is no {"node" if own else single} named "{target}"'
                report.error(unknown_name(message, target, targets, where))
            elif own and section != ATTRIBUTES and own[0] not in (names := getattr(part.nodes[target].type, section)):
                message = f'{part.nodes[target]} has no "{own[0]}" among its {section}'
                report.error(unknown_name(message, own[0], names, where))
            else:
                found.append(_Mapping(name, target, own[0] if own else "", where))
        return found
