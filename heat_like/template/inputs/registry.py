"""The resource registry of an environment, as one stack of a tree sees it."""

from __future__ import annotations

from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from typing import Any

from heat_like.template.evaluator.function import BadValue

_LONGEST_CHAIN = 50


@dataclass(frozen=True)
class Registry:
    """`types` maps type names and globs. `scoped` holds the entries for single resources, by name or pattern.

    `spent` names the mappings that led into this stack. They no longer apply, so that a template can wrap the very
    type that it replaces.
    """

    types: dict[str, str] = field(default_factory=dict)
    globs: tuple[str, ...] = ()
    scoped: dict[str, Any] = field(default_factory=dict)
    spent: frozenset[str] = frozenset()

    @classmethod
    def of(cls, entries: dict[str, Any]) -> Registry:
        types = {name: target for name, target in entries.items() if name != "resources"}
        globs = sorted((name for name in types if name.endswith("*")), key=len, reverse=True)
        return cls(types, tuple(globs), entries.get("resources", {}))

    def resolve(self, type_name: str, resource: str) -> tuple[str, str]:
        """Follow aliases to a plug-in's or a file's name. Also gives the last alias, or nothing."""
        own = self._entries(resource)
        chain = [type_name]
        while (target := self._target(chain[-1], own)) not in (None, chain[-1]):
            if target in chain or len(chain) > _LONGEST_CHAIN:
                raise BadValue("the resource registry maps {} in a circle", type_name)
            chain.append(str(target))
        return chain[-1], chain[-2] if len(chain) > 1 else ""

    def restricted_actions(self, resource: str) -> list[str]:
        return self._listed(resource, "restricted_actions")

    def hooks(self, resource: str) -> list[str]:
        return self._listed(resource, "hooks") if self.scoped else []

    def delete_hooks(self, resource: str) -> list[str]:
        return [hook for hook in self.hooks(resource) if hook.endswith("delete")]

    def below(self, resource: str, spent: str = "") -> Registry:
        """The registry of the stack behind `resource`, which the alias `spent` led to."""
        if not self.scoped and not spent:
            return self
        own = self._entries(resource)
        scoped = {name: entry for name, entry in own.items() if isinstance(entry, dict)}
        is_global = spent in self.types and spent not in own
        return Registry(self.types, self.globs, scoped, self.spent | {spent} if is_global else self.spent)

    def _listed(self, resource: str, key: str) -> list[str]:
        return listed if isinstance(listed := self._entries(resource).get(key), list) else []

    def _entries(self, resource: str) -> dict[str, Any]:
        entries: dict[str, Any] = {}
        # The exact name comes last, to win over patterns.
        for pattern in sorted(self.scoped, key=resource.__eq__):
            entry = self.scoped[pattern]
            if isinstance(entry, dict) and (pattern == resource or fnmatchcase(resource, pattern)):
                entries = _joined(entries, entry)
        return entries

    def _target(self, name: str, own: dict[str, Any]) -> str | None:
        if isinstance(own.get(name), str):
            return str(own[name])
        if name in self.types and name not in self.spent:
            return self.types[name]
        for glob in self.globs:
            target = self.types[glob]
            # A glob leaves its own results alone, or "OS::*": "OS::Heat::*" would never end.
            if name.startswith(glob[:-1]) and not (target.startswith(glob[:-1]) and fnmatchcase(name, target)):
                return target[:-1] + name[len(glob) - 1 :] if target.endswith("*") else target
        return None


def _joined(old: Any, new: Any) -> Any:
    """The hooks and restrictions of all matching patterns count, at every depth."""
    if isinstance(old, dict) and isinstance(new, dict):
        return old | {key: _joined(old.get(key), value) for key, value in new.items()}
    return old + new if isinstance(old, list) and isinstance(new, list) else new
