"""Reads the settings with oslo.config, which is slow to import and so is left out when it would find nothing."""

import dataclasses
import os
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from heat_like.errors import HeatLikeError
from heat_like.settings import Limits, Settings

_PROJECT = "heat-like"
_TOKEN_SECTION = "keystone_authtoken"
_USER_OPTIONS = ("auth_url", "username", "user_id", "password", "user_domain_id", "user_domain_name")
_OPTION_CLASSES = {bool: "BoolOpt", int: "IntOpt", float: "FloatOpt", str: "StrOpt", tuple: "ListOpt"}


def list_options() -> list[tuple[str, list[Any]]]:
    """The options of each section, as oslo-config-generator wants them."""
    return [
        (_group(section), [_option(setting) for setting in dataclasses.fields(section.default)])  # type: ignore[arg-type]
        for section in dataclasses.fields(Settings)
    ]


def read_settings(files: Sequence[str] = (), **overrides: Any) -> Settings:
    """An override of None is no override."""
    if not _is_configured(files):
        return Settings(**{part.name: _section(part, {}, overrides) for part in dataclasses.fields(Settings)})
    from oslo_config import cfg

    conf = open_config(files)
    for group, options in list_options():
        conf.register_opts(options, group=None if group == "DEFAULT" else group)
    try:
        settings = Settings(
            **{part.name: _read_section(conf, part, overrides) for part in dataclasses.fields(Settings)}
        )
        return settings if settings.trustee.auth_url else _with_service_user(conf, settings)
    except cfg.Error as error:
        raise _unreadable(error) from None


def read_limits(files: Sequence[str] = ()) -> Limits:
    """For a command that needs no state folder, and so need not look for one."""
    return read_settings(files).limits if _is_configured(files) else Limits()


def open_config(files: Sequence[str], prepare: Callable[[Any], None] | None = None) -> Any:
    """A ConfigOpts with only the options that `prepare` registers.

    Without `files`, oslo.config looks for heat-like.conf in its usual folders.
    """
    from oslo_config import cfg

    conf = cfg.ConfigOpts()
    if prepare:
        prepare(conf)
    try:
        conf([f"--config-file={name}" for name in files], project=_PROJECT, prog=_PROJECT)
    except (cfg.Error, OSError, ValueError) as error:
        raise _unreadable(error) from None
    return conf


def _is_configured(files: Sequence[str]) -> bool:
    """Whether there is a file, a folder of files or a variable in any place where oslo.config looks."""
    variables = tuple(f"OS_{_group(section).upper()}__" for section in dataclasses.fields(Settings))
    if files or any(name.startswith(variables) for name in os.environ):
        return True
    home = os.path.abspath(os.path.expanduser("~"))
    folders = [f"{home}/.{_PROJECT}", home, f"/etc/{_PROJECT}", "/etc"]
    folders += [os.path.join(root, "etc", _PROJECT) for root in map(os.environ.get, ("SNAP_COMMON", "SNAP")) if root]
    return any(os.path.exists(f"{folder}/{_PROJECT}{end}") for folder in folders for end in (".conf", ".conf.d"))


def _unreadable(error: Exception) -> HeatLikeError:
    # A line that cannot be parsed is quoted, and may hold a key.
    cause = re.sub(r"(at .*?:\d+, [^:]*(?:':'[^:]*)?): .*", r"\1", str(error), flags=re.DOTALL)
    return HeatLikeError(f"cannot read the configuration: {cause}")


def _read_section(conf: Any, section: dataclasses.Field[Any], overrides: dict[str, Any]) -> Any:
    from oslo_config import cfg

    source, values = conf if _group(section) == "DEFAULT" else conf[section.name], {}
    for name in (setting.name for setting in dataclasses.fields(section.default)):  # type: ignore[arg-type]
        try:
            values[name] = source[name]
        except cfg.NoSuchOptError:  # its text has what follows the $, which may be part of a password
            raise _unreadable(ValueError(f"a $ in [{_group(section)}] {name} names no setting: write $$")) from None
    return _section(section, values, overrides)


def _with_service_user(conf: Any, settings: Settings) -> Settings:
    """The user that checks tokens is the trustee too."""
    from oslo_config import cfg

    conf.register_opts([cfg.StrOpt("auth_section"), cfg.StrOpt("cafile")], group=_TOKEN_SECTION)
    own = conf[_TOKEN_SECTION]
    conf.register_opts([cfg.StrOpt(name) for name in _USER_OPTIONS], group=own.auth_section or _TOKEN_SECTION)
    try:
        user: dict[str, Any] = {name: conf[own.auth_section or _TOKEN_SECTION][name] or "" for name in _USER_OPTIONS}
    except cfg.NoSuchOptError:
        raise _unreadable(ValueError(f"a $ in [{_TOKEN_SECTION}] names no setting: write $$")) from None
    trustee = dataclasses.replace(settings.trustee, cafile=settings.trustee.cafile or own.cafile or "", **user)
    return dataclasses.replace(settings, trustee=trustee)


def _section(section: dataclasses.Field[Any], source: Mapping[str, Any], overrides: dict[str, Any]) -> Any:
    defaults: Any = section.default
    values: dict[str, Any] = {}
    for setting in dataclasses.fields(defaults):
        value = overrides.get(setting.name)
        value = source[setting.name] if value is None and setting.name in source else value
        value = setting.default if value is None else value
        values[setting.name] = tuple(value) if isinstance(value, list) else value
    if "state_dir" in values:
        values["state_dir"] = _state_dir(values["state_dir"])
    return dataclasses.replace(defaults, **values)


def _state_dir(configured: str) -> str:
    chosen = configured or os.environ.get("HEAT_LIKE_STATE_DIR")
    if not chosen:
        import platformdirs

        chosen = platformdirs.user_data_dir(_PROJECT)
    return os.path.abspath(os.path.expanduser(chosen))


def _group(section: dataclasses.Field[Any]) -> str:
    return "DEFAULT" if section.name == "service" else section.name


def _option(setting: dataclasses.Field[Any]) -> Any:
    from oslo_config import cfg

    default: Any = setting.default
    # A secret may hold commas, so a list of secrets has a line for each.
    has_lines = isinstance(default, tuple) and setting.metadata.get("secret")
    option_class = cfg.MultiStrOpt if has_lines else getattr(cfg, _OPTION_CLASSES[type(default)])
    return option_class(
        setting.name, default=list(default) if isinstance(default, tuple) else default, **setting.metadata
    )
