"""Roles, their inline policies, and instance profiles."""

from typing import Any

from heat_like.resources.amazon.api import Aws, Object
from heat_like.resources.amazon.base import Names, marked_tags, previously
from heat_like.resources.amazon.fields import TAGS, Document, Text, described, records, texts, unsupported
from heat_like.resources.amazon.places import Link, Placed, generated_name
from heat_like.resources.amazon.values import as_text, dig, is_same_policy, picked, tag_list
from heat_like.resources.contract import NotYet, Progress, Step, StepFailed, TryAgain
from heat_like.resources.schema import Integer

_OWN_POLICIES = "policies"
_IN_NAMES = r"\w+=,.@-"
_PATH = Text("The folder that IAM files it under.", default="/")
_POLICY = {
    "PolicyName": Text("Its name within the role.", required=True),
    "PolicyDocument": Document("What it allows and denies.", required=True, updatable=True),
}


class Role(Placed):
    """A role of IAM. A reference gives its name."""

    noun, unique, after_create = "role", ("RoleName",), ("ManagedPolicyArns", "Policies")
    properties = {
        "RoleName": Text("Its name."),
        "Path": _PATH,
        "AssumeRolePolicyDocument": Document("Who may assume it.", required=True, updatable=True),
        "Description": Text("What it is for.", updatable=True),
        "ManagedPolicyArns": texts("Managed policies to attach.", updatable=True),
        "MaxSessionDuration": Integer("In seconds.", default=3600, updatable=True, minimum=3600, maximum=43200),
        "PermissionsBoundary": Text("The ARN of the policy that bounds its permissions.", updatable=True),
        "Policies": records("Inline policies.", _POLICY, updatable=True),
        **TAGS,
        **unsupported("MaxSigninSessionDuration"),
    }
    attributes = described(Arn="Its ARN.", RoleId="Its unique id.")
    paths = {"PermissionsBoundary": "PermissionsBoundary.PermissionsBoundaryArn"}

    def place(self, aws: Aws, step: Step) -> str:
        return step.properties["RoleName"] or generated_name(step, 64, _IN_NAMES)

    def make(self, aws: Aws, step: Step) -> str:
        aws.iam.call(
            "create_role",
            RoleName=(name := self.place(aws, step)),
            AssumeRolePolicyDocument=as_text(step.properties["AssumeRolePolicyDocument"]),
            Tags=tag_list(marked_tags(step)),
            **picked(step.properties, "Path", "Description", "MaxSessionDuration", "PermissionsBoundary"),
        )
        return name

    def create(self, step: Step) -> Progress:
        return NotYet(super().create(step).physical_id, {_OWN_POLICIES: []}, after=0)

    def fetch(self, aws: Aws, physical_id: str) -> Object | None:
        return (aws.iam.maybe("get_role", RoleName=physical_id) or {}).get("Role")

    def read(self, aws: Aws, step: Step, found: Object, name: str) -> Any:
        if name == "ManagedPolicyArns":
            return _attached(aws, found["RoleName"])
        if name != "Policies":
            return super().read(aws, step, found, name)
        # Only those that it names: the others may be those of AWS::IAM::RolePolicy.
        policies = [_inline(aws, found["RoleName"], wanted["PolicyName"]) for wanted in step.properties[name]]
        return [picked(policy, *_POLICY) for policy in policies if policy]

    def is_same(self, name: str, wanted: Any, actual: Any) -> bool:
        if name != "Policies":
            return super().is_same(name, wanted, actual)
        documents = dig(wanted, "PolicyDocument"), dig(actual, "PolicyDocument")
        return len(wanted) == len(actual) and all(map(is_same_policy, *documents))

    def apply(self, aws: Aws, step: Step, found: Object, names: Names) -> NotYet | None:
        values, role = step.properties, {"RoleName": found["RoleName"]}
        if "Description" in names or "MaxSessionDuration" in names:
            description = values["Description"] or ""
            aws.iam.call("update_role", **role, Description=description, **picked(values, "MaxSessionDuration"))
        if "AssumeRolePolicyDocument" in names:
            aws.iam.call(
                "update_assume_role_policy", **role, PolicyDocument=as_text(values["AssumeRolePolicyDocument"])
            )
        if "PermissionsBoundary" in names:
            if boundary := picked(values, "PermissionsBoundary"):
                aws.iam.call("put_role_permissions_boundary", **role, **boundary)
            else:
                aws.iam.maybe("delete_role_permissions_boundary", **role)
        if "ManagedPolicyArns" in names:
            for arn in set(previously(step, "ManagedPolicyArns") or ()) - set(values["ManagedPolicyArns"] or ()):
                aws.iam.maybe("detach_role_policy", **role, PolicyArn=arn)
            for arn in values["ManagedPolicyArns"] or ():
                aws.iam.call("attach_role_policy", **role, PolicyArn=arn)
        return _replace_policies(aws, step) if "Policies" in names else None

    def retag(self, aws: Aws, found: Object, added: dict[str, str], removed: list[str]) -> None:
        if removed:
            aws.iam.call("untag_role", RoleName=found["RoleName"], TagKeys=removed)
        if added:
            aws.iam.call("tag_role", RoleName=found["RoleName"], Tags=tag_list(added))

    def remove(self, aws: Aws, step: Step, found: Object) -> None:
        role = found["RoleName"]
        # Before its policies go: a role that cannot be deleted must keep working.
        if profiles := aws.iam.list("list_instance_profiles_for_role", "InstanceProfiles", RoleName=role):
            raise TryAgain(f"the role {role} is still in the instance profile {profiles[0]['InstanceProfileName']}")
        for arn in _attached(aws, role):
            aws.iam.maybe("detach_role_policy", RoleName=role, PolicyArn=arn)
        for name in aws.iam.list("list_role_policies", "PolicyNames", RoleName=role):
            aws.iam.maybe("delete_role_policy", RoleName=role, PolicyName=name)
        aws.iam.maybe("delete_role", RoleName=role)


