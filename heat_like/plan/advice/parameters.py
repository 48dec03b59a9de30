"""Finds the parameters of HOT and CloudFormation that nothing reads."""

from typing import Any

from heat_like.plan.advice.written import NamesRead, calls_in, maps_in
from heat_like.template.loading.source import Where
from heat_like.template.template import Template


def unused_parameters(template: Template) -> list[tuple[str, Where]]:
    if not template.parameters or _has_macros(template):
        return []
    of_plug_ins, read = template.all_functions().keys() - template.functions.keys(), NamesRead()
    # A default is data, whatever it looks like.
    sections = [value for name, value in template.data.items() if name != template.parameters_section]
    for function, arguments in calls_in(sections):
        if function in ("get_param", "Ref", "Fn::ValueOf"):
            read.add(arguments)
        elif function == "Fn::Sub":
            _add_substituted(arguments, read)
        elif function in of_plug_ins:
            read.add_any()
    return [(name, parameter.where) for name, parameter in template.parameters.items() if name not in read]


def _add_substituted(arguments: Any, read: NamesRead) -> None:
    from heat_like.template.cfn.aws_functions import split_at_variables

    text, *rest = arguments if isinstance(arguments, list) and arguments else [arguments]
    if not isinstance(text, str):
        read.add_any()
        return
    own = rest[0] if rest and isinstance(rest[0], dict) else {}
    for piece in split_at_variables(text)[1::2]:
        if not piece.startswith("!") and piece.strip() not in own:
            read.add(piece.strip())


def _has_macros(template: Template) -> bool:
    """A macro may read any parameter."""
    if template.language != "cfn" or "Transform" not in template.text:
        return False
    from heat_like.template.cfn.aws_functions import LANGUAGE_EXTENSIONS, declared_transforms

    is_declared = any(name != LANGUAGE_EXTENSIONS for name in declared_transforms(template.data))
    return is_declared or any("Fn::Transform" in found for found in maps_in(template.data))
