"""Heat's policy rules with our defaults, and the operator's changes to them."""

import dataclasses
import logging
import threading
from typing import Any

from oslo_config import cfg
from oslo_policy import policy

from heat_like.api.auth.caller import Caller
from heat_like.errors import HeatLikeError

LOG = logging.getLogger(__name__)

_ADMIN, _MEMBER, _READER, _STACK_USER = (
    f"role:{role} and project_id:%(project_id)s" for role in ("admin", "member", "reader", "heat_stack_user")
)
_GUEST = f"({_READER}) or ({_STACK_USER})"
_CLOUD_ADMIN = "rule:context_is_admin"
_TYPE_PREFIX = "resource_types:"
# oslo.policy does not check that a file holds a map of texts.
_UNREADABLE = (cfg.Error, OSError, ValueError, TypeError, AttributeError)

_BASE_RULES = {
    "context_is_admin": ("(role:admin and is_admin_project:True)", "Who may act in any project."),
    "project_admin": ("role:admin", "For other rules to refer to."),
    "deny_stack_user": ("not role:heat_stack_user", "For other rules to refer to."),
    "deny_everybody": ("!", "For other rules to refer to."),
    "allow_everybody": ("", "For other rules to refer to."),
}
_RULES = {
    "actions:action": (_MEMBER, "Act on a stack, where the action has no rule of its own."),
    "actions:cancel_update": (_MEMBER, "Stop an operation, and roll it back."),
    "actions:cancel_without_rollback": (_MEMBER, "Stop an operation where it stands."),
    "actions:check": (_MEMBER, "Have a stack's resources checked."),
    "actions:rename": (_MEMBER, "Give a resource another name in the records."),
    "actions:resume": (_MEMBER, "Wake a suspended stack."),
    "actions:run": (_MEMBER, "Run a workflow, a trigger or an operation of a TOSCA stack."),
    "actions:suspend": (_MEMBER, "Put a stack to sleep."),
    "build_info:build_info": (_READER, "Read the server's version."),
    "events:index": (_READER, "Read the events of a stack or a resource."),
    "events:show": (_READER, "Read one event."),
    "resource:index": (_READER, "See which resources a stack has."),
    "resource:mark_unhealthy": (_MEMBER, "Have the next update replace a resource."),
    "resource:metadata": (_GUEST, "Read a resource's metadata."),
    "resource:show": (_READER, "Read one resource, with its attributes."),
    "resource:signal": (f"({_MEMBER}) or ({_STACK_USER})", "Send a signal to a resource, or clear its hook."),
    "service:index": (_ADMIN, "See which engines are alive."),
    "software_configs:create": (_MEMBER, "Store a config."),
    "software_configs:delete": (_MEMBER, "Remove a config."),
    "software_configs:global_index": (_CLOUD_ADMIN, "See the configs of all projects."),
    "software_configs:index": (_READER, "See the project's configs."),
    "software_configs:show": (_READER, "Read one config."),
    "software_deployments:create": (_MEMBER, "Give a config to a server."),
    "software_deployments:delete": (_MEMBER, "Remove a deployment."),
    "software_deployments:index": (_READER, "See the project's deployments."),
    "software_deployments:metadata": (_GUEST, "Read the configs that a server is to apply."),
    "software_deployments:show": (_READER, "Read one deployment."),
    "software_deployments:update": (_MEMBER, "Change a deployment."),
    "stacks:abandon": (_MEMBER, "Forget a stack, and leave its resources in place."),
    "stacks:create": (_MEMBER, "Make a new stack, or adopt one."),
    "stacks:delete": (_MEMBER, "Remove a stack and its resources."),
    "stacks:delete_snapshot": (_MEMBER, "Remove a snapshot."),
    "stacks:detail": (_READER, "See the project's stacks, with their details."),
    "stacks:drift": (_READER, "See where the clouds differ from a stack."),
    "stacks:environment": (_READER, "Read a stack's environment."),
    "stacks:explain": (_READER, "See where a value of a stack came from."),
    "stacks:export": (_MEMBER, "Read all that it takes to adopt a stack, hidden values included."),
    "stacks:failures": (_READER, "See why a stack failed."),
    "stacks:files": (_READER, "Read the files that came with a stack."),
    "stacks:generate_template": (_MEMBER, "Get a template around one resource of a type."),
    "stacks:global_index": (_CLOUD_ADMIN, "See the stacks of all projects."),
    "stacks:graph": (_READER, "See a stack's resources with their states and dependencies."),
    "stacks:index": (_READER, "See the project's stacks."),
    "stacks:list_outputs": (_READER, "See which outputs a stack has."),
    "stacks:list_resource_types": (_READER, "See which resource types there are."),
    "stacks:list_snapshots": (_READER, "See which snapshots a stack has."),
    "stacks:list_template_functions": (_READER, "See which functions a template version has."),
    "stacks:list_template_versions": (_READER, "See which template versions there are."),
    "stacks:lookup": (_GUEST, "Find a stack's URL by its name or id."),
    "stacks:preview": (_READER, "See what a create would make."),
    "stacks:preview_update": (_MEMBER, "See what a PUT would change."),
    "stacks:preview_update_patch": (_MEMBER, "See what a PATCH would change."),
    "stacks:resource_schema": (_READER, "Read the properties and attributes of a type."),
    "stacks:restore_snapshot": (_MEMBER, "Return a stack to a snapshot."),
    "stacks:show": (_READER, "Read one stack, with its parameters and outputs."),
    "stacks:show_output": (_READER, "Read one output."),
    "stacks:show_snapshot": (_READER, "Read one snapshot."),
    "stacks:snapshot": (_MEMBER, "Take a snapshot."),
    "stacks:template": (_READER, "Read a stack's template."),
    "stacks:update": (_MEMBER, "Update a stack with new inputs (PUT)."),
    "stacks:update_no_change": ("rule:stacks:update_patch", "Update a stack with the inputs that it has."),
    "stacks:update_patch": (_MEMBER, "Update a stack with changes to its inputs (PATCH)."),
    "stacks:validate_template": (_MEMBER, "Have a template checked."),
}


