"""Writes a playbook's statistics, and its last failure, to the file that the run names."""

import datetime
import json
import math
import os
from collections.abc import Mapping
from typing import Any

from ansible.plugins.callback import CallbackBase

from heat_like.resources.tosca.runner.run import REPORT_VARIABLE


class CallbackModule(CallbackBase):  # type: ignore[misc]
    CALLBACK_VERSION = 2.0
    CALLBACK_TYPE = "aggregate"
    CALLBACK_NAME = "heat_like_report"
    CALLBACK_NEEDS_ENABLED = False

    def __init__(self) -> None:
        super().__init__()
        self._path = os.environ.pop(REPORT_VARIABLE)
        self._failures: dict[str, dict[str, Any]] = {}
        self._failed_items: dict[str, Any] = {}

    def v2_runner_on_failed(self, result: Any, ignore_errors: bool = False) -> None:
        self._note(result, is_ignored=ignore_errors)

    def v2_runner_item_on_failed(self, result: Any) -> None:
        host, _, values = _parts(result)
        self._failed_items.setdefault(host.get_name(), values)

    def v2_runner_on_ok(self, result: Any) -> None:
        self._failed_items.pop(_parts(result)[0].get_name(), None)

    def v2_runner_on_unreachable(self, result: Any) -> None:
        self._note(result, is_unreachable=True)

    def v2_playbook_on_stats(self, stats: Any) -> None:
        outputs: dict[str, Any] = {}
        for host in sorted(stats.custom, key=lambda host: host == "_run"):
            outputs |= _plain(stats.custom[host])
        # The counts leave out what was rescued or ignored.
        failures = [
            failure for host, failure in self._failures.items() if host in stats.dark or stats.failures.get(host)
        ]
        with open(self._path, "w") as file:
            json.dump({"outputs": outputs, "failure": failures[0] if failures else None}, file)

    def _note(self, result: Any, is_unreachable: bool = False, is_ignored: bool = False) -> None:
        host, task, values = _parts(result)
        values = self._failed_items.pop(host.get_name(), values)
        if is_ignored or (is_unreachable and task.ignore_unreachable):
            return
        place = task.get_path() or ""
        is_ours = place.startswith(os.path.join(os.path.dirname(os.getcwd()), "private"))
        message = "its output is hidden by no_log" if "censored" in values else _text(values.get("msg"))
        if isinstance(values.get("rc"), int) and values["rc"]:
            status = f"exit status {values['rc']}"
            message = status if not message or "non-zero return code" in message else f"{message} ({status})"
        self._failures[host.get_name()] = {
            "host": host.get_name(),
            "task": task.get_name(),
            "place": "" if is_ours else place,
            "is_unreachable": is_unreachable,
            "msg": message or _text(values.get("reason") or values.get("message")),
            "stdout": _text(values.get("stdout") or values.get("module_stdout")),
            "stderr": _text(values.get("stderr") or values.get("module_stderr")),
        }


def _parts(result: Any) -> list[Any]:
    """Before 2.19, these names begin with an underscore."""
    return [getattr(result, name if hasattr(result, name) else f"_{name}") for name in ("host", "task", "result")]


def _text(value: Any) -> str:
    return "" if value is None else value if isinstance(value, str) else json.dumps(_plain(value))


def _plain(value: Any) -> Any:
    """The value as JSON can hold it."""
    if isinstance(value, Mapping):
        return {key if isinstance(key, str) else _text(_plain(key)): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple | set | frozenset):
        return [_plain(item) for item in value]
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat()
    if value is None or isinstance(value, str | int) or (isinstance(value, float) and math.isfinite(value)):
        return value
    return str(value)
