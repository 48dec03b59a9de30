"""For plug-ins that add a resource type."""

from heat_like.resources.contract import Done, NotYet, Observation, ResourceType, Sibling, Step, StepFailed, TryAgain
from heat_like.resources.schema import Attribute, Boolean, Integer, List, Map, Number, Property, String
from heat_like.template.evaluator.function import BadValue

__all__ = [
    "Attribute",
    "BadValue",
    "Boolean",
    "Done",
    "Integer",
    "List",
    "Map",
    "NotYet",
    "Number",
    "Observation",
    "Property",
    "ResourceType",
    "Sibling",
    "Step",
    "StepFailed",
    "String",
    "TryAgain",
]
