"""The resource types that there are, loaded by name."""

from functools import cache
from importlib import import_module

from heat_like import entry_points
from heat_like.resources.contract import ResourceType
from heat_like.template.evaluator.simulating import current_simulation
from heat_like.template.tosca.compiled.specs import LOGIN_STEP, OPERATION_STEP

# No template can name these two: the engine itself makes the rows of nodes and the steps of their operations.
TOSCA_NODE, TOSCA_OPERATION = "a TOSCA node", "a TOSCA operation"
# And only a translated topology can name these.
TRANSLATED_TYPES = {
    OPERATION_STEP: ("tosca.steps", "OperationStep"),
    LOGIN_STEP: ("tosca.steps", "LoginStep"),
    "Lookup::OpenStack": ("openstack.finder", "OpenStackFinder"),
    "Lookup::Amazon": ("amazon.finder", "AmazonFinder"),
}
_ENGINE_TYPES = {TOSCA_NODE: ("tosca.node", "Node"), TOSCA_OPERATION: ("tosca.operation", "Operation")}
_ENGINE_TYPES |= TRANSLATED_TYPES


def type_names() -> list[str]:
    """Those that a template can name."""
    return [name for name in entry_points.RESOURCE_TYPES.names if "@" not in name]


def implementation_of(type_name: str, provider: str) -> str:
    """The plug-in TYPE@PROVIDER, if there is one, takes the place of TYPE in that provider's stacks."""
    return variant if (variant := f"{type_name}@{provider}") in entry_points.RESOURCE_TYPES.names else type_name


def load_type(name: str) -> ResourceType:
    return simulation.stand_in(name) if (simulation := current_simulation()) else installed_type(name)


@cache
def installed_type(name: str) -> ResourceType:
    if name in _ENGINE_TYPES:
        module, class_name = _ENGINE_TYPES[name]
        return getattr(import_module(f"heat_like.resources.{module}"), class_name)()  # type: ignore[no-any-return]
    if name not in entry_points.RESOURCE_TYPES.names:
        raise entry_points.PluginError(f'no installed plug-in has the resource type "{name}"', "EntityNotFound")
    return entry_points.RESOURCE_TYPES.load(name, ResourceType)()  # type: ignore[no-any-return]
