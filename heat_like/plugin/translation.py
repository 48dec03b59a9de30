"""For plug-ins that add a provider or an exporter."""

from heat_like.translate.exporters.contract import Exporter, Request
from heat_like.translate.mapping.provider import Provider
from heat_like.translate.steps import Host, Lookup, Operation, Resource, Step, Translation
from heat_like.translate.values import Attribute, Call, Expression, Input, Jinja, PublicKey, Secret

__all__ = [
    "Attribute",
    "Call",
    "Exporter",
    "Expression",
    "Host",
    "Input",
    "Jinja",
    "Lookup",
    "Operation",
    "Provider",
    "PublicKey",
    "Request",
    "Resource",
    "Secret",
    "Step",
    "Translation",
]
