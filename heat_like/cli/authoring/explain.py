"""`explain`: where a value comes from, as a tree."""

import json
from argparse import Namespace
from collections.abc import Iterator
from typing import Any

from heat_like.cli import formats
from heat_like.cli.flags.values import check_file_or_stack
from heat_like.cli.main import FAILURE
from heat_like.cli.terminal import printable
from heat_like.explain.form import UNKNOWN_TEXT, Explanation
from heat_like.secrecy import MASK
from heat_like.sources.names import as_typed

_WIDTH_AT_THE_TOP, _WIDTH = 2000, 100


def explain(arguments: Namespace) -> int:
    words = [word for word in (arguments.template, arguments.path) if word is not None]
    if len(words) != (2 if arguments.stack is None else 1):
        arguments.misuse("give a FILE and a PATH, or --stack STACK and a PATH")
    check_file_or_stack(arguments)
    explanation = _of_file(arguments) if arguments.stack is None else _of_stack(arguments, words[0])
    if explanation is None:
        return FAILURE
    steps = [explanation]
    for step in steps:
        steps += step["sources"]
        if "file" in step:
            step["file"] = as_typed(step["file"])
    if arguments.format == "json":
        formats.print_data(explanation, "json")
    else:
        print("\n".join(_lines(explanation)))
        if any("left_out" in step for step in steps):
            print("To see what is left out, explain a longer path, or one of those above.")
    return 0


def _of_file(arguments: Namespace) -> Explanation | None:
    from heat_like.cli.authoring.opening import open_template
    from heat_like.config import read_limits
    from heat_like.explain.explainer import explain_template

    opened = open_template(arguments.template, arguments, read_limits(arguments.config_file))
    return opened and explain_template(opened.inputs, opened.plan, arguments.path)


def _of_stack(arguments: Namespace, path: str) -> Explanation:
    from heat_like.cli.session import connect

    with connect(arguments) as session:
        return session.client.explain_stack(arguments.stack, path)


def _lines(top: Explanation) -> Iterator[str]:
    pending: list[tuple[Explanation | int, str, str]] = [(top, "", "")]
    while pending:
        step, branch, indent = pending.pop()
        if isinstance(step, int):
            yield f"{branch}... {step} more"
            continue
        yield branch + printable(_line(step, _WIDTH_AT_THE_TOP if step is top else _WIDTH)).replace("\n", "\\n")
        below: list[Explanation | int] = [*step["sources"]]
        if below and "left_out" in step:
            below.append(step["left_out"])
        for number, source in enumerate(reversed(below)):
            pending.append((source, indent + ("├─ " if number else "└─ "), indent + ("│  " if number else "   ")))


def _line(step: Explanation, width: int) -> str:
    subject = " ".join(filter(None, [step["name"], _text(step["arguments"], _WIDTH) if "arguments" in step else ""]))
    if "part" in step:
        subject += f", at {step['part']}"
    if "error" in step:
        subject = f"{subject} fails: {step['error']}".strip()
    elif "value" in step:
        subject = " = ".join(filter(None, [subject, _text(step["value"], width)]))
    remarks = [step.get("note"), f"{step['file']}:{step['line']}" if "file" in step else ""]
    remarks.append("see above" if step.get("is_repeated") else "")
    remarks.append("sources left out" if "left_out" in step and not step["sources"] else "")
    role = f"{step['role']}: " if "role" in step else ""
    return (role + subject).rstrip() + (f"  ({', '.join(filter(None, remarks))})" if any(remarks) else "")


def _text(value: Any, width: int) -> str:
    text = json.dumps(value, ensure_ascii=False)
    for stand_in in (MASK, UNKNOWN_TEXT):
        text = text.replace(f'"{stand_in}"', stand_in)
    return text if len(text) <= width else f"{text[: width - 3]}..."
