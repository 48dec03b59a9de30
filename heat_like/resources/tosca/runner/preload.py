"""Imports Ansible, and does ahead of time the work that is the same for every playbook."""

import contextlib
import importlib
import io
import os
import warnings
from pathlib import Path

_OLDEST = (2, 16)
_MODULES = ("ansible.executor.module_common", "ansible.executor.task_executor", "multiprocessing.popen_fork")
_PLUGINS = {
    "action": "normal command shell copy template debug set_fact set_stats assert fail gather_facts include_vars",
    "cache": "memory",
    "inventory": "host_list script auto yaml",
    "lookup": "file env items",
    "strategy": "linear",
}


def load_ansible(own_folder: Path, checks_host_keys: bool) -> str | None:
    """Gives the reason if Ansible cannot be used."""
    said = io.StringIO()
    try:
        from ansible.release import __version__

        if version() < _OLDEST:
            return f"playbooks need ansible-core 2.16 or later, not {__version__}"
        with contextlib.redirect_stderr(said):
            _import_with_settings(own_folder, checks_host_keys)
    except (Exception, SystemExit) as error:
        cause = said.getvalue() if isinstance(error, SystemExit) and isinstance(error.code, int) else str(error)
        return "cannot load Ansible: " + cause.strip().removeprefix("ERROR: ").partition("\n")[0]
    # Whatever fails here is tried again, and reported, by the run that needs it.
    with contextlib.suppress(Exception):
        _load_plugins()
    return None


def version() -> tuple[int, ...]:
    from ansible.release import __version__

    return tuple(map(int, __version__.split(".")[:2]))


def _import_with_settings(own_folder: Path, checks_host_keys: bool) -> None:
    # As under xOpera, this file comes before the user's, unless ANSIBLE_CONFIG names that.
    lines = ["[defaults]", "retry_files_enabled = False", f"host_key_checking = {checks_host_keys}"]
    (own_folder / "ansible.cfg").write_text("\n".join(lines))
    environment = dict(os.environ)
    os.environ.update(
        ANSIBLE_LOCAL_TEMP=str(own_folder),
        ANSIBLE_STDOUT_CALLBACK="default",
        ANSIBLE_FORCE_COLOR="false",
        ANSIBLE_NOCOLOR="true",
        ANSIBLE_NOCOWS="true",
    )
    os.chdir(own_folder)
    try:
        importlib.import_module("ansible.cli.playbook")
    finally:
        os.environ.clear()
        os.environ.update(environment)
        os.chdir("/")


def _load_plugins() -> None:
    from ansible.plugins import loader

    for name in _MODULES:
        importlib.import_module(name)
    loader.init_plugin_loader()
    warnings.filterwarnings("ignore", "AnsibleCollectionFinder has already been configured")
    importlib.import_module("ansible_collections.ansible.builtin")
    for kind, names in _PLUGINS.items():
        for name in names.split():
            getattr(loader, f"{kind}_loader").get(name, class_only=True)
    for kind in ("become", "callback", "connection", "shell"):
        list(getattr(loader, f"{kind}_loader").all(class_only=True))
