"""The form in which a stack leaves a service and enters one. It is Heat's."""

import json
from typing import Any, cast

from heat_like.engine.queries.stacks import show_template
from heat_like.engine.stacks.runtime import Runtime
from heat_like.engine.topology.progress import exported
from heat_like.errors import HeatLikeError
from heat_like.plan.checking.summary import environment_of, masked_environment
from heat_like.plan.request.inputs import StackSource
from heat_like.records import Copy, Stack
from heat_like.resources.software import LONGEST_ID
from heat_like.secrecy import MASK, masked_entries
from heat_like.template.problems import MALFORMED, TYPE_NAMES

_STACK_FIELDS = {
    "template": (dict, str),
    "environment": (dict,),
    "files": (dict,),
    "tags": (list,),
    "template_name": (str,),
    "directory": (str,),
    "provider": (str,),
    "ssh_access": (dict,),
}
_ENTRY_FIELDS = {
    "resource_id": (str,),
    "type": (str,),
    "action": (str,),
    "status": (str,),
    "resource_data": (dict,),
    "metadata": (dict,),
}


class Exporter:
    def __init__(self, runtime: Runtime, *, masks: bool) -> None:
        self._runtime, self._tree, self._masks = runtime, runtime.tree, masks
        shared = environment_of(runtime.inputs)
        self._shared = masked_environment(shared, runtime.inputs, runtime.settings.limits) if masks else shared

    def environment(self, stack: Stack) -> dict[str, Any]:
        if not stack.parent_id:
            return self._shared
        hidden = dict.fromkeys(stack.definition.hidden if self._masks else (), True)
        return self._shared | {"parameters": masked_entries(stack.definition.parameters, {**hidden})}

    def export(self, stack: Stack) -> dict[str, Any]:
        """Unlike Heat's, a nested stack's entry does not repeat the files."""
        self._tree.load_all()
        inputs = self._runtime.inputs
        own = {
            "files": dict(inputs.files),
            "template_name": stack.definition.template_name,
            "directory": inputs.directory,
            "provider": self._tree.root.definition.provider,
            "ssh_access": self._tree.root.definition.ssh_access,
        }
        return self._stack(stack) | own

    def _stack(self, stack: Stack) -> dict[str, Any]:
        named = sorted(self._tree.names(stack).values(), key=lambda copies: copies[0].created_at)
        in_template = {row: name for name, row in stack.definition.renamed.items()}  # adoption goes by the template
        data: dict[str, Any] = {
            "name": stack.name,
            "id": stack.id,
            "action": stack.action,
            "status": stack.status,
            "project_id": stack.project,
            "stack_user_project_id": None,
            "tags": stack.tags,
            "template": show_template(self._runtime, stack),
            "environment": self.environment(stack),
            "files": {},
            "resources": {in_template.get(copy.name, copy.name): self._resource(copy) for copy, *_ in named},
        }
        # What a failed update has replaced and not yet deleted: whoever abandons the stack must hear of it.
        if replaced := [self._resource(copy) for copies in named for copy in copies[1:] if copy.exists]:
            data["replaced_resources"] = replaced
        return data

    def _resource(self, copy: Copy) -> dict[str, Any]:
        if copy.child_id:
            return self._stack(self._tree.stacks[copy.child_id])
        details, data = copy.details, copy.details.data
        if details.node:
            data = exported(details.node)
        return {
            "name": copy.name,
            "resource_id": copy.physical_id,
            "type": copy.type_name,
            "action": details.failed_action or copy.action,
            "status": copy.status,
            "metadata": masked_entries(details.metadata, self._masks and details.metadata_secrecy),
            "resource_data": dict.fromkeys(data, MASK) if self._masks else data,
        }


def read_export(data: dict[str, Any]) -> StackSource:
    """Check the form of an export. Gives what its stack was made from."""
    _check_fields(data, _STACK_FIELDS, "")
    pending = [(data, "")]
    for holder, path in pending:
        if not isinstance(holder.get("resources"), dict):
            raise _malformed(f"{path}resources", "a map")
        for name, entry in holder["resources"].items():
            if not isinstance(entry, dict):
                raise _malformed(f"{path}resources.{name}", "a map")
            _check_fields(entry, _ENTRY_FIELDS, place := f"{path}resources.{name}.")
            if len(entry.get("resource_id") or "") > LONGEST_ID:
                raise _malformed(f"{place}resource_id", f"at most {LONGEST_ID} characters")
            if "resources" in entry:
                pending.append((entry, place))
    if not all(isinstance(tag, str) for tag in data.get("tags") or ()):
        raise _malformed("tags", "a list of texts")
    files = {
        name: text if isinstance(text, str) else json.dumps(text) for name, text in (data.get("files") or {}).items()
    }
    keys = ("template", "template_name", "environment", "directory", "provider")
    source = {key: data[key] for key in keys if data.get(key)}
    return cast(StackSource, source | {"files": files, "ssh_access": data.get("ssh_access")})


def _check_fields(holder: dict[str, Any], fields: dict[str, Any], path: str) -> None:
    for key, kinds in fields.items():
        if holder.get(key) is not None and not isinstance(holder[key], kinds):
            raise _malformed(path + key, " or ".join(TYPE_NAMES[kind] for kind in kinds))


def _malformed(path: str, wanted: str) -> HeatLikeError:
    return HeatLikeError(f"the data to adopt is not a stack's export: {path} must be {wanted}", MALFORMED)
