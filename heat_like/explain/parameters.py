"""Which of the values for a parameter won, and which it overrode."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from heat_like.explain.leads import MERGED_FROM, OVERRIDES, SET_BY, Lead
from heat_like.explain.paths import Focus, dotted, picked, reaches
from heat_like.plan.checking.summary import masked_environment
from heat_like.resources.nested import IncludingType
from heat_like.secrecy import MASK
from heat_like.template.evaluator.evaluation import UNKNOWN
from heat_like.template.inputs.origins import Origin

if TYPE_CHECKING:
    from heat_like.explain.sections import Sections

# Those that make up one place's value, and those that they overrode there.
_Offered = tuple[list[Lead], list[Lead]]


def parameter_lead(sections: Sections, name: str, focus: Focus) -> Lead:
    stack = sections.stack
    scope, parameter = stack.scope, stack.scope.declared.get(name)
    path = f"{stack.prefix}{scope.template.parameters_section or 'inputs'}.{name}{dotted(focus)}"
    value = scope.parameters.get(name)
    lead = Lead("parameter", path, None, lambda: picked((value, name in scope.bindings.hidden), focus), key=path)
    if parameter is None:
        lead.note = "a pseudo parameter"
        return lead
    offers = _Offers(sections, name, () if name in scope.bindings.hidden else focus)
    lead.place, lead.sources, lead.is_veiled = parameter.where, offers.leads, parameter.hidden
    if parameter.convert_stored:
        lead.note = "AWS Systems Manager has the value, under the name below"
    elif (value is UNKNOWN or value is None) and not offers.leads():
        lead.note = "no value was given"
    return lead


class _Offers:
    """The values that were given for one parameter."""

    def __init__(self, sections: Sections, name: str, focus: Focus) -> None:
        self._parent, self._stack, self._name, self._focus = sections.parent, sections.stack, name, focus
        self._environment = sections.stack.shared.inputs.environment

    def leads(self) -> list[Lead]:
        """In the order in which they win."""
        own = self._from_parent(self._parent) if self._parent else self._from_environment("parameters")
        leads, is_settled = [], False
        for winners, losers in (own, self._from_environment("parameter_defaults"), self._from_default()):
            role = OVERRIDES if is_settled else MERGED_FROM if len(winners) > 1 else SET_BY
            leads += [lead.as_role(role) for lead in winners] + [lead.as_role(OVERRIDES) for lead in losers]
            is_settled |= bool(winners)
        return leads

    def _from_parent(self, parent: Sections) -> _Offered:
        holder = self._stack.holder
        kind = parent.stack.kind(holder)
        path = (kind.parameters_property, self._name) if isinstance(kind, IncludingType) else (self._name,)
        if (given := picked(parent.stack.properties(holder), path)[0]) is None:
            return [], []
        return [parent.property(holder, (*path, *self._within(given)))], []

    def _from_environment(self, section: str) -> _Offered:
        if (given := getattr(self._environment, section).get(self._name)) is None:
            return [], []
        winners, losers = self._environment.origins.of(section, self._name, given.value)
        keys = self._focus
        if len(winners) > 1:
            keys = _through_maps(given.value, keys)  # an index counts in the merged list alone
            winners = [one for one in winners if not isinstance(one.value, dict) or reaches(one.value, keys)] or winners
            if keys and picked((winners[-1].value, False), keys) == picked((given.value, False), keys):
                winners, losers = winners[-1:], losers + winners[:-1]
        return (
            [self._origin(section, one, keys) for one in winners if one.value is not None],
            [self._origin(section, one, keys) for one in reversed(losers) if one.value is not None],
        )

    def _origin(self, section: str, origin: Origin, focus: Focus) -> Lead:
        part = focus if reaches(origin.value, focus) else ()
        name, place = section, origin.file_and_line(*part)
        if section == "parameters":
            name = "the environment" if place else "the command line" + (" or the API" if self._stack.running else "")
        lead = _offer("environment" if place else "request", name, origin.value, place, part)
        return lead.veiled(section == "parameter_defaults" and self._is_hidden_anywhere())

    def _from_default(self) -> _Offered:
        parameter = self._stack.scope.declared[self._name]
        if parameter.default is None:
            return [], []
        part = self._within(parameter.default)
        where = parameter.where.at(parameter.default_key, *part)
        return [_offer("default", "the default", parameter.default, where, part)], []

    def _within(self, value: Any) -> Focus:
        """A list may be given as text with commas, and a map as JSON."""
        return self._focus if reaches(value, self._focus) else ()

    def _is_hidden_anywhere(self) -> bool:
        """One of `parameter_defaults` goes to all templates, and another may hide it."""
        shared = self._stack.shared
        if shared.hidden_defaults is None:
            data = {"parameters": {}, "parameter_defaults": dict.fromkeys(self._environment.parameter_defaults)}
            shown = masked_environment(data, shared.inputs, self._stack.scope.budget.limits)["parameter_defaults"]
            shared.hidden_defaults = {name for name, value in shown.items() if value == MASK}
        return self._name in shared.hidden_defaults


def _offer(kind: str, name: str, value: Any, place: Any, part: Focus) -> Lead:
    return Lead(kind, name, place, lambda: picked((value, False), part), part=part)


def _through_maps(value: Any, focus: Focus) -> Focus:
    """As much of the focus as is keys of maps."""
    for count, step in enumerate(focus):
        if not isinstance(value, dict) or str(step) not in value:
            return focus[:count]
        value = value[str(step)]
    return focus
