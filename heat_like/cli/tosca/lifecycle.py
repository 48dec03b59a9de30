"""`tosca deploy`, `undeploy` and `update`. As in opera, a command that finds nothing to do says so and succeeds."""

from argparse import Namespace

from heat_like.cli.main import FAILURE
from heat_like.cli.terminal import tell
from heat_like.cli.tosca import templates
from heat_like.cli.tosca.console import agrees, say
from heat_like.cli.tosca.following import follow
from heat_like.cli.tosca.origin import Origin
from heat_like.cli.tosca.project import STACK, Project, open_project
from heat_like.cli.tosca.sources import with_inputs
from heat_like.errors import HeatLikeError
from heat_like.rpc.client import StackSource, messages

# The tag of a stack whose last request was an update: to resume that, changed nodes must still be replaced.
_UPDATING = "update"
_NOTHING_DEPLOYED = (None, "initialized", "undeployed")


def deploy(arguments: Namespace) -> int:
    with open_project(arguments, changes=True, deploys=True) as project:
        if not (project.is_operas and (arguments.clean_state or project.status in _NOTHING_DEPLOYED)):
            project.take_over()
        is_new = arguments.clean_state or project.status in _NOTHING_DEPLOYED
        if not _may_deploy(project, arguments):
            return 0
        source, origin = templates.to_deploy(project, arguments.template, arguments.inputs)
        if is_new:
            accepted = _create(project, source, origin)
        elif _UPDATING in project.tags:
            accepted = project.client.update_stack(project.id, source, project.options(origin, _UPDATING))
        else:
            accepted = project.client.update_stack(project.id, source, {**project.options(origin), "keeps_nodes": True})
        return _finish(project, accepted, origin, "deploy", "--resume")


def undeploy(arguments: Namespace) -> int:
    with open_project(arguments, changes=True) as project:
        if project.status in _NOTHING_DEPLOYED:
            is_undeployed = project.status == "undeployed"
            say("All instances have already been undeployed." if is_undeployed else project.nothing_deployed)
            return 0
        if project.status == "error" and not arguments.resume:
            say("The last command failed, so nothing was done. Use --resume/-r to undeploy what is left.")
            return 0
        if project.status == "error" and not agrees("An operation that failed may run again.", arguments):
            return 0
        templates.with_edits(
            project, lambda source: project.client.revise_stack(project.id, source) if source else None
        )
        return _finish(project, project.client.delete_stack(project.id), None, "undeploy", "--resume")


def update(arguments: Namespace) -> int:
    if arguments.template is None:
        raise HeatLikeError("give the service template or the CSAR to update to")
    with open_project(arguments, changes=True) as project:
        if project.status is None:
            raise HeatLikeError(project.nothing_deployed)
        source, origin = templates.read_template(project, arguments.template)
        source = with_inputs(source, arguments.inputs, project.limits)
        if project.status in _NOTHING_DEPLOYED:
            accepted = _create(project, source, origin)
        else:
            accepted = project.client.update_stack(project.id, source, project.options(origin, _UPDATING))
        return _finish(project, accepted, origin, "deploy", "--resume")


def _may_deploy(project: Project, arguments: Namespace) -> bool:
    status = project.status
    if status in _NOTHING_DEPLOYED:
        return True
    if arguments.clean_state:
        return agrees("What is deployed will be forgotten, and not undeployed.", arguments)
    if status == "deployed":
        say("All instances have already been deployed.")
    elif status == "error" and arguments.resume:
        return agrees("An operation that failed will run again.", arguments)
    elif status == "deploying" or arguments.resume:
        return True
    else:
        cause = "The last command failed" if status == "error" else "An undeployment was interrupted"
        say(f"{cause}, so nothing was done. Use --resume/-r to go on deploying, or --clean-state/-c to start over.")
    return False


def _create(project: Project, source: StackSource, origin: Origin | None) -> messages.Accepted:
    if project.stack and not project.stack["deletion_time"]:
        # A template that is refused must not cost the present state.
        project.client.preview_stack(f"{STACK}-next", source, is_new=True)
        project.forget()
    return project.client.create_stack(STACK, source, project.options(origin))


def _finish(project: Project, accepted: messages.Accepted, origin: Origin | None, *again: str) -> int:
    try:
        if origin:
            origin.save(project.folder)
        for warning in accepted["warnings"]:
            tell(warning)
        failure = follow(project.session, accepted)
    except KeyboardInterrupt:
        tell(f"Interrupted, and nothing is lost. To go on: {project.command(*again)}")
        raise
    if failure is None:
        return 0
    tell(f"error: {failure}\nTo go on from here: {project.command(*again)}")
    return FAILURE
