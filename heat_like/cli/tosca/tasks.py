"""`tosca notify` and `tosca run`: operations on demand, which leave the deployment's status alone."""

from argparse import Namespace

from heat_like.cli.flags.values import names_a_server
from heat_like.cli.session import Session, connect
from heat_like.cli.terminal import tell
from heat_like.cli.tosca import templates
from heat_like.cli.tosca.console import agrees, say
from heat_like.cli.tosca.following import follow
from heat_like.cli.tosca.project import Project, open_project
from heat_like.config import read_limits
from heat_like.errors import HeatLikeError
from heat_like.rpc.client import messages
from heat_like.sources.data_files import read_map
from heat_like.sources.gather import read_given
from heat_like.template.tosca.compiled.specs import Task


def notify(arguments: Namespace) -> None:
    task: Task = {"trigger": arguments.trigger}
    if arguments.notification is not None:
        task["inputs"] = {"notification": read_given(arguments.notification, read_limits(arguments.config_file))}
    if _names_a_stack(arguments):
        _run_on_stack(arguments, task)
        return
    with open_project(arguments, changes=True) as project:
        if project.stack is None:
            say(project.nothing_deployed)
            return
        _require_nodes(project)
        if project.status == "deployed" or agrees("The last command failed, so nodes may be missing.", arguments):
            _run(project, task)


def run(arguments: Namespace) -> None:
    name, operation = arguments.name, arguments.operation
    task: Task = {"workflow": name} if operation is None else {"node": name, "operation": operation}
    if arguments.inputs is not None:
        task["inputs"] = read_map(arguments.inputs, read_limits(arguments.config_file), "the inputs").data
    if _names_a_stack(arguments):
        _run_on_stack(arguments, task)
        return
    with open_project(arguments, changes=True) as project:
        _require_nodes(project)
        _run(project, task)


def _names_a_stack(arguments: Namespace) -> bool:
    if arguments.stack is None and names_a_server(arguments):
        arguments.misuse("with a server, name the stack with --stack")
    if arguments.stack is not None and arguments.instance_path is not None:
        arguments.misuse("--stack does not go with --instance-path: give its store with --state-dir")
    return arguments.stack is not None


def _run_on_stack(arguments: Namespace, task: Task) -> None:
    with connect(arguments) as session:
        _finish(session, session.client.run_on_stack(arguments.stack, task), task)


def _finish(session: Session, accepted: messages.Accepted, task: Task) -> None:
    if (failure := follow(session, accepted, notifies="trigger" in task)) is not None:
        raise HeatLikeError(failure)


def _require_nodes(project: Project) -> None:
    if project.stack is None or project.status == "undeployed":
        raise HeatLikeError(project.nothing_deployed)
    if project.status in ("deploying", "undeploying"):
        again = project.command(project.status.removesuffix("ing"), "--resume")
        raise HeatLikeError(f"the last command was interrupted. Finish it first: {again}")


def _run(project: Project, task: Task) -> None:
    if project.progress()["is_interrupted"]:
        tell("An earlier notify or run was interrupted, and is finished first.")
        if (earlier := follow(project.session, project.client.continue_stack(project.id))) is not None:
            tell(f"warning: it failed: {earlier}")
    accepted = templates.with_edits(project, lambda source: project.client.run_on_stack(project.id, task, source))
    _finish(project.session, accepted, task)
