"""The tasks of a resource: find what has its name, claim that name, call the module, and delete by id."""

import re
from dataclasses import dataclass
from typing import Any, NoReturn

from heat_like.template.evaluator.function import BadValue
from heat_like.translate.exporters.ansible import ledger
from heat_like.translate.exporters.ansible.catalog import LABEL, filled
from heat_like.translate.exporters.ansible.context import Context, templates
from heat_like.translate.exporters.ansible.document import Task, Template, braced, check, task
from heat_like.translate.exporters.ansible.jobs import Job
from heat_like.translate.inputs import Settler
from heat_like.translate.mapping.language import evaluate, holds
from heat_like.translate.steps import Lookup, Resource, Translation
from heat_like.translate.values import Attribute, Jinja, Value, call


class _Unsettled(Settler):
    """Inputs stay variables: a flag counts as given, whatever its value."""

    def kind_of(self, value: Value) -> None:
        return None


@dataclass
class _Scope:
    settler: Settler
    arguments: dict[str, Value]
    translation: Translation

    def read(self, path: list[str]) -> Value:
        value = self.arguments.get(path[0])
        if path[1:] and isinstance(value, Attribute):
            return Attribute(value.step, path[1]) if path[1] in self._attributes(value.step) else None
        return None if path[1:] and isinstance(value, Jinja) else call("pick", [value, *path[1:]])

    def _attributes(self, name: str) -> list[str]:
        step, provider = self.translation.steps[name], self.translation.provider
        if isinstance(step, Lookup):
            return provider.lookup_attributes(step.kind)
        return provider.attributes(step.type) if isinstance(step, Resource) else []

    def within(self, item: Value, index: int) -> NoReturn:
        raise BadValue("ansible.yaml has no $each")


