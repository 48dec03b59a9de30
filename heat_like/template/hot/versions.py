"""The versions of HOT. Each says only what it changed."""

from typing import Any, ClassVar

from heat_like.template.cfn import functions as cfn
from heat_like.template.definitions import ResourceKeys
from heat_like.template.evaluator import conditions, references, text
from heat_like.template.evaluator.parser import FunctionRegistry
from heat_like.template.hot import containers, lookups, parameters, strings
from heat_like.template.hot.yaql_function import ConditionYaql, Yaql
from heat_like.template.inputs.cloud import Cloud
from heat_like.template.inputs.facade import ResourceFacade
from heat_like.template.inputs.parameters import Parameter
from heat_like.template.loading.source import Where
from heat_like.template.problems import Report
from heat_like.template.scope import Identity
from heat_like.template.template import Template


class Hot20130523(Template):
    language = "hot"
    version_key = "heat_template_version"
    version = "2013-05-23"
    sections: ClassVar[tuple[str, ...]] = (
        version_key,
        "description",
        "parameter_groups",
        "parameters",
        "resources",
        "outputs",
    )
    description_section = "description"
    parameters_section = "parameters"
    conditions_section = "conditions"
    resources_section = "resources"
    outputs_section = "outputs"
    output_value_key = "value"
    resource_keys = ResourceKeys()
    allowed_resource_keys: ClassVar[tuple[str, ...]] = (
        "type",
        "properties",
        "metadata",
        "depends_on",
        "deletion_policy",
        "update_policy",
        "description",
    )
    parameter_keys: ClassVar[tuple[str, ...]] = (
        "type",
        "description",
        "default",
        "constraints",
        "hidden",
        "label",
        "immutable",
    )
    constraints: ClassVar[tuple[str, ...]] = (
        "length",
        "range",
        "allowed_values",
        "allowed_pattern",
        "custom_constraint",
    )
    functions = FunctionRegistry(
        {
            "get_param": lookups.GetParam,
            "get_file": lookups.GetFile,
            "get_resource": references.GetResource,
            "get_attr": references.GetAttribute,
            "list_join": text.Join,
            "str_replace": strings.ReplaceScalars,
            "resource_facade": ResourceFacade,
            **cfn.SHARED_WITH_HOT,
        }
    )

    def pseudo_parameters(self, identity: Identity, cloud: Cloud) -> dict[str, Any]:
        return {"OS::stack_id": identity.id, "OS::project_id": identity.project, "OS::stack_name": identity.name}

    def read_parameter(self, name: str, snippet: dict[str, Any], where: Where, report: Report) -> Parameter | None:
        return parameters.read_parameter(name, snippet, where, self.parameter_keys, self.constraints, report)

    def check_header(self, report: Report) -> None:
        where = self.top.at("parameter_groups")
        parameters.check_groups(self.data.get("parameter_groups"), self.data.get("parameters"), where, report)


class Hot20141016(Hot20130523):
    version = "2014-10-16"
    functions = Hot20130523.functions.refusing(
        "version 2014-10-16 removed this function", *cfn.SHARED_WITH_HOT.keys() - {"Fn::Select"}
    )


class Hot20150430(Hot20141016):
    version = "2015-04-30"
    functions = Hot20141016.functions.adding({"digest": strings.Digest, "repeat": containers.RepeatLists})


class Hot20151015(Hot20150430):
    version = "2015-10-15"
    functions = Hot20150430.functions.refusing("version 2015-10-15 removed this function", "Fn::Select").adding(
        {
            "get_attr": references.GetAttributeOrAll,
            "list_join": strings.JoinLists,
            "str_replace": strings.Replace,
            "str_split": strings.StrSplit,
        }
    )


class Hot20160408(Hot20151015):
    version = "2016-04-08"
    functions = Hot20151015.functions.adding({"map_merge": containers.MapMerge})


class Hot20161014(Hot20160408):
    version = "2016-10-14"
    sections = (*Hot20160408.sections, "conditions")
    allowed_resource_keys = (*Hot20160408.allowed_resource_keys, "condition", "external_id")
    deletion_policies = Template.deletion_policies | {name.lower(): name for name in Template.deletion_policies}
    functions = Hot20160408.functions.adding(
        {"if": conditions.If, "map_replace": containers.MapReplace, "repeat": containers.RepeatMaps, "yaql": Yaql}
    )
    condition_functions = FunctionRegistry(
        {
            "get_param": lookups.ConditionParam,
            "equals": conditions.Equals,
            "not": conditions.Not,
            "and": conditions.And,
            "or": conditions.Or,
        }
    )


class Hot20170224(Hot20161014):
    version = "2017-02-24"
    constraints = (*Hot20161014.constraints, "modulo")
    functions = Hot20161014.functions.adding({"filter": containers.Filter, "str_replace_strict": strings.ReplaceStrict})


class Hot20170901(Hot20170224):
    version = "2017-09-01"
    functions = Hot20170224.functions.adding(
        {
            "contains": containers.Contains,
            "list_concat": containers.ListConcat,
            "list_concat_unique": containers.ListConcatUnique,
            "make_url": strings.MakeUrl,
            "repeat": containers.Repeat,
            "str_replace_vstrict": strings.ReplaceVeryStrict,
        }
    )
    condition_functions = Hot20170224.condition_functions.adding(
        {"contains": containers.Contains, "yaql": ConditionYaql}
    )


class Hot20180302(Hot20170901):
    version = "2018-03-02"
    parameter_keys = (*Hot20170901.parameter_keys, "tags")


class Hot20180831(Hot20180302):
    version = "2018-08-31"


class Hot20210416(Hot20180831):
    version = "2021-04-16"
    functions = Hot20180831.functions.adding({"if": conditions.ShortIf})
