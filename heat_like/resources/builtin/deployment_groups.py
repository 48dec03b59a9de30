"""Types that deploy one config to many servers."""

from typing import Any, ClassVar

from heat_like.resources.builtin.deployments import SoftwareDeployment, StructuredDeployment
from heat_like.resources.nested import BATCH_FIELDS, Answer, GroupType, Member, Members, NestedStack
from heat_like.resources.schema import Attribute, Map, Property
from heat_like.resources.software import LONGEST_ID
from heat_like.secrecy import Secrecy, within
from heat_like.template.evaluator.evaluation import UNKNOWN
from heat_like.template.evaluator.function import BadValue


def _for_many(deployment: type[SoftwareDeployment]) -> dict[str, Property]:
    servers = Map("The ids of the servers, by the names of their deployments.", required=True, updatable=True)
    return {"servers": servers} | {name: field for name, field in deployment.properties.items() if name != "server"}


class SoftwareDeploymentGroup(GroupType):
    """A software deployment for each server. Any output of the config gives a map of its values."""

    member_type: ClassVar[str] = "OS::Heat::SoftwareDeployment"
    passed_on = "input_values"
    properties = _for_many(SoftwareDeployment)
    attributes = {
        f"{name}s": Attribute(f"The {name} of each deployment, by name.") for name in SoftwareDeployment.attributes
    }
    update_policy = {
        "rolling_update": Map("Change the deployments in batches.", fields=BATCH_FIELDS),
        "batch_create": Map("Create the deployments in batches.", fields=BATCH_FIELDS),
    }

    def validate(self, properties: dict[str, Any]) -> None:
        for name in properties["servers"]:
            if "/" in name or not 0 < len(name) <= LONGEST_ID:
                raise BadValue(
                    f"{{}} cannot name a deployment: a name has 1 to {LONGEST_ID} characters, and no slash", name
                )

    def size(self, properties: dict[str, Any], data: dict[str, Any]) -> int:
        return len(properties["servers"])

    def next_data(self, properties: dict[str, Any], data: dict[str, Any], present: Members) -> dict[str, Any]:
        return {"names": list(properties["servers"])}

    def members(self, properties: dict[str, Any], secrecy: Secrecy, names: list[str]) -> dict[str, Member]:
        shared = {key: value for key, value in properties.items() if key != "servers" and value is not None}
        shared_secrecy = {key: hidden for key in shared if (hidden := within(secrecy, key))}

        def member(name: str) -> Member:
            hidden = within(within(secrecy, "servers"), name)
            own_secrecy: Secrecy = {**shared_secrecy, "server": hidden} if hidden else {**shared_secrecy}
            return Member(self.member_type, shared | {"server": properties["servers"][name]}, own_secrecy or False, ())

        return {name: member(name) for name in names}

    def samples(self, properties: dict[str, Any], secrecy: Secrecy) -> tuple[dict[str, Member], int]:
        servers = {} if properties["servers"] is UNKNOWN else properties["servers"]
        return self.members(properties, secrecy, list(servers)[:1]), len(servers)

    def attribute_of(self, stack: NestedStack, data: dict[str, Any], path: list[Any]) -> Answer:
        if (answer := self.member_attribute(stack, path)) is not None:
            return answer
        first = path[0].removesuffix("s") if path[0] in self.attributes else path[0]
        return self.gathered(stack, data.get("names", []), [first, *path[1:]], by_name=True)


class StructuredDeploymentGroup(SoftwareDeploymentGroup):
    """A structured deployment for each server. Any output of the config gives a map of its values."""

    member_type = "OS::Heat::StructuredDeployment"
    properties = _for_many(StructuredDeployment)
