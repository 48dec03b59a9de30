"""Types that make a nested stack out of like members."""

import itertools
from typing import Any

from heat_like.resources.nested import (
    BATCH_FIELDS,
    BY_MEMBER,
    DEFINITION_FIELDS,
    REFS,
    REFS_MAP,
    ROLLING_FIELDS,
    GroupType,
    Member,
    Members,
)
from heat_like.resources.schema import Attribute, Boolean, Integer, List, Map, String
from heat_like.secrecy import Secrecy, within
from heat_like.template.evaluator.evaluation import UNKNOWN


class ResourceGroup(GroupType):
    """`count` copies of one resource. Any attribute of the members gives a list of their values."""

    passed_on = "resource_def"
    properties = {
        "count": Integer("The number of members.", default=1, minimum=0, updatable=True),
        "index_var": String(
            "The text that becomes the member's name in its properties.", default="%index%", shortest=3
        ),
        "resource_def": Map("The member.", required=True, updatable=True, fields=DEFINITION_FIELDS),
        "removal_policies": List(
            "Members to remove, by name or reference. Their names are not used again.",
            default=[],
            updatable=True,
            item=Map("", fields={"resource_list": List("Their names or references.", default=[])}),
        ),
        "removal_policies_mode": String(
            "append remembers the names removed earlier; update forgets them.",
            default="append",
            choices=("append", "update"),
            updatable=True,
        ),
    }
    attributes = {
        "refs": REFS,
        "refs_map": REFS_MAP,
        "attributes": BY_MEMBER,
        "removed_rsrc_list": Attribute("The names that are not used again."),
    }
    update_policy = {
        "rolling_update": Map("Change the members in batches.", fields=ROLLING_FIELDS),
        "batch_create": Map("Create the members in batches.", fields=BATCH_FIELDS),
    }

    def size(self, properties: dict[str, Any], data: dict[str, Any]) -> int:
        return int(properties["count"])

    def next_data(self, properties: dict[str, Any], data: dict[str, Any], present: Members) -> dict[str, Any]:
        names, before = set(data.get("names", ())), set(data.get("removed_rsrc_list", ()))
        listed = _listed_for_removal(properties)
        removed = listed & (names | before) if data else listed
        if by_reference := listed - removed:
            removed |= {name for name in names if str(present.reference(name)[0]) in by_reference}
        if properties["removal_policies_mode"] == "append":
            removed |= before
        return {"names": _first_free(removed, properties["count"]), "removed_rsrc_list": sorted(removed)}

    def adopted_data(self, properties: dict[str, Any], names: list[str]) -> dict[str, Any]:
        """Heat does not export the names that a group has removed, but they are the gaps among its members."""
        numbers = [int(name) for name in names if name.isdecimal() and len(name) < 7]
        gaps = {*map(str, range(max(numbers, default=0))), *filter(str.isdecimal, _listed_for_removal(properties))}
        return {"names": names, "removed_rsrc_list": sorted(gaps - set(names))}

    def spare_names(self, data: dict[str, Any], count: int) -> list[str]:
        return _first_free({*data["names"], *data["removed_rsrc_list"]}, count)

    def members(self, properties: dict[str, Any], secrecy: Secrecy, names: list[str]) -> dict[str, Member]:
        definition, hidden = properties["resource_def"], within(secrecy, "resource_def")
        shared = definition["properties"] or {}
        if shared is not UNKNOWN:  # as in Heat, a null leaves the member its default
            shared = {key: value for key, value in shared.items() if value is not None}
        return {
            name: Member(
                definition["type"],
                _numbered(shared, properties["index_var"], name),
                within(hidden, "properties"),
                ("resource_def",),
                definition["metadata"],
                within(hidden, "metadata"),
            )
            for name in names
        }

    def samples(self, properties: dict[str, Any], secrecy: Secrecy) -> tuple[dict[str, Member], int]:
        definition = properties["resource_def"]
        if definition is UNKNOWN or UNKNOWN in (definition["type"], properties["index_var"]):
            return {}, 0
        return self.members(properties, secrecy, ["0"]), 1 if properties["count"] is UNKNOWN else properties["count"]


def _listed_for_removal(properties: dict[str, Any]) -> set[str]:
    return {str(item) for policy in properties["removal_policies"] for item in policy["resource_list"]}


def _first_free(taken: set[str], count: int) -> list[str]:
    return list(itertools.islice((name for name in map(str, itertools.count()) if name not in taken), count))


def _numbered(value: Any, placeholder: str, name: str) -> Any:
    if isinstance(value, str):
        return value.replace(placeholder, name)
    if isinstance(value, list):
        return [_numbered(item, placeholder, name) for item in value]
    if isinstance(value, dict):
        return {key: _numbered(item, placeholder, name) for key, item in value.items()}
    return value


class ResourceChain(GroupType):
    """One resource of each listed type, in order, all with the same properties."""

    passed_on = "resource_properties"
    properties = {
        "resources": List("The members' types.", required=True, updatable=True, item=String("")),
        "concurrent": Boolean("Create the members at once, not one after another.", default=False),
        "resource_properties": Map("The properties of every member."),
    }
    attributes = {"refs": REFS, "attributes": BY_MEMBER}

    def size(self, properties: dict[str, Any], data: dict[str, Any]) -> int:
        return len(properties["resources"])

    def next_data(self, properties: dict[str, Any], data: dict[str, Any], present: Members) -> dict[str, Any]:
        return {"names": [str(index) for index in range(self.size(properties, data))]}

    def members(self, properties: dict[str, Any], secrecy: Secrecy, names: list[str]) -> dict[str, Member]:
        return {
            name: Member(
                properties["resources"][int(name)],
                properties["resource_properties"] or {},
                within(secrecy, "resource_properties"),
                ("resources", int(name)),
                after=None if properties["concurrent"] else before,
            )
            for before, name in zip([None, *names], names, strict=False)
        }

    def samples(self, properties: dict[str, Any], secrecy: Secrecy) -> tuple[dict[str, Member], int]:
        types = [] if properties["resources"] is UNKNOWN else properties["resources"]
        return self.members(properties, secrecy, [str(i) for i, name in enumerate(types) if name is not UNKNOWN]), 1
