"""What the calls of a template need: a function, or a form of its arguments that only some versions take."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from heat_like.settings import Limits
from heat_like.template.definitions import Definitions
from heat_like.template.evaluator.conditions import If
from heat_like.template.evaluator.evaluation import holds_unknown, resolve
from heat_like.template.evaluator.function import BadValue, Function
from heat_like.template.evaluator.parser import FunctionRegistry, Parser
from heat_like.template.inputs.cloud import Cloud
from heat_like.template.inputs.parameters import Parameter
from heat_like.template.loading.source import Where
from heat_like.template.problems import LimitExceeded, TemplateError
from heat_like.template.scope import Bindings, Identity, Scope, Surroundings
from heat_like.template.template import Template
from heat_like.template.versioning.lacking import looks_like_call
from heat_like.template.versioning.lineage import Version
from heat_like.template.versioning.need import Need

_DATA_ONLY = Parser(FunctionRegistry())
_SAMPLES = {"string": "text", "number": 1, "boolean": True, "comma_delimited_list": ["a", "b"], "json": []}


class CallNeeds:
    """Where versions have different functions under one name, each is tried on a sample of the arguments."""

    def __init__(self, template: Template, readings: list[Template], limits: Limits) -> None:
        self._template, self._own = template, type(template)
        self._versions = versions = [type(reading) for reading in readings]
        # By whether they are for conditions.
        self._registries = {
            False: {version: version.all_functions() for version in versions},
            True: {version: version.condition_functions for version in versions},
        }
        self._names = {
            name
            for by_version in self._registries.values()
            for one in by_version.values()
            for name in (*one, *one.refused)
        }
        self._pseudo = {type(reading): reading.pseudo_parameters(Identity(), Cloud()) for reading in readings}
        samples = {name: _sample(parameter) for name, parameter in readings[-1].parameters.items()}
        self._scope = Scope(readings[-1], Bindings(samples), Identity(), Surroundings(limits=limits))
        self._scope.definitions = Definitions(incomplete=True)
        self._needs: list[Need] = []

    def find(self) -> list[Need]:
        template, condition_key = self._template, self._template.resource_keys.condition
        for section in (template.conditions_section, template.resources_section, template.outputs_section):
            entries = template.data.get(section)
            for name, entry in entries.items() if isinstance(entries, dict) else ():
                self._scope.budget.add_resource()
                where = template.top.at(section, name)
                if section == template.conditions_section or not isinstance(entry, dict):
                    self._visit(entry, where, section == template.conditions_section, False)
                    continue
                for key, snippet in entry.items():
                    self._visit(snippet, where.at(key), key == condition_key, False)
        return self._needs

    def _visit(self, snippet: Any, where: Where, in_condition: bool, wants_sample: bool) -> Any:
        """Gives a value that the snippet could have, if that is wanted. Null stands for one that cannot be told."""
        if isinstance(snippet, list):
            return [self._visit(item, where.at(at), in_condition, wants_sample) for at, item in enumerate(snippet)]
        if not isinstance(snippet, dict):
            return snippet
        if len(snippet) == 1 and (name := next(iter(snippet))) in self._names:
            registries = self._registries[in_condition]
            functions = {version: known[name] for version, known in registries.items() if name in known}
            if self._is_meant(name, snippet[name], where, in_condition):
                return self._call(name, functions, snippet[name], where.at(name), in_condition, wants_sample)
            if functions:
                as_data = (version for version, known in registries.items() if name not in (*known, *known.refused))
                what = f"data that newer versions take for a call of {name}"
                self._needs.append(Need(what, where.at(name), frozenset(as_data)))
        return {key: self._visit(item, where.at(key), in_condition, wants_sample) for key, item in snippet.items()}

    def _is_meant(self, name: str, arguments: Any, where: Where, in_condition: bool) -> bool:
        """Whether the author meant a call, even if the template's own version takes it for data."""
        own = self._registries[False][self._own]
        if in_condition or name in own or name in own.refused:
            return True
        return any(looks_like_call(name, arguments, version, where) for version in reversed(self._versions))

    def _call(
        self,
        name: str,
        functions: dict[Version, type[Function]],
        snippet: Any,
        where: Where,
        in_condition: bool,
        wants_sample: bool,
    ) -> Any:
        distinct = list(dict.fromkeys(functions.values()))
        what = f"the function {name}{' in a condition' * in_condition}"
        self._needs.append(Need(what, where, frozenset(functions), name))
        self._needs += self._pseudo_needs(snippet, where)
        wants_sample |= len(distinct) > 1
        if distinct and issubclass(distinct[0], If) and isinstance(snippet, list) and snippet:
            self._visit(snippet[0], where.at(0), True, False)
            branches = enumerate(snippet[1:], 1)
            arguments = [True, *(self._visit(one, where.at(at), in_condition, wants_sample) for at, one in branches)]
        else:
            arguments = self._visit(snippet, where, in_condition, wants_sample)
        if not (wants_sample and distinct):
            return None
        attempts = {function: self._attempt(function, name, arguments, where) for function in distinct}
        best, sample = max(attempts.values(), key=lambda attempt: attempt[0])
        able = frozenset(version for version, function in functions.items() if attempts[function][0] == best)
        if len(able) < len(functions):
            self._needs.append(Need(f"this form of {name}", where, able))
        return sample

    def _pseudo_needs(self, snippet: Any, where: Where) -> Iterator[Need]:
        name = snippet if isinstance(snippet, str) else None
        if having := frozenset(version for version, names in self._pseudo.items() if name in names):
            yield Need(f"the parameter {snippet}", where, having)

    def _attempt(self, function: type[Function], name: str, arguments: Any, where: Where) -> tuple[list[int], Any]:
        """How far it gets, as a rank: whether it parses, how many of the keys it heeds, and whether it has a value."""
        rank, value = [], None
        try:
            with self._scope.budget as budget:
                budget.add_reference()
                node = function.parse(_DATA_ONLY, name, arguments, where)
                rank.append(len(arguments.keys() & function.argument_names()) if isinstance(arguments, dict) else 0)
                value = resolve(node.fold(self._scope), self._scope)[0]
                rank.append(1)
        except LimitExceeded as error:
            raise error.at(where, name) from None
        except (BadValue, TemplateError):
            pass
        return rank, None if holds_unknown(value) else value


def _sample(parameter: Parameter) -> Any:
    if parameter.kind == "json" and parameter.default is not None:
        with suppress(BadValue):
            return parameter.convert(parameter.default)
    return _SAMPLES.get(parameter.kind)
