"""Puts an imported topology in the place of an abstract node. Its nodes join the same stack, under that node's name."""

from __future__ import annotations

from collections.abc import Collection

from heat_like.template.problems import Problem, Report, unknown_name
from heat_like.template.tosca.entities import NodeTemplate
from heat_like.template.tosca.parts import TOPOLOGY, Part
from heat_like.template.tosca.requirements import matches
from heat_like.template.tosca.snippets import Written, as_map, entries, items
from heat_like.template.tosca.specs import ATTRIBUTES, DEPLOY, PROPERTIES, UNDEPLOY
from heat_like.template.tosca.static import Context, StaticPass
from heat_like.template.tosca.types import Type

_KEYS = ("node_type", "substitution_filter", PROPERTIES, ATTRIBUTES, "capabilities", "requirements", "interfaces")
_NO_LIFECYCLE = "a substitution is deployed and undeployed in the order of its requirements, not by a workflow"
_DIRECTIVES = {"substitute": True, "substitutable": True, "select": False, "selectable": False}


class Substitutions:
    """Before 1.3 no directive is needed: a node without operations is abstract."""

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
        if not is_asked_for and (self._needs_directive or node.operations or not self._offers):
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
        inputs = {name: [name] for name in kind.properties if name in part.inputs}
        inputs |= self._mapped(mappings, PROPERTIES, kind.properties, part.inputs, "input")
        part.fed_inputs = {target: name for name, (target, *_) in inputs.items()}
        outputs = {name: [name] for name in kind.attributes if name in part.outputs}
        outputs |= self._mapped(mappings, ATTRIBUTES, kind.attributes | kind.properties, part.outputs, "output")
        for name, (node, own) in self._mapped(mappings, "requirements", kind.requirements, part.nodes, "node").items():
            if _has(part.nodes[node], "requirements", own, mappings.get("requirements").get(name), report):
                part.fed_requirements[node, own] = name
        for name, (node, own) in self._mapped(mappings, "capabilities", kind.capabilities, part.nodes, "node").items():
            if _has(part.nodes[node], "capabilities", own, mappings.get("capabilities").get(name), report) and outer:
                outer.stand_ins[name] = (part.nodes[node], own)
        workflows = self._mapped_operations(mappings, kind, part)
        if outer is None:
            return
        outer.workflows = workflows
        for name in part.workflows.keys() & {DEPLOY, UNDEPLOY}:
            self._static.deferred.append(Problem(_NO_LIFECYCLE, part.workflows[name].where, on_key=True))
        for name, (target, *_) in outputs.items():
            outer.assigned[ATTRIBUTES][name] = part.outputs[target].get("value")
            outer.from_inner.add(name)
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
        self, mappings: Written, section: str, own: Collection[str], targets: Collection[str], what: str
    ) -> dict[str, list[str]]:
        found, length = {}, 2 if what == "node" else 1
        for name, written in entries(mappings, section, self._report).items():
            path, where = written.given("mapping") or written
            path = [str(step) for step in path] if isinstance(path, list) else [str(path)]
            if name not in own:
                message = f'the substituted type has no "{name}" among its {section}'
                self._report.error(unknown_name(message, name, own, written.where, on_key=True))
            elif len(path) != length:
                self._report.error(Problem(f"this mapping is a list [{what}{', name' * (length - 1)}]", where))
            elif path[0] not in targets:
                self._report.error(unknown_name(f'there is no {what} named "{path[0]}"', path[0], targets, where))
            else:
                found[name] = path
        return found


def _has(node: NodeTemplate, section: str, name: str, mapping: Written, report: Report) -> bool:
    if name not in (known := getattr(node.type, section)):
        report.error(unknown_name(f'{node} has no "{name}" among its {section}', name, known, mapping.where))
    return name in known
