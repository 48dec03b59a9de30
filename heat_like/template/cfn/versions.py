"""The versions of CloudFormation syntax: Heat's own, and AWS's as it is today."""

from functools import cache, cached_property
from typing import Any, ClassVar

from heat_like.errors import suggest
from heat_like.template.cfn import aws_functions as aws
from heat_like.template.cfn import for_each, parameters
from heat_like.template.cfn import functions as heat
from heat_like.template.definitions import Assertion, Definitions, ResourceKeys
from heat_like.template.evaluator import conditions
from heat_like.template.evaluator.evaluation import UNKNOWN
from heat_like.template.evaluator.nodes import Node
from heat_like.template.evaluator.parser import FunctionRegistry, Parser
from heat_like.template.inputs.cloud import Cloud
from heat_like.template.inputs.parameters import Parameter
from heat_like.template.loading.source import Where
from heat_like.template.problems import LimitExceeded, Problem, Report, TemplateError
from heat_like.template.scope import Identity, Scope
from heat_like.template.sections import read_sections
from heat_like.template.template import Template


class Heat20121212(Template):
    language = "cfn"
    version_key = "HeatTemplateFormatVersion"
    version = "2012-12-12"
    sections: ClassVar[tuple[str, ...]] = (version_key, "Description", "Mappings", "Parameters", "Resources", "Outputs")
    description_section = "Description"
    parameters_section = "Parameters"
    conditions_section = "Conditions"
    resources_section = "Resources"
    outputs_section = "Outputs"
    output_value_key = "Value"
    resource_keys = ResourceKeys(
        type="Type",
        properties="Properties",
        metadata="Metadata",
        depends_on="DependsOn",
        condition="Condition",
        description="Description",
        deletion_policy="DeletionPolicy",
        replace_policy="UpdateReplacePolicy",
        update_policy="UpdatePolicy",
        creation_policy="CreationPolicy",
        external_id="ExternalId",
    )
    allowed_resource_keys: ClassVar[tuple[str, ...]] = (
        "Type",
        "Properties",
        "Metadata",
        "DependsOn",
        "DeletionPolicy",
        "UpdatePolicy",
        "Description",
    )
    parameter_types: ClassVar[parameters.Types] = parameters.HEAT_TYPES
    functions = FunctionRegistry({**heat.SHARED_WITH_HOT, "Fn::FindInMap": heat.FindInMap, "Fn::GetAtt": heat.GetAtt})

    def pseudo_parameters(self, identity: Identity, cloud: Cloud) -> dict[str, Any]:
        region = cloud.pseudo_parameters().get("AWS::Region", UNKNOWN)
        return {"AWS::StackId": identity.arn, "AWS::StackName": identity.name, "AWS::Region": region}

    def read_parameter(self, name: str, snippet: dict[str, Any], where: Where, report: Report) -> Parameter | None:
        return parameters.read_parameter(name, snippet, where, self.parameter_types, report)

    def check_header(self, report: Report) -> None:
        where = self.top.at("Mappings")
        for name, mapping in report.expect_map(self.data.get("Mappings") or None, where, "Mappings").items():
            report.expect_map(mapping, where.at(name), f'mapping "{name}"')