class ResourceTasks:
    def __init__(self, context: Context, step: Resource) -> None:
        self._context, self._step, self._rule = context, step, context.catalog.types[step.type]
        self._of, self._record = context.expressions.of, context.expressions.record(step.name)
        self._found = context.names.make(f"hl_found_{step.name}")
        self._result = step.name if step.name in context.registered else context.names.make(f"hl_of_{step.name}")
        self._title = f"{step.type} {step.name}"
        label = re.sub("[^a-z0-9]+", "-", f"{context.request.cluster_name}-{step.name}".lower()).strip("-")
        self._scope = _Scope(
            _Unsettled(context.translation.inputs), step.arguments | {LABEL: label}, context.translation
        )
        if (instead := self._rule.get("instead")) and holds(instead, self._scope):
            self._rule = self._rule | instead

    @property
    def can_be_found(self) -> bool:
        return "find" in self._rule

    @property
    def goes_with_another(self) -> bool:
        holder = self._step.arguments.get(self._rule["delete"].get("goes_with", ""))
        return isinstance(holder, Attribute) and isinstance(self._context.steps[holder.step], Resource)

    def finding(self) -> Job:
        reads_key = "KEY" in str(self._rule["find"].get("arguments"))
        return self._finding("hl_key", vars={"hl_key": self._key()} if reads_key else None)

    def claiming(self) -> list[Task]:
        find = self._rule["find"]
        spare = braced(self._uids(find["spare"], "hl_key")) if "spare" in find else []
        matching = braced(self._uids(find.get("matching"), "hl_key"))
        variables = {"hl_key": self._key(), "hl_matching": matching, "hl_spare": spare}
        ledger_file = ledger.file_name(self._context)
        start = f'the node "{self._step.node}": its {self._step.type} would take over '
        end = f", which has the same name or place and is not in {ledger_file}. Rename or delete one of them."
        taken = "'an object'" if self._context.hides(self._step) else "hl_claim.taken | join(', ')"
        return [
            check(
                f"Check that {self._title} takes nothing over",
                "hl_claim.taken | length == 0",
                f"{self._of(start)} ~ {taken} ~ {self._of(end)}",
                vars={"hl_step": self._step.name, **variables},
            ),
            ledger.recording(self._step, f"Claim {self._title}", "hl_claim.record", variables),
        ]

    def preparing(self) -> list[Job]:
        if not (before := self._rule.get("before")):
            return []
        keywords = {"vars": {"hl_key": self._key()}, "when": filled(before.get("when", "true"), KEY="hl_key")}
        return [self._job(f"Prepare {self._title}", before, templates(before["arguments"], KEY="hl_key"), **keywords)]

    def creating(self) -> Job:
        rule, step = self._rule, self._step
        given = {name: value for name, value in step.arguments.items() if name not in rule.get("drops", ())}
        usual = {name: value for name, value in self._evaluated("defaults").items() if given.get(name) is None}
        arguments = self._context.expressions.arguments(given | usual)
        special = self._special_arguments(given | usual)
        keywords: dict[str, Any] = {"vars": {"hl_key": self._key()}} if special or rule.get("only_if_missing") else {}
        if rule.get("only_if_missing"):
            keywords["when"] = f"{self._uids(rule['find'].get('matching'), 'hl_key')} | length == 0"
        job = self._job(f"Create {self._title}", rule, arguments | special, **keywords)
        read = rule["attributes"] | {"uid": rule.get("uid", rule["attributes"]["id"])}
        made = filled(rule["object"], RESULT=self._result)
        values = [f"'{name}': {filled(snippet, OBJECT=made)}" for name, snippet in read.items()]
        if not self.can_be_found:
            values.append(f"'is_foreign': {self._result} is not changed")
        variables = {"hl_key": self._key(), "hl_values": braced(f"{{{', '.join(values)}}}")}
        job.then = [ledger.recording(step, f"Record {self._title}", "hl_made", variables), ledger.saving(self._context)]
        return job

    def finding_again(self, is_needed: bool = False) -> Job:
        """On the way down, the ids will do unless a run was cut short, or the module needs more."""
        is_always = is_needed or "gives_back" in self._rule or self._rule["delete"].get("takes_objects")
        when = f"{self._record} is defined" if is_always else f"{self._record}.is_pending | default(false)"
        return self._finding(f"{self._record}.key", when=when)

    @property
    def is_there(self) -> str:
        """A condition, for after `finding_again`."""
        return f"{self._record}.uid | default(none) in {self._uids(None, f'{self._record}.key')}"

    def giving_back(self) -> list[Job]:
        if not (rule := self._rule.get("gives_back")):
            return []
        words = {"RECORD": self._record, "OBJECTS": self._objects(None, f"{self._record}.key")}
        when = f"{self._record}.is_foreign | default(false) and {filled(rule.get('when', 'true'), **words)}"
        return [self._job(f"Give back {self._title}", rule, templates(rule["arguments"], **words), when=when)]

    def deleting(self) -> Job:
        delete, key = self._rule["delete"], f"{self._record}.key"
        targets = "hl_owned"
        if find := self._rule.get("find", {}):
            claimed = f"{self._uids(find.get('matching'), key)} | reject('in', hl_record.spare) | list"
            targets = f"(hl_owned + ({claimed} if hl_record.is_pending | default(false) else [])) | unique | list"
        if delete.get("takes_objects"):
            objects = filled(find["objects"], RESULT=self._found, KEY=key)
            targets = f"{objects} | selectattr('{find['uid']}', 'in', {targets}) | list"
        keywords: dict[str, Any] = {"loop": braced(f"({targets}) if hl_record else []")}
        if delete.get("takes_objects"):
            keywords["loop_control"] = {"label": braced(f"item.{find['uid']}")}
        if gone := delete.get("gone"):
            said = f"{self._result}.msg | default('')"
            keywords["failed_when"] = Template(f"{self._result} is failed and {said} is not search({self._of(gone)})")
        arguments = {"state": "absent"} | templates(delete.get("arguments", {}), KEY=key)
        module = {"module": delete.get("module", self._rule["module"])}
        job = self._job(f"Delete {self._title}", module, arguments, vars={"hl_step": self._step.name}, **keywords)
        job.may_skip = True
        job.then = [ledger.forgetting(self._context, [self._step]), ledger.saving(self._context)]
        return job

    def _special_arguments(self, given: dict[str, Value]) -> dict[str, Template]:
        """Those that depend on the object that is there."""
        special = {}
        if (name := self._rule.get("takes_uid_as")) and not _is_ordinary(given.get(name)):
            otherwise = f"hl_key.{name} | string" if given.get(name) is not None else "omit"
            special[name] = braced(f"{self._record}.uid | default({otherwise})")
        for name, condition in self._rule.get("leaves_out", {}).items():
            if given.get(name) is not None:
                objects = f"({self._objects(self._rule['find'].get('matching'), 'hl_key')} | list)"
                special[name] = braced(f"omit if {filled(condition, OBJECTS=objects, KEY='hl_key')} else hl_key.{name}")
        return special

    def _job(self, name: str, rule: dict[str, Any], arguments: dict[str, Any], **keywords: Any) -> Job:
        context, extra = self._context, self._context.request.extra
        keywords |= extra | {"register": self._result, "no_log": context.hides(self._step) or extra.get("no_log")}
        own = task(name, rule["module"], arguments | context.connection(self._step), **keywords)
        # On a job that has only been started, `retries` and the like would mean nothing.
        return Job(own, can_detach=context.catalog.is_parallel and not extra)

    def _finding(self, key: str, **keywords: Any) -> Job:
        context, find = self._context, self._rule["find"]
        arguments = templates(find.get("arguments", {}), KEY=key) | context.connection(self._step)
        keywords |= {"register": self._found, "no_log": context.hides(self._step)}
        keywords |= {"check_mode": True, "changed_when": False} if find.get("in_check_mode") else {}
        own = task(f"Look for {self._title}", find["module"], arguments, **keywords)
        return Job(own, can_detach=context.catalog.is_parallel and "check_mode" not in keywords)

    def _uids(self, selection: str | None, key: str) -> str:
        return f"{self._objects(selection, key)} | map(attribute='{self._rule['find']['uid']}') | list"

    def _objects(self, selection: str | None, key: str) -> str:
        find = self._rule["find"]
        objects = f"({filled(find['objects'], RESULT=self._found, KEY=key)})"
        return f"({filled(selection, OBJECTS=objects, KEY=key)})" if selection else objects

    def _key(self) -> Any:
        return self._context.expressions.data(self._evaluated("key"))

    def _evaluated(self, section: str) -> dict[str, Value]:
        return {name: evaluate(_with_jinja(rule), self._scope) for name, rule in self._rule.get(section, {}).items()}


def _with_jinja(rule: Any) -> Any:
    if isinstance(rule, dict):
        return {key: _with_jinja(item) for key, item in rule.items()}
    if isinstance(rule, list):
        return [_with_jinja(item) for item in rule]
    return Jinja(rule) if isinstance(rule, str) and "{{" in rule else rule


def _is_ordinary(name: Value) -> bool:
    return isinstance(name, str) and all(character.isalnum() or character in "_-." for character in name)