def list_rules() -> list[Any]:
    """As oslopolicy-sample-generator wants them."""
    return [policy.RuleDefault(name, check, text) for name, (check, text) in (_BASE_RULES | _RULES).items()]


class Policy:
    def __init__(self, conf: Any) -> None:
        self._enforcer = policy.Enforcer(conf)
        self._enforcer.register_defaults(list_rules())
        self._lock = threading.Lock()  # while it reads a changed file, the enforcer holds only some of the rules
        name = conf.oslo_policy.policy_file
        # oslo.policy would quietly use the defaults, which may allow what the file forbids.
        if conf.get_location("policy_file", "oslo_policy").location.is_user_controlled and not conf.find_file(name):
            raise HeatLikeError(f"cannot find {name} ([oslo_policy] policy_file)")
        try:
            self._enforcer.load_rules()
        except _UNREADABLE as error:
            raise HeatLikeError(f"cannot read the policy: {error}") from None

    def type_rules(self, caller: Caller) -> dict[str, bool]:
        """Whether the caller may use each resource type, or pattern of types, that the operator has a rule for."""
        with self._lock:
            rules = [rule for rule in self._enforcer.rules if rule.startswith(_TYPE_PREFIX)]
        return {rule.removeprefix(_TYPE_PREFIX): self.allows(caller, rule) for rule in rules}

    def allows(self, caller: Caller, rule: str) -> bool:
        """Whether the caller passes the rule in their own project."""
        target, credentials = {"project_id": caller.project_id}, dataclasses.asdict(caller)
        del credentials["token"]  # oslo.policy logs them, and may send them to a URL
        with self._lock:
            try:
                return bool(self._enforcer.enforce(rule, target, credentials))
            except _UNREADABLE as error:
                LOG.error("cannot apply the policy: %s", error)
                raise HeatLikeError("the policy cannot be applied now", "Unavailable") from None
