"""The inputs of a topology, as the parameters of its stack."""

import json
from functools import partial
from typing import Any

from heat_like.template.evaluator.function import BadValue
from heat_like.template.inputs.parameters import Parameter, to_json
from heat_like.template.loading.source import Where
from heat_like.template.tosca.snippets import Written
from heat_like.template.tosca.typesystem.fields import Field
from heat_like.template.tosca.typesystem.values import Fitter, Misfit

_KINDS = {"integer": "number", "float": "number", "boolean": "boolean"} | dict.fromkeys(
    ("", "list", "map", "range"), "json"
)


def as_parameter(name: str, field: Field, written: Written) -> Parameter:
    return Parameter(
        name,
        _KINDS.get(field.primitive, "string") if field.type else "any",
        field.where,
        partial(_convert, field),
        field.default and field.default.value,
        str(field.default.where.path[-1]) if field.default else "default",
        hidden=field.is_hidden,
        description=str(written.get("description").value or ""),
        is_required=False,  # as in xOpera, an input is missed only where it is read
        is_text=field.primitive in ("string", "version"),
    )


def _convert(field: Field, value: Any) -> Any:
    """A command line gives only text, so text is read as JSON where a list or a map is wanted."""
    if field.primitive == "string" and isinstance(value, bool | int | float):
        value = json.dumps(value)
    elif field.type and _KINDS.get(field.primitive) == "json" and str(value).lstrip().startswith(("[", "{")):
        value = to_json(value)
    try:
        return Fitter(lambda default: default.value, None).fit(value, field)
    except Misfit as misfit:
        error = misfit.error
        if misfit.path and not field.is_hidden:
            inside = Where(field.where.source, misfit.path).dotted
            error = BadValue(f"at {inside}: {error.describe(False)}")
        raise error from None
