"""Every route, with the policy rule that guards it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from heat_like.api.routes import (
    actions,
    catalog,
    causes,
    changes,
    events,
    graph,
    guests,
    lookups,
    previews,
    resources,
    service,
    snapshots,
    software,
    stacks,
)
from heat_like.api.routes.call import Call


@dataclass(frozen=True)
class Route:
    """A route without a rule is public. `narrower_rule` reads the body, and may name a rule in place of `rule`."""

    method: str
    path: str
    rule: str | None
    handler: Callable[[Call], Any]
    status: int = 200
    narrower_rule: Callable[[Call], str | None] | None = None


_PROJECT = "/v1/{project}"
_STACKS = f"{_PROJECT}/stacks"
_STACK = f"{_STACKS}/{{name}}/{{stack}}"
_SNAPSHOT = f"{_STACK}/snapshots/{{snapshot}}"
_RESOURCE = f"{_STACK}/resources/{{resource}}"
_TYPES = f"{_PROJECT}/resource_types"
_VERSIONS = f"{_PROJECT}/template_versions"
_CONFIGS = f"{_PROJECT}/software_configs"
_DEPLOYMENTS = f"{_PROJECT}/software_deployments"

_LOOKUPS = [
    *((method, "{name}") for method in ("GET", "POST", "PUT", "PATCH", "DELETE")),
    *(("GET", f"{{name}}/{part}") for part in ("resources", "events", "template", "environment", "files")),
    ("POST", "{name}/actions"),
    # The router prefers a fixed word, so stacks of these names need routes of their own.
    *((method, "preview") for method in ("GET", "PUT", "PATCH", "DELETE")),
    *((method, "detail") for method in ("PUT", "PATCH", "DELETE")),
]

ROUTES = (
    Route("GET", "/", None, service.list_versions, 300),
    Route("GET", "/versions", None, service.list_versions, 300),
    Route("GET", "/v1", None, service.show_version),
    Route("POST", "/signal/{token}", None, guests.signal),
    Route("PUT", "/signal/{token}", None, guests.signal),
    Route("GET", "/metadata/{token}", None, guests.metadata),
    Route("HEAD", "/metadata/{token}", None, guests.metadata),
    Route("GET", f"{_PROJECT}/build_info", "build_info:build_info", service.build_info),
    Route("GET", f"{_PROJECT}/services", "service:index", service.list_services),
    Route("POST", f"{_PROJECT}/validate", "stacks:validate_template", previews.validate),
    Route("GET", _STACKS, "stacks:index", stacks.index),
    Route("POST", _STACKS, "stacks:create", changes.create, 201),
    Route("GET", f"{_STACKS}/detail", "stacks:detail", stacks.detail),
    Route("POST", f"{_STACKS}/preview", "stacks:preview", previews.preview_create),
    *(Route(method, f"{_STACKS}/{path}", "stacks:lookup", lookups.redirect, 302) for method, path in _LOOKUPS),
    Route("GET", _STACK, "stacks:show", stacks.show),
    Route("PUT", _STACK, "stacks:update", changes.update, 202),
    Route("PATCH", _STACK, "stacks:update_patch", changes.update, 202, changes.rule_of_patch),
    Route("DELETE", _STACK, "stacks:delete", changes.delete, 204),
    Route("PUT", f"{_STACK}/preview", "stacks:preview_update", previews.preview_update),
    Route("PATCH", f"{_STACK}/preview", "stacks:preview_update_patch", previews.preview_update),
    Route("DELETE", f"{_STACK}/abandon", "stacks:abandon", changes.abandon),
    Route("POST", f"{_STACK}/actions", "actions:action", actions.act, narrower_rule=actions.rule_of),
    Route("GET", f"{_STACK}/template", "stacks:template", stacks.template),
    Route("GET", f"{_STACK}/environment", "stacks:environment", stacks.environment),
    Route("GET", f"{_STACK}/files", "stacks:files", stacks.files),
    Route("GET", f"{_STACK}/drift", "stacks:drift", stacks.drift),
    Route("GET", f"{_STACK}/graph", "stacks:graph", graph.show),
    Route("GET", f"{_STACK}/failures", "stacks:failures", causes.failures),
    Route("GET", f"{_STACK}/explanation", "stacks:explain", causes.explanation),
    Route("GET", f"{_STACK}/export", "stacks:export", stacks.export),
    Route("GET", f"{_STACK}/outputs", "stacks:list_outputs", stacks.list_outputs),
    Route("GET", f"{_STACK}/outputs/{{key:path}}", "stacks:show_output", stacks.show_output),
    Route("GET", f"{_STACK}/snapshots", "stacks:list_snapshots", snapshots.index),
    Route("POST", f"{_STACK}/snapshots", "stacks:snapshot", snapshots.create),
    Route("GET", _SNAPSHOT, "stacks:show_snapshot", snapshots.show),
    Route("DELETE", _SNAPSHOT, "stacks:delete_snapshot", snapshots.delete, 204),
    Route("POST", f"{_SNAPSHOT}/restore", "stacks:restore_snapshot", snapshots.restore, 202),
    Route("GET", f"{_STACK}/resources", "resource:index", resources.index),
    Route("GET", _RESOURCE, "resource:show", resources.show),
    Route("PATCH", _RESOURCE, "resource:mark_unhealthy", resources.mark),
    Route("GET", f"{_RESOURCE}/metadata", "resource:metadata", resources.metadata),
    Route("POST", f"{_RESOURCE}/signal", "resource:signal", resources.signal),
    Route("GET", f"{_STACK}/events", "events:index", events.index),
    Route("GET", f"{_RESOURCE}/events", "events:index", events.index),
    Route("GET", f"{_RESOURCE}/events/{{event}}", "events:show", events.show),
    Route("GET", _TYPES, "stacks:list_resource_types", catalog.list_types),
    Route("GET", f"{_TYPES}/{{type}}", "stacks:resource_schema", catalog.show_type),
    Route("GET", f"{_TYPES}/{{type}}/template", "stacks:generate_template", catalog.generate_template),
    Route("GET", _VERSIONS, "stacks:list_template_versions", catalog.list_versions),
    Route("GET", f"{_VERSIONS}/{{version}}/functions", "stacks:list_template_functions", catalog.list_functions),
    Route("GET", _CONFIGS, "software_configs:index", software.list_configs),
    Route("POST", _CONFIGS, "software_configs:create", software.create_config),
    Route("GET", f"{_CONFIGS}/{{config}}", "software_configs:show", software.show_config),
    Route("DELETE", f"{_CONFIGS}/{{config}}", "software_configs:delete", software.delete_config, 204),
    Route("GET", _DEPLOYMENTS, "software_deployments:index", software.list_deployments),
    Route("POST", _DEPLOYMENTS, "software_deployments:create", software.create_deployment),
    Route("GET", f"{_DEPLOYMENTS}/metadata/{{server}}", "software_deployments:metadata", software.server_metadata),
    Route("GET", f"{_DEPLOYMENTS}/{{deployment}}", "software_deployments:show", software.show_deployment),
    Route("PUT", f"{_DEPLOYMENTS}/{{deployment}}", "software_deployments:update", software.update_deployment),
    Route("DELETE", f"{_DEPLOYMENTS}/{{deployment}}", "software_deployments:delete", software.delete_deployment, 204),
)
