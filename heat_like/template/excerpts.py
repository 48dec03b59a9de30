"""For each output of a large template, a small template that gives the same value, so that a query need not parse all.

An excerpt has stubs of the resources that its output reads, and no others. Its lines are not the user's: if it gives
an error, ask the whole template.
"""

import json
from dataclasses import replace
from functools import lru_cache
from typing import Any, TypedDict

from heat_like.template.blueprint import fold_output
from heat_like.template.definitions import OutputDefinition
from heat_like.template.evaluator.nodes import walk
from heat_like.template.evaluator.references import Reference
from heat_like.template.problems import TemplateError
from heat_like.template.scope import Scope

_FEWEST_RESOURCES = 200
# An output that reads more than this share of the resources costs about as much as the template does.
_LARGEST_SHARE = 0.1


class Excerpts(TypedDict):
    """`shared` has the sections that all excerpts have. `own` has the other two, for each output that has one."""

    shared: dict[str, Any]
    own: dict[str, dict[str, Any] | None]


def write_excerpts(scope: Scope) -> str | None:
    """None if the template is small, or TOSCA, whose values may read any node."""
    template, definitions = scope.template, scope.definitions
    if len(definitions.resources) < _FEWEST_RESOURCES or definitions.is_translated:
        return None
    # The caller's budget and pins stay as they are.
    bindings = replace(scope.bindings, pins=dict(scope.bindings.pins))
    apart = Scope(template, bindings, scope.identity, replace(scope.surroundings))
    vars(apart)["definitions"] = definitions
    own_sections = (template.resources_section, template.outputs_section)
    excerpts: Excerpts = {
        "shared": {section: value for section, value in template.data.items() if section not in own_sections},
        "own": {name: _own_sections(output, apart) for name, output in definitions.outputs.items()},
    }
    return json.dumps(excerpts)


@lru_cache(16)
def read_excerpts(text: str) -> Excerpts:
    return json.loads(text)  # type: ignore[no-any-return]


def excerpt_text(excerpts: Excerpts, output: str) -> str | None:
    own = excerpts["own"].get(output)
    return json.dumps(excerpts["shared"] | own) if own else None


def _own_sections(output: OutputDefinition, scope: Scope) -> dict[str, Any] | None:
    template, resources = scope.template, scope.definitions.resources
    if (snippet := template.data[template.outputs_section].get(output.name)) is None:  # a loop has made it
        return None
    try:
        read = {node.target for node in walk(fold_output(output, scope).value) if isinstance(node, Reference)}
        if len(read) > _LARGEST_SHARE * len(resources):
            return None
        present = sorted(name for name in read if name in resources and scope.has_resource(name))
    except TemplateError:
        return None
    stubs = {name: {template.resource_keys.type: resources[name].type_name} for name in present}
    return {template.resources_section: stubs, template.outputs_section: {output.name: snippet}}
