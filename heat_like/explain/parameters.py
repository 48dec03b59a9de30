"""Which of the values for a parameter won, and which it overrode."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from heat_like.explain.leads import Lead
from heat_like.explain.paths import Focus, dotted, picked, reaches
from heat_like.explain.stacks import Stack
from heat_like.plan.summary import masked_environment
from heat_like.resources.nested import IncludingType
from heat_like.secrecy import MASK
from heat_like.template.evaluator.evaluation import UNKNOWN
from heat_like.template.inputs.origins import Origin

# Gives the lead of a part of a resource's properties.
PropertyOf = Callable[[Stack, str, Focus], Lead]
SET_BY, MERGED_FROM, OVERRIDES = "set by", "merged from", "overrides"


def parameter_lead(stack: Stack, name: str, focus: Focus, property_of: PropertyOf) -> Lead:
    scope, parameter = stack.scope, stack.scope.declared.get(name)
    path = f"{stack.prefix}{scope.template.parameters_section or 'inputs'}.{name}{dotted(focus)}"
    value = scope.parameters.get(name)
    lead = Lead("parameter", path, None, lambda: picked((value, name in scope.bindings.hidden), focus), key=path)
    if parameter is None:
        lead.note = "a pseudo parameter"
        return lead
    offers = _Offers(stack, name, () if name in scope.bindings.hidden else focus, property_of)
    lead.place, lead.sources, lead.is_veiled = parameter.where, offers.leads, parameter.hidden
    if parameter.convert_stored:
        lead.note = "AWS Systems Manager has the value, under the name below"
    elif (value is UNKNOWN or value is None) and not offers.leads():
        lead.note = "no value was given"
    return lead


class _Offers:
    def __init__(self, stack: Stack, name: str, focus: Focus, property_of: PropertyOf) -> None:
        self._stack, self._name, self._focus, self._property_of = stack, name, focus, property_of
        self._environment = stack.shared.inputs.environment

    def leads(self) -> list[Lead]:
        """In the order in which they win."""
        own = self._from_parent() if self._stack.parent else self._from_environment("parameters")
        offers = [own, self._from_environment("parameter_defaults"), self._from_default()]
        leads, is_settled = [], False
        for winners, losers in offers:
            role = OVERRIDES if is_settled else MERGED_FROM if len(winners) > 1 else SET_BY
            leads += [lead.as_role(role) for lead in winners] + [lead.as_role(OVERRIDES) for lead in losers]
            is_settled |= bool(winners)
        return leads

    def _from_parent(self) -> tuple[list[Lead], list[Lead]]:
        parent, holder = self._stack.parent, self._stack.holder
        assert parent is not None
        kind = parent.kind(holder)
        path = (kind.parameters_property, self._name) if isinstance(kind, IncludingType) else (self._name,)
        if (given := picked(parent.properties(holder), path)[0]) is None:
            return [], []
        return [self._property_of(parent, holder, (*path, *self._within(given)))], []

    def _from_environment(self, section: str) -> tuple[list[Lead], list[Lead]]:
        if (given := getattr(self._environment, section).get(self._name)) is None:
            return [], []
        winners, losers = self._environment.origins.of(section, self._name, given.value)
        return (
            [self._origin(section, one, False) for one in winners if one.value is not None],
            [self._origin(section, one, True) for one in reversed(losers) if one.value is not None],
        )

    def _origin(self, section: str, origin: Origin, is_overridden: bool) -> Lead:
        name, place = section, origin.file_and_line()
        if section == "parameters":
            name = "the environment" if place else "the command line" + (" or the API" if self._stack.running else "")
        lead = self._offer("environment" if place else "request", name, origin.value, place)
        lead.is_veiled = section == "parameter_defaults" and self._is_hidden_anywhere()
        return lead

    def _from_default(self) -> tuple[list[Lead], list[Lead]]:
        parameter = self._stack.scope.declared[self._name]
        if parameter.default is None:
            return [], []
        where = parameter.where.at(parameter.default_key, *self._within(parameter.default))
        return [self._offer("default", "the default", parameter.default, where)], []

    def _offer(self, kind: str, name: str, value: Any, place: Any) -> Lead:
        focus = self._within(value)
        name += f", at {dotted(focus).removeprefix('.')}" if focus else ""
        return Lead(kind, name, place, lambda: picked((value, False), focus))

    def _within(self, value: Any) -> Focus:
        """A list may be given as text with commas, and a map as JSON."""
        return self._focus if reaches(value, self._focus) else ()

    def _is_hidden_anywhere(self) -> bool:
        """One of `parameter_defaults` goes to all templates, and another may hide it."""
        shared = self._stack.shared
        if "defaults" not in shared.memo:
            data = {"parameters": {}, "parameter_defaults": dict.fromkeys(self._environment.parameter_defaults)}
            shared.memo["defaults"] = masked_environment(data, shared.inputs, self._stack.scope.budget.limits)
        return bool(shared.memo["defaults"]["parameter_defaults"][self._name] == MASK)