class Aws20100909(Heat20121212):
    version_key = "AWSTemplateFormatVersion"
    version = "2010-09-09"
    sections = (version_key, *Heat20121212.sections[1:], "Conditions", "Metadata", "Rules", "Transform")
    allowed_resource_keys = (
        *Heat20121212.allowed_resource_keys,
        "Condition",
        "UpdateReplacePolicy",
        "CreationPolicy",
        "Version",
    )
    deletion_policies = Template.deletion_policies | {"RetainExceptOnCreate": "RetainExceptOnCreate"}
    parameter_types = parameters.AWS_TYPES
    has_short_tags = True
    functions = Heat20121212.functions.refusing("macros are not supported", "Fn::Transform").adding(
        {
            "Fn::Cidr": aws.Cidr,
            "Fn::FindInMap": aws.FindInMap,
            "Fn::GetAtt": aws.GetAtt,
            "Fn::If": conditions.If,
            "Fn::ImportValue": aws.ImportValue,
            "Fn::Join": aws.Join,
            "Fn::Length": aws.Length,
            "Fn::Sub": aws.Sub,
            "Fn::ToJsonString": aws.ToJsonString,
        }
    )
    condition_functions = functions.refusing(
        "it cannot be used in a condition", "Fn::GetAtt", "Fn::ImportValue"
    ).adding(
        {
            "Ref": heat.ParameterRef,
            "Condition": aws.NamedCondition,
            "Fn::And": conditions.And,
            "Fn::Equals": aws.Equals,
            "Fn::Not": heat.Not,
            "Fn::Or": conditions.Or,
        }
    )
    rule_functions = condition_functions.adding(
        {
            "Fn::Contains": aws.Contains,
            "Fn::EachMemberEquals": aws.EachMemberEquals,
            "Fn::EachMemberIn": aws.EachMemberIn,
            **dict.fromkeys(("Fn::RefAll", "Fn::ValueOf", "Fn::ValueOfAll"), aws.AccountLookup),
        }
    )

    def pseudo_parameters(self, identity: Identity, cloud: Cloud) -> dict[str, Any]:
        known = cloud.pseudo_parameters()
        return super().pseudo_parameters(identity, cloud) | {
            **{name: known.get(name, UNKNOWN) for name in ("AWS::AccountId", "AWS::Partition", "AWS::URLSuffix")},
            "AWS::NotificationARNs": UNKNOWN if cloud.is_offline else [],
            heat.NO_VALUE: None,
        }

    def read_export(self, output: dict[str, Any], where: Where, report: Report) -> Node | None:
        if (export := output.get("Export")) is None:
            return None
        if not isinstance(export, dict) or list(export) != ["Name"]:
            report.error(Problem("Export must be a map with a Name", where.at("Export")))
            return None
        return self.parser().parse(export["Name"], where.at("Export", "Name"))

    def check_header(self, report: Report) -> None:
        super().check_header(report)
        report.expect_map(self.data.get("Metadata"), self.top.at("Metadata"), "Metadata")
        transforms = aws.declared_transforms(self.data)
        for index, name in enumerate(transforms):
            if name != aws.LANGUAGE_EXTENSIONS:
                hint = suggest(name, [aws.LANGUAGE_EXTENSIONS]) or f"The only one is {aws.LANGUAGE_EXTENSIONS}."
                report.error(
                    Problem(f'the transform "{name}" is not supported', self.top.at("Transform", index), hint=hint)
                )

    def definitions(self, scope: Scope) -> Definitions:
        if not self._may_have_loops:
            return self._plain_definitions
        with scope.budget:  # this is done again for each stack
            return self._expanded_definitions(scope)

    @cached_property
    def _may_have_loops(self) -> bool:
        return for_each.PREFIX in self.text

    def _expanded_definitions(self, scope: Scope) -> Definitions:
        report = Report()
        outside = Scope(self, scope.bindings, scope.identity, scope.surroundings)
        outside.definitions = Definitions()
        expander, expanded = for_each.Expander(outside, report), {}
        try:
            for section in (self.conditions_section, self.resources_section, self.outputs_section):
                expanded[section] = expander.expand(self.data.get(section), self.top.at(section), {})
                if section == self.conditions_section:  # a collection may be chosen by Fn::If
                    outside.definitions = read_sections(self, expanded)
        except LimitExceeded as error:
            raise error.at(self.top.at(section)) from None
        except TemplateError as error:
            return Definitions(problems=error.problems, incomplete=True)
        has_loops = any(expanded[section] != self.data.get(section) for section in expanded)
        if has_loops and aws.LANGUAGE_EXTENSIONS not in aws.declared_transforms(self.data):
            report.error(Problem(f'Fn::ForEach needs "Transform: {aws.LANGUAGE_EXTENSIONS}"', self.top))
        definitions = self._read(expanded, report)
        definitions.incomplete = expander.incomplete
        return definitions

    @cached_property
    def _plain_definitions(self) -> Definitions:
        return self._read(self.data, Report())

    def _read(self, data: dict[str, Any], report: Report) -> Definitions:
        definitions, where = read_sections(self, data), self.top.at("Rules")
        for name, rule in report.expect_map(self.data.get("Rules"), where, "Rules").items():
            definitions.assertions += _read_rule(name, rule, where.at(name), _rule_parser(type(self)), report)
        definitions.problems[:0] = report.errors
        return definitions


@cache
def _rule_parser(version: type[Aws20100909]) -> Parser:
    return Parser(version.rule_functions)


def _read_rule(name: str, snippet: Any, where: Where, parser: Parser, report: Report) -> list[Assertion]:
    rule = report.expect_map(snippet, where, f'rule "{name}"')
    report.expect_keys(rule, ("RuleCondition", "Assertions"), where, f'rule "{name}"')
    entries = rule.get("Assertions")
    if not isinstance(entries, list) or not all(isinstance(entry, dict) and "Assert" in entry for entry in entries):
        report.error(Problem(f'rule "{name}" needs a list of Assertions, each with an Assert', where.at("Assertions")))
        return []
    when = parser.parse(rule["RuleCondition"], where.at("RuleCondition")) if "RuleCondition" in rule else None
    assertions = []
    for index, entry in enumerate(entries):
        at = where.at("Assertions", index, "Assert")
        description = str(entry.get("AssertDescription") or "its assertion is false").strip()
        assertions.append(Assertion(name, at, when, parser.parse(entry["Assert"], at), description))
    return assertions