class RolePolicy(Link):
    """An inline policy of a role."""

    noun, unique = "inline policy", ("PolicyName", "RoleName")
    properties = {"RoleName": Text("The role.", required=True), **_POLICY}

    def place(self, aws: Aws, step: Step) -> str:
        return f"{step.properties['PolicyName']}|{step.properties['RoleName']}"

    def make(self, aws: Aws, step: Step) -> str:
        _put_policy(aws, step.properties["RoleName"], step.properties)
        return self.place(aws, step)

    def fetch(self, aws: Aws, physical_id: str) -> Object | None:
        name, _, role = physical_id.partition("|")
        return _inline(aws, role, name)

    def apply(self, aws: Aws, step: Step, found: Object, names: Names) -> None:
        if names:
            self.make(aws, step)

    def remove(self, aws: Aws, step: Step, found: Object) -> None:
        aws.iam.maybe("delete_role_policy", **picked(found, "RoleName", "PolicyName"))


class InstanceProfile(Placed):
    """Gives a role to instances. A reference gives its name."""

    noun, unique, after_create = "instance profile", ("InstanceProfileName",), ("Roles",)
    properties = {
        "InstanceProfileName": Text("Its name."),
        "Path": _PATH,
        "Roles": texts("The name of its one role.", required=True, updatable=True),
    }
    attributes = described(Arn="Its ARN.")
    paths = {"Roles": "Roles.RoleName"}

    def place(self, aws: Aws, step: Step) -> str:
        return step.properties["InstanceProfileName"] or generated_name(step, 128, _IN_NAMES)

    def make(self, aws: Aws, step: Step) -> str:
        name, tags = self.place(aws, step), tag_list(marked_tags(step))
        aws.iam.call("create_instance_profile", InstanceProfileName=name, Tags=tags, **picked(step.properties, "Path"))
        return name

    def fetch(self, aws: Aws, physical_id: str) -> Object | None:
        return (aws.iam.maybe("get_instance_profile", InstanceProfileName=physical_id) or {}).get("InstanceProfile")

    def apply(self, aws: Aws, step: Step, found: Object, names: Names) -> None:
        if names:
            _set_roles(aws, found, set(step.properties["Roles"]))

    def remove(self, aws: Aws, step: Step, found: Object) -> None:
        _set_roles(aws, found, set())
        aws.iam.maybe("delete_instance_profile", InstanceProfileName=step.physical_id)


def _attached(aws: Aws, role: str) -> list[str]:
    return [one["PolicyArn"] for one in aws.iam.list("list_attached_role_policies", "AttachedPolicies", RoleName=role)]


def _inline(aws: Aws, role: str, name: str) -> Object | None:
    return aws.iam.maybe("get_role_policy", RoleName=role, PolicyName=name)


def _put_policy(aws: Aws, role: str, policy: Object) -> None:
    document = as_text(policy["PolicyDocument"])
    aws.iam.call("put_role_policy", RoleName=role, PolicyName=policy["PolicyName"], PolicyDocument=document)


def _replace_policies(aws: Aws, step: Step) -> NotYet | None:
    """They take no mark, so a name is seen to be free, and is stored as the role's own, before it is used."""
    role, wanted = str(step.physical_id), {one["PolicyName"]: one for one in step.properties["Policies"] or ()}
    own = set(step.data.get(_OWN_POLICIES, dig(previously(step, "Policies") or [], "PolicyName")))
    if new := wanted.keys() - own:
        if taken := next((name for name in sorted(new) if _inline(aws, role, name)), None):
            raise StepFailed(f"the role {role} already has an inline policy {taken}, which is not this resource's")
        return NotYet(data=step.data | {_OWN_POLICIES: sorted(own | new)}, after=0)
    for policy in wanted.values():
        _put_policy(aws, role, policy)
    for name in (spent := own - wanted.keys()):
        aws.iam.maybe("delete_role_policy", RoleName=role, PolicyName=name)
    return NotYet(data=step.data | {_OWN_POLICIES: sorted(wanted)}, after=0) if spent else None


def _set_roles(aws: Aws, profile: Object, wanted: set[str]) -> None:
    actual, name = set(dig(profile, "Roles.RoleName")), profile["InstanceProfileName"]
    for role in actual - wanted:
        aws.iam.maybe("remove_role_from_instance_profile", InstanceProfileName=name, RoleName=role)
    for role in wanted - actual:
        aws.iam.call("add_role_to_instance_profile", InstanceProfileName=name, RoleName=role)
