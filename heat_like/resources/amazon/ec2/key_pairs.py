"""AWS::EC2::KeyPair."""

from heat_like.resources.amazon.api import Aws, Object
from heat_like.resources.amazon.ec2.base import Ec2Object
from heat_like.resources.amazon.ec2.kinds import KEY_PAIRS
from heat_like.resources.amazon.fields import TAGS, Text, described
from heat_like.resources.amazon.sessions import connect
from heat_like.resources.amazon.values import picked
from heat_like.resources.contract import NotYet, Progress, Step

# EC2 tells a private key only once. If it was not stored then, the pair is made again before anything uses it.
_IS_LOST = "private_key_is_lost"


class KeyPair(Ec2Object):
    """An SSH key. A private key that EC2 makes is in the SSM parameter /ec2/keypair/ID. A reference gives its name."""

    kind, unique, tagged_by = KEY_PAIRS, ("KeyName",), "KeyPairId"
    properties = {
        "KeyName": Text("Its name.", required=True),
        "KeyFormat": Text("The format of the private key that EC2 makes.", default="pem", choices=("pem", "ppk")),
        "KeyType": Text("The kind of key that EC2 makes.", default="rsa", choices=("rsa", "ed25519")),
        "PublicKeyMaterial": Text("A public key to import instead."),
        **TAGS,
    }
    attributes = described(KeyFingerprint="Its fingerprint.", KeyPairId="Its id.")

    def make(self, aws: Aws, step: Step) -> str:
        name: str = step.properties["KeyName"]
        if public_key := step.properties["PublicKeyMaterial"]:
            self.send(aws, step, "import_key_pair", KeyName=name, PublicKeyMaterial=public_key.encode())
        else:
            pair = self.send(aws, step, "create_key_pair", **picked(step.properties, "KeyName", "KeyFormat", "KeyType"))
            aws.ssm.call("put_parameter", Name=_parameter(pair), Value=pair["KeyMaterial"], Type="SecureString")
        return name

    def create(self, step: Step) -> Progress:
        # An earlier attempt may have ended between the two calls.
        return NotYet(found[0], after=0) if (found := self.find(step)) else super().create(step)

    def poll_create(self, step: Step) -> Progress:
        aws = connect(step.login)
        if step.data.get(_IS_LOST):
            if self.find(step):
                self.remove(aws, step, self.require(step))
            return NotYet(self.make(aws, step), {})
        found = self.require(step)
        if step.properties["PublicKeyMaterial"] or aws.ssm.maybe("get_parameter", Name=_parameter(found)):
            return super().poll_create(step)
        return NotYet(data={_IS_LOST: True})

    def remove(self, aws: Aws, step: Step, found: Object) -> None:
        if not step.properties.get("PublicKeyMaterial"):
            aws.ssm.maybe("delete_parameter", Name=_parameter(found))
        aws.ec2.maybe("delete_key_pair", KeyName=found["KeyName"])


def _parameter(pair: Object) -> str:
    return f"/ec2/keypair/{pair['KeyPairId']}"
