"""Requests that give a stack a template. Each is checked, then committed as a new goal; none needs a lease."""

import contextlib
import json
import re
import time
import uuid
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from heat_like.db.codec import revived
from heat_like.db.reader import Reader
from heat_like.db.store import whole_reads
from heat_like.db.writer import Writer
from heat_like.engine import messages, stored_inputs
from heat_like.engine.logins import Application, Validation
from heat_like.engine.messages import Accepted, Context, StackOptions
from heat_like.engine.queries.plan import resource_changes, stack_differences
from heat_like.engine.queries.preview import Forecaster
from heat_like.engine.queries.transfer import read_export
from heat_like.engine.queries.views import planned_changes, stack_detail
from heat_like.engine.requests.goals import Answer, Goals, find_root
from heat_like.engine.requests.snapshots import find_snapshot
from heat_like.engine.runs.conclusion import deadline_for
from heat_like.engine.runs.ledger import write_state
from heat_like.engine.runs.outset import Outset
from heat_like.engine.runtime import Runtime
from heat_like.engine.tree import Tree
from heat_like.errors import HeatLikeError
from heat_like.plan.check import check_tree
from heat_like.plan.choices.changes import same
from heat_like.plan.inputs import Inputs, StackSource, read_inputs
from heat_like.plan.providers import access_after, check_provider
from heat_like.plan.stacks import StackPlan
from heat_like.plan.summary import summarise
from heat_like.records import ADOPT, CREATE, IN_PROGRESS, RESTORE, SUSPEND, UPDATE, Definition, Goal, Stack, Terms
from heat_like.template.evaluator.evaluation import UNKNOWN
from heat_like.template.problems import INVALID, MALFORMED, Problem, Report

_STACK_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_.-]{0,254}")
_LONGEST_TIMEOUT_MINS, _LONGEST_TAG = 1_000_000, 80
_MOST_NAMED = 20


class _Overtaken(Exception):
    """Another request, or a rollback, came between the check of an update and its commit."""


class _HasLogins(Exception):
    """Renewing them asks a cloud, which no transaction may wait for."""


