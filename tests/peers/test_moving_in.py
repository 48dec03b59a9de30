"""Stacks of a real Heat, whose endpoint is in $HEAT_LIKE_TEST_HEAT_URL, are adopted here."""

import json
import os
import subprocess
import sys
import uuid
from pathlib import Path

import pytest

from tests.cli.verbs import Commands
from tests.support import hot

URL = os.environ.get("HEAT_LIKE_TEST_HEAT_URL")
pytestmark = pytest.mark.skipif(not URL, reason="$HEAT_LIKE_TEST_HEAT_URL is not set")

FILES = {
    "shop.yaml": hot("""
        parameters: {secret: {type: string, hidden: true}, towns: {type: comma_delimited_list, default: "a,b"}}
        resources:
          token: {type: OS::Heat::RandomString}
          sign: {type: OS::Heat::TestResource, properties: {value: {get_resource: token}}, metadata: {a: b}}
          towns_value: {type: OS::Heat::Value, properties: {value: {get_param: towns}}}
          pause: {type: OS::Heat::Delay}
          inner: {type: My::Part, properties: {word: {get_param: secret}}}
          group:
            type: OS::Heat::ResourceGroup
            properties:
              count: 2
              removal_policies: [{resource_list: ['0']}]
              resource_def: {type: parts/part.yaml, properties: {word: 'n%index%'}}
          chain: {type: OS::Heat::ResourceChain, properties: {resources: [OS::Heat::RandomString, OS::Heat::None]}}
          fleet:
            type: OS::Heat::AutoScalingGroup
            properties: {min_size: 2, max_size: 3, resource: {type: OS::Heat::RandomString}}
          grow:
            type: OS::Heat::ScalingPolicy
            properties:
              {auto_scaling_group_id: {get_resource: fleet}, scaling_adjustment: 1, adjustment_type: change_in_capacity}
          handle: {type: OS::Heat::WaitConditionHandle}
          server: {type: OS::Heat::DeployedServer}
          config: {type: OS::Heat::SoftwareConfig, properties: {config: {get_file: parts/setup.sh}}}
          deploy:
            type: OS::Heat::SoftwareDeployment
            properties: {config: {get_resource: config}, server: {get_resource: server}, signal_transport: NO_SIGNAL}
        outputs:
          sign: {value: [{get_resource: sign}, {get_attr: [sign, output]}, {get_attr: [towns_value, value]}]}
          inner: {value: {get_attr: [inner, key]}}
          group: {value: {get_attr: [group, attributes, key]}}
          chain: {value: {get_attr: [chain, refs]}}
          fleet: {value: {get_attr: [fleet, refs_map]}}
          config: {value: [{get_resource: config}, {get_attr: [config, config]}, {get_resource: deploy}]}
    """),
    "parts/part.yaml": hot("""
        parameters: {word: {type: string}, size: {type: number}}
        resources:
          key: {type: OS::Heat::RandomString, properties: {salt: {get_param: word}, length: {get_param: size}}}
        outputs: {key: {value: {get_attr: [key, value]}}}
    """),
    "parts/setup.sh": "echo ready\n",
    "site.yaml": "resource_registry: {My::Part: parts/part.yaml}\nparameter_defaults: {size: 9}",
}
SOURCE = "-t shop.yaml -e site.yaml --parameter secret=hunter2"


def openstack(line):
    environment = {"PATH": os.environ["PATH"], "OS_AUTH_TYPE": "none", "OS_ENDPOINT": URL}
    command = [Path(sys.executable).with_name("openstack"), *line.split()]
    return subprocess.run(command, env=environment, check=True, capture_output=True, text=True).stdout


def by_key(outputs):
    return {output["output_key"]: output["output_value"] for output in outputs}


@pytest.mark.parametrize("verb", ["export", "abandon"])
def test_after_adoption_the_same_template_changes_nothing(cli, write, verb):
    for name, text in FILES.items():
        write(name, text)
    name, ours = f"moving{uuid.uuid4().hex[:8]}", Commands(cli, [])
    openstack(f"stack create {name} {SOURCE} --wait")
    outputs = by_key(json.loads(openstack(f"stack show {name} -f json"))["outputs"])
    openstack(f"stack {verb} {name} --output-file moved.json")
    if verb == "export":
        openstack(f"stack delete {name} --yes")

    ours.out("stack adopt STACK --adopt-file moved.json")
    assert (ours.status(), by_key(ours.json("stack show STACK")["outputs"])) == ("ADOPT_COMPLETE", outputs)
    adopted = ours.json("stack resource list STACK -n 5")
    planned = ours.json(f"stack update STACK {SOURCE} --dry-run --show-nested")
    ours.out(f"stack update STACK {SOURCE}")
    updated = ours.json("stack resource list STACK -n 5")
    assert [planned[change] for change in ("added", "replaced", "deleted")] == [[], [], []]
    assert [row["physical_resource_id"] for row in updated] == [row["physical_resource_id"] for row in adopted]
    touched = {row["resource_name"] for row in updated if row["resource_status"] != "ADOPT_COMPLETE"}
    assert touched == {"inner", "group", "1", "2", "chain", "fleet"}  # every update visits the nested stacks
    assert by_key(ours.json("stack show STACK")["outputs"]) == outputs

    ours.out("stack resource signal STACK grow")
    assert len(ours.output("fleet")) == 3
    ours.out("stack delete STACK")
