"""The file of ids. While a playbook runs, `hl_steps` holds its records, one for each step that has been reached.

A resource's record has its attributes, and:
- `uid`, by which it is deleted, and `former`, those of the objects that the step made before;
- `key`, by which its object is found, and `is_pending` from when that was free until the module has answered;
- `is_foreign` if the object is only used, as are the `spare` ones that were there for the taking.
"""

from heat_like.translate.exporters.ansible.context import Context
from heat_like.translate.exporters.ansible.document import Task, Template, braced, check, task
from heat_like.translate.steps import Step

# These read the variables of the task that uses them: hl_step, hl_key, hl_matching, hl_spare and hl_values.
_RECORD = {
    "hl_record": braced("hl_steps.get(hl_step, {})"),
    "hl_owned": braced(
        "hl_record.former | default([])"
        " + ([hl_record.uid] if 'uid' in hl_record and not hl_record.is_foreign | default(false) else [])"
    ),
}
_CLAIMING = {
    "hl_claim": Template("""\
{%- set resumes = hl_record.is_pending | default(false) and hl_record.key == hl_key -%}
{%- set spare = hl_spare | select('in', hl_record.spare if resumes else hl_spare) | reject('in', hl_owned) | list -%}
{%- set own = hl_matching | reject('in', spare) | list -%}
{%- set taken = [] if resumes else own | reject('in', hl_owned + [hl_record.get('uid')]) | list -%}
{%- if hl_record.get('uid') in hl_matching and not resumes -%}
  {%- set record = hl_record | combine({'key': hl_key}) -%}
{%- else -%}
  {%- set record = {'key': hl_key, 'is_pending': true, 'spare': spare, 'former': (hl_owned + own) | unique | list} -%}
{%- endif -%}
{{- {'taken': taken, 'record': record | combine({'uid': own[0]} if own and 'uid' not in record else {})} -}}"""),
    "hl_made": Template("""\
{%- set uid = hl_values.uid -%}
{%- set stays_foreign = uid == hl_record.get('uid') and hl_record.is_foreign | default(false) -%}
{%- set is_foreign = hl_values.is_foreign | default(false) or stays_foreign or uid in hl_record.spare | default([]) -%}
{{- hl_values | combine({'key': hl_key, 'is_foreign': is_foreign and uid not in hl_owned,
                         'former': hl_owned | reject('eq', uid) | list}) -}}"""),
}
_CONTENT = (
    "{'provider': hl_provider, 'inputs': hl_inputs, 'steps': hl_steps, 'undone': hl_undone, 'outputs': hl_outputs}"
)


def file_name(context: Context) -> str:
    return f"id_vars_{context.request.cluster_name}.yaml"


def opening(context: Context) -> list[Task]:
    of, name = context.expressions.of, file_name(context)
    # Modules run in the playbook's folder, and filters in the current one.
    context.variables |= {
        "hl_provider": context.translation.provider.name,
        "hl_file": braced(f"'.' | realpath ~ '/' ~ {of(name)}"),
        "hl_saved": braced("(lookup('ansible.builtin.file', hl_file) | from_yaml or {}) if hl_file is exists else {}"),
        "hl_content": braced(_CONTENT),
        **_RECORD,
        **({} if context.request.deletes else _CLAIMING),
    }
    facts = {
        "hl_steps": braced("hl_saved.steps | default({})"),
        "hl_undone": braced("hl_saved.undone | default([])") if context.request.deletes else [],
        "hl_outputs": braced("hl_saved.outputs | default({})"),
    }
    return [
        check(
            f"Check that {name} is this provider's",
            "hl_saved is mapping and hl_saved.provider | default(hl_provider) == hl_provider",
            "hl_file ~ ' is not that of a cluster on ' ~ hl_provider ~ ': choose another --cluster-name'",
        ),
        task(f"Read {name}", "set_fact", facts, no_log=True),
    ]


def recording(step: Step, name: str, record: str, variables: dict[str, object], when: str | None = None) -> Task:
    facts = {"hl_steps": braced(f"hl_steps | combine({{hl_step: {record}}})")}
    return task(name, "set_fact", facts, vars={"hl_step": step.name, **variables}, when=when, no_log=True)


def forgetting(context: Context, steps: list[Step], when: str | None = None) -> Task:
    names = [step.name for step in steps]
    rest = f"hl_steps | dict2items | rejectattr('key', 'in', {context.expressions.of(names)}) | list | items2dict"
    return task(f"Forget {', '.join(names)}", "set_fact", {"hl_steps": braced(rest)}, when=when, no_log=True)


def saving(context: Context) -> Task:
    arguments = {"content": braced("hl_content | to_nice_yaml(indent=2)"), "dest": braced("hl_file"), "mode": "0600"}
    # `diff` would show the hidden outputs, and `no_log` would hide why a folder cannot be written.
    keywords = {"when": "hl_content != hl_saved", "changed_when": False, "diff": False, "no_log": context.no_log}
    return task(f"Write {file_name(context)}", "copy", arguments, **keywords)


def closing(context: Context) -> list[Task]:
    left = "hl_steps | dict2items | selectattr('value.key', 'defined') | map(attribute='key') | list"
    message = f"hl_file ~ ' is kept: this playbook was made from a template without ' ~ {left} | join(', ')"
    return [
        check("Check that nothing is left", f"{left} | length == 0", message),
        task(
            f"Remove {file_name(context)}", "file", {"path": braced("hl_file"), "state": "absent"}, changed_when=False
        ),
    ]
