"""The request that renames a resource."""

from heat_like.db.writer import Writer
from heat_like.engine.requests.goals import Goals


def rename_resource(goals: Goals, rows: Writer, project: str, name_or_id: str, old: str, new: str) -> None:
    raise NotImplementedError
