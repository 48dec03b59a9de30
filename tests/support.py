"""What the tests share: an engine in this process, a cloud in memory, and real processes."""

import os
import socket
import subprocess
import sys
import textwrap
import threading
import time
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import pytest

from heat_like.records import ENGINE, WORKER
from heat_like.resources.contract import Done, NotYet, ResourceType, StepFailed
from heat_like.resources.schema import Attribute, Boolean, Property, String
from heat_like.rpc.client import Client
from heat_like.rpc.in_process import InProcess
from heat_like.rpc.node import Node
from heat_like.settings import Database, Service, Settings

REPOSITORY = Path(__file__).parent.parent
SHARED = Path(os.environ.get("HEAT_LIKE_SHARED", REPOSITORY.parent / "shared")).absolute()
COMMAND = [sys.executable, "-m", "heat_like"]


def hot(body, version="2021-04-16"):
    return f"heat_template_version: {version}\n{textwrap.dedent(body).lstrip()}"


def aws(body):
    return f"AWSTemplateFormatVersion: 2010-09-09\n{textwrap.dedent(body).lstrip()}"


def tosca(body, minor=3):
    return f"tosca_definitions_version: tosca_simple_yaml_1_{minor}\n{textwrap.dedent(body).lstrip()}"


def require(is_there, reason):
    """Skip on a machine that lacks something. CI lacks nothing, so there it is a failure."""
    if not is_there:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def is_listening(port, host="127.0.0.1"):
    with socket.socket() as probe:
        return probe.connect_ex((host, port)) == 0


def wait_for(condition, seconds=30):
    began = time.monotonic()
    while not (result := condition()):
        waited = time.monotonic() - began
        assert waited < seconds, "gave up waiting"
        time.sleep(min(0.01 + waited / 10, 0.05))
    return result


class Engine:
    """A node on a state folder. Its methods wait for the operation, and give the stack's status."""

    patience = 30

    def __init__(self, state_dir, settings=None, is_server=False, connection="", roles=(ENGINE, WORKER), **service):
        service = Service(**{"state_dir": str(state_dir), "allow_local_types": True, **service})
        self.settings = replace(settings or Settings(), service=service, database=Database(connection))
        self.transport = InProcess()
        self.node = Node(self.settings, self.transport, is_server=is_server, roles=roles)
        self.node.start()
        self.client = Client(self.transport, "demo")
        self.id, self.is_stopped = None, False

    def stop(self):
        if not self.is_stopped:
            self.is_stopped = True
            self.node.stop()

    def start(self, template, name="stack", options=None, **source):
        self.id = self.client.create_stack(name, {"template": template, **source}, options)["id"]

    def create(self, template, name="stack", options=None, **source):
        self.start(template, name, options, **source)
        return self.wait()

    def update(self, template=None, options=None, **source):
        self.client.update_stack(self.id, source | ({"template": template} if template else {}), options)
        return self.wait()

    def delete(self):
        self.client.delete_stack(self.id)
        return self.wait()

    def act(self, action):
        self.client.act_on_stack(self.id, action)
        return self.wait()

    def stack_of(self, path):
        """The id of the stack that holds the resource `parent/child`, and the resource's name."""
        parent, _, name = path.rpartition("/")
        return self.ids()[parent] if parent else self.id, name

    def signal(self, path, body=None):
        self.client.signal_resource(*self.stack_of(path), body)

    def waiting(self):
        return {wait["resource"]: wait["waiting_for"] for wait in self.show().get("waiting", ())}

    def clear(self, path, hook):
        wait_for(lambda: hook in self.waiting().get(path, ""))
        self.signal(path, {"unset_hook": hook})
        wait_for(lambda: hook not in self.waiting().get(path, ""))

    def wait(self):
        markers = [None]

        def is_idle():
            progress = self.client.watch_stack(self.id, markers[-1])
            markers.extend(event["id"] for event in progress["events"][-1:])
            return not progress["is_busy"]

        wait_for(is_idle, self.patience)
        return self.show()["stack_status"]

    def show(self):
        return self.client.show_stack(self.id, resolve_outputs=False)

    def reason(self):
        return self.show()["stack_status_reason"]

    def outputs(self):
        outputs = self.client.show_stack(self.id)["outputs"]
        return {output["output_key"]: output.get("output_error", output["output_value"]) for output in outputs}

    def resources(self, field="resource_status"):
        """By path: `parent/child`."""
        prefixes, found = {self.id: ""}, {}
        for resource in self.client.list_resources(self.id, {"nested_depth": 10}):
            path = prefixes[resource["stack"]["id"]] + resource["resource_name"]
            found[path] = resource[field]
            if resource["nested_stack"]:
                prefixes[resource["nested_stack"]["id"]] = path + "/"
        return found

    def ids(self):
        return self.resources("physical_resource_id")

    def count(self, table):
        with self.node.store.backend.readers.connect() as connection:
            return len(connection.execute(table.select()).all())

    def events(self):
        return self.client.list_events(self.id, {"nested_depth": 10, "with_properties": True})


