"""What each function gives when its arguments hold a placeholder.

The real function runs wherever it can, so that it finds the faults of the other arguments. A result that only the real
value could decide is a placeholder that names the function.
"""

import json
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from heat_like.engine.simulation.shield import Shield
from heat_like.template.cfn import aws_functions as aws
from heat_like.template.cfn import functions as cfn
from heat_like.template.evaluator import conditions, references, text
from heat_like.template.evaluator.evaluation import Evaluation
from heat_like.template.evaluator.function import BadValue, Function
from heat_like.template.evaluator.nodes import ListNode, items_of
from heat_like.template.evaluator.placeholders import (
    PLACEHOLDER,
    first_placeholder,
    is_placeholder,
    placeholder,
    with_texts,
)
from heat_like.template.evaluator.simulating import is_excused
from heat_like.template.hot import containers, lookups, strings
from heat_like.template.hot.yaql_function import Yaql
from heat_like.template.inputs.cloud import AMAZON
from heat_like.template.tosca.functions import strings as tosca
from heat_like.translate import functions as translated

# Whatever the placeholders stand for, a function that yaql lacks is a fault, and so is a key that a real map lacks.
_SURE_YAQL_FAULT = re.compile(r"""No(Function|Method)RegisteredException: Unknown \w+ "[^#]|KeyError: (?!.*\\U00)""")


@dataclass
class _Call:
    function: Function
    arguments: Any
    evaluation: Evaluation
    # The first placeholder among the arguments.
    source: str

    def run(self, arguments: Any) -> Any:
        return self.function.call(arguments, self.evaluation)

    @property
    def undecided(self) -> str:
        return placeholder(f"{self.function.name}({self.source})")

    def item(self, index: int) -> Any:
        return self.arguments[index] if isinstance(self.arguments, list) and index < len(self.arguments) else None

    def entry(self, key: str) -> Any:
        return self.arguments.get(key) if isinstance(self.arguments, dict) else None


def call_with_placeholders(function: Function, arguments: Any, evaluation: Evaluation) -> Any:
    if isinstance(function, aws.AccountLookup):
        return evaluation.unknown()
    if (source := first_placeholder(arguments)) is None:
        if isinstance(function, lookups.GetParam) and isinstance(arguments, list):
            return _part_of_parameter(function, arguments, evaluation)
        return function.call(arguments, evaluation)
    call = _Call(function, arguments, evaluation, source)
    if function.name == "Fn::Sub":  # also what the static pass has left of one
        return _real(call)
    rule = next((_RULES[kind] for kind in type(function).__mro__ if kind in _RULES), None)
    if rule is None or (is_placeholder(arguments) and rule is not _base64):
        return call.undecided
    return rule(call)


def _part_of_parameter(function: Function, arguments: list[Any], evaluation: Evaluation) -> Any:
    """The path may go on inside a placeholder, or past the end of a list that one stands for."""
    result = function.call(arguments, evaluation)
    value = evaluation.scope.parameters[arguments[0]]
    for place, step in enumerate(arguments[1:], 1):
        last = value[-1] if isinstance(value, list) and value else value
        try:
            if not isinstance(value, dict | list):
                raise LookupError
            value = value[step if isinstance(value, dict) else int(step)]
        except (LookupError, TypeError, ValueError):
            source = first_placeholder(last) if isinstance(last, str) else None
            return placeholder(source, *arguments[place:]) if source else result
    return result


def _as_list(value: Any) -> Any:
    return [value] if is_placeholder(value) else value


def _real(call: _Call) -> Any:
    return call.run(call.arguments)


def _unless_refused(call: _Call) -> Any:
    try:
        return _real(call)
    except BadValue as error:
        if is_excused(None, error):
            return call.undecided
        raise


def _checked_only(call: _Call) -> Any:
    _unless_refused(call)
    return call.undecided


def _found(call: _Call) -> Any:
    """For a look-up whose key is a placeholder."""
    if is_placeholder(call.item(1)) and isinstance(call.function, references.Reference):
        return call.undecided
    return call.undecided if (value := _real(call)) is None else value


def _lists_from(first: int, end: int | None = None) -> Callable[[_Call], Any]:
    """A placeholder in the place of a list is a list of one."""

    def rule(call: _Call) -> Any:
        if not isinstance(call.arguments, list):
            return _real(call)
        arguments = list(call.arguments)
        arguments[first:end] = map(_as_list, arguments[first:end])
        return call.run(arguments)

    return rule


def _containers(empty: Any) -> Callable[[_Call], Any]:
    """Where a placeholder is one of the containers, nobody knows the result's keys or length."""

    def rule(call: _Call) -> Any:
        if not (isinstance(call.arguments, list) and any(map(is_placeholder, call.arguments))):
            return _real(call)
        call.run([empty if is_placeholder(item) else item for item in call.arguments])
        return call.undecided

    return rule


def _replace(call: _Call) -> Any:
    shield = Shield(call.arguments)
    if any(map(is_placeholder, (call.entry("template"), call.entry("params"), call.item(0), call.item(1)))):
        return call.undecided
    if isinstance(call.arguments, list):
        return shield.off(call.run([*call.arguments[:1], *shield.on(call.arguments[1:])]))
    if call.entry("template") is None:
        return _real(call)
    return shield.off(call.run(call.arguments | {"template": shield.on(call.entry("template"))}))