class Requests:
    def __init__(self, goals: Goals) -> None:
        self._goals, self._store, self._settings = goals, goals.store, goals.settings

    def validate(self, context: Context, source: StackSource, show_nested: bool) -> dict[str, Any]:
        stack, report = new_stack(context, "validation"), Report(values_optional=True)
        inputs, plan = self.check(context, stack, source, {}, report, self._apply(context, stack, source, Validation))
        return summarise(inputs, plan, show_nested)

    def preview(
        self, context: Context, name: str, source: StackSource, options: StackOptions, is_new: bool
    ) -> messages.Preview:
        tree = self._tree(context, name, "None" if is_new else None)
        root, runtime = tree.root, Runtime(tree, self._store, self._settings)
        inputs, plan = self.check(context, root, source, options, Report())
        planned, _ = Forecaster(runtime, options.get("converge", False)).forecast(None if is_new else root, plan, [])
        apply_options(root, options)
        root.description = inputs.template.description
        return {"stack": stack_detail(root, plan.scope), "changes": planned_changes(root, planned)}

    def plan(
        self, context: Context, name: str, source: StackSource, options: StackOptions, is_new: bool
    ) -> messages.Plan:
        tree, report = self._tree(context, name, UNKNOWN if is_new else None), Report()
        root, runtime = tree.root, Runtime(tree, self._store, self._settings)
        _, plan = self.check(context, root, source, options, report)
        apply_options(asked := replace(root), options)
        _require_awake(root)
        planned, foresight = _forecaster(runtime, options).forecast(None if is_new else root, plan, [])
        notes = [warning.render("warning") for warning in report.warnings] if options.get("with_warnings") else []
        if not is_new and root.status == IN_PROGRESS:
            notes.append(f"The stack is {root.state}, so this plan starts from how far that has got.")
        return {
            "stack_name": root.name,
            "is_new": is_new,
            "resources": resource_changes(planned),
            "differences": stack_differences(None if is_new else runtime.view(root), foresight, asked),
            "notes": notes,
        }

    def create(self, context: Context, name: str, source: StackSource, options: StackOptions) -> Accepted:
        stack, report = new_stack(context, name), Report()
        apply_options(stack, options)
        logins = self._apply(context, stack, source)
        texts = self._redefine(context, stack, logins, *self.check(context, stack, source, options, report, logins))
        goal = Goal(
            stack.id, CREATE, deadline_for(stack, CREATE, self._settings), rolls_back=not stack.disable_rollback
        )
        return _with_warnings(self._insert(context, stack, goal, texts, logins), report, options)

    def adopt(
        self, context: Context, name: str, data: dict[str, Any], source: StackSource, options: StackOptions
    ) -> Accepted:
        """A failed adoption is never rolled back: that would delete what may still belong to another stack."""
        stack, report, exported = new_stack(context, name), Report(), read_export(data)
        apply_options(stack, {"tags": data.get("tags") or [], **options})
        exported["files"] |= source.get("files", {})
        exported.setdefault("directory", source.get("directory", ""))
        if "template" in source:
            exported.setdefault("template", source["template"])
        base = read_inputs(exported, self._settings.limits, report)
        report.raise_errors()
        laid_over: Any = {key: value for key, value in source.items() if key != "template"}
        logins = self._apply(context, stack, exported | source)
        texts = self._redefine(
            context, stack, logins, *self.check(context, stack, laid_over, options, report, logins, base)
        )
        goal = Goal(stack.id, ADOPT, deadline_for(stack, ADOPT, self._settings))
        goal.terms.adoption = self._store.vault.digest(resources := json.dumps(data["resources"]))
        texts[goal.terms.adoption] = resources
        return _with_warnings(self._insert(context, stack, goal, texts, logins), report, options)

    def update(self, context: Context, name_or_id: str, source: StackSource, options: StackOptions) -> Accepted:
        while True:
            with contextlib.suppress(_Overtaken):
                return self._try_update(context, name_or_id, source, options)

    def _try_update(self, context: Context, name_or_id: str, source: StackSource, options: StackOptions) -> Accepted:
        with self._store.read() as rows:
            stack = find_root(rows, context["project"], name_or_id)
        checked_against, report = (stack.definition, stack.keyring), Report()
        logins = self._apply(context, stack, source)
        inputs, plan = self.check(context, stack, source, options, report, logins)
        if options.get("no_replace"):
            self._refuse_destruction(self._tree(context, stack.id, None), plan, options)
        texts = self._redefine(context, stack, logins, inputs, plan)
        logins.renew()

        def change(rows: Writer) -> Accepted:
            latest = find_root(rows, stack.project, stack.id)
            if (latest.definition, latest.keyring) != checked_against:
                raise _Overtaken
            apply_options(latest, options)
            store_logins(rows, latest)
            terms = Terms(keeps_nodes=options.get("keeps_nodes", False), converges=options.get("converge", False))
            if options.get("no_replace"):
                terms.protects_before = rows.goal(latest.id).number + 1
            goal, marker = self._change(rows, latest, UPDATE, stack.definition, stack.description, texts, terms)
            return _with_warnings(self._goals.accepted(rows, latest, goal, marker), report, options)

        with logins.delegation() as store_logins:
            return self._goals.commit(context, change)

    def as_caller(self, context: Context, name_or_id: str, change: Callable[[Writer], Answer]) -> Answer:
        """Commit a change that sets a root stack's goal, and let its work use the caller's logins where it can.

        Those that the stack has may be of a user who has left.
        """
        keyed: list[Stack] = []

        def without_logins(rows: Writer) -> Answer:
            if (found := rows.stack(context["project"], name_or_id)) and found.keyring:
                keyed.append(found)
                raise _HasLogins
            return change(rows)

        with contextlib.suppress(_HasLogins):
            return self._goals.commit(context, without_logins)
        stack = keyed[0]
        logins = self._apply(context, stack, {})
        logins.renew()

        def with_logins(rows: Writer) -> Answer:
            if (root := rows.stack(stack.project, stack.id)) and not root.deleted_at:
                store_logins(rows, root)
                rows.update([root])
            return change(rows)

        with logins.delegation(is_optional=True) as store_logins:
            return self._goals.commit(context, with_logins)

    def restore(self, rows: Writer, project: str, name_or_id: str, snapshot_id: str) -> Accepted:
        stack = find_root(rows, project, name_or_id)
        definition = revived(Definition, find_snapshot(rows, stack, snapshot_id).body.definition)
        description = stored_inputs.template_of(definition, self._store, self._settings.limits).description
        goal, marker = self._change(rows, stack, RESTORE, definition, description, {})
        return self._goals.accepted(rows, stack, goal, marker)

    @whole_reads()
    def check(
        self,
        context: Context,
        stack: Stack,
        source: StackSource,
        options: StackOptions,
        report: Report,
        logins: Application | None = None,
        existing: Inputs | None = None,
    ) -> tuple[Inputs, StackPlan]:
        """Raise unless the stack can become what the request says."""
        store, limits, is_new = self._store, self._settings.limits, stack.definition.template is None
        if options.get("existing") and not is_new:
            existing = stored_inputs.unpack(stack.definition, store, limits)
            for name in options.get("clear_parameters", ()):
                existing.environment.parameters.pop(name, None)
        if (inputs := read_inputs(source, limits, report, existing)) is None:
            report.raise_errors()
        assert inputs is not None
        logins = logins or self._apply(context, stack, source)
        surroundings = stored_inputs.surroundings_of(stack, inputs.files, logins, logins.ssh_access, store, limits)
        rules = stored_inputs.rules_of(context["type_rules"], logins.provider, self._settings)
        plan = check_tree(inputs, stored_inputs.identity_of(stack), surroundings, rules, report)
        report.raise_errors()
        if not is_new:
            self._check_immutable(stack, plan, report)
        logins.require(plan.site.connectors)
        return inputs, plan

    def _tree(self, context: Context, name: str, new_id: str | None) -> Tree:
        """The rows that a forecast starts from. With `new_id`, those of a stack that is yet to be made."""
        with self._store.read() as rows:
            if new_id is None:
                (tree := Tree(find_root(rows, context["project"], name))).load(rows)
                return tree
            _require_free(rows, root := new_stack(context, name))
        root.id = root.root_id = new_id
        return Tree(root)

    def _refuse_destruction(self, tree: Tree, plan: StackPlan, options: StackOptions) -> None:
        """What is not certain yet is left to the steps, which refuse it too."""
        planned, _ = _forecaster(Runtime(tree, self._store, self._settings), options).forecast(tree.root, plan, [])
        if refused := [one for one in resource_changes(planned) if one["is_certain"] and messages.destroys(one)]:
            named = [f"{one['action']} {'/'.join(one['path'])}" for one in refused[:_MOST_NAMED]]
            more = f", and {len(refused) - len(named)} more" if len(refused) > len(named) else ""
            message = f"--no-replace refuses this update, which would {', '.join(named)}{more}"
            raise HeatLikeError(message, "ResourceActionRestricted")

    def _apply(
        self, context: Context, stack: Stack, source: StackSource, kind: type[Application] = Application
    ) -> Application:
        provider = source.get("provider") or stack.definition.provider or self._settings.service.default_provider
        check_provider(provider)
        logins = kind(stack, provider, self._settings, context.get("caller"))
        logins.ssh_access = access_after(stack.definition.ssh_access, source)
        return logins

    def _insert(
        self, context: Context, stack: Stack, goal: Goal, texts: dict[str, str], logins: Application
    ) -> Accepted:
        def change(rows: Writer) -> Accepted:
            _require_free(rows, stack)
            self._goals.lease(rows, goal)
            self._store_definition(rows, stack, texts)
            store_logins(rows, stack)
            write_state(rows, stack, goal.action, IN_PROGRESS)
            rows.insert([stack])
            rows.insert([goal])
            outsets[stack.id] = Outset.of_new(stack, goal, self._store)
            return self._goals.accepted(rows, stack, goal, None)

        outsets = self._goals.owner.outsets
        try:
            with logins.delegation() as store_logins:
                return self._goals.commit(context, change)
        except BaseException:
            outsets.pop(stack.id, None)
            raise

    def _change(
        self,
        rows: Writer,
        stack: Stack,
        action: str,
        definition: Definition,
        description: str,
        texts: dict[str, str],
        terms: Terms | None = None,
    ) -> tuple[Goal, int | None]:
        _require_awake(stack)
        definition = replace(definition, first_names=stack.definition.first_names)
        stack.definition, stack.description, stack.updated_at = definition, description, time.time()
        self._store_definition(rows, stack, texts)
        return self._goals.set(rows, stack, action, terms)

    def _redefine(
        self, context: Context, stack: Stack, logins: Application, inputs: Inputs, plan: StackPlan
    ) -> dict[str, str]:
        origin = stack.definition.origin
        stack.definition, texts = stored_inputs.pack(inputs, plan.scope, self._store)
        # They are stored because a type can come from a value that only the running stack knows.
        stack.definition.type_rules = dict(plan.site.rules.types)
        stack.definition.provider = plan.site.rules.provider
        stack.definition.ssh_access = logins.ssh_access
        stack.definition.origin, stack.description = context.get("origin", origin), inputs.template.description
        return texts

    def _store_definition(self, rows: Writer, stack: Stack, texts: dict[str, str]) -> None:
        imported = stored_inputs.imported_names(stack.definition)
        for name in imported:
            if rows.export(stack.project, name) is None:
                raise HeatLikeError(f'the stack that exported "{name}" has just withdrawn it', INVALID)
        rows.record_imports(stack.id, imported)
        rows.add_contents(stack.id, texts)

    def _check_immutable(self, stack: Stack, plan: StackPlan, report: Report) -> None:
        old = stack.definition.parameters
        for name, parameter in plan.scope.declared.items():
            if parameter.immutable and name in old and not same(old[name], plan.scope.parameters[name]):
                message = f'parameter "{name}" is immutable, and this update would change it'
                report.error(Problem(message, parameter.where, "ImmutableParameterModified", on_key=True))
        report.raise_errors()


