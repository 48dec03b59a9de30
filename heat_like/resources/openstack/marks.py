"""The places where a create call can carry the step's token.

A mark is needed only until the object's id is committed. It is taken off then, so that the field is the user's alone.
"""

from typing import Any

from heat_like.resources.openstack.api import Object


def mark_of(token: str) -> str:
    return f"heat-like:{token}"


class Mark:
    def put(self, fields: Object, token: str) -> Object:
        """The fields of the create call."""
        raise NotImplementedError

    def filters(self, token: str) -> dict[str, Any]:
        """For the listing. They need not be exact."""
        return {}

    def is_on(self, found: Object, token: str) -> bool:
        raise NotImplementedError

    def restored(self, found: Object, properties: dict[str, Any], token: str) -> Object:
        """The fields of the update that takes it off."""
        raise NotImplementedError


class InDescription(Mark):
    """It stands alone there, because a listing filters by the whole text."""

    def put(self, fields: Object, token: str) -> Object:
        return fields | {"description": mark_of(token)}

    def filters(self, token: str) -> dict[str, Any]:
        return {"description": mark_of(token)}

    def is_on(self, found: Object, token: str) -> bool:
        return found.get("description") == mark_of(token)

    def restored(self, found: Object, properties: dict[str, Any], token: str) -> Object:
        return {"description": properties.get("description") or ""}


class InTags(Mark):
    def put(self, fields: Object, token: str) -> Object:
        return fields | {"tags": [*(fields.get("tags") or ()), mark_of(token)]}

    def filters(self, token: str) -> dict[str, Any]:
        return {"tags": mark_of(token)}

    def is_on(self, found: Object, token: str) -> bool:
        return mark_of(token) in (found.get("tags") or ())

    def restored(self, found: Object, properties: dict[str, Any], token: str) -> Object:
        return {"tags": [tag for tag in found["tags"] if tag != mark_of(token)]}
