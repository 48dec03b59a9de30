"""The answers to what a template asks of its cloud and of other stacks."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from heat_like.db.store import Store
from heat_like.engine.stacks.logins import StoredLogins
from heat_like.engine.stacks.stored_inputs import surroundings_of
from heat_like.records import Stack
from heat_like.resources.connector import load_connector
from heat_like.settings import Settings
from heat_like.template.evaluator.placeholders import placeholder
from heat_like.template.inputs.cloud import AMAZON
from heat_like.template.loading.files import Files
from heat_like.template.scope import Surroundings

_USUAL_REGION, _ZONES = "us-east-1", 3


class _NoCloud(StoredLogins):
    """It checks no constraint. With the provider openstack, it answers as the engine does without credentials."""

    def pseudo_parameters(self) -> Mapping[str, str]:
        if self.provider != AMAZON:
            return super().pseudo_parameters()
        # Templates look the region up in their mappings, so it has to be a real one.
        usual = {"AWS::Region": _USUAL_REGION, "AWS::Partition": "aws", "AWS::URLSuffix": "amazonaws.com"}
        return usual | load_connector(AMAZON).pseudo_parameters(None) | {"AWS::AccountId": placeholder("AccountId()")}

    def availability_zones(self, region: str) -> Any:
        if self.provider != AMAZON:
            return super().availability_zones(region)
        label = f"zones({region or self.pseudo_parameters()['AWS::Region']})"
        return [placeholder(label, index) for index in range(_ZONES)]

    def stored_value(self, name: str) -> Any:
        return placeholder(f"ssm({name})")


def simulated_surroundings(root: Stack, files: Files, store: Store, settings: Settings) -> Surroundings:
    cloud = _NoCloud(root, root.definition.provider, settings)
    real = surroundings_of(root, files, cloud, root.definition.ssh_access, store, settings.limits)
    return replace(real, exports=lambda name: (placeholder(f"import({name})"), False))
