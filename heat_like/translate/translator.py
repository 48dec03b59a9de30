"""From a topology to the steps that deploy it on one provider. It calls no cloud."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from heat_like.template.evaluator.function import BadValue
from heat_like.template.graph import components, find_cycles
from heat_like.template.limits.budget import current_budget
from heat_like.template.problems import Problem, Report
from heat_like.template.tosca.compiled.specs import PROPERTIES
from heat_like.template.tosca.model.parts import output_value
from heat_like.template.tosca.topology import Topology
from heat_like.template.tosca.typesystem.types import key_of
from heat_like.translate.mapping.provider import Provider
from heat_like.translate.steps import Output, Step, Steps, Translation, pace
from heat_like.translate.topology.attributes import Attributes
from heat_like.translate.topology.lifecycle import Lifecycle
from heat_like.translate.topology.properties import capabilities_of
from heat_like.translate.topology.reading import Reader
from heat_like.translate.topology.servers import Access
from heat_like.translate.topology.supply import PUBLIC, Supply
from heat_like.translate.topology.survey import Survey
from heat_like.translate.values import Value, steps_read


@dataclass(frozen=True)
class Options:
    """`prefix` goes before the names that must be unique in an account. Without a `public_key`, servers get none.

    Operations reach a server at its attribute `host_parameter`, unless their exporter has no use for SSH. The objects
    of a node that has been renamed are named after its entry in `first_names`.
    """

    public_key: Value = None
    prefix: Value = ""
    host_parameter: str = PUBLIC
    uses_ssh: bool = True
    keeps_inputs: bool = False
    first_names: Mapping[str, str] = field(default_factory=dict)


def translate(topology: Topology, provider: Provider, options: Options, report: Report) -> Translation | None:
    """The topology must have no faults. None, after an error."""
    own = report.fresh()
    translation = _translate(topology, provider, options, own)
    report.error(*own.errors)
    report.warn(*own.warnings)
    return None if own.errors else translation


def _translate(topology: Topology, provider: Provider, options: Options, report: Report) -> Translation | None:
    reader, steps, survey = Reader(topology, options.keeps_inputs, report), Steps(), Survey(topology, provider, report)
    reader.keep_names(options.first_names)
    survey.check()
    _settle_counts(reader, survey)
    over_ssh = survey.hosts if options.uses_ssh else set()
    public = survey.publicly_read() | (over_ssh if options.host_parameter == PUBLIC else set())
    supply = Supply(reader, provider, steps, options.prefix)
    supply.make(survey.nodes, Access(public, over_ssh, options.public_key))
    if report.errors:
        supply.refuse_unread()
        return None
    lifecycle = Lifecycle(reader, supply, steps, survey.nodes, options.host_parameter if options.uses_ssh else None)
    lifecycle.make()
    attributes = Attributes(reader, supply, lifecycle, steps)
    outputs = _outputs(reader, attributes)
    done: set[str] = set()
    while waiting := [step for name, step in steps.items() if name not in done]:  # a reading can add a look-up
        for step in waiting:
            _resolve(step, attributes, report)
            done.add(step.name)
    supply.refuse_unread()
    ordered = _in_order(steps, lifecycle.wishes, report)
    description = topology.static.scope.template.description
    return reader.settler.finish(Translation(provider, description, ordered, {}, [], outputs), report)


def _settle_counts(reader: Reader, survey: Survey) -> None:
    for node in survey.nodes:
        for capability in capabilities_of(node, "Scalable"):
            try:
                for name in ("min", "default", "max"):
                    reader.settled(node, PROPERTIES, key_of(capability, f"{name}_instances"))
            except BadValue as error:
                reader.fail(
                    f"the number of instances of {node}", node.written.where.at("capabilities", capability), error
                )


def _outputs(reader: Reader, attributes: Attributes) -> dict[str, Output]:
    outputs = {}
    for name, written in reader.topology.part.outputs.items():
        value = output_value(written)
        try:
            resolved = attributes.resolved(reader.folded(value, None, {}), None)
            outputs[name] = Output(resolved, str(written.get("description").value or ""), written.where)
        except BadValue as error:
            reader.fail(f'the output "{name}"', value.where, error)
    return outputs


def _resolve(step: Step, attributes: Attributes, report: Report) -> None:
    pace()
    try:
        for name in step.value_fields:
            setattr(step, name, attributes.resolved(getattr(step, name), step))
    except BadValue as error:
        report.error(step.problem(error.describe(False)))
    else:
        current_budget().keep(list(step.needs), step.where)
        step.needs |= dict.fromkeys(steps_read(step.values))


def _in_order(steps: Steps, wishes: list[tuple[str, str]], report: Report) -> dict[str, Step]:
    wished = {name: dict(step.needs) for name, step in steps.items()}
    for name, other in wishes:
        wished[name][other] = None
    circle_of = {name: names[0] for names in components(wished) for name in names}
    for name, other in wishes:
        if circle_of[name] != circle_of[other]:
            steps[name].needs[other] = None
    needs = {name: step.needs for name, step in steps.items()}
    for cycle in find_cycles(needs):
        message = f"these steps wait for one another in a circle: {cycle}"
        report.error(Problem(message, steps[cycle.start].where, "CircularDependencyException", on_key=True))
    return {name: steps[name] for names in components(needs) for name in names}