def _split(call: _Call) -> Any:
    """A placeholder inside longer text is taken to hold no delimiter, unless a piece is then missing."""
    if not isinstance(call.arguments, list):
        return _real(call)
    if any(map(is_placeholder, call.arguments)):
        return call.undecided
    shield = Shield(call.arguments)
    try:
        return shield.off(call.run(shield.on(call.arguments)))
    except BadValue as error:
        if "no piece" in error.message:
            return call.undecided
        raise


def _repeat(call: _Call) -> Any:
    columns = call.entry("for_each")
    if is_placeholder(columns) or is_placeholder(call.entry("permutations")):
        return call.undecided
    if not isinstance(columns, dict):
        return _real(call)
    size = 1
    if call.entry("permutations") is False:
        size = max((len(items) for items in columns.values() if isinstance(items, list | dict)), default=1)
    lists = {
        key: [placeholder(items, index) for index in range(size)] if is_placeholder(items) else items
        for key, items in columns.items()
    }
    shield = Shield(arguments := call.arguments | {"for_each": lists})
    return shield.off(call.run(shield.on(arguments)))


def _select(call: _Call) -> Any:
    index, collection = call.item(0), call.item(1)
    if is_placeholder(collection):
        return placeholder(collection, index)
    if first_placeholder(index):
        return call.undecided
    # A list that is written out has a known length.
    is_written = any(isinstance(node, ListNode) for node in (items_of(call.function.arguments) or ())[1:])
    if isinstance(collection, list) and not is_written and text.as_index(index) >= len(collection):
        return placeholder(call.undecided, index)
    if isinstance(collection, str):
        try:
            json.loads(collection)
        except ValueError:
            return call.undecided
    return _real(call)


def _url(call: _Call) -> Any:
    if not isinstance(call.arguments, dict):
        return _real(call)
    if is_placeholder(call.entry("query")):
        return call.undecided
    stubs: dict[str, str] = {}

    def stub(shown: str) -> str:
        """Letters and digits pass through every part of a URL unescaped."""
        return stubs.setdefault(shown, f"simulated{len(stubs)}stub")

    parts = with_texts(call.arguments, lambda part: PLACEHOLDER.sub(lambda match: stub(match[0]), part))
    if isinstance(port := call.entry("port"), str) and first_placeholder(port):
        parts |= {"port": None, "host": f"{parts.get('host', '')}{stub(f':{port}')}"}
    url, shown = call.run(parts), {key: name for name, key in stubs.items()}
    return re.sub(r"simulated\d+stub", lambda match: shown.get(match[0], match[0]), url)


def _base64(call: _Call) -> Any:
    value = _real(call)
    return call.undecided if call.evaluation.scope.surroundings.cloud.provider == AMAZON else value


def _comparison(call: _Call) -> Any:
    """A placeholder is not empty, and equals itself."""
    verdict = _real(call)
    return verdict if verdict or any(item in ("", None, [], {}) for item in call.arguments) else call.undecided


def _contains(call: _Call) -> Any:
    return True if not is_placeholder(call.item(1)) and _real(call) else call.undecided


def _yaql(call: _Call) -> Any:
    """A result is real if it hands placeholders on, or if it is the same with numbers in their place."""
    if first_placeholder(call.entry("expression")):
        return call.undecided
    shield = Shield(call.arguments)
    try:
        result = shield.off(call.run(shield.on(call.arguments)))
    except BadValue as error:
        if _SURE_YAQL_FAULT.match(error.describe(False)):
            raise BadValue(error.message, *(Exception(shield.off(str(value))) for value in error.values)) from None
        return call.undecided
    with suppress(BadValue):
        if first_placeholder(result) or call.run(shield.as_numbers(call.arguments)) == result:
            return result
    return call.undecided


def _pick(call: _Call) -> Any:
    return placeholder(*call.arguments) if is_placeholder(call.item(0)) else _found(call)


# Any other function, such as a plug-in's, is not called.
_RULES: dict[type, Callable[[_Call], Any]] = {
    references.GetAttribute: _found,
    text.Join: _lists_from(1),
    tosca.Join: _lists_from(0, 1),
    containers.ListConcat: _lists_from(0),
    containers.Filter: _containers([]),
    containers.MapMerge: _containers({}),
    containers.MapReplace: _containers({}),
    containers.RepeatLists: _repeat,
    containers.Contains: _contains,
    strings.ReplaceScalars: _replace,
    cfn.Replace: _replace,
    strings.StrSplit: _split,
    cfn.Split: _split,
    tosca.Token: _split,
    cfn.Select: _select,
    cfn.Base64: _base64,
    strings.MakeUrl: _url,
    strings.Digest: _checked_only,
    aws.Cidr: _checked_only,
    Yaql: _yaql,
    conditions.Equals: _comparison,
    aws.Equals: _comparison,
    translated.Pick: _pick,
    **dict.fromkeys((aws.Length, aws.ToJsonString, tosca.Concat, translated.First), _real),
}
