"""Hypothesis strategies for requests: mostly valid ones with a few places changed, since pure noise gets nowhere."""

import copy
import json

import yaml
from hypothesis import strategies as st

from heat_like.engine.queries import catalog
from heat_like.plan.tree.stacks import Rules
from heat_like.plan.versions.catalog import list_template_functions, list_template_versions

CHILD = {
    "heat_template_version": "wallaby",
    "parameters": {"p": {"type": "string", "default": "x"}},
    "resources": {"leaf": {"type": "OS::Heat::RandomString", "properties": {"length": 8}}},
    "outputs": {"o": {"value": {"get_attr": ["leaf", "value"]}}},
}
TEMPLATE = {
    "heat_template_version": "wallaby",
    "description": "d",
    "parameter_groups": [{"label": "l", "parameters": ["p"]}],
    "parameters": {
        "p": {"type": "string", "default": "a", "constraints": [{"allowed_pattern": "[a-z]*"}, {"length": {"max": 9}}]},
        "n": {"type": "number", "default": 2, "hidden": True},
        "j": {"type": "json", "default": {"k": [1]}},
    },
    "conditions": {"c": {"equals": [{"get_param": "p"}, "a"]}},
    "resources": {
        "value": {
            "type": "OS::Heat::Value",
            "properties": {"value": {"if": ["c", {"get_param": ["j", "k"]}, None]}},
            "metadata": {"m": {"str_replace": {"template": "a", "params": {"a": {"get_param": "p"}}}}},
        },
        "test": {"type": "OS::Heat::TestResource", "depends_on": ["value"], "deletion_policy": "Delete"},
        "nested": {"type": "My::Child", "properties": {"p": {"get_resource": "test"}}},
        "group": {
            "type": "OS::Heat::AutoScalingGroup",
            "properties": {"min_size": 1, "max_size": 2, "resource": {"type": "OS::Heat::None"}},
            "update_policy": {},
        },
        "policy": {
            "type": "OS::Heat::ScalingPolicy",
            "properties": {
                "auto_scaling_group_id": {"get_resource": "group"},
                "adjustment_type": "change_in_capacity",
                "scaling_adjustment": 1,
            },
        },
        "handle": {"type": "OS::Heat::WaitConditionHandle"},
        "server": {"type": "OS::Heat::DeployedServer", "properties": {"software_config_transport": "POLL_TEMP_URL"}},
        "config": {"type": "OS::Heat::SoftwareConfig", "properties": {"config": "c", "outputs": [{"name": "r"}]}},
        "deployment": {
            "type": "OS::Heat::SoftwareDeployment",
            "properties": {
                "config": {"get_resource": "config"},
                "server": {"get_resource": "server"},
                "signal_transport": "NO_SIGNAL",
            },
        },
    },
    "outputs": {"o": {"value": {"get_attr": ["nested", "o"]}, "description": "d"}},
}
CFN_TEMPLATE = {
    "AWSTemplateFormatVersion": "2010-09-09",
    "Parameters": {"p": {"Type": "String", "Default": "a", "AllowedValues": ["a", "b"]}},
    "Mappings": {"m": {"a": {"k": "v"}}},
    "Conditions": {"c": {"Fn::Equals": [{"Ref": "p"}, "a"]}},
    "Resources": {"test": {"Type": "OS::Heat::Value", "Properties": {"value": {"Fn::FindInMap": ["m", "a", "k"]}}}},
    "Outputs": {"o": {"Value": {"Fn::Sub": "${test}-${p}"}, "Condition": "c", "Export": {"Name": "e"}}},
}
ENVIRONMENT = {
    "parameters": {"p": "a"},
    "parameter_defaults": {"n": 3},
    "parameter_merge_strategies": {"j": "deep_merge"},
    "resource_registry": {"My::Child": "child.yaml", "resources": {"test": {"hooks": [], "restricted_actions": []}}},
}
STACK_BODY = {
    "template": TEMPLATE,
    "template_name": "top.yaml",
    "files": {"child.yaml": CHILD},
    "environment": ENVIRONMENT,
    "environment_files": [],
    "parameters": {"j": {"k": [2]}},
    "clear_parameters": [],
    "tags": "a,b",
    "timeout_mins": 1,
    "disable_rollback": False,
}

_RULES = Rules(allows_local=False)
_TYPES = {
    row["resource_type"]: catalog.show_resource_type(row["resource_type"], _RULES)
    for row in catalog.list_resource_types(None, _RULES)
}
_VERSIONS = [row["version"] for row in list_template_versions()]
_FUNCTIONS = sorted({row["functions"] for version in _VERSIONS for row in list_template_functions(version, True)})
_AWKWARD_TEXTS = ["", " ", "\0", "a\0b", "\ud800", "é😀", "a/b", "..", "%", "%2F", "{}", "{0}", "\r\nX: y", "x" * 300]
_AWKWARD_NUMBERS = [0, 1, 2, -1, 2**31, 2**63, -(2**63) - 1, 10**400, 0.5, 1e308]
_WORDS = [
    *TEMPLATE["resources"],
    *TEMPLATE["parameters"],
    *("true", "1", "-1", "MAX", "asc", "child.yaml", "pre-create", "post-update", "replace", "Retain", "Snapshot"),
    *("CREATE", "COMPLETE", "FAILED", "IN_PROGRESS", "SUCCESS", "FAILURE", "stack_name", "event_time", "hot"),
]
_KEYS = [
    *("no_replace", "parameters_win"),
    *("template_url", "files_container", "adopt_stack_data", "converge", "unset_hook", "name", "type", "default"),
    "provider",
    *("properties", "metadata", "condition", "external_id", "update_policy", "rolling_update", "batch_create"),
]

