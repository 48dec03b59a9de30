"""The versions of the Simple Profile. Each also reads what later ones added, as templates in the wild mix them."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, ClassVar

from heat_like.template.definitions import Definitions, ResourceKeys
from heat_like.template.evaluator.parser import FunctionRegistry
from heat_like.template.inputs.cloud import Cloud
from heat_like.template.inputs.parameters import Parameter
from heat_like.template.lazy import lazy
from heat_like.template.limits.budget import Budget
from heat_like.template.loading.files import Files
from heat_like.template.problems import Report
from heat_like.template.scope import Identity, Scope
from heat_like.template.template import Template
from heat_like.template.tosca import grammar
from heat_like.template.tosca.dialect import Dialect
from heat_like.template.tosca.functions import lookups, strings
from heat_like.template.tosca.model.inputs import as_parameter
from heat_like.template.tosca.model.parts import TOPOLOGY, merged, own_sections, read_inputs
from heat_like.template.tosca.topology import Topology
from heat_like.template.tosca.typesystem.library import Library, follow_imports
from heat_like.template.tosca.typesystem.types import TYPE_KEYS


class Tosca10(Template):
    language = "tosca"
    version_key, version = "tosca_definitions_version", "tosca_simple_yaml_1_0"
    minor: ClassVar[int] = 0
    sections = (
        *(version_key, "namespace", "tosca_default_namespace", "metadata", "description"),
        *("template_name", "template_author", "template_version", "dsl_definitions", "repositories", "imports"),
        *(f"{kind}_types" for kind in TYPE_KEYS),
        TOPOLOGY,
    )
    description_section = "description"
    # These are all inside the topology.
    parameters_section = conditions_section = resources_section = outputs_section = ""
    resource_keys = ResourceKeys()
    is_yaml_1_2 = True
    # Of the forms that `grammar` finds, those that this version of the standard has.
    forms: ClassVar[frozenset[str]] = frozenset({grammar.BARE_OPERATION, grammar.NAMED_IMPORT})
    functions = FunctionRegistry(
        {
            "get_input": lookups.GetInput,
            "get_property": lookups.GetProperty,
            "get_attribute": lookups.GetAttribute,
            "get_operation_output": lookups.GetOperationOutput,
            "get_artifact": lookups.GetArtifact,
            "get_nodes_of_type": lookups.GetNodesOfType,
            "concat": strings.Concat,
            "join": strings.Join,
            "token": strings.Token,
        }
    )

    @lazy
    def _last_libraries(self) -> dict[type[Dialect], tuple[object, Library]]:
        return {}

    def with_resource(self, name: str, definition: Mapping[str, Any]) -> Template:
        return self._with_nodes(self[TOPOLOGY].get("node_templates", {}) | {name: dict(definition)})

    def without_resource(self, name: str) -> Template:
        nodes = self[TOPOLOGY].get("node_templates", {})
        del nodes[name]
        return self._with_nodes(nodes)

    def parameters_with(self, files: Files, budget: Budget) -> dict[str, Parameter]:
        with budget:
            library, unheard = self._library(files, budget, Dialect()), Report()  # the static pass reports their faults
            written = merged(sections := own_sections(library), "inputs", unheard)
            fields = read_inputs(sections, library, unheard)
        return {name: as_parameter(name, field, written[name]) for name, field in fields.items()}

    def definitions(self, scope: Scope) -> Definitions:
        dialect = (scope.surroundings.dialect or Dialect)()
        with scope.budget as budget:
            library = self._library(scope.surroundings.files, budget, dialect)
            return dialect.definitions(Topology(scope, library, is_1_3=self.minor >= 3))

    def pseudo_parameters(self, identity: Identity, cloud: Cloud) -> dict[str, Any]:
        return {}

    def _with_nodes(self, nodes: dict[str, Any]) -> Template:
        return Template(self.data | {TOPOLOGY: self[TOPOLOGY] | {"node_templates": nodes}}, self.name)

    def _library(self, files: Files, budget: Budget, dialect: Dialect) -> Library:
        """It is read again only if an import has another text: equal texts give the very same template."""
        report = Report()
        imports = follow_imports(self, files, budget, report, dialect)
        key = ([(prefix, template.document) for links in imports.values() for prefix, template in links], report.errors)
        if (last := self._last_libraries.get(type(dialect))) is None or last[0] != key:
            last = self._last_libraries[type(dialect)] = (key, Library(self, imports, report, dialect))
        return last[1]


class Tosca11(Tosca10):
    version, minor = "tosca_simple_yaml_1_1", 1
    forms = Tosca10.forms | grammar.key_forms("workflows", "triggers") | {grammar.TEMPLATE_METADATA}


class Tosca12(Tosca11):
    version, minor = "tosca_simple_yaml_1_2", 2
    forms = (
        Tosca11.forms - {grammar.NAMED_IMPORT}
        | {grammar.UNNAMED_IMPORT, grammar.JOIN}
        | grammar.key_forms("namespace", "timeout", "operation_host")
        | grammar.key_forms("properties of substitution_mappings", "interfaces of substitution_mappings")
    )


class Tosca13(Tosca12):
    """A substitution needs a directive, and a missing file is an error in a check too."""

    version, minor = "tosca_simple_yaml_1_3", 3
    forms = (
        Tosca12.forms - {grammar.BARE_OPERATION}
        | grammar.key_forms("operations", "notifications", "outputs of an operation", "key_schema")
        | grammar.key_forms("artifact_version", "checksum", "checksum_algorithm")
        | grammar.key_forms("attributes of substitution_mappings", "substitution_filter of substitution_mappings")
    )


class Tosca20(Tosca13):
    """The early draft that xOpera reads: the grammar of 1.3, with the normative types imported as a profile."""

    version = "tosca_2_0"
    sections = (*Tosca13.sections, "profile")
    forms = Tosca13.forms | grammar.key_forms("profile")
