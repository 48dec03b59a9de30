"""Finds plug-ins through stevedore, and imports each only when it is asked for."""

from functools import cache, cached_property
from importlib.metadata import EntryPoint, EntryPoints, distributions
from typing import Any

from stevedore.named import NamedExtensionManager

from heat_like.errors import HeatLikeError


class PluginError(HeatLikeError):
    """A plug-in is installed but cannot be used."""


class _Manager(NamedExtensionManager):  # type: ignore[misc]
    def list_entry_points(self) -> list[EntryPoint]:
        own = _own_entry_points()
        return list(super().list_entry_points()) if own is None else [one for one in own if one.group == self.namespace]


@cache
def _own_entry_points() -> EntryPoints | None:
    """Ours, unless another package has plug-ins too.

    Where stevedore has no cache, it sorts every entry point of every package, which takes longer than most commands.
    """
    by_text = {package.read_text("entry_points.txt") or "": package for package in distributions()}
    providers = [package for text, package in by_text.items() if "heat_like." in text]
    return providers[0].entry_points if len(providers) == 1 else None


class Namespace:
    """One group of entry points."""

    def __init__(self, name: str) -> None:
        self.name = name

    @cached_property
    def names(self) -> frozenset[str]:
        return frozenset(_Manager(self.name, names=[]).entry_points_names())

    def load(self, name: str, base: type | None = None) -> Any:
        """The plug-in called `name`, which must be in `names`: a subclass of `base`, or else a callable."""
        return _load(self.name, name, base)


@cache
def _load(namespace: str, name: str, base: type | None) -> Any:
    def refuse(cause: str) -> PluginError:
        return PluginError(f'the plug-in "{name}" of {namespace} failed to load: {cause}', "StackValidationFailed")

    def on_failure(manager: Any, entry_point: Any, error: BaseException) -> None:
        raise refuse(f"{entry_point.value}: {type(error).__name__}: {error}") from error

    try:
        plugin = _Manager(namespace, names=[name], on_load_failure_callback=on_failure)[name].plugin
    except AssertionError as error:  # stevedore keeps this one from the callback
        raise refuse(f"AssertionError: {error}") from error
    if base is not None and not (isinstance(plugin, type) and issubclass(plugin, base)):
        raise refuse(f"it is not a subclass of {base.__module__}.{base.__name__}")
    if not callable(plugin):
        raise refuse("it is not callable")
    return plugin


TEMPLATES = Namespace("heat_like.templates")
FUNCTIONS = Namespace("heat_like.functions")
RESOURCE_TYPES = Namespace("heat_like.resource_types")
CONSTRAINTS = Namespace("heat_like.constraints")
PROVIDERS = Namespace("heat_like.providers")
EXPORTERS = Namespace("heat_like.exporters")
