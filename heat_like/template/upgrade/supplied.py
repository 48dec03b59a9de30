"""What CloudFormation asks of the cloud, and HOT cannot. Each answer becomes a parameter."""

from collections.abc import Iterator
from typing import Any

from heat_like.template.loading.source import Path
from heat_like.template.upgrade.context import Upgrade
from heat_like.template.upgrade.traced import origin_of

REGION, ZONES = "AWS::Region", "AWS::AvailabilityZones"
# None has a default: a guess would be wrong in silence on another cloud.
SUPPLIED = {
    REGION: "string",
    "AWS::AccountId": "string",
    "AWS::Partition": "string",
    "AWS::URLSuffix": "string",
    "AWS::NotificationARNs": "comma_delimited_list",
    ZONES: "comma_delimited_list",
}


def with_supplied_parameters(upgrade: Upgrade, sections: dict[str, Any]) -> dict[str, Any]:
    """Declares those that the new sections read."""
    old, new = upgrade.template, upgrade.target
    added: dict[str, Any] = {}
    for name, path in _reads(sections, ()):
        if name not in added and name not in old.parameters:
            added[name] = {"type": SUPPLIED[name]}
            message = f'HOT cannot ask the cloud for this, so it becomes the parameter "{name}", which needs a value'
            upgrade.warn(message, old.top.at(*path), "Under parameter_defaults, a value reaches nested stacks too.")
    if not added:
        return sections
    if new.parameters_section in sections:
        return sections | {new.parameters_section: (sections[new.parameters_section] or {}) | added}
    pairs, readers = list(sections.items()), (new.conditions_section, new.resources_section, new.outputs_section)
    place = next(index for index, name in enumerate(sections) if name in readers)
    return dict([*pairs[:place], (new.parameters_section, added), *pairs[place:]])


def _reads(value: Any, path: Path) -> Iterator[tuple[str, Path]]:
    """Each with the nearest place that it has in the old template."""
    path = origin_of(value) or path
    if isinstance(value, dict) and list(value) == ["get_param"]:
        arguments = value["get_param"]
        name = arguments[0] if isinstance(arguments, list) and arguments else arguments
        if isinstance(name, str) and name in SUPPLIED:
            yield name, origin_of(next(iter(value))) or path
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _reads(item, path)