texts = st.one_of(
    st.sampled_from(_AWKWARD_TEXTS),
    st.sampled_from(_WORDS),
    st.text("aZ09 _-.:/*$,'\"\\{}[]\n\x7f\x85\u2028é", max_size=12),
)
_keys = st.one_of(texts, st.sampled_from(_KEYS), st.sampled_from(_FUNCTIONS))
_scalars = st.one_of(st.sampled_from([None, True, False, [], {}]), st.sampled_from(_AWKWARD_NUMBERS), texts)
values = st.recursive(
    _scalars, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(_keys, inner, max_size=2), max_leaves=5
)


def _places(value):
    """Each list or map inside the value, with each of its keys."""
    if isinstance(value, dict | list):
        for key in list(value) if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from _places(value[key])


@st.composite
def mutated(draw, valid):
    top = [copy.deepcopy(valid)]
    for _ in range(draw(st.sampled_from([1, 1, 1, 2, 0]))):
        # The field is chosen first, or a large one would take all the changes.
        field = draw(st.sampled_from(list(top[0]))) if isinstance(top[0], dict) and top[0] else None
        places = [(top, 0)] if field is None else [(top[0], field), *_places(top[0][field])]
        holder, key = draw(st.sampled_from(places))
        change = draw(st.sampled_from(["replace", "replace", "remove", "add"]))
        if change == "remove" and holder is not top:
            del holder[key]
        else:
            holder[draw(_keys) if change == "add" and isinstance(holder, dict) else key] = copy.deepcopy(draw(values))
    return top[0]


@st.composite
def changed_anywhere(draw, valid):
    """Unlike in `mutated`, each place is as likely as any other."""
    changed = copy.deepcopy(valid)
    places = list(_places(changed))
    holder, key = places[draw(st.integers(0, 10**6)) % len(places)]
    holder[key] = draw(values)
    return changed


def in_any_form(documents):
    return st.one_of(documents, documents.map(json.dumps), documents.map(yaml.safe_dump))


def _fitting(schema):
    """Values of the type that a property asks for."""
    inner = schema.get("schema", {})
    if choices := [value for rule in schema.get("constraints", ()) for value in rule.get("allowed_values", ())]:
        return st.sampled_from(choices)
    if "*" in inner:
        return st.lists(_fitting(inner["*"]), max_size=2)
    if inner:
        return _fitting_fields(inner)
    numbers, member = st.sampled_from(_AWKWARD_NUMBERS), st.just({"type": "OS::Heat::None"})
    reference = st.sampled_from(list(TEMPLATE["resources"])).map(lambda name: {"get_resource": name})
    return {
        "string": st.one_of(texts, reference, st.sampled_from(list(_TYPES))),
        "integer": numbers,
        "number": numbers,
        "boolean": st.booleans(),
        "list": st.lists(values, max_size=2),
        "map": member | st.dictionaries(texts, values, max_size=2),
    }.get(schema["type"], values)


def _fitting_fields(schemas):
    required = {name: _fitting(schema) for name, schema in schemas.items() if schema["required"]}
    optional = {name: _fitting(schema) for name, schema in schemas.items() if not schema["required"]}
    return st.fixed_dictionaries(required, optional=optional)


_resources = st.one_of(
    st.fixed_dictionaries({"type": st.just(name), "properties": _fitting_fields(schema["properties"])})
    for name, schema in _TYPES.items()
)
_calls = st.dictionaries(st.sampled_from(_FUNCTIONS), values | st.lists(values, max_size=3), min_size=1, max_size=1)
_templates = st.one_of(
    changed_anywhere(TEMPLATE),
    mutated(TEMPLATE),
    mutated(CFN_TEMPLATE),
    st.builds(lambda name, new: TEMPLATE | {"resources": TEMPLATE["resources"] | {name: new}}, texts, _resources),
    _calls.map(lambda call: TEMPLATE | {"outputs": {"o": {"value": call}}}),
)


def stack_bodies(**fields):
    body = STACK_BODY | fields
    return st.one_of(
        mutated(body),
        in_any_form(_templates).map(lambda template: body | {"template": template, "parameters": {}}),
        in_any_form(mutated(ENVIRONMENT)).map(lambda environment: body | {"environment": environment}),
        in_any_form(mutated(CHILD)).map(lambda child: body | {"files": {"child.yaml": child}}),
    )


type_names, version_names = st.sampled_from(list(_TYPES)), st.sampled_from(_VERSIONS)
