"""Clouni's additions to TOSCA: addresses as properties, the types of providers, and files that are built in."""

from typing import Any

from heat_like import entry_points
from heat_like.template.tosca.dialect import Dialect
from heat_like.template.tosca.typesystem.types import Type
from heat_like.translate.mapping.provider import Provider, load_provider

ADD_HOST = "add_host.yaml"
_ANY = {"required": False}
_MANY = [0, "UNBOUNDED"]


class Clouni(Dialect):
    def is_built_in(self, file: str) -> bool:
        return file == ADD_HOST or file.startswith("toscatranslator/")

    def amended(self, name: str, snippet: dict[str, Any]) -> dict[str, Any]:
        if name == "tosca.nodes.Compute":
            optional = {key: snippet["attributes"][key] for key in ("private_address", "public_address")}
            optional |= {key: snippet["attributes"][key] for key in ("networks", "ports")}
            return snippet | {"properties": {"meta": _ANY, **optional}}
        if name == "tosca.capabilities.Endpoint":
            return snippet | {"properties": snippet["properties"] | snippet["attributes"]}
        if name == "tosca.nodes.network.Port":
            link, binding = snippet["requirements"]
            return snippet | {"requirements": [link, {"binding": binding["binding"] | {"occurrences": [0, 1]}}]}
        return snippet

    def node_type(self, name: str) -> dict[str, Any] | None:
        if (found := _provider_type(name)) is None:
            return None
        provider, short = found
        own = provider.types[short]
        need = {"capability": "tosca.capabilities.Node", "relationship": "tosca.relationships.DependsOn"}
        snippet = {
            "derived_from": "tosca.nodes.Root",
            "properties": dict.fromkeys([*provider.arguments(short), *own.get("formerly", ())], _ANY),
            "attributes": dict.fromkeys([*provider.attributes(short), *own.get("host", ())], _ANY),
            "requirements": [{key: need | {"occurrences": _MANY}} for key in _requirements(own)],
        }
        return snippet | ({"capabilities": {"host": "tosca.capabilities.Compute"}} if "host" in own else {})

    def node_type_names(self, like: str) -> list[str]:
        name = like.partition(".")[0]
        return (
            [f"{name}.nodes.{short}" for short in load_provider(name).types]
            if name in entry_points.PROVIDERS.names
            else []
        )

    def looks_up(self, kind: Type, requirement: str) -> bool:
        found = provider_type_of(kind)
        return found is not None and requirement in _requirements(found[0].types[found[1]])


def provider_type_of(kind: Type | None) -> tuple[Provider, str] | None:
    """The type of a provider that this one is, or derives from."""
    while kind and not (found := _provider_type(kind.name)):
        kind = kind.parent
    return found if kind else None


def _provider_type(name: str) -> tuple[Provider, str] | None:
    prefix, _, short = name.partition(".nodes.")
    if prefix in entry_points.PROVIDERS.names and short in (provider := load_provider(prefix)).types:
        return provider, short
    return None


def _requirements(own: dict[str, Any]) -> list[str]:
    today = own.get("requirements", {})
    return [*today, *(former for former, name in own.get("formerly", {}).items() if name in today)]