def new_stack(context: Context, name: str) -> Stack:
    if not _STACK_NAME.fullmatch(name):
        rule = "a letter, then at most 254 letters, digits, dots, hyphens and underscores"
        raise HeatLikeError(f'"{name}" cannot name a stack: a name is {rule}', INVALID)
    stack_id = str(uuid.uuid4())
    return Stack(stack_id, name, context["project"], stack_id, time.time(), creator=context["user"])


def _forecaster(runtime: Runtime, options: StackOptions) -> Forecaster:
    converges, keeps_nodes = options.get("converge", False), options.get("keeps_nodes", False)
    return Forecaster(runtime, converges, keeps_nodes=keeps_nodes, looks_through=True)


def _require_awake(stack: Stack) -> None:
    if stack.action == SUSPEND:
        raise HeatLikeError(f"{stack.name} is suspended: resume it before you update it", "NotSupported")


def _require_free(rows: Reader, stack: Stack) -> None:
    if rows.stack(stack.project, stack.name):
        raise HeatLikeError(f"The Stack ({stack.name}) already exists.", "StackExists")


def apply_options(stack: Stack, options: StackOptions) -> None:
    stack.timeout_mins = options.get("timeout_mins", stack.timeout_mins)
    stack.disable_rollback = options.get("disable_rollback", stack.disable_rollback)
    stack.tags = options.get("tags", stack.tags)
    if not 0 <= (stack.timeout_mins or 0) <= _LONGEST_TIMEOUT_MINS:
        raise HeatLikeError(f"a timeout is 0 to {_LONGEST_TIMEOUT_MINS} minutes", MALFORMED)
    if any("," in tag or len(tag) > _LONGEST_TAG for tag in stack.tags):
        raise HeatLikeError(f"a tag has at most {_LONGEST_TAG} characters, and no comma", MALFORMED)


def _with_warnings(accepted: Accepted, report: Report, options: StackOptions) -> Accepted:
    if options.get("with_warnings"):
        accepted["warnings"] = [warning.render("warning") for warning in report.warnings]
    return accepted
