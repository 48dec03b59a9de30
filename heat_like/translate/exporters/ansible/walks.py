"""The way up and the way down, a wave of independent steps at a time."""

from heat_like.secrecy import MASK
from heat_like.template.problems import Report
from heat_like.translate.exporters.ansible import hosts, ledger, operations
from heat_like.translate.exporters.ansible.context import Context
from heat_like.translate.exporters.ansible.document import Task, braced, task
from heat_like.translate.exporters.ansible.jobs import together
from heat_like.translate.exporters.ansible.lookups import LookupTasks
from heat_like.translate.exporters.ansible.resources import ResourceTasks
from heat_like.translate.steps import Host, Lookup, Operation, Resource, Step
from heat_like.translate.values import Input, parts

# A cloud's client takes about 100 MB, so a hundred servers must not start at once.
_MOST_AT_ONCE = 10


def up(context: Context, report: Report) -> list[Task]:
    tasks = []
    for wave in _batches(context.waves):
        resources = [ResourceTasks(context, step) for step in wave if isinstance(step, Resource)]
        lookups = {step.name: LookupTasks(context, step) for step in wave if isinstance(step, Lookup)}
        if faults := [context.steps[name].problem(fault) for name, one in lookups.items() for fault in one.faults]:
            report.error(*faults)
            continue
        findable = [one for one in resources if one.can_be_found]
        listing = [job for one in lookups.values() for job in one.listing()]
        tasks += together(context, [*listing, *(one.finding() for one in findable)])
        tasks += [own for one in lookups.values() for own in one.choosing()]
        for host in (step for step in wave if isinstance(step, Host)):
            tasks += [*hosts.waiting(context, host), hosts.recording(context, host)]
        tasks += [own for one in findable for own in one.claiming()]
        if lookups or findable or any(isinstance(step, Host) for step in wave):
            tasks.append(ledger.saving(context))
        tasks += together(context, [job for one in resources for job in one.preparing()])
        doing = [
            operations.doing(context, step) for step in wave if isinstance(step, Operation) and not step.is_undoing
        ]
        tasks += together(context, [*(one.creating() for one in resources), *doing])
    return [*tasks, *_outputs(context)]


def down(context: Context) -> list[Task]:
    resources = {
        name: ResourceTasks(context, step) for name, step in context.steps.items() if isinstance(step, Resource)
    }
    resources = {name: one for name, one in resources.items() if not one.goes_with_another}
    tasks, logins = [], set[str]()
    for wave in _batches(context.waves[::-1]):
        jobs = []
        for step in (step for step in wave if isinstance(step, Operation) and step.is_undoing):
            when = operations.is_due(context, step)
            if isinstance(host := context.steps.get(step.host or ""), Host):
                if host.name not in logins:
                    logins.add(host.name)
                    tasks += _logging_in(context, host, resources)
                when += f" and {context.expressions.of(host.name)} in hl_reached | default([])"
            jobs.append(operations.undoing(context, step, when))
        own = [resources[step.name] for step in wave if step.name in resources]
        tasks += together(context, [one.finding_again() for one in own if one.can_be_found])
        tasks += together(context, [job for one in own for job in one.giving_back()])
        tasks += together(context, [*jobs, *(one.deleting() for one in own)])
        if passed := [step for step in wave if step.name not in resources and not _is_undoing(step)]:
            tasks.append(ledger.forgetting(context, passed))
    return [*tasks, ledger.saving(context), *ledger.closing(context)]


def _batches(waves: list[list[Step]]) -> list[list[Step]]:
    return [wave[start : start + _MOST_AT_ONCE] for wave in waves for start in range(0, len(wave), _MOST_AT_ONCE)]


def _is_undoing(step: Step) -> bool:
    return isinstance(step, Operation) and step.is_undoing


def _logging_in(context: Context, host: Host, resources: dict[str, ResourceTasks]) -> list[Task]:
    """Nothing is undone on a server that is gone, or whose address is: that may be another's by now."""
    needed = [resources[name] for name in host.follows if name in resources and resources[name].can_be_found]
    users = [one for one in context.steps.values() if isinstance(one, Operation) and one.host == host.name]
    is_wanted = " or ".join(f"({operations.is_due(context, one)})" for one in users if one.is_undoing)
    name = context.expressions.of(host.name)
    facts = {"hl_reached": braced(f"hl_reached | default([]) + [{name}]")}
    when = " and ".join([f"({is_wanted})", *(one.is_there for one in needed)])
    return [
        *together(context, [one.finding_again(is_needed=True) for one in needed]),
        task(f"Note that {host.name} is needed and still there", "set_fact", facts, when=when),
        *hosts.waiting(context, host, f"{name} in hl_reached | default([])"),
    ]


def _outputs(context: Context) -> list[Task]:
    """An operation's hidden output is kept, since it exists nowhere else. A hidden input is not."""
    outputs, inputs = context.translation.outputs, context.translation.inputs
    kept = {}
    for name, output in outputs.items():
        has_input = any(isinstance(part, Input) and inputs[part.name].is_hidden for part in parts(output.value))
        kept[name] = MASK if has_input else output.value
    facts = {"hl_outputs": braced(context.expressions.of(kept))}
    tasks = [
        task("Record the outputs", "set_fact", facts, no_log=context.is_hidden(kept) or None),
        ledger.saving(context),
    ]
    masks = {name: MASK for name, output in outputs.items() if context.is_hidden(output.value)}
    shown = f"hl_outputs | combine({context.expressions.of(masks)})" if masks else "hl_outputs"
    return [*tasks, task("Show the outputs", "debug", {"msg": braced(shown)})] if outputs else tasks
