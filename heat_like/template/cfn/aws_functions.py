"""The functions of today's CloudFormation that Heat lacks, and those that AWS lets take more."""

import ipaddress
import json
import re
from typing import Any

from heat_like.template.cfn import functions
from heat_like.template.evaluator import text
from heat_like.template.evaluator.evaluation import Evaluation
from heat_like.template.evaluator.function import BadValue, Function, form_of
from heat_like.template.evaluator.nodes import Failed, ListNode, Literal, Node, entries_of, items_of, walk
from heat_like.template.evaluator.parser import Parser
from heat_like.template.evaluator.references import Reference
from heat_like.template.inputs.parameters import to_number
from heat_like.template.limits.sizes import ITEM
from heat_like.template.loading.source import Where
from heat_like.template.problems import LimitExceeded, Problem, type_name
from heat_like.template.scope import Scope

LANGUAGE_EXTENSIONS = "AWS::LanguageExtensions"
IMPORT_PIN = "import:"
_VARIABLE = re.compile(r"\$\{([^}]*)\}")
_MOST_CIDR_BLOCKS = 256


def aws_text(value: Any) -> str:
    """A value as CloudFormation, where every scalar is text, would hold it."""
    return str(value).lower() if isinstance(value, bool) else text.as_text(value)


def declared_transforms(data: dict[str, Any]) -> list[Any]:
    transforms = data.get("Transform") or []
    return transforms if isinstance(transforms, list) else [transforms]


def split_at_variables(pattern: str) -> list[str]:
    """Text, and what stands in each `${...}`, by turns."""
    # Looking for variables after the last brace would take quadratic time.
    head, brace, tail = pattern.rpartition("}")
    pieces = _VARIABLE.split(head + brace)
    pieces[-1] += tail
    return pieces


def _need_extensions(scope: Scope, what: str = "it") -> None:
    if LANGUAGE_EXTENSIONS not in declared_transforms(scope.template.data):
        raise BadValue(f'{what} needs "Transform: {LANGUAGE_EXTENSIONS}"')


class Join(text.Join):
    """`[delimiter, list]`: the items of a list, joined."""

    item_types = (str, int, float, bool, type(None))

    def text(self, item: Any) -> str:
        return aws_text(item)


class GetAtt(functions.GetAtt):
    """`[resource, attribute]` or `resource.attribute`: an attribute of a resource."""

    @classmethod
    def parse(cls, parser: Parser, name: str, snippet: Any, where: Where) -> Node:
        return super().parse(parser, name, snippet.split(".", 1) if isinstance(snippet, str) else snippet, where)


class FindInMap(functions.FindInMap):
    """`[mapping, top key, second key]`, perhaps with `{DefaultValue: ...}`: a value from the Mappings section."""

    def check(self) -> None:
        super().check()
        items = items_of(self.arguments) or []
        if len(items) == 4 and list(entries_of(items[3]) or ()) != ["DefaultValue"]:
            raise BadValue("its fourth item must be a map with DefaultValue")

    def fold(self, scope: Scope) -> Node:
        items = items_of(self.arguments) or []
        if len(items) < 4:
            return super().fold(scope)
        # The default is a branch: it counts, and may be AWS::NoValue, only when the keys lead nowhere.
        found = functions.FindInMap(self.name, ListNode.of(items[:3]), self.where).fold(scope)
        try:
            _need_extensions(scope, "DefaultValue")
        except BadValue as error:
            return Failed(error.problem(self.name, self.where, False), self)
        if isinstance(found, Failed):
            return (entries_of(items[3]) or {})["DefaultValue"].fold(scope)
        return found if isinstance(found, Literal) else super().fold(scope)

    def apply(self, mapping: Any, top_key: Any, second_key: Any, default: dict[str, Any] | None = None) -> list[Any]:
        return [mapping, top_key, second_key, default]

    def look_up(self, keys: list[Any], scope: Scope) -> Any:
        try:
            return super().look_up(keys, scope)
        except BadValue:
            if keys[3] is None:
                raise
            return keys[3].get("DefaultValue")


class Sub(Function):
    """Text, or `[text, variables]`, with each `${Name}` or `${Resource.Attribute}` replaced."""

    def check(self) -> None:
        form, items = form_of(self.arguments), items_of(self.arguments)
        if items is None and not isinstance(form, dict | int | float | None):
            return
        if items is None or len(items) not in (1, 2) or (len(items) == 2 and entries_of(items[1]) is None):
            raise BadValue("it takes text, or a list [text, map of variables]")

    def fold(self, scope: Scope) -> Node:
        items = items_of(self.arguments) or [self.arguments]
        pattern = items[0].fold(scope)
        if not isinstance(pattern, Literal):
            return self.with_arguments(self.arguments.fold(scope))
        if not isinstance(pattern.value, str):
            return Failed(Problem(f"{self.name}: it takes text, not {type_name(pattern.value)}", self.where), self)
        parts = [node for _, node in self.pieces(pattern, scope)]
        return _Substituted(self.name, ListNode(parts), self.where).fold(scope)

    def pieces(self, pattern: Literal, scope: Scope) -> list[tuple[str | None, Node]]:
        """The parts of the text in order, each with the name of its variable if it is one."""
        items = items_of(self.arguments) or []
        variables = (entries_of(items[1]) or {}) if len(items) > 1 else {}
        parts: list[tuple[str | None, Node]] = []
        try:
            scope.budget.allow(2 * ITEM * pattern.value.count("${"))
        except LimitExceeded as error:
            raise error.at(self.where, self.name) from None
        for place, piece in enumerate(split_at_variables(pattern.value)):
            scope.budget.tick()
            if place % 2 == 0 or piece.startswith("!"):
                parts.append((None, Literal(f"${{{piece[1:]}}}" if place % 2 else piece, pattern.secrecy)))
            else:
                name = piece.strip()
                parts.append((name, variables.get(name) or self._reference(name, pattern, scope)))
        return parts

    def call(self, arguments: Any, evaluation: Evaluation) -> Any:
        """Reached only in a condition, or when the text itself comes from a resource."""
        folded = self.fold(evaluation.scope)
        if any(isinstance(node, Reference) for node in walk(folded)):
            raise BadValue("a resource cannot be read in a condition, nor give the text itself")
        if isinstance(folded, Sub):
            raise BadValue("its text must be known before the stack runs")
        return folded.evaluate(evaluation)

    def _reference(self, name: str, pattern: Literal, scope: Scope) -> Node:
        if "." in name and name not in scope.parameters and name not in scope.definitions.resources:
            return GetAtt("Fn::GetAtt", Literal(name.split(".", 1), pattern.secrecy), self.where)
        return functions.Ref("Ref", Literal(name, pattern.secrecy), self.where)


