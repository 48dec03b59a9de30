"""The changes of a volume that Cinder makes one at a time, each after it has answered.

An update commits them as a list in its data: `tasks`, of which the first `is_asked` or not. Each task tells from the
volume whether it is done, so a crash repeats nothing that has worked, except a restore.
"""

from collections.abc import Callable
from collections.abc import Collection as Names
from typing import Any, NotRequired, TypedDict

from heat_like.resources.connector import OPENSTACK, explained
from heat_like.resources.contract import Done, NotYet, Progress, Step, StepFailed, TryAgain, describe
from heat_like.resources.openstack.api import BACKUPS, VOLUME, VOLUMES, Api, Object
from heat_like.resources.openstack.cinder.attaching import attach, detach, links_of
from heat_like.resources.openstack.cinder.status import failure, is_in_error, require_volume, while_busy
from heat_like.resources.openstack.lookups import CINDER_BACKUP, CINDER_VTYPE
from heat_like.template.evaluator.function import BadValue


class Task(TypedDict):
    name: str
    value: Any
    is_asked: NotRequired[bool]


def is_read_only(volume: Object) -> bool:
    return str(volume["metadata"].get("readonly")).lower() == "true"


def set_read_only(api: Api, volume: Object, wanted: bool, is_asked: bool = False) -> bool:
    if is_read_only(volume) != wanted:
        _act(api, volume, "os-update_readonly_flag", {"readonly": wanted})
    return True


def has_type(api: Api, volume: Object, wanted: str) -> bool:
    return bool(volume["volume_type"] == wanted or volume["volume_type"] == CINDER_VTYPE.find(api, wanted)["name"])


def plan_tasks(api: Api, step: Step, volume: Object, changed: Names[str]) -> list[Task]:
    """Raises before anything is changed, if the update cannot be made."""
    wanted = {name: step.properties[name] for name in changed}
    tasks = []
    if wanted.get("volume_type") and not has_type(api, volume, wanted["volume_type"]):
        tasks.append(Task(name="retype", value=wanted["volume_type"]))
    if (size := wanted.get("size") or volume["size"]) < volume["size"]:
        raise StepFailed(f"a volume cannot shrink: it has {volume['size']} GiB, and the template asks for {size}")
    if size > volume["size"]:
        tasks.append(Task(name="extend", value=size))
    # After a failed update, a property counts as changed even if it is as it was. That must overwrite no data.
    if wanted.get("backup_id") and wanted["backup_id"] != step.data.get("backup_id"):
        tasks.append(Task(name="restore", value=CINDER_BACKUP.id_of(api, wanted["backup_id"])))
    if "read_only" in wanted and is_read_only(volume) != bool(wanted["read_only"]):
        tasks.append(Task(name="read_only", value=bool(wanted["read_only"])))
    links = links_of(volume) if any(task["name"] in ("restore", "read_only") for task in tasks) else []
    # An update that was cancelled may have left it detached.
    owed = [task["value"] for task in _attachments(step.data.get("tasks", [])) if task["value"] not in links]
    return [
        *(Task(name="detach", value=link) for link in links),
        *tasks,
        *(Task(name="attach", value=link) for link in (*links, *owed)),
    ]


def advance_tasks(api: Api, step: Step) -> Progress:
    """When a task fails, the volume is given back to its servers before the step fails."""
    data = dict(step.data)
    if not data["tasks"]:
        if data["error"]:
            raise StepFailed(data["error"])
        return Done()
    if waiting := while_busy(volume := require_volume(api, str(step.physical_id))):
        return waiting
    task, *rest = data["tasks"]
    try:
        with explained(OPENSTACK):
            is_done = _TASKS[task["name"]](api, volume, task["value"], task.get("is_asked", False))
    except TryAgain:
        raise
    except (StepFailed, BadValue) as error:
        return NotYet(data=data | {"tasks": _attachments(rest), "error": data["error"] or describe(error)}, after=0)
    if task["name"] == "restore":
        data["backup_id"] = step.properties["backup_id"] if is_done else None
    if is_done:
        return NotYet(data=data | {"tasks": rest}, after=0)
    return NotYet(data=data | {"tasks": [task | {"is_asked": True}, *rest]}, waiting_for=f"the {task['name']} to end")


def _attachments(tasks: list[Task]) -> list[Task]:
    return [task for task in tasks if task["name"] == "attach"]


def _retype(api: Api, volume: Object, wanted: str, is_asked: bool) -> bool:
    if has_type(api, volume, wanted):
        return True
    if is_asked:
        raise failure(api, volume, f"Cinder could not change its type from {volume['volume_type']} without moving it")
    _act(api, volume, "os-retype", {"new_type": CINDER_VTYPE.id_of(api, wanted), "migration_policy": "never"})
    return False


def _extend(api: Api, volume: Object, size: int, is_asked: bool) -> bool:
    if volume["size"] >= size:
        return True
    if is_asked:
        raise failure(api, volume, f"Cinder could not extend it to {size} GiB")
    _act(api, volume, "os-extend", {"new_size": size}, microversion="3.42")  # from which it may be attached
    return False


def _restore(api: Api, volume: Object, backup_id: str, is_asked: bool) -> bool:
    if not is_asked:
        api.call(VOLUME, "POST", BACKUPS.path_of(backup_id, "restore"), {"restore": {"volume_id": volume["id"]}})
    elif is_in_error(volume):
        raise failure(api, volume, "Cinder could not restore the backup")
    return is_asked


def _act(api: Api, volume: Object, action: str, fields: Object, **options: Any) -> None:
    api.call(VOLUME, "POST", VOLUMES.path_of(volume["id"], "action"), {action: fields}, **options)


# Each says whether it is done. If not, the cloud has been asked by now.
_TASKS: dict[str, Callable[[Api, Object, Any, bool], bool]] = {
    "detach": detach,
    "retype": _retype,
    "extend": _extend,
    "restore": _restore,
    "read_only": set_read_only,
    "attach": attach,
}
