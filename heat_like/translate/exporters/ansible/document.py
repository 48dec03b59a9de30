"""A playbook as YAML, in which only a `Template` is ever evaluated."""

import re
from typing import Any, TypeAlias

import yaml

Task: TypeAlias = dict[str, Any]

_TEXT = "tag:yaml.org,2002:str"


class Template(str):
    """Jinja, or a condition."""


def braced(expression: str) -> Template:
    return Template(f"{{{{ {expression} }}}}")


def task(name: str, module: str, arguments: Any, **keywords: Any) -> Task:
    """Keywords that are None are left out."""
    given = {key: value for key, value in keywords.items() if value is not None}
    if isinstance(given.get("when"), str):
        given["when"] = Template(given["when"])
    module = module if "." in module else f"ansible.builtin.{module}"
    return {"name": as_name(name), module: arguments, **given}


def check(name: str, condition: str, message: str, **keywords: Any) -> Task:
    """Both are expressions."""
    return task(name, "assert", {"that": Template(condition), "fail_msg": braced(message), "quiet": True}, **keywords)


def as_name(text: str) -> str:
    return _one_line(text).replace("{", "(").replace("}", ")")


def _one_line(text: str) -> str:
    return "".join(character if character.isprintable() else " " for character in text)


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True

    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, False)

    def represent_template(self, text: str) -> yaml.ScalarNode:
        return self.represent_scalar(_TEXT, str(text), "|" if "\n" in text else '"' if text[:1] == "{" else None)

    def represent_text(self, text: str) -> yaml.ScalarNode:
        # From ansible-core 2.19, the tag makes "1" a number, and before that it empties a nested value. So it goes
        # on single texts, and only on those that could be or become a template: none of them looks like a number.
        tag = "!unsafe" if "{" in text or text.startswith("#jinja2:") else _TEXT
        has_odd_breaks = re.search("[\x85\u2028\u2029]", text)
        style = "|" if "\n" in text and not has_odd_breaks else '"' if has_odd_breaks or tag != _TEXT else None
        return self.represent_scalar(tag, text.encode(errors="replace").decode(), style)


_Dumper.add_representer(Template, _Dumper.represent_template)
_Dumper.add_representer(str, _Dumper.represent_text)


def dump(comment: list[str], play: dict[str, Any]) -> str:
    head = "".join(f"# {_one_line(line)}".rstrip() + "\n" for line in comment)
    return head + yaml.dump([play], Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=2**20)