class _Substituted(Function):
    """What the static pass leaves of Fn::Sub: the pieces to join."""

    def apply(self, *each_variable: str | float | bool | None) -> str:
        return "".join(map(aws_text, each_variable))

    def render(self) -> Any:
        pieces = [piece for piece in self.arguments.render() if piece != ""]
        return {"Fn::Join": ["", pieces]}


class Cidr(Function):
    """`[block, count, host bits]`: that many subnets of the block, in order."""

    def apply(self, block: str, count: int | str, host_bits: int | str) -> list[str]:
        try:
            network = ipaddress.ip_network(block, strict=False)
        except ValueError:
            raise BadValue("{} is not a CIDR block", block) from None
        number, bits = to_number(count), to_number(host_bits)
        if not (isinstance(number, int) and isinstance(bits, int) and 1 <= number <= _MOST_CIDR_BLOCKS and bits >= 0):
            raise BadValue(f"it takes a count from 1 to {_MOST_CIDR_BLOCKS}, and a whole number of host bits")
        if bits > network.max_prefixlen or number << bits > network.num_addresses:
            raise BadValue("{} has no room for {} blocks of {} host bits", block, number, bits)
        prefix = network.max_prefixlen - bits
        return [f"{network.network_address + (index << bits)}/{prefix}" for index in range(number)]


class ImportValue(Function):
    """The value that another stack of the project exports under this name."""

    def call(self, arguments: Any, evaluation: Evaluation) -> Any:
        if not isinstance(arguments, str):
            raise BadValue(f"it takes an export's name, not {type_name(arguments)}")
        exports = evaluation.scope.surroundings.exports
        if exports is None:
            return evaluation.unknown()

        def look_up() -> list[Any]:
            with evaluation.scope.budget.paused:
                found = exports(arguments)
            if found is None:
                raise BadValue("no stack exports {}", arguments)
            return list(found)

        return evaluation.read(*evaluation.scope.pinned(IMPORT_PIN + arguments, look_up))


class _Extension(Function):
    def call(self, arguments: Any, evaluation: Evaluation) -> Any:
        _need_extensions(evaluation.scope)
        return super().call(arguments, evaluation)


class Length(_Extension):
    """The number of items in a list."""

    def apply(self, its_argument: list[Any], /) -> int:
        return len(its_argument)


class ToJsonString(_Extension):
    """A map or a list as compact JSON."""

    def apply(self, its_argument: dict[str, Any] | list[Any], /) -> str:
        return json.dumps(its_argument, separators=(",", ":"), ensure_ascii=False)


class Equals(Function):
    """`[a, b]`: whether two values are equal as text."""

    def apply(self, first: Any, second: Any) -> bool:
        return aws_text(first) == aws_text(second)


class NamedCondition(Function):
    """The verdict on another condition."""

    def call(self, arguments: Any, evaluation: Evaluation) -> Any:
        if not isinstance(arguments, str):
            raise BadValue(f"it takes a condition's name, not {type_name(arguments)}")
        verdict = evaluation.scope.decide_named(arguments, self.where)
        return evaluation.unknown() if verdict is None else verdict


class Contains(Function):
    """`[list, value]`: whether the list holds the value."""

    def apply(self, items: list[Any], value: Any) -> bool:
        return aws_text(value) in map(aws_text, items)


class EachMemberEquals(Function):
    """`[list, value]`: whether every item equals the value."""

    def apply(self, items: list[Any], value: Any) -> bool:
        return set(map(aws_text, items)) <= {aws_text(value)}


class EachMemberIn(Function):
    """`[list, allowed]`: whether every item is among the allowed ones."""

    def apply(self, items: list[Any], allowed: list[Any]) -> bool:
        return set(map(aws_text, items)) <= set(map(aws_text, allowed))


class AccountLookup(Function):
    """What an AWS account holds. It is unknown, so a template that asks can be validated but not created."""

    def call(self, arguments: Any, evaluation: Evaluation) -> Any:
        if not evaluation.scope.surroundings.cloud.is_offline:
            raise BadValue("it is not supported")
        return evaluation.unknown()
