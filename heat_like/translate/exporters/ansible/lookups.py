"""The tasks of a look-up: list the cloud's objects, and choose among those that fit."""

from typing import Any

from heat_like.translate.exporters.ansible import ledger
from heat_like.translate.exporters.ansible.catalog import filled
from heat_like.translate.exporters.ansible.context import Context, templates
from heat_like.translate.exporters.ansible.document import Task, Template, braced, check, task
from heat_like.translate.exporters.ansible.jobs import Job
from heat_like.translate.steps import Lookup

# A block holds another if its bits begin the other's. Ansible's filters for addresses would need netaddr.
_BITS = """\
{%- macro bits(block) -%}
  {%- set address, _, length = (block | string).partition('/') -%}
  {%- set head, _, tail = address.partition('::') -%}
  {%- set head, tail = head.split(':') | select | list, tail.split(':') | select | list -%}
  {%- set groups = head + ['0'] * (8 - (head + tail) | length) + tail -%}
  {%- set numbers = groups | map('int', 0, 16) if ':' in address else address.split('.') | map('int') -%}
  {%- set form = '{:016b}' * 8 if ':' in address else '{:08b}' * 4 -%}
  {{- ('six ' if ':' in address else 'four ') ~ form.format(*(numbers | list + [0] * 4))[:length | int(128)] -}}
{%- endmacro -%}
"""


class LookupTasks:
    def __init__(self, context: Context, step: Lookup) -> None:
        self._context, self._step, self._rule = context, step, context.catalog.lookups[step.kind]
        self._title = f"{step.kind} of {step.node}"
        self._words = {"RESULT": context.names.make(f"hl_found_{step.name}"), "OBJECT": "one", "WANTED": "hl_wanted"}
        if "BESIDE" in self._rule["objects"] or (step.holds is not None and "beside" in self._rule):
            self._words["BESIDE"] = context.names.make(f"hl_beside_{step.name}")

    @property
    def faults(self) -> list[str]:
        needed = {"text": "words" if self._step.words else "", "blocks": "an address" * (self._step.holds is not None)}
        return [
            f"no {self._step.kind} can be found by {by}" for key, by in needed.items() if by and key not in self._rule
        ]

    def listing(self) -> list[Job]:
        jobs = [self._listing(f"List what may be the {self._title}", self._rule, self._words["RESULT"])]
        if register := self._words.get("BESIDE"):
            jobs.append(self._listing(f"List more for the {self._title}", self._rule["beside"], register))
        return jobs

    def choosing(self) -> list[Task]:
        context, step = self._context, self._step
        variables = {"hl_step": step.name, "hl_wanted": self._wanted()}
        start = context.expressions.of(f'the node "{step.node}": no {step.kind.replace("_", " ")} fits ')
        wanted = "'what is hidden'" if context.hides(step) else "hl_wanted | to_json(ensure_ascii=false)"
        facts = {"hl_fitting": Template(self._fitting())}
        return [
            task(f"Choose the {self._title}", "set_fact", facts, vars=variables, no_log=context.hides(step)),
            check(
                f"Check that the {self._title} was found",
                "hl_fitting | length > 0",
                f"{start} ~ {wanted}",
                vars=variables,
            ),
            ledger.recording(step, f"Record the {self._title}", "hl_fitting[0].found", {}),
        ]

    def _listing(self, name: str, rule: dict[str, Any], register: str) -> Job:
        context, arguments = self._context, templates(rule.get("arguments", {}), **self._words)
        variables = {"hl_wanted": self._wanted()} if "hl_wanted" in str(arguments) else None
        keywords = {"vars": variables, "register": register, "no_log": context.hides(self._step)}
        own = task(name, rule["module"], arguments | context.connection(self._step), **keywords)
        return Job(own, can_detach=context.catalog.is_parallel)

    def _wanted(self) -> Any:
        given = {name: value for name in Lookup.value_fields if (value := getattr(self._step, name))}
        return self._context.expressions.data(given) or braced("{}")

    def _fitting(self) -> str:
        """The best first. What an earlier run chose stays the best while it fits, so a new image changes nothing."""
        rule, step = self._rule, self._step
        found = ", ".join(f"'{name}': {self._filled(snippet)}" for name, snippet in rule["attributes"].items())
        rank = [f"{self._filled(rule['attributes']['id'])} != chosen", *map(self._filled, rule.get("order", ()))]
        newest = self._filled(rule.get("newest", "0"))
        keep = f"fitting.append({{'found': {{{found}}}, 'rank': [{', '.join(rank)}], 'time': {newest}}})"
        body = f"  {{%- set _ = {keep} -%}}\n"
        if step.holds is not None:
            holds = "wanted.holds is none or bits(wanted.holds).startswith(bits(block))"
            body = f"  {{%- for block in {self._filled(rule['blocks'])} if {holds} -%}}\n  {body}  {{%- endfor -%}}\n"
        conditions = "".join(f"\n    {'and' if index else 'if'} {one}" for index, one in enumerate(self._conditions()))
        return (
            f"{_BITS if step.holds is not None else ''}"
            "{%- set wanted, chosen, fitting = hl_wanted, hl_record.get('id'), [] -%}\n"
            f"{{%- for one in ({self._filled(rule['objects'])}){conditions} -%}}\n{body}{{%- endfor -%}}\n"
            "{{- (fitting | sort(attribute='time', reverse=true) | sort(attribute='rank'))[:1] -}}"
        )

    def _conditions(self) -> list[str]:
        """A criterion that turns out to be null is none."""
        conditions, member = [], self._context.expressions.member
        for name in self._step.equal:
            field, wanted = self._field(name), f"{member('wanted.equal', name)} | default(none)"
            if name in self._rule.get("among", ()):
                conditions.append(f"({wanted}) in [none] + {field}")
            else:
                conditions.append(f"(({wanted}) in [none, {field}] or {wanted} | string == {field} | string)")
        for name in self._step.at_least:
            conditions.append(f"{self._field(name)} | float >= {member('wanted.at_least', name)} | default(0) | float")
        for index in range(len(self._step.words)):
            word = f"wanted.words[{index}]"
            conditions.append(
                f"({word} is none or {word} | string | lower in {self._filled(self._rule['text'])} | lower)"
            )
        return conditions

    def _field(self, name: str) -> str:
        snippet = self._rule.get("fields", {}).get(name) or self._rule["attributes"].get(name)
        return self._filled(snippet) if snippet else f"one.get({self._context.expressions.of(name)})"

    def _filled(self, snippet: str) -> str:
        return f"({filled(snippet.strip(), **self._words | {'WANTED': 'wanted'})})"
