"""The normative properties that a template gives to one node or relationship, as facts."""

import ipaddress
import math
from collections.abc import Callable
from typing import Any

from heat_like.template.evaluator.evaluation import UNKNOWN, holds_unknown
from heat_like.template.evaluator.function import BadValue
from heat_like.template.evaluator.nodes import Literal
from heat_like.template.loading.source import Where
from heat_like.template.tosca.compiled.specs import PROPERTIES
from heat_like.template.tosca.model.entities import Entity, describe
from heat_like.template.tosca.typesystem.scalars import comparable
from heat_like.template.tosca.typesystem.types import Type, key_of
from heat_like.translate.mapping.subjects import Fact, Given
from heat_like.translate.topology.reading import Reader
from heat_like.translate.values import Value, is_plain

NOTHING = Fact(None)
MIB, GIB = 2**20, 2**30
_QUANTITIES = [(f"{prefix}i", 1024**power) for power, prefix in enumerate("KMGT", 1)]
_QUANTITIES += [(prefix, 1000**power) for power, prefix in enumerate("kMGT", 1)]


class Properties:
    """A default of the standard does not count as given. The properties that a derived type adds are its own."""

    def __init__(self, reader: Reader, entity: Entity, node: str, all_given: list[Given]) -> None:
        self._reader, self._entity, self._node, self._all = reader, entity, node, all_given
        standard = dict(normative_base(entity.type).fields[PROPERTIES])
        for name in capabilities_of(entity, "Endpoint"):
            own = normative_base(entity.type.capabilities[name].type).properties
            standard = {key_of(name, key): field for key, field in own.items()} | standard
        self._given: dict[str, Given] = {}
        for key, base in standard.items():
            if (field := entity.type.fields[PROPERTIES].get(key)) is None:
                continue
            written = entity.assigned[PROPERTIES].get(key) or (field.default is not base.default and field.default)
            value = reader.topology.static.value(entity, PROPERTIES, key).node
            if written and not (type(value) is Literal and value.value in (None, {}, [])):
                self._given[key] = self._note(describe(PROPERTIES, key), written.where)

    def has(self, key: str) -> bool:
        return key in self._given

    def passed(self, key: str, check: Callable[[Any], Value] | None = None) -> Fact:
        """It may stay an input, or come from a running node. `check` is for plain data."""

        def value() -> Value:
            found = self._reader.value(self._entity, PROPERTIES, key, {})
            return check(found) if check and is_plain(found) else found

        return self._fact(key, value)

    def settled(self, key: str, convert: Callable[[Any], Value] | None = None) -> Fact:
        def value() -> Value:
            found = self._reader.settled(self._entity, PROPERTIES, key)
            return UNKNOWN if holds_unknown(found) else convert(found) if convert else found

        return self._fact(key, value)

    def entries(self, key: str) -> dict[str, dict[str, Fact]]:
        """Of a map of records: each field is something given of its own."""
        fact = self.passed(key)
        if not (isinstance(fact.value, dict) and all(isinstance(item, dict) for item in fact.value.values())):
            fact = self.settled(key)
        if not isinstance(records := fact.read(), dict):
            return {}
        where = fact.sources[0].where
        return {
            name: {
                field: Fact(value, (self._note(describe(PROPERTIES, f"{key}.{name}.{field}"), where.at(name, field)),))
                for field, value in record.items()
                if value not in (None, [])
            }
            for name, record in records.items()
            if isinstance(record, dict)
        }

    def plain(self, fact: Fact, convert: Callable[[Any], Value] | None = None) -> Fact:
        """The same fact as data, for a decision that depends on it."""
        try:
            value = self._reader.settler.settle(fact.value)
            is_open = value is None or holds_unknown(value)
            return fact._replace(value=convert(value) if convert and not is_open else value)
        except BadValue as error:
            self.refuse(fact, error)
            return NOTHING

    def refuse(self, fact: Fact, error: BadValue) -> None:
        self._reader.incomplete.add(self._node)
        given = fact.sources[0] if fact.sources else None
        subject = f'{given.what} of the node "{self._node}"' if given else f'the node "{self._node}"'
        self._reader.fail(subject, given.where if given else self._entity.written.where, error)

    def _fact(self, key: str, compute: Callable[[], Value]) -> Fact:
        if key not in self._given:
            return NOTHING
        try:
            return Fact(compute(), (self._given[key],))
        except BadValue as error:
            self.refuse(Fact(None, (self._given[key],)), error)
            return NOTHING

    def _note(self, what: str, where: Where) -> Given:
        self._all.append(given := Given(self._node, what, where))
        return given


def normative_base(kind: Type) -> Type:
    while not kind.is_normative and kind.parent:
        kind = kind.parent
    return kind


def capabilities_of(entity: Entity, short_type: str) -> list[str]:
    return [name for name, own in entity.type.capabilities.items() if own.type.is_a(f"tosca.capabilities.{short_type}")]


def together(value: Value, *facts: Fact) -> Fact:
    """A value that expresses all these facts."""
    return Fact(value, tuple(given for fact in facts for given in fact.sources))


def size_in(unit: int) -> Callable[[Any], int]:
    return lambda size: math.ceil(comparable(size, "scalar-unit.size") / unit)


def quantity(size: Any) -> str:
    """A size as Kubernetes writes it."""
    count = size_in(1)(size)
    whole = [(count // factor, unit) for unit, factor in _QUANTITIES if count and not count % factor]
    return "{}{}".format(*min(whole)) if whole else str(count)


def address(text: Any) -> str:
    try:
        return str(ipaddress.ip_address(str(text)))
    except ValueError:
        raise BadValue("{} is not an IP address", text) from None


def block(text: Any) -> ipaddress.IPv4Network | ipaddress.IPv6Network:
    """An address is a block of one."""
    try:
        return ipaddress.ip_network(str(text))
    except ValueError:
        raise BadValue("{} is neither an IP address nor a CIDR block, such as 10.0.0.0/24", text) from None


def contains(cidr: Value, inner: Value) -> bool:
    if not (isinstance(cidr, str) and isinstance(inner, str)):
        return False
    whole, part = block(cidr), block(inner)
    return whole.version == part.version and part.subnet_of(whole)  # type: ignore[arg-type]
