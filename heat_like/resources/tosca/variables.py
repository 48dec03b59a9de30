"""Inputs as the environment variables of a script, and its outputs as it reports them."""

import json
import re
from contextlib import suppress
from typing import Any

from heat_like.resources.contract import StepFailed
from heat_like.template.loading.json_text import strict_json

_DEEPEST_OUTPUT = 100
INPUTS_FILE = "HEAT_LIKE_INPUTS"

# A shell runs, computes or refuses what is assigned to these.
_RESERVED = re.compile(
    r"_|BASH(_\w+|OPTS|PID)?|SHELLOPTS|PS[0-4]|PROMPT_COMMAND|MAIL(PATH|CHECK)|IFS|OPTIND|S?RANDOM|SECONDS|HISTCMD"
    r"|LINENO|E?UID|PPID|GROUPS|ZDOTDIR|HEAT_LIKE_(INPUTS|OUTPUTS|PRELUDE)"
)
# Linux takes 128 KiB for one variable and, by default, 2 MiB for all of them together with the arguments.
_LARGEST_VARIABLE, _LARGEST_ENVIRONMENT = 2**17 - 1, 2**20


def variable_name(name: str) -> str:
    return re.sub(r"^(?![A-Za-z_])", "_", re.sub(r"\W", "_", name, flags=re.ASCII))


def environment(inputs: dict[str, Any], reads_file: bool) -> dict[str, str]:
    """An input that cannot be a variable is an error, unless the script reads the file that has them all."""
    variables: dict[str, str] = {}
    room = _LARGEST_ENVIRONMENT
    for name, value in sorted(inputs.items(), key=lambda item: variable_name(item[0]) != item[0]):
        variable = variable_name(name)
        text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
        size = len(f"{variable}={text}".encode(errors="replace"))
        if variable in variables:
            fault = f"another input is already the variable {variable}"
        elif _RESERVED.fullmatch(variable) or (variable == "ENV" and re.search("[$`]", text)):
            fault = f"the shell gives {variable} a meaning of its own"
        elif "\0" in text:
            fault = "it holds a NUL character"
        elif size > min(_LARGEST_VARIABLE, room):
            fault = "it is too large"
        else:
            variables[variable] = text
            room -= size
            continue
        if not reads_file:
            raise StepFailed(
                f'the input "{name}" cannot be an environment variable: {fault}; '
                f"the script can read it from the JSON file ${INPUTS_FILE}"
            )
    return variables


def reported_outputs(report: bytes, expected: list[str]) -> dict[str, Any]:
    """`report` has NAME=value and a NUL for each shell variable, another NUL, and then the script's outputs file."""
    captured, _, written = ("\0" + report.decode(errors="replace")).partition("\0\0")
    variables = dict(entry.partition("=")[::2] for entry in captured.split("\0"))
    outputs = {name: variables[variable_name(name)] for name in expected if variable_name(name) in variables}
    return outputs | _written_outputs(written.removeprefix("\ufeff"))


def _written_outputs(text: str) -> dict[str, Any]:
    if text.lstrip().startswith("{"):
        try:
            outputs: dict[str, Any] = json.loads(text)
            json.dumps(outputs, allow_nan=False)
        except (ValueError, RecursionError) as error:
            raise StepFailed(f"what the script wrote to $HEAT_LIKE_OUTPUTS is not valid JSON: {error}") from None
        return outputs
    lines = [line for line in re.split(r"\r?\n", text) if line.strip()]
    if any("=" not in line for line in lines):
        raise StepFailed("what the script wrote to $HEAT_LIKE_OUTPUTS is neither a JSON object nor lines of NAME=value")
    return dict(line.partition("=")[::2] for line in lines)


def typed(value: Any) -> Any:
    """A script's output, which is always text, read as JSON for an attribute of another type."""
    if isinstance(value, str):
        with suppress(ValueError, RecursionError):
            return strict_json(value, _DEEPEST_OUTPUT)
    return value
