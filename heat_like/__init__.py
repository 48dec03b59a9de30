"""One orchestration service for Heat (HOT), CloudFormation and TOSCA templates.

The names in `__all__`, here and in the modules of `heat_like.plugin`, are public. All else is private.
"""

__all__ = [
    "UNKNOWN",
    "Client",
    "DeclaredResource",
    "Event",
    "Failure",
    "FieldChange",
    "Finding",
    "HeatLikeError",
    "InvalidTemplate",
    "LoadedTemplate",
    "OperationFailed",
    "Plan",
    "Resource",
    "ResourceChange",
    "Stack",
    "load",
]

TYPE_CHECKING = False  # the process that runs playbooks imports this package with nothing else on its path
if TYPE_CHECKING:
    from heat_like.engine.messages import Failure, FieldChange, Plan, ResourceChange
    from heat_like.errors import HeatLikeError
    from heat_like.library.client import Client
    from heat_like.library.loading import DeclaredResource, InvalidTemplate, LoadedTemplate, load
    from heat_like.library.results import Event, OperationFailed, Resource, Stack
    from heat_like.template.evaluator.evaluation import UNKNOWN
    from heat_like.template.findings import Finding
else:
    _HOMES = ("errors", "library.loading", "library.results", "library.client", "engine.messages")

    def __getattr__(name: str) -> object:
        """Every command imports this package, and must not pay for the library."""
        from importlib import import_module

        if name not in __all__:
            raise AttributeError(f"module 'heat_like' has no attribute {name!r}")
        modules = (import_module(f"heat_like.{home}") for home in _HOMES)
        return next(getattr(module, name) for module in modules if hasattr(module, name))

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
