"""The names of a playbook's variables."""

import keyword
import re

# The playbook's own variables begin with this.
_OWN = "hl_"

# fmt: off
TASK_KEYWORDS = frozenset({
    "action", "any_errors_fatal", "args", "async", "become", "become_exe", "become_flags", "become_method",
    "become_user", "changed_when", "check_mode", "collections", "connection", "debugger", "delay", "delegate_facts",
    "delegate_to", "diff", "environment", "failed_when", "ignore_errors", "ignore_unreachable", "local_action", "loop",
    "loop_control", "module_defaults", "name", "no_log", "notify", "poll", "port", "register", "remote_user", "retries",
    "run_once", "tags", "throttle", "timeout", "until", "vars", "when",
})
_RESERVED = TASK_KEYWORDS | {
    # Other keywords.
    "always", "async_val", "block", "fact_path", "force_handlers", "gather_facts", "gather_subset", "gather_timeout",
    "handlers", "hosts", "listen", "loop_with", "max_fail_percentage", "order", "post_tasks", "pre_tasks", "rescue",
    "roles", "serial", "strategy", "tasks", "validate_argspec", "vars_files", "vars_prompt", "with_",
    # What Ansible and Jinja define.
    "cycler", "dict", "false", "group_names", "groups", "hostvars", "inventory_dir", "inventory_file",
    "inventory_hostname", "inventory_hostname_short", "item", "joiner", "lipsum", "lookup", "namespace", "none", "now",
    "omit", "play_hosts", "playbook_dir", "q", "query", "range", "role_name", "role_names", "role_path", "self", "true",
    "undef",
}
# fmt: on


def _is_usable(name: str) -> bool:
    is_valid = re.fullmatch(r"[A-Za-z]\w*", name, re.ASCII) and not keyword.iskeyword(name)
    return bool(is_valid) and name not in _RESERVED and not name.startswith((_OWN, "ansible_"))


class Names:
    def __init__(self) -> None:
        self._taken: set[str] = set()

    def keep(self, name: str) -> bool:
        """Take this very name, if it can be had."""
        if is_free := _is_usable(name) and name not in self._taken:
            self._taken.add(name)
        return is_free

    def make(self, wish: str) -> str:
        name = stem = re.sub(r"\W", "_", wish, flags=re.ASCII)
        number = 1
        while name in self._taken:
            name = f"{stem}_{(number := number + 1)}"
        self._taken.add(name)
        return name
