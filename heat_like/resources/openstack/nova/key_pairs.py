"""OS::Nova::KeyPair."""

from typing import Any

from heat_like.resources.contract import Done, NotYet, Progress, Step, StepFailed
from heat_like.resources.openstack.api import KEY_PAIRS, Api, Object
from heat_like.resources.openstack.base import SHOW, OpenStackObject, api_of
from heat_like.resources.openstack.lookups import KEYSTONE_USER
from heat_like.resources.openstack.nova.keys import generated_keys
from heat_like.resources.schema import Attribute, Boolean, String
from heat_like.template.evaluator.function import BadValue

_LONGEST_NAME = 255


class KeyPair(OpenStackObject):
    """An SSH key or a certificate with which to log in to servers.

    It takes no mark, so its public key is one. The first visit checks that the name is free, and commits the keys
    before Nova hears of them. They are generated here, because Nova gives a private key only once, in an answer that a
    crash would lose.
    """

    kind = KEY_PAIRS
    properties = {
        "name": String("Its name.", required=True, shortest=1),
        "public_key": String("The public key. Without one, a pair is generated."),
        "save_private_key": Boolean("Whether to keep the private key of a generated pair.", default=False),
        "type": String("Its kind; by default ssh.", choices=("ssh", "x509")),
        "user": String("Whose it is. Only an administrator may name another.", constraint="keystone.user"),
    }
    attributes = {
        "public_key": Attribute("The public key."),
        "private_key": Attribute("The private key, if it was saved.", hidden=True),
        **SHOW,
    }

    def validate(self, properties: dict[str, Any]) -> None:
        if len(properties["name"]) > _LONGEST_NAME:
            raise BadValue(f"its name has at most {_LONGEST_NAME} characters")

    def must_delete_first(self, old: dict[str, Any], new: dict[str, Any]) -> bool:
        return bool(old.get("name") == new.get("name"))

    def create(self, step: Step) -> Progress:
        api, properties = api_of(step), step.properties
        if self.fetch(api, step):
            raise self._name_is_taken(step)
        if properties["public_key"]:
            return NotYet(data={"public_key": properties["public_key"]}, after=0)
        is_certificate = properties["type"] == "x509"
        public, private = generated_keys(_owner(api, step).get("user_id", api.user_id) if is_certificate else None)
        return NotYet(data={"public_key": public, "private_key": private * properties["save_private_key"]}, after=0)

    def poll_create(self, step: Step) -> Progress:
        api, properties = api_of(step), step.properties
        if (found := self.fetch(api, step)) is None:
            fields = {
                "name": properties["name"],
                "public_key": step.data["public_key"],
                "type": properties["type"] or "ssh",
            }
            api.create(KEY_PAIRS, fields | _owner(api, step))
        elif not _is_ours(step, found):
            raise self._name_is_taken(step)
        return Done(properties["name"])

    def find(self, step: Step) -> list[str]:
        found = self.fetch(api_of(step), step) if "public_key" in step.data else None
        return [found["name"]] if found and _is_ours(step, found) else []

    def delete(self, step: Step) -> Progress:
        api = api_of(step)
        try:
            found = self.fetch(api, step)
        except BadValue:  # its user is gone
            return Done()
        if found and _is_ours(step, found):
            api.delete(KEY_PAIRS, found["name"], params=_owner(api, step))
        return Done()

    def attribute(self, step: Step, name: str) -> Any:
        return step.data.get(name, "") if name == "private_key" else super().attribute(step, name)

    def read_back(self, api: Api, step: Step, found: Object) -> dict[str, Any]:
        return {"public_key": step.properties["public_key"] if _is_ours(step, found) else found["public_key"]}

    def fetch(self, api: Api, step: Step) -> Object | None:
        return api.get(KEY_PAIRS, step.physical_id or step.properties["name"], params=_owner(api, step))

    def _name_is_taken(self, step: Step) -> StepFailed:
        return StepFailed(f"a key pair named {step.properties['name']} already exists", left_nothing=True)


def _owner(api: Api, step: Step) -> dict[str, str]:
    return {"user_id": KEYSTONE_USER.id_of(api, user)} if (user := step.properties.get("user")) else {}


def _is_ours(step: Step, found: Object) -> bool:
    """Of an adopted one that was generated, only the name is known."""
    key = step.data.get("public_key") or step.properties.get("public_key") or found["public_key"]
    return bool(key.strip() == found["public_key"].strip())