class Cloud:
    """Holds things by id, and notes every call. `gate` keeps things with `slow` from becoming ready."""

    def __init__(self):
        self.reset()

    def reset(self):
        self.things, self.calls, self.fetches = {}, [], []
        self.undeletable, self.slow_deletes = set(), set()
        self.gate, self.lock, self.made = threading.Event(), threading.Lock(), 0

    def add(self, token, **fields):
        with self.lock:
            self.made += 1
            self.things[thing_id := f"thing-{self.made}"] = {"token": token, **fields}
        return thing_id

    def labels(self):
        return sorted(thing["label"] for thing in self.things.values())


CLOUD = Cloud()


class Thing(ResourceType):
    """Like a real cloud's objects, a thing cannot be deleted while another uses it."""

    properties = {
        "label": String("", default="", updatable=True),
        "image": String(""),
        "uses": Property("", updatable=True),
        "slow": Boolean("", default=False, updatable=True),
        "fail": Boolean("", default=False, updatable=True),
    }
    attributes = {"label": Attribute(""), "address": Attribute(""), "load": Attribute("", live=True)}
    safe_to_repeat = True

    def create(self, step):
        CLOUD.calls.append(("create", step.name))
        return NotYet(CLOUD.add(step.token, **step.properties), after=0)

    def update(self, step):
        CLOUD.calls.append(("update", step.name))
        CLOUD.things[step.physical_id] |= step.properties
        return NotYet(after=0)

    def poll_create(self, step):
        if step.properties["slow"] and not CLOUD.gate.is_set():
            return NotYet(after=0.01)
        if step.properties["fail"]:
            raise StepFailed(f"the cloud refused {step.properties['label']}")
        return Done()

    poll_update = poll_create

    def delete(self, step):
        CLOUD.calls.append(("delete", step.name))
        if step.name in CLOUD.undeletable or any(t["uses"] == step.physical_id for t in list(CLOUD.things.values())):
            raise StepFailed("it is in use")
        return self.poll_delete(step)

    def poll_delete(self, step):
        if step.name in CLOUD.slow_deletes:
            return NotYet(after=0.01)
        CLOUD.things.pop(step.physical_id, None)
        return Done()

    def suspend(self, step):
        CLOUD.calls.append(("suspend", step.name))
        return Done()

    def resume(self, step):
        CLOUD.calls.append(("resume", step.name))
        return Done()

    def check(self, step):
        if step.physical_id not in CLOUD.things:
            raise StepFailed("it is gone")
        return Done()

    def find(self, step):
        return [thing_id for thing_id, thing in list(CLOUD.things.items()) if thing["token"] == step.token]

    def attribute(self, step, name):
        CLOUD.fetches.append((step.name, name))
        return CLOUD.things[step.physical_id].get(name, f"{name} of {step.name}")


class Playbook(Thing):
    """Cannot tell whether it ran."""

    safe_to_repeat = False

    def find(self, step):
        return None


@contextmanager
def running(*arguments, **options):
    """A heat-like process, which ends with the block."""
    process = subprocess.Popen([*COMMAND, *map(str, arguments)], text=True, stdin=subprocess.DEVNULL, **options)
    with process:
        try:
            yield process
        finally:
            process.kill()


@contextmanager
def serving(state_dir, *arguments):
    """Gives the process of `heat-like serve`, and its endpoint."""
    with running("serve", "--port", 0, "--state-dir", state_dir, *arguments, stdout=subprocess.PIPE) as process:
        yield process, process.stdout.readline().split()[1].replace("{project}", "demo")
