"""The look-ups of a translated topology. One is a resource, so that an update keeps what it has found."""

import ipaddress
import json
from collections.abc import Iterable
from typing import Any

from heat_like.resources.contract import Done, Progress, ResourceType, Step, StepFailed
from heat_like.resources.schema import Fault

Candidate = dict[str, Any]


class Finder(ResourceType):
    """Its attributes are the fields of the object that it has found."""

    safe_to_repeat = True
    repairs_in_place = True
    has_open_attributes = True

    def candidates(self, step: Step) -> Iterable[Candidate]:
        """The objects of the step's `kind`, the best first.

        Beside its fields, each has `id`, and may have the `text` to search for words and its `blocks` of addresses.
        """
        raise NotImplementedError

    def check_properties(self, values: dict[str, Any], faults: list[Fault]) -> dict[str, Any]:
        return values

    def create(self, step: Step) -> Progress:
        wanted = step.properties
        if (found := next((one for one in self.candidates(step) if _fits(one, wanted)), None)) is None:
            raise StepFailed(f"the cloud has no {wanted['kind'].replace('_', ' ')}{_described(wanted)}")
        plain = {key: value for key, value in found.items() if isinstance(value, str | int | float) and key != "text"}
        return Done(str(found["id"]), plain)

    def update(self, step: Step) -> Progress:
        return self.create(step)


def _fits(candidate: Candidate, wanted: dict[str, Any]) -> bool:
    text = str(candidate.get("text", "")).lower()
    return (
        all(_is_equal(candidate.get(key), value) for key, value in wanted["equal"].items() if value is not None)
        and all(float(candidate.get(key) or 0) >= float(value or 0) for key, value in wanted["at_least"].items())
        and all(str(word).lower() in text for word in wanted["words"] if word is not None)
        and (wanted["holds"] is None or any(_holds(cidr, wanted["holds"]) for cidr in candidate.get("blocks", ())))
    )


def _is_equal(actual: Any, wanted: Any) -> bool:
    """A list has the value if one of its items is that."""
    if isinstance(actual, list):
        return any(_is_equal(item, wanted) for item in actual)
    return bool(actual == wanted) or (actual is not None and str(actual) == str(wanted))


def _holds(cidr: str, place: str) -> bool:
    try:
        whole, part = ipaddress.ip_network(cidr), ipaddress.ip_network(place)
    except ValueError:
        raise StepFailed(f'"{place}" is neither an IP address nor a CIDR block') from None
    return whole.version == part.version and part.subnet_of(whole)  # type: ignore[arg-type]


def _described(wanted: dict[str, Any]) -> str:
    def shown(value: Any) -> str:
        return json.dumps(value, ensure_ascii=False)

    terms = [f"{key} {shown(value)}" for key, value in wanted["equal"].items() if value is not None]
    terms += [f"{key} of at least {shown(value)}" for key, value in wanted["at_least"].items() if value]
    terms += [f"{shown(word)} in its name or description" for word in wanted["words"] if word is not None]
    terms += [f"a subnet that holds {wanted['holds']}"] if wanted["holds"] else []
    return f" with {' and '.join(terms)}" if terms else ""
