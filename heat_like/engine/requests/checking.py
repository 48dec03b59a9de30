"""Checks a request that brings a template, whether it is to be carried out or only looked at."""

import re
import time
import uuid

from heat_like.db.reader import Reader
from heat_like.db.store import Store, whole_reads
from heat_like.engine.messages import Context, StackOptions
from heat_like.engine.stacks import stored_inputs
from heat_like.engine.stacks.logins import RequestLogins
from heat_like.errors import HeatLikeError
from heat_like.plan.checking.check import check_tree
from heat_like.plan.choices.changes import same
from heat_like.plan.request.inputs import Inputs, StackSource, read_inputs
from heat_like.plan.request.providers import access_after, check_provider
from heat_like.plan.tree.stacks import StackPlan
from heat_like.records import SUSPEND, Stack
from heat_like.settings import Settings
from heat_like.template.problems import INVALID, MALFORMED, Problem, Report

_STACK_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_.-]{0,254}")
_LONGEST_TIMEOUT_MINS, _LONGEST_TAG = 1_000_000, 80


class Checker:
    def __init__(self, store: Store, settings: Settings) -> None:
        self._store, self._settings = store, settings

    @whole_reads()
    def check(
        self,
        context: Context,
        stack: Stack,
        source: StackSource,
        options: StackOptions,
        report: Report,
        logins: RequestLogins | None = None,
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
        logins = logins or self.logins_for(context, stack, source)
        surroundings = stored_inputs.surroundings_of(stack, inputs.files, logins, logins.ssh_access, store, limits)
        rules = stored_inputs.rules_of(context["type_rules"], logins.provider, self._settings)
        plan = check_tree(inputs, stored_inputs.identity_of(stack), surroundings, rules, report)
        report.raise_errors()
        if not is_new:
            _check_immutable(stack, plan, report)
        logins.require(plan.site.connectors)
        return inputs, plan

    def logins_for(
        self, context: Context, stack: Stack, source: StackSource, kind: type[RequestLogins] = RequestLogins
    ) -> RequestLogins:
        provider = source.get("provider") or stack.definition.provider or self._settings.service.default_provider
        check_provider(provider)
        logins = kind(stack, provider, self._settings, context.get("caller"))
        logins.ssh_access = access_after(stack.definition.ssh_access, source)
        return logins


def new_stack(context: Context, name: str) -> Stack:
    if not _STACK_NAME.fullmatch(name):
        rule = "a letter, then at most 254 letters, digits, dots, hyphens and underscores"
        raise HeatLikeError(f'"{name}" cannot name a stack: a name is {rule}', INVALID)
    stack_id = str(uuid.uuid4())
    return Stack(stack_id, name, context["project"], stack_id, time.time(), creator=context["user"])


def require_awake(stack: Stack) -> None:
    if stack.action == SUSPEND:
        raise HeatLikeError(f"{stack.name} is suspended: resume it before you update it", "NotSupported")


def require_free(rows: Reader, stack: Stack) -> None:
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


def warnings_of(report: Report, options: StackOptions) -> list[str]:
    return [warning.render("warning") for warning in report.warnings] if options.get("with_warnings") else []


def _check_immutable(stack: Stack, plan: StackPlan, report: Report) -> None:
    old = stack.definition.parameters
    for name, parameter in plan.scope.declared.items():
        if parameter.immutable and name in old and not same(old[name], plan.scope.parameters[name]):
            message = f'parameter "{name}" is immutable, and this update would change it'
            report.error(Problem(message, parameter.where, "ImmutableParameterModified", on_key=True))
    report.raise_errors()
