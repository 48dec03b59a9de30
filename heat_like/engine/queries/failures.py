"""The innermost causes of a stack's failure, each with its place in a template."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cache

from heat_like.engine import messages
from heat_like.engine.runs.causes import is_cancellation, located, place_of
from heat_like.engine.runs.ledger import STACK_TYPE
from heat_like.engine.stacks.runtime import Runtime, type_of
from heat_like.errors import HeatLikeError
from heat_like.records import ADOPT, COMPLETE, DELETE, FAILED, ROLLBACK, Cause, Copy, Goal, Stack
from heat_like.resources.nested import GroupType
from heat_like.template.loading.source import Where


def list_failures(runtime: Runtime, top: Stack, goal: Goal) -> list[messages.Failure]:
    """The tree must be loaded."""
    tree, locator = runtime.tree, _Locator(runtime)
    above = tree.path(top.id, "")[:-1]
    noted = [cause for cause in goal.terms.causes if cause["path"][: len(above)] == above]
    known = {cause["copy_id"] for cause in noted}
    causes = noted + [_cause(runtime, copy, reason) for copy, reason in _failed(runtime, top) if copy.id not in known]
    if any(cause["copy_id"] for cause in causes):  # a run that was taken over may have noted only the stack's reason
        causes = [cause for cause in causes if cause["copy_id"] or not cause["reason"].startswith("Resource ")]
    elif not causes and top.status == FAILED:
        return [_of_stack(top)]
    is_rolled_back = (tree.root.action, tree.root.status) == (ROLLBACK, COMPLETE)
    failures: list[messages.Failure] = []
    for cause in causes:
        copy = tree.by_id.get(cause["copy_id"])
        file, line, template_path = cause["place"]
        if file is None and copy:
            file, line, template_path = located(locator.where(copy))
        elif file is None and not cause["copy_id"]:
            file = tree.root.definition.template_name
        failures.append(
            {
                "path": (tree.path(copy.stack_id, copy.name) if copy else cause["path"])[len(above) :],
                "resource_type": cause["type_name"],
                "physical_resource_id": cause["physical_id"] or "",
                "status": cause["status"],
                "reason": cause["reason"],
                "file": file,
                "line": line,
                "template_path": template_path,
                "is_rolled_back": is_rolled_back and bool(cause["goal_action"]),
            }
        )
    return failures


def _failed(runtime: Runtime, top: Stack) -> Iterator[tuple[Copy, str]]:
    """The copies that have failed on their own account, with the reasons."""
    tree, stacks = runtime.tree, [top]
    for stack in stacks:
        for copy in sorted((copy for named in tree.names(stack).values() for copy in named), key=_age):
            if copy.child_id:
                stacks.append(tree.stacks[copy.child_id])
            if copy.status == FAILED and (copy.is_current or copy.action == DELETE):
                reason = _own_reason(copy, tree.path(copy.stack_id, copy.name))
                if reason is not None and not is_cancellation(reason):
                    yield copy, reason


def _age(copy: Copy) -> float:
    return copy.updated_at or copy.created_at


def _own_reason(copy: Copy, path: list[str]) -> str | None:
    """A nested stack or a TOSCA node that is cut short gets the reason of whatever failed first."""
    node = copy.details.node
    if not (copy.child_id or node) or copy.details.is_marked or (node and copy.action == ADOPT):
        return copy.reason
    cause, has_place, place = copy.reason.rpartition(f" (in {place_of(path)}")
    if has_place and (place == ")" or place.startswith(", at ")):
        return cause.partition(" failed: ")[2]
    for mark, how in node["marks"].items() if node else ():
        if how is not True and how[0] == copy.goal:  # an operation that was still running then
            return f"{mark.rpartition('/')[2] or 'an operation'}: {how[1]}"
    return None


def _cause(runtime: Runtime, copy: Copy, reason: str) -> Cause:
    return {
        "goal_action": "",
        "copy_id": copy.id,
        "path": runtime.tree.path(copy.stack_id, copy.name),
        "type_name": copy.type_name,
        "physical_id": copy.physical_id,
        "status": copy.state,
        "reason": reason,
        "place": located(None),
    }


def _of_stack(stack: Stack) -> messages.Failure:
    return {
        "path": [],
        "resource_type": STACK_TYPE,
        "physical_resource_id": stack.id,
        "status": stack.state,
        "reason": stack.reason,
        "file": stack.definition.template_name or None,
        "line": None,
        "template_path": None,
        "is_rolled_back": False,
    }


class _Locator:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime, self._tree = runtime, runtime.tree
        self._definitions = cache(self._read_definitions)

    def where(self, copy: Copy) -> Where | None:
        """Nothing for a resource that has left its template."""
        return self._definitions(copy.stack_id).get(copy.name)

    def _read_definitions(self, stack_id: str) -> dict[str, Where]:
        stack = self._tree.stacks[stack_id]
        with suppress(HeatLikeError):  # a plug-in is gone, or a limit has been lowered
            if not stack.definition.template:
                return self._members(stack)
            definitions, renamed = self._runtime.view(stack).scope.definitions, stack.definition.renamed
            places = {name: definition.where for name, definition in definitions.resources.items()}
            if topology := definitions.topology:
                places = {instance.name: instance.node.written.where for instance in topology.instances}
            return places | {new: places[old] for old, new in renamed.items() if old in places}
        return {}

    def _members(self, stack: Stack) -> dict[str, Where]:
        parent = self._tree.stacks[str(stack.parent_id)]
        copies = self._tree.names(parent).get(str(stack.parent_resource), ())
        group = next((copy for copy in copies if copy.child_id == stack.id), None)
        if group is None or (where := self.where(group)) is None or not isinstance(kind := type_of(group), GroupType):
            return {}
        template = self._runtime.view(parent).scope.template if parent.definition.template else None
        where = where.at(template.resource_keys.properties if template else "properties")
        members = kind.stored_members(group.details.properties, False, group.details.data)
        return {name: where.at(*members[name].path) if name in members else where for name in self._tree.names(stack)}
