"""Which object a resource stands for. Its physical id is `KIND[.GROUP]/[NAMESPACE/]NAME@UID`."""

import hashlib
import re
from dataclasses import dataclass
from typing import Any, Self

from heat_like.resources.contract import Step, StepFailed

Object = dict[str, Any]

NAMESPACE, SECRET = ("", "Namespace"), ("", "Secret")
DEFINITION = ("apiextensions.k8s.io", "CustomResourceDefinition")

_ID = re.compile(
    r"(?P<kind>[A-Za-z][\w-]*)(?:\.(?P<group>[a-z0-9][a-z0-9.-]*))?/(?:(?P<namespace>[a-z0-9-]+)/)?"
    r"(?P<name>[^/]+?)(?:@(?P<uid>[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}))?"
)
# With its suffix, such a name is short enough for a CronJob, the kind that allows the fewest characters.
_LONGEST_STEM = 43


@dataclass(frozen=True)
class Address:
    """Only an id that a user wrote, to adopt an object or to read it, may lack the uid."""

    group: str
    kind: str
    namespace: str
    name: str
    uid: str = ""

    @classmethod
    def from_id(cls, physical_id: str | None) -> Self:
        if not (match := _ID.fullmatch(physical_id or "")) or match["name"] in (".", ".."):
            raise StepFailed(f'"{physical_id}" is no id of an object: write KIND[.GROUP]/[NAMESPACE/]NAME')
        return cls(**match.groupdict(""))

    @classmethod
    def of(cls, found: Object) -> Self:
        metadata = found["metadata"]
        return cls(*group_and_kind(found), metadata.get("namespace", ""), metadata["name"], metadata.get("uid", ""))

    @property
    def id(self) -> str:
        parts = (f"{self.kind}.{self.group}" if self.group else self.kind, self.namespace, self.name)
        return "/".join(filter(None, parts)) + (f"@{self.uid}" if self.uid else "")

    def __str__(self) -> str:
        return f"the {self.kind} {self.namespace}{'/' if self.namespace else ''}{self.name}"


def field_at(value: Any, *keys: str) -> Any:
    """None where the path leads through anything but maps."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def group_and_kind(manifest: Any) -> tuple[str, str]:
    return str(field_at(manifest, "apiVersion")).rpartition("/")[0], str(field_at(manifest, "kind"))


def name_to_create(step: Step) -> str:
    """An apply needs a name, so we generate it and not the cluster. Every attempt at a step gets the same."""
    metadata = step.properties["manifest"].get("metadata") or {}
    if metadata.get("name"):
        return str(metadata["name"])
    words = re.sub("[^a-z0-9]+", "-", step.physical_name.rpartition("-")[0].lower())
    stem = metadata.get("generateName") or f"{words.lstrip('-0123456789')[:_LONGEST_STEM].rstrip('-') or 'object'}-"
    return stem + hashlib.sha256(step.token.encode()).hexdigest()[:8]
