"""The tasks that reach a machine over SSH."""

from typing import Any

from heat_like.translate.exporters.ansible import ledger
from heat_like.translate.exporters.ansible.context import Context
from heat_like.translate.exporters.ansible.document import Task, Template, braced, check, task
from heat_like.translate.steps import Host

_NAME, _IPV6 = "[A-Za-z0-9_][A-Za-z0-9_.-]*", "[0-9A-Fa-f]*:[0-9A-Fa-f]*:[0-9A-Fa-f:.]*"
# A dot stands for the opening bracket, which would need a backslash.
_ADDRESS = f"(({_NAME}|.{_IPV6}])(:[0-9]+)?|{_IPV6})$"

# The variables of the host `hl_host`; none for this machine. ssh keeps the first value that it gets for an option.
_LOGIN = Template("""\
{%- set address = hl_host.address | default('', true) | string | trim -%}
{%- set has_port = address.count(':') == 1 or ']:' in address -%}
{%- set user = lookup('ansible.builtin.env', 'ANSIBLE_REMOTE_USER') or hl_host.user -%}
{%- set alias = ' -o HostKeyAlias=' ~ hl_host.machine | quote if hl_host.machine else '' -%}
{%- set options = lookup('ansible.builtin.env', 'ANSIBLE_SSH_COMMON_ARGS') ~ ' -o StrictHostKeyChecking=accept-new' -%}
{{- {} if address in ['', 'localhost'] and not hl_host.machine else
    {'ansible_connection': 'ssh',
     'ansible_host': (address.rpartition(':')[0] if has_port else address).strip('[]'),
     'ansible_ssh_common_args': options ~ alias}
    | combine({'ansible_port': address.rpartition(':')[2] | int} if has_port else {})
    | combine({'ansible_user': user} if user else {}) -}}""")
_VARIABLES = ("ansible_connection", "ansible_host", "ansible_port", "ansible_user", "ansible_ssh_common_args")


def described(context: Context, step: Host) -> dict[str, Any]:
    """The variables of a task that reads `hl_login`."""
    context.variables |= {"hl_login": _LOGIN}
    return {"hl_host": context.expressions.data({name: getattr(step, name) for name in Host.value_fields})}


def followed(context: Context, names: list[str]) -> str:
    """An expression that changes when one of these steps is done anew."""
    return f"[{', '.join(f'{context.expressions.record(name)}.uid | default(none)' for name in names)}]"


def waiting(context: Context, step: Host, when: str | None = None) -> list[Task]:
    name, variables = context.names.make(f"hl_{step.name}"), described(context, step)
    keywords = {
        "vars": variables,
        "no_log": context.hides(step),
        "when": f"{f'{when} and ' if when else ''}hl_login != {{}}",
    }
    start = context.expressions.of(f'the node "{step.node}": its address is no host name or IP address')
    login = {variable: braced(f"hl_login.{variable} | default(omit)") for variable in _VARIABLES}
    patience = {"timeout": braced("lookup('ansible.builtin.env', 'HEAT_LIKE_SSH_WAIT') or 300"), "sleep": 2}
    return [
        check(
            f"Check the address of {step.node}",
            f"(hl_host.address or '') | trim is match('{_ADDRESS}')",
            start,
            **keywords,
        ),
        task(f"Add {step.name} to the inventory", "add_host", {"name": name, **login}, changed_when=False, **keywords),
        task(f"Wait for SSH on {step.name}", "wait_for_connection", patience, delegate_to=name, **keywords),
    ]


def recording(context: Context, step: Host) -> Task:
    uid = f"([hl_host.address, hl_host.machine] + {followed(context, step.follows)}) | to_json | hash('sha256')"
    return ledger.recording(step, f"Record {step.name}", f"{{'uid': {uid}}}", described(context, step))
