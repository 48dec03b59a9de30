"""Role assignments and group memberships, each known by its path in Keystone's API.

They take no mark, and anyone may have made one before. So one visit notes those that are missing as `owned` in the
resource's data, and only the next makes them. Only what is owned is ever taken away.
"""

from contextlib import suppress
from typing import Any

from heat_like.resources.contract import Done, NotYet, Progress, Step
from heat_like.resources.openstack.api import DOMAINS, GROUPS, IDENTITY, PROJECTS, Api, Collection
from heat_like.resources.openstack.base import with_ids
from heat_like.resources.schema import List, Map, String
from heat_like.template.evaluator.function import BadValue

ROLES = List(
    "Roles to assign.",
    updatable=True,
    item=Map(
        "A role, in either a project or a domain.",
        fields={
            "role": String("The role, by name or id.", required=True, shortest=1, constraint="keystone.role"),
            "project": String("The project, by name or id.", constraint="keystone.project"),
            "domain": String("The domain, by name or id.", constraint="keystone.domain"),
        },
    ),
)
MEMBERSHIPS = List(
    "The groups that it is in.", updatable=True, item=String("A group, by name or id.", constraint="keystone.group")
)
_LISTS = {"roles": ROLES, "groups": MEMBERSHIPS}


def validate_roles(properties: dict[str, Any]) -> None:
    for entry in properties.get("roles") or ():
        if bool(entry["project"]) == bool(entry["domain"]):
            raise BadValue("roles: the role {} needs either a project or a domain", entry["role"])


class Grants:
    """Those of one user or group, as the properties `roles` and `groups` list them."""

    def __init__(self, api: Api, kind: Collection, holder_id: str) -> None:
        self._api, self._holder = api, (kind.path.strip("/"), holder_id)

    def claim(self, step: Step, owned: list[str]) -> NotYet:
        """The first visit. `settle` is the second."""
        wanted = sorted({self._path(name, entry) for name, entry in _entries(step.properties)})
        missing = [path for path in wanted if path not in owned and not self._exists(path)]
        return NotYet(data={"owned": [*owned, *missing], "wanted": wanted}, after=0)

    def listed(self, properties: dict[str, Any]) -> list[str]:
        """What an adopted resource owns. What names a role or a project that is gone has gone with it."""
        paths = []
        for name, entry in _entries(properties):
            with suppress(BadValue):
                paths.append(self._path(name, entry))
        return paths

    def read_back(self, properties: dict[str, Any]) -> dict[str, Any]:
        """Without the entries that are missing. What others have granted is no drift."""
        return {
            name: [entry for entry in properties[name] if not entry or self._has(name, entry)]
            for name in _LISTS
            if properties.get(name) is not None
        }

    def _has(self, name: str, entry: Any) -> bool:
        return any(map(self._exists, self.listed({name: [entry]})))

    def _exists(self, path: str) -> bool:
        return self._api.call(IDENTITY, "HEAD", path, missing_ok=True) is not None

    def _path(self, name: str, entry: Any) -> str:
        ids = with_ids(self._api, _LISTS[name].item, entry)
        if name == "groups":
            return GROUPS.path_of(ids, *self._holder)
        scope, scope_id = (PROJECTS, ids["project"]) if "project" in ids else (DOMAINS, ids["domain"])
        return scope.path_of(scope_id, *self._holder, "roles", ids["role"])


def settle(api: Api, step: Step) -> Progress:
    """New ones come first, so that nobody is without a role in between."""
    owned, wanted = step.data["owned"], step.data["wanted"]
    for path in wanted:
        if path in owned:
            api.call(IDENTITY, "PUT", path)
    revoke(api, [path for path in owned if path not in wanted])
    return Done(data={"owned": [path for path in owned if path in wanted]})


def revoke(api: Api, paths: list[str]) -> None:
    for path in paths:
        api.call(IDENTITY, "DELETE", path, missing_ok=True)


def _entries(properties: dict[str, Any]) -> list[tuple[str, Any]]:
    # An empty comma_delimited_list has one empty item.
    return [(name, entry) for name in _LISTS for entry in properties.get(name) or () if entry]
