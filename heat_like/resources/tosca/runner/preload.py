"""Imports Ansible, and does ahead of time the work that is the same for every playbook."""

import contextlib
import importlib
import io
import os
import site
import sys
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

_OLDEST = (2, 16)
_MODULES = (
    "ansible.executor.module_common",
    "ansible.executor.task_executor",
    "multiprocessing.popen_fork",
    "multiprocessing.synchronize",
    "ansible.playbook.handler_task_include",
)
_PLUGINS = {
    "action": "normal command shell copy template debug set_fact set_stats assert fail gather_facts include_vars",
    "cache": "memory",
    "inventory": "host_list script auto yaml ini toml",
    "lookup": "file env items",
    "strategy": "linear",
}


_preloaded: set[str] = set()


def load_ansible(shared_folder: Path, checks_host_keys: bool) -> str | None:
    """Gives the reason if Ansible cannot be used."""
    said = io.StringIO()
    try:
        from ansible.release import __version__

        if version() < _OLDEST:
            return f"playbooks need ansible-core 2.16 or later, not {__version__}"
        with contextlib.redirect_stderr(said):
            _import_with_settings(shared_folder, checks_host_keys)
        from ansible.plugins.loader import callback_loader

        callback_loader.add_directory(str(Path(__file__).with_name("callbacks")))
    except (Exception, SystemExit) as error:
        cause = said.getvalue() if isinstance(error, SystemExit) and isinstance(error.code, int) else str(error)
        return "cannot load Ansible: " + cause.strip().removeprefix("ERROR: ").partition("\n")[0]
    # Whatever fails here is tried again, and reported, by the run that needs it.
    imported = set(sys.modules)
    with contextlib.suppress(Exception):
        _load_plugins()
    _preloaded.update(set(sys.modules) - imported)
    return None


def give_way_to_own_plugins(on_module_utils: Callable[[], None]) -> None:
    """A playbook or a role may bring a plug-in with the name of one that is loaded. Ansible would keep the first."""
    from ansible import constants
    from ansible.plugins.loader import PluginLoader

    add_directory = PluginLoader.add_directory

    def add_own_directory(loader: Any, directory: str, with_subdir: bool = False) -> None:
        folder = Path(os.fsdecode(directory), loader.subdir if with_subdir else "")
        if loader.subdir == "module_utils" and folder.is_dir():
            on_module_utils()
        for path in folder.glob("*.py"):
            if (name := f"{loader.package}.{path.stem}") in _preloaded:
                _preloaded.remove(name)
                del sys.modules[name]
                constants.config._plugins.get(loader.package.rpartition(".")[2], {}).pop(path.stem, None)
        add_directory(loader, directory, with_subdir)

    PluginLoader.add_directory = add_own_directory


def installed_state() -> list[tuple[str, int]]:
    """Changes when a Python package, a collection or a plug-in is installed, as an earlier operation may do."""
    folders = [*site.getsitepackages(), site.getusersitepackages()]
    if "ansible.cli.playbook" in sys.modules:
        from ansible import constants
        from ansible.plugins.loader import get_all_plugin_loaders

        folders += [os.path.join(path, "ansible_collections") for path in constants.COLLECTIONS_PATHS]
        folders += [path for _, loader in get_all_plugin_loaders() for path in loader.config]
    return [(folder, os.stat(folder).st_mtime_ns) for folder in folders if os.path.isdir(folder)]


def version() -> tuple[int, ...]:
    from ansible.release import __version__

    return tuple(map(int, __version__.split(".")[:2]))


def _import_with_settings(shared_folder: Path, checks_host_keys: bool) -> None:
    # As under xOpera, this file comes before the user's, unless ANSIBLE_CONFIG names that.
    lines = ["[defaults]", "retry_files_enabled = False", f"host_key_checking = {checks_host_keys}"]
    (shared_folder / "ansible.cfg").write_text("\n".join(lines))
    environment = dict(os.environ)
    os.environ.update(
        ANSIBLE_LOCAL_TEMP=str(shared_folder),
        ANSIBLE_STDOUT_CALLBACK="default",
        ANSIBLE_FORCE_COLOR="false",
        ANSIBLE_NOCOLOR="true",
        ANSIBLE_NOCOWS="true",
    )
    os.chdir(shared_folder)
    try:
        importlib.import_module("ansible.cli.playbook")
    finally:
        os.environ.clear()
        os.environ.update(environment)
        os.chdir("/")


def _load_plugins() -> None:
    from ansible.cli.playbook import PlaybookCLI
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
    loader.filter_loader.get("bool")
    loader.test_loader.get("failed")
    # For the regular expressions that it compiles. Parsing arguments would fix them for all runs.
    PlaybookCLI(["ansible-playbook"]).init_parser()
