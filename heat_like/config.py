"""Reads the settings with oslo.config."""

import dataclasses
import os
from collections.abc import Sequence
from typing import Any

from oslo_config import cfg

from heat_like.errors import HeatLikeError
from heat_like.settings import Settings

_OPTION_CLASSES = {bool: cfg.BoolOpt, int: cfg.IntOpt, float: cfg.FloatOpt, str: cfg.StrOpt, tuple: cfg.ListOpt}


def list_options() -> list[tuple[str, list[Any]]]:
    """The options of each section, as oslo-config-generator wants them."""
    return [
        (_group(section), [_option(setting) for setting in dataclasses.fields(section.default)])  # type: ignore[arg-type]
        for section in dataclasses.fields(Settings)
    ]


def read_settings(files: Sequence[str] = (), **overrides: Any) -> Settings:
    """An override of None is no override."""
    conf = open_config(files)
    for group, options in list_options():
        conf.register_opts(options, group=None if group == "DEFAULT" else group)
    try:
        return Settings(**{part.name: _read_section(conf, part, overrides) for part in dataclasses.fields(Settings)})
    except cfg.Error as error:
        raise _unreadable(error) from None


def open_config(files: Sequence[str]) -> Any:
    """A ConfigOpts with no options yet. Without `files`, oslo.config looks for heat-like.conf in its usual folders."""
    conf = cfg.ConfigOpts()
    try:
        conf([f"--config-file={name}" for name in files], project="heat-like", prog="heat-like")
    except (cfg.Error, OSError, ValueError) as error:
        raise _unreadable(error) from None
    return conf


def _unreadable(error: Exception) -> HeatLikeError:
    return HeatLikeError(f"cannot read the configuration: {error}")


def _read_section(conf: Any, section: dataclasses.Field[Any], overrides: dict[str, Any]) -> Any:
    source = conf if _group(section) == "DEFAULT" else conf[section.name]
    defaults: Any = section.default
    values: dict[str, Any] = {}
    for setting in dataclasses.fields(defaults):
        value = overrides.get(setting.name)
        value = source[setting.name] if value is None else value
        value = setting.default if value is None else value
        values[setting.name] = tuple(value) if isinstance(value, list) else value
    if "state_dir" in values:
        values["state_dir"] = _state_dir(values["state_dir"])
    return dataclasses.replace(defaults, **values)


def _state_dir(configured: str) -> str:
    chosen = configured or os.environ.get("HEAT_LIKE_STATE_DIR")
    if not chosen:
        import platformdirs

        chosen = platformdirs.user_data_dir("heat-like")
    return os.path.abspath(os.path.expanduser(chosen))


def _group(section: dataclasses.Field[Any]) -> str:
    return "DEFAULT" if section.name == "service" else section.name


def _option(setting: dataclasses.Field[Any]) -> Any:
    default: Any = setting.default
    option_class = _OPTION_CLASSES[type(default)]
    return option_class(
        setting.name, default=list(default) if isinstance(default, tuple) else default, **setting.metadata
    )
