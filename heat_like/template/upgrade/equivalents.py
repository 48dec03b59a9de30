"""CloudFormation's functions in the words of HOT."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from heat_like.template.cfn import aws_functions as aws
from heat_like.template.cfn.aws_functions import aws_text
from heat_like.template.cfn.functions import NO_VALUE, Facade
from heat_like.template.evaluator.conditions import ShortIf
from heat_like.template.evaluator.function import BadValue
from heat_like.template.evaluator.nodes import NULL
from heat_like.template.evaluator.text import as_index
from heat_like.template.inputs.cloud import AMAZON
from heat_like.template.inputs.parameters import to_boolean, to_number
from heat_like.template.upgrade.call import AS_TEXT, JOINED, LENGTH, NOTHING, PIECES, Call
from heat_like.template.upgrade.context import NoEquivalent
from heat_like.template.upgrade.supplied import REGION, ZONES
from heat_like.template.versioning.lineage import lineage

_STACK_ARN = {
    "template": "arn:openstack:heat::$project:stacks/$name/$id",
    "params": {
        "$project": {"get_param": "OS::project_id"},
        "$name": {"get_param": "OS::stack_name"},
        "$id": {"get_param": "OS::stack_id"},
    },
}
_PSEUDO = {"AWS::StackName": ("get_param", "OS::stack_name"), "AWS::StackId": ("str_replace", _STACK_ARN)}


def _ref(call: Call) -> Any:
    return call.becomes(*_reference(call, call.arguments))


def _reference(call: Call, name: Any) -> tuple[str, Any]:
    if not isinstance(name, str):
        raise NoEquivalent("Ref of a name that is computed")
    if name in call.names.resources:
        return "get_resource", name
    return ("get_param", name) if name in call.names.parameters else _PSEUDO.get(name, ("get_param", name))


def _zones(call: Call) -> Any:
    if call.name in call.available or call.written not in ("", None, {"Ref": REGION}):
        hint = "Take the zones from a parameter of type comma_delimited_list."
        raise NoEquivalent(f"{call.name} of a region that is not the stack's", hint)
    return call.becomes("get_param", ZONES)


def _get_att(call: Call) -> Any:
    is_dotted = isinstance(call.arguments, str)
    return call.becomes("get_attr", call.arguments.split(".", 1) if is_dotted else call.arguments)


def _join(call: Call) -> Any:
    delimiter, items = call.items(2)
    if call.needs_yaql("list_join"):
        return _joined_by_yaql(call, delimiter, items)
    if issubclass(call.function, aws.Join) and isinstance(items, list):
        items[:] = [_as_text(call, item, takes_numbers=False) for item in items]
    return call.becomes("list_join", [delimiter, items])


def _joined_by_yaql(call: Call, delimiter: Any, items: Any) -> Any:
    return call.becomes("yaql", {"expression": JOINED, "data": {"delimiter": delimiter, "items": items}})


def _split(call: Call) -> Any:
    if not call.needs_yaql("str_split"):
        return call.becomes("str_split", call.arguments)
    delimiter, text = call.items(2)
    return call.becomes("yaql", {"expression": PIECES, "data": {"delimiter": delimiter, "text": text}})


def _as_text(call: Call, value: Any, takes_numbers: bool) -> Any:
    """AWS writes numbers and booleans into text where HOT refuses them, or writes True."""
    if isinstance(value, bool) or (isinstance(value, int | float) and not takes_numbers):
        return aws_text(value)
    if bool in (types := call.types_of(value)) or (int in types and call.needs_yaql("str_replace")):
        return call.using("yaql", {"expression": AS_TEXT, "data": value})
    if int in types and not takes_numbers:
        return call.using("str_replace", {"template": "$value", "params": {"$value": value}})
    return value


def _sub(call: Call) -> Any:
    """The variables stay in the text, as placeholders."""
    text, *given = call.arguments if isinstance(call.arguments, list) else [call.arguments]
    if not isinstance(text, str):
        raise NoEquivalent("Fn::Sub of a text that is computed")
    variables, params = given[0] if given else {}, {}
    pieces: list[Any] = aws.split_at_variables(text)
    for variable in pieces[1::2]:
        name = variable.strip()
        if variable.startswith("!"):
            value: Any = f"${{{variable[1:]}}}"
        elif name in variables:
            value = variables[name]
        elif name == NO_VALUE or (given and name in call.written[1]):
            value = ""
        elif "." in name and name not in call.names.parameters and name not in call.names.resources:
            value = call.using("get_attr", name.split(".", 1))
        else:
            value = call.using(*_reference(call, name))
        params[f"${{{variable}}}"] = _as_text(call, value, takes_numbers=True)
    if params and call.needs_yaql("str_replace"):
        pieces[1::2] = [params[f"${{{variable}}}"] for variable in pieces[1::2]]
        return _joined_by_yaql(call, "", [piece for piece in pieces if piece != ""])
    return call.becomes("str_replace", {"template": text, "params": params}) if params else text


def _replace(call: Call) -> Any:
    params, text = call.items(2)
    return call.becomes("str_replace", {"params": params, "template": text})


def _select(call: Call) -> Any:
    key, collection = call.items(2)
    name, inner = (
        next(iter(collection.items())) if isinstance(collection, dict) and len(collection) == 1 else ("", None)
    )
    path = inner if isinstance(inner, list) else [inner]
    if name == "get_param" and (len(path) > 1 or call.types_of(collection) != {str}):
        return call.becomes(name, [*path, key])
    try:
        index = as_index(key)
    except BadValue:
        index = None
    # On amazon, as with str_split, a piece that is not there is an error. The first is always there.
    if name == "str_split" and len(path) == 2 and (index == 0 or call.upgrade.provider == AMAZON):
        return call.becomes(name, [*path, key])
    if _is_constant(call.written):
        with suppress(BadValue):
            return call.function(call.name, NULL, call.where).apply(key, collection)
    if name == "get_attr":
        _check_selected_attribute(call, path)
    return call.becomes("yaql", _selection(key, index, collection, isinstance(collection, list) or name == "str_split"))


def _selection(key: Any, index: int | None, collection: Any, is_list: bool) -> dict[str, Any]:
    """The arguments of yaql. Unlike a path of get_attr, it gives empty text for an item that is not there."""
    if index is None and is_list:
        data = {"index": key, "items": collection}
        return {"expression": "$.data.items.skip(int($.data.index)).first('')", "data": data}
    if index is None:
        return {"expression": "coalesce($.data.map, {}).get($.data.key, '')", "data": {"key": key, "map": collection}}
    steps = f"skip({index})" if index >= 0 else f"reverse().skip({-index - 1})"
    expression = f"coalesce($.data, []).{steps}.first('')"
    if isinstance(key, str) and not is_list:  # as text, it can be the key of a map too
        expression = f"switch(isDict($.data) => $.data.get('{key}', ''), true => {expression})"
    return {"expression": expression, "data": collection}


def _check_selected_attribute(call: Call, path: list[Any]) -> None:
    """Fn::Select also reads JSON text, which nothing in HOT can."""
    resource = call.names.resources.get(str(path[0]))
    kind = resource.get(call.upgrade.template.resource_keys.type) if isinstance(resource, dict) else None
    if str(kind).endswith("::WaitCondition"):
        raise NoEquivalent("Fn::Select from the JSON text of a wait condition")
    call.upgrade.warn("this attribute must be a list or a map from now on, and not the JSON text of one", call.where)


def _is_constant(snippet: Any) -> bool:
    if isinstance(snippet, dict):
        return len(snippet) != 1 and all(map(_is_constant, snippet.values()))
    return not isinstance(snippet, list) or all(map(_is_constant, snippet))


def _base64(call: Call) -> Any:
    if call.upgrade.provider == AMAZON:
        raise NoEquivalent("Fn::Base64 on amazon", "There it encodes its text, which no function of HOT does.")
    if call.upgrade.template.has_short_tags:
        hint = "For a template that runs on amazon, give --provider amazon."
        call.upgrade.warn("Fn::Base64 is left out: it does nothing, but on the provider amazon", call.where, hint)
    return call.arguments


def _facade(call: Call) -> Any:
    if not isinstance(call.arguments, str) or call.arguments not in Facade.fields:
        raise NoEquivalent(f"this form of {call.name}")
    return call.becomes("resource_facade", Facade.fields[call.arguments])


def _find_in_map(call: Call) -> Any:
    if isinstance(call.written, list) and len(call.written) == 4:
        raise NoEquivalent("Fn::FindInMap with a DefaultValue")
    mapping, *keys = call.items(3)
    if isinstance(mapping, str):
        mapping = call.names.mapping_names.get(mapping, mapping)
    return call.becomes("get_param", [mapping, *(_as_text(call, key, takes_numbers=False) for key in keys)])


def _if(call: Call) -> Any:
    condition, *branches = call.items(3)
    if NOTHING not in branches:
        return call.becomes("if", call.arguments)
    if branches == [NOTHING, NOTHING]:
        return NOTHING
    if not issubclass(call.upgrade.target.functions.get("if", object), ShortIf):
        able = (one for one in lineage(call.upgrade.target.language) if one.functions.get("if") is ShortIf)
        raise NoEquivalent(f"Fn::If with {NO_VALUE}", f"There is one from {next(able).version} on.")
    return call.becomes("if", [{"not": condition}, branches[1]] if branches[0] is NOTHING else [condition, branches[0]])


def _equals(call: Call) -> Any:
    """AWS compares texts, and HOT values."""
    first, second = call.items(2)
    first = _comparable(first, call.types_of(second))
    operands = [first, _comparable(second, call.types_of(first))]
    types = [call.types_of(operand) for operand in operands]
    if {str} in types and all(isinstance(operand, dict) for operand in operands):
        for place, operand in enumerate(operands):
            if types[place] & {int, bool}:
                operands[place] = call.using("yaql", {"expression": AS_TEXT, "data": operand})
    return call.becomes("equals", operands)


def _comparable(value: Any, others: set[type]) -> Any:
    """A constant in the type of what it is compared with."""
    if not isinstance(value, str | int | float):
        return value
    if others in ({int}, {bool}):
        with suppress(BadValue):
            converted = to_number(value) if others == {int} else to_boolean(value)
            if aws_text(converted) == aws_text(value):
                return converted
    return value if isinstance(value, str) else aws_text(value)


def _renamed(name: str) -> Callable[[Call], Any]:
    return lambda call: call.becomes(name, call.arguments)


EQUIVALENTS: dict[str, Callable[[Call], Any]] = {
    "Ref": _ref,
    "Condition": lambda call: call.arguments,
    "Fn::And": _renamed("and"),
    "Fn::Base64": _base64,
    "Fn::Equals": _equals,
    "Fn::FindInMap": _find_in_map,
    "Fn::GetAZs": _zones,
    "Fn::GetAtt": _get_att,
    "Fn::If": _if,
    "Fn::Join": _join,
    "Fn::Length": lambda call: call.becomes("yaql", {"expression": LENGTH, "data": call.arguments}),
    "Fn::Not": lambda call: call.becomes("not", call.items(1)[0]),
    "Fn::Or": _renamed("or"),
    "Fn::Replace": _replace,
    "Fn::ResourceFacade": _facade,
    "Fn::Select": _select,
    "Fn::Split": _split,
    "Fn::Sub": _sub,
}
