"""Writes a translation as one self-contained Ansible playbook, which creates or deletes."""

import json
from typing import Any

from heat_like.template.problems import Report
from heat_like.translate.exporters.ansible import ledger, operations, walks
from heat_like.translate.exporters.ansible.context import Context, templates
from heat_like.translate.exporters.ansible.document import Task, as_name, braced, check, dump, task
from heat_like.translate.exporters.ansible.inputs import HIDDEN_INPUTS, Inputs
from heat_like.translate.exporters.ansible.keywords import check_extra
from heat_like.translate.exporters.contract import Exporter, Request
from heat_like.translate.steps import Operation, Translation


class Ansible(Exporter):
    can_delete = True
    takes_extra = True

    def export(self, translation: Translation, request: Request, report: Report) -> str:
        own = report.fresh()
        check_extra(request.extra, own)
        for step in translation.steps.values():
            own.error(*operations.faults(step) if isinstance(step, Operation) else ())
        report.error(*own.errors)
        return "" if own.errors else _playbook(Context(translation, request), report)

    def command(self, path: str, request: Request) -> list[str]:
        return ["ansible-playbook", path]

    def environment(self, hidden_inputs: dict[str, Any]) -> dict[str, str]:
        return {HIDDEN_INPUTS: json.dumps(hidden_inputs)} if hidden_inputs else {}


def _playbook(context: Context, report: Report) -> str:
    translation, deletes, inputs = context.translation, context.request.deletes, Inputs(context)
    tasks = [check("Refuse check mode", "not ansible_check_mode", "'a step needs the ids of those before it'")]
    tasks += ledger.opening(context)
    if deletes:
        tasks.append(task("End if nothing was created", "meta", "end_play", when="hl_file is not exists"))
    steps = walks.down(context) if deletes else walks.up(context, report)
    if any(isinstance(step, Operation) and step.is_undoing == deletes for step in context.steps.values()):
        steps.insert(0, operations.installing(context))
    tasks += [*inputs.reading(), *_preparing(), *steps]
    removal = {"path": braced("hl_folder.path"), "state": "absent"}
    texts = {"hl_texts": context.expressions.texts} if context.expressions.texts else {}
    block = {
        "name": "Take the steps",
        # An unbuffered Python would read a module from its pipe a byte at a time.
        "environment": {"PYTHONUNBUFFERED": ""},
        "block": tasks,
        "always": [
            task("Remove the private folder", "file", removal, changed_when=False, when="hl_folder.path is defined")
        ],
        # Last, so that the inputs and the steps are what a reader sees first.
        "vars": texts | templates(context.catalog.variables) | context.variables,
    }
    verb = "Delete" if deletes else "Create"
    title = f"{verb} the cluster {context.request.cluster_name} on {translation.provider.title}"
    comment = [f"{title}. Written by heat-like; its ids are kept in {ledger.file_name(context)}."]
    comment += ["", *translation.description.strip().splitlines()] if translation.description.strip() else []
    play = {"name": as_name(title), "hosts": "localhost", "connection": "local", "gather_facts": False}
    return dump([*comment, *inputs.comment], play | {"vars": inputs.defaults, "tasks": [block]})


def _preparing() -> list[Task]:
    facts = {"ansible_python_interpreter": braced("ansible_playbook_python"), "ansible_pipelining": True}
    folder = {"state": "directory", "prefix": "heat-like-"}
    return [
        task("Run modules with Ansible's own Python", "set_fact", facts),
        # The results of jobs are files, and may hold what a cloud makes up, such as a server's password.
        task("Make a private folder", "tempfile", folder, register="hl_folder", changed_when=False),
        task("Keep the results of jobs there", "set_fact", {"ansible_async_dir": braced("hl_folder.path")}),
    ]
