"""Counts a tree's resources without opening it, so that templates which multiply one another are refused at once."""

import contextlib

from heat_like.plan.tree.stacks import Site
from heat_like.template.evaluator.function import BadValue
from heat_like.template.inputs.registry import Registry
from heat_like.template.loading import files
from heat_like.template.problems import TemplateError
from heat_like.template.template import Template


class Census:
    def __init__(self) -> None:
        self._counts: dict[tuple[str, frozenset[str]], int] = {}

    def fewest(self, site: Site, template: Template, registry: Registry, depth: int = 0) -> int:
        """The resources that no parameter can take away: those without a condition, through all template files."""
        if registry.scoped or depth > site.surroundings.limits.max_stack_depth:
            return 0
        if (key := (template.name, registry.spent)) not in self._counts:
            self._counts[key] = count = 0  # a template that includes itself is for the depth limit to refuse
            keys, resources = template.resource_keys, template.data.get(template.resources_section)
            for name, snippet in resources.items() if isinstance(resources, dict) else ():
                if (
                    isinstance(snippet, dict)
                    and isinstance(snippet.get(keys.type), str)
                    and keys.condition not in snippet
                ):
                    count += 1
                    with contextlib.suppress(BadValue, TemplateError):  # the check reports these
                        target, alias = registry.resolve(snippet[keys.type], name)
                        if found := files.find(site.surroundings.files, template.name, target):
                            inner = site.template_type(found).template or template
                            count += self.fewest(site, inner, registry.below(name, alias), depth + 1)
            self._counts[key] = count
        return self._counts[key]
