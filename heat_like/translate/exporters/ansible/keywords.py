"""The task keywords that `--extra` may give."""

from typing import Any

from heat_like.template.problems import Problem, Report, unknown_name
from heat_like.translate.exporters.ansible.names import TASK_KEYWORDS

# The others would skip a task, repeat it, move it or hide its failure, and the file of ids would then be wrong.
_ALLOWED = {
    **dict.fromkeys(("any_errors_fatal", "become", "diff", "no_log"), bool),
    **dict.fromkeys(("become_exe", "become_flags", "become_method", "become_user"), str),
    **dict.fromkeys(("delay", "retries", "throttle", "timeout"), int),
}
_NOUNS = {bool: "true or false", str: "text", int: "a whole number"}


def check_extra(extra: dict[str, Any], report: Report) -> None:
    for key, value in extra.items():
        if key in _ALLOWED:
            if type(value) is not _ALLOWED[key]:
                report.error(Problem(f"--extra {key} must be {_NOUNS[_ALLOWED[key]]}"))
        elif key in TASK_KEYWORDS or key.startswith("with_"):
            hint = f"These can be given: {', '.join(sorted(_ALLOWED))}."
            report.error(Problem(f"--extra cannot set {key}: the playbook's record of ids depends on it", hint=hint))
        else:
            report.error(unknown_name(f'--extra: "{key}" is no keyword of an Ansible task', key, _ALLOWED, None))
