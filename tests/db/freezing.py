"""Writes a store with this release, as SQL text: `python -m tests.db.freezing tests/db/stores/VERSION.sql`.

Freeze one for each release that stores something new, and never change or remove an older one.
"""

import os
import sqlite3
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import pytest

from heat_like import entry_points
from heat_like.db.connection import DATABASE_FILE
from tests.support import Engine, Thing, aws, hot, tosca, wait_for

KEY = "the key of the frozen stores"

SHOP = hot("""
    parameters:
      password: {type: string, hidden: true}
      label: {type: string}
    resources:
      disk: {type: Test::Thing, properties: {label: {get_param: label}}}
      archive: {type: Test::Thing, deletion_policy: Retain, properties: {label: archive}}
      servers:
        type: OS::Heat::ResourceGroup
        properties: {count: 1, resource_def: {type: Shop::Server, properties: {disk: {get_resource: disk}}}}
      salt: {type: OS::Heat::RandomString}
      handle: {type: OS::Heat::WaitConditionHandle}
      at_first:
        type: OS::Heat::Value
        properties: {value: {salt: {get_attr: [salt, value]}, url: {get_attr: [handle, endpoint]}}}
      config: {type: OS::Heat::SoftwareConfig, properties: {config: {get_file: setup.sh}}}
    outputs:
      password: {value: {get_param: password}}
      servers: {value: {get_attr: [servers, label]}}
      config: {value: {get_attr: [config, config]}}
      at_first: {value: {get_attr: [at_first, value]}}
      now: {value: {salt: {get_attr: [salt, value]}, url: {get_attr: [handle, endpoint]}}}
""")
SHOP_FILES = {
    "server.yaml": hot("""
        parameters: {disk: {type: string}}
        resources: {machine: {type: Test::Thing, properties: {label: machine, uses: {get_param: disk}}}}
        outputs: {label: {value: {get_attr: [machine, label]}}}
    """),
    "env.yaml": "parameters: {label: small}\nresource_registry: {Shop::Server: server.yaml}\n",
    "setup.sh": "echo é\n",
}
EXPORTER = aws("""
    Parameters: {Town: {Type: String, Default: Ghent}}
    Resources: {Box: {Type: OS::Heat::Value, Properties: {value: !Ref Town}}}
    Outputs: {Town: {Value: !GetAtt Box.value, Export: {Name: town}}}
""")
IMPORTER = aws("Outputs: {Town: {Value: !ImportValue town}}")
SITE = tosca("""
    node_types:
      Service:
        properties: {size: {type: string, default: fixed}}
        attributes: {made: {type: string}}
        interfaces:
          Standard:
            inputs: {who: {concat: [{get_attribute: [SELF, tosca_name]}, ' ', {get_property: [SELF, size]}]}}
            operations:
              create: {implementation: note.sh, inputs: {what: create}, outputs: {made: [SELF, made]}}
              delete: {implementation: note.sh, inputs: {what: {concat: ['undo ', {get_attribute: [SELF, made]}]}}}
    topology_template:
      inputs: {size: {type: string, default: small}}
      node_templates:
        database: {type: Service}
        web: {type: Service, properties: {size: {get_input: size}}, requirements: [{dependency: database}]}
      workflows:
        undeploy: {steps: {first: {target: database, activities: [{call_operation: Standard.delete}]}}}
      outputs: {made: {value: {get_attribute: [web, made]}}}
""")
SITE_FILES = {"note.sh": 'echo "$what $who" >> "$HOME/trace"\nmade="made"\n'}
UNFINISHED = hot("""
    resources:
      slow: {type: Test::Thing, properties: {label: slow, slow: true}}
      paused: {type: Test::Thing, properties: {label: paused}}
""")
HOOKED = {"resource_registry": {"resources": {"paused": {"hooks": "pre-create"}}}}
FAILED = hot("resources: {broken: {type: Test::Thing, properties: {label: broken, fail: true}}}")


def write_store(folder):
    """Needs the type Test::Thing. Gives the dump."""
    engine = Engine(folder, auth_encryption_key=KEY)
    try:
        _make_stacks(engine)
    finally:
        engine.stop()
    with closing(sqlite3.connect(Path(folder, DATABASE_FILE))) as database:
        return "\n".join([f"-- Made by tests/db/freezing.py. Its key: {KEY}", *database.iterdump(), ""])


def _make_stacks(engine):
    source = {"files": SHOP_FILES, "environment_files": ["env.yaml"], "parameters": {"password": "hunter2"}}
    assert engine.create(SHOP, "shop", {"tags": ["frozen"]}, **source) == "CREATE_COMPLETE"
    engine.client.create_snapshot("shop", "first")
    assert engine.create(EXPORTER, "exporter") == "CREATE_COMPLETE"
    engine.client.rename_resource("exporter", "Box", "Crate")
    assert engine.create(IMPORTER, "importer") == "CREATE_COMPLETE"
    assert engine.create(SITE, "site", files=SITE_FILES) == "CREATE_COMPLETE", engine.reason()
    assert engine.create(FAILED, "failed", template_name="failed.yaml") == "CREATE_FAILED"
    engine.start(UNFINISHED, "unfinished", environment=HOOKED)

    def has_begun():
        with engine.node.store.read() as rows:
            return [intent for intent in rows.intents(engine.id) if intent.outcome.physical_id]

    wait_for(has_begun)


if __name__ == "__main__":
    types, load = entry_points.RESOURCE_TYPES, entry_points.RESOURCE_TYPES.load
    with tempfile.TemporaryDirectory() as home, pytest.MonkeyPatch.context() as patch:
        patch.setenv("HOME", home)
        patch.setattr(types, "names", types.names | {"Test::Thing"})
        patch.setattr(types, "load", lambda name, base: Thing if name == "Test::Thing" else load(name, base))
        Path(sys.argv[1]).write_text(write_store(os.path.join(home, "state")), encoding="utf-8")
