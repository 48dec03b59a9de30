"""Gives each reading of a running node the steps that tell its value."""

from heat_like.template.evaluator.function import BadValue
from heat_like.template.tosca.compiled.specs import ATTRIBUTES, OUTPUTS, PROPERTIES, STARTED
from heat_like.template.tosca.model.instances import Link
from heat_like.translate.steps import Operation, Step, Steps
from heat_like.translate.topology.lifecycle import Lifecycle, entity_of, owner_id
from heat_like.translate.topology.reading import Reader, Reading
from heat_like.translate.topology.supply import NOT_SUPPLIED, Supply
from heat_like.translate.values import Attribute, Value, call, rewritten, simplified


class Attributes:
    """An attribute is what the last operation before its reader has set, or else what the template gives."""

    def __init__(self, reader: Reader, supply: Supply, lifecycle: Lifecycle, steps: Steps) -> None:
        self._reader, self._supply, self._lifecycle = reader, supply, lifecycle
        self._needs = {name: list(step.needs) for name, step in steps.items()}
        for name, other in lifecycle.wishes:
            self._needs[name].append(other)
        self._before: dict[str, set[str]] = {}
        self._open: set[tuple[str, str, str]] = set()

    def resolved(self, value: Value, user: Step | None) -> Value:
        """Raises BadValue. An output has no `user`, and comes after all steps."""
        return simplified(rewritten(value, lambda part: self._read(part, user) if isinstance(part, Reading) else part))

    def _read(self, reading: Reading, user: Step | None) -> Value:
        owner, entity = reading.owner, entity_of(reading.owner)
        if not self._lifecycle.has(owner):
            raise BadValue("it reads {}, which this provider leaves out", entity.name)
        if (key := (owner_id(owner), reading.section, reading.key)) in self._open:
            raise BadValue("the value {} of {} depends on itself", reading.key, entity.name)
        self._open.add(key)
        try:
            return self._output(reading) if reading.section == OUTPUTS else self._attribute(reading, user)
        finally:
            self._open.remove(key)

    def _output(self, reading: Reading) -> Value:
        name, _, output = reading.key.partition("/")
        step = self._lifecycle.operations.get(owner_id(reading.owner), {}).get(name)
        if step is None or step.is_undoing:
            raise BadValue("{} of {} is no operation of a deployment", name, entity_of(reading.owner).name)
        return _returned(step, output)

    def _attribute(self, reading: Reading, user: Step | None) -> Value:
        owner, key, entity = reading.owner, reading.key, entity_of(reading.owner)
        if reading.section == ATTRIBUTES:
            if not isinstance(owner, Link) and (value := self._supply.attribute(owner, key)) is not NOT_SUPPLIED:
                return self.resolved(value, user)
            if own := {"tosca_id": owner.id, "tosca_name": entity.name, "state": STARTED}.get(key):
                return own
            if key not in entity.type.fields[ATTRIBUTES] and key not in entity.type.fields[PROPERTIES]:
                raise BadValue("it requires {}, which is no object of the provider", entity.name)
        is_attribute = reading.section == ATTRIBUTES and key in self._reader.topology.keys_of(entity, ATTRIBUTES)
        written = self._reader.value(entity, ATTRIBUTES if is_attribute else PROPERTIES, key, owner.lineage)
        set_by = self._set_by(reading, user) if reading.section == ATTRIBUTES else []
        return call("first", [*(_returned(*one) for one in reversed(set_by)), self.resolved(written, user)])

    def _set_by(self, reading: Reading, user: Step | None) -> list[tuple[Operation, str]]:
        """An output that is mapped is waited for. One that only has the attribute's name must have come before."""
        owner = owner_id(reading.owner)
        if mapped := self._lifecycle.writers.get((owner, reading.key)):
            return [one for one in mapped if not user or not (one[0] is user or user.name in self._earlier(one[0]))]
        if reading.key not in entity_of(reading.owner).type.attributes:
            return []
        steps = list(self._lifecycle.operations.get(owner, {}).values())
        is_last = user is None or (isinstance(user, Operation) and user.is_undoing and any(s is user for s in steps))
        return [
            (step, reading.key)
            for step in steps
            if not step.is_undoing and (is_last or (user and step.name in self._earlier(user)))
        ]

    def _earlier(self, step: Step) -> set[str]:
        if step.name not in self._before:
            self._before[step.name] = seen = set[str]()
            pending = [step.name]
            for name in pending:
                self._reader.topology.static.budget.tick()
                pending += (new := [other for other in self._needs.get(name, ()) if other not in seen])
                seen.update(new)
        return self._before[step.name]


def _returned(step: Operation, output: str) -> Attribute:
    step.outputs = sorted({*step.outputs, output})
    return Attribute(step.name, output)
