"""Writes a translation as one self-contained Ansible playbook, which creates or deletes."""

import json
import re
from typing import Any

from heat_like.template.problems import Problem, Report
from heat_like.translate.exporters.ansible import ledger, operations, walks
from heat_like.translate.exporters.ansible.context import Context, templates
from heat_like.translate.exporters.ansible.document import Task, as_name, braced, check, dump, task
from heat_like.translate.exporters.ansible.inputs import HIDDEN_INPUTS, Inputs
from heat_like.translate.exporters.ansible.keywords import check_extra
from heat_like.translate.exporters.contract import Exporter, Request
from heat_like.translate.steps import Operation, Translation

_LONGEST_NAME_BYTES = 200


class Ansible(Exporter):
    can_delete = True
    takes_extra = True

    def export(self, translation: Translation, request: Request, report: Report) -> str:
        own, name = report.fresh(), request.cluster_name
        check_extra(request.extra, own)
        if re.search(r"[/\\]", name) or not name.isprintable() or len(name.encode()) > _LONGEST_NAME_BYTES:
            own.error(Problem("--cluster-name must be usable in a file's name: short, on one line, with no slash"))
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
    tasks += [*inputs.reading(), *_in_private_folder(steps)]
    verb = "Delete" if deletes else "Create"
    title = f"{verb} the cluster {context.request.cluster_name} on {translation.provider.title}"
    texts = {"hl_texts": context.expressions.texts} if context.expressions.texts else {}
    play = {"name": as_name(title), "hosts": "localhost", "connection": "local", "gather_facts": False}
    # The machinery comes last, so that the steps are what a reader sees first.
    variables = inputs.defaults | texts | templates(context.catalog.variables) | context.variables
    comment = [f"{title}. Written by heat-like; its ids are kept in {ledger.file_name(context)}."]
    comment += ["", *translation.description.strip().splitlines()] if translation.description.strip() else []
    return dump([*comment, *inputs.comment], play | {"tasks": tasks, "vars": variables})


def _in_private_folder(tasks: list[Task]) -> list[Task]:
    """The results of jobs are files, and may hold what a cloud makes up, such as a server's password."""
    facts = {
        "ansible_python_interpreter": braced("ansible_playbook_python"),
        # An unbuffered Python would read a module from its pipe a byte at a time.
        "ansible_pipelining": braced("not lookup('ansible.builtin.env', 'PYTHONUNBUFFERED')"),
    }
    folder = {"state": "directory", "prefix": "heat-like-"}
    removal = {"path": braced("hl_folder.path"), "state": "absent"}
    return [
        task("Run modules with Ansible's own Python", "set_fact", facts),
        task("Make a private folder", "tempfile", folder, register="hl_folder", changed_when=False),
        task("Keep the results of jobs there", "set_fact", {"ansible_async_dir": braced("hl_folder.path")}),
        {
            "name": "Take the steps",
            "block": tasks,
            "always": [task("Remove the private folder", "file", removal, changed_when=False)],
        },
    ]
