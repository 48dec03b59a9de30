"""One schedule: an operation on two engines and two workers, with faults at chosen points, and the verdict."""

import logging
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from unittest import mock

from heat_like import entry_points
from heat_like.db.reader import Reader
from heat_like.db.writer import Writer
from heat_like.errors import HeatLikeError
from heat_like.records import ENGINE, WORKER
from heat_like.rpc.client import Client
from heat_like.rpc.node import Node
from heat_like.settings import Database, Service, Settings
from tests.crashes.cloud import Cloud, Thing
from tests.crashes.database import WatchedStore, empty_the_database, outage, plain_store
from tests.crashes.world import Agenda, Network, Process, Transport, World
from tests.support import hot

LEASE = 4
# Room for two steps, so that some have to queue.
_SETTINGS = Settings(Service(lease_time=LEASE, max_steps_per_cloud=3), Database("simulated"))
_SECONDS_TO_SETTLE, _SECONDS_TO_STAY_SETTLED = 150, 3
_SOURCE = {
    "template": hot("""
        parameters: {version: {type: string}, fail: {type: boolean}}
        resources:
          inner: {type: child.yaml, properties: {version: {get_param: version}}}
          net: {type: Simulated::Thing, properties: {name: net, label: {get_param: version}}}
          port: {type: Simulated::Thing, properties: {name: port, uses: {get_resource: net}}}
          server:
            type: Simulated::Thing
            properties:
              {name: server, image: {get_param: version}, uses: {get_resource: inner}, fail: {get_param: fail}}
    """),
    "files": {
        "child.yaml": hot("""
            parameters: {version: {type: string}}
            resources: {disk: {type: Simulated::Thing, properties: {name: disk, image: {get_param: version}}}}
            outputs: {OS::stack_id: {value: {get_resource: disk}}}
        """)
    },
}
OPERATIONS = ("create", "replace", "roll back", "delete")
FAULTS = (
    "kill an engine",
    "kill a worker",
    "freeze an engine",
    "freeze a worker",
    "drain a process",
    "lose a message",
    "repeat a message",
    "cut the database",
    "delay a create call",
    "send an update",
    "send a delete",
    "send a cancel",
)


@dataclass(frozen=True)
class Schedule:
    """`faults` are pairs of a point's number and a fault. Up to the first, a seed always goes the same way."""

    operation: str
    seed: int
    faults: tuple[tuple[int, str], ...] = ()


class Story:
    """`without` is "fencing" or "find": a safeguard that is taken away, to show that the verdict can be bad."""

    def __init__(self, schedule, without=None):
        self._schedule, self._without, self._world = schedule, without, World(f"{schedule.operation} {schedule.seed}")
        self._network, self._cloud = Network(self._world), Cloud(self._world, self._point)
        self._client = Client(Transport(self._network, self._world.outside), "demo")
        self._stack_id, self._expected, self._requests = None, None, []
        self._is_armed = self._is_over = False
        self._busy_helpers = 0
        self.points, self.history, self.findings = 0, [], []

    def tell(self):
        """Gives what went wrong."""
        unfenced = (Reader, Writer) if self._without == "fencing" else ()
        world, types = self._world, entry_points.RESOURCE_TYPES
        load, Thing.cloud = types.load, self._cloud
        with ExitStack() as patches:
            for patch in (
                mock.patch.object(types, "names", types.names | {"Simulated::Thing"}),
                mock.patch.object(types, "load", lambda name, base: Thing if "Simulated" in name else load(name, base)),
                mock.patch("heat_like.rpc.node.open_store", lambda *_: WatchedStore(world, self._point)),
                mock.patch.object(logging.getLogger("heat_like"), "handlers", [_Tracebacks(self.findings)]),
                mock.patch.object(logging.getLogger("heat_like"), "propagate", False),
                *(mock.patch.object(rows, "is_current", lambda *_: True) for rows in unfenced),
                *([mock.patch.object(Thing, "find", lambda *_: None)] if self._without == "find" else []),
                world.as_reality(),
            ):
                patches.enter_context(patch)
            empty_the_database()
            world.later(0, world.outside, self._main)
            world.run(until=lambda: self._is_over or world.crashes)
        return self.findings + world.crashes

    def _main(self):
        for role in (ENGINE, ENGINE, WORKER, WORKER):
            self._start(role)
        operation = self._schedule.operation
        if operation != "create":
            self._send("create")
            self._judge()
        self._is_armed = True
        self._requests.append(operation)
        self._judge()
        self._is_armed = False
        if not self.findings and self._expected[0] != "DELETE_COMPLETE":
            self._send("delete")
            self._judge()
        self._is_over = True

    def _start(self, role):
        world = self._world
        world.processes.append(process := Process(f"{role} {len(world.processes)}", role))
        transport, agendas = Transport(self._network, process), partial(Agenda, world, process)
        process.node = Node(_SETTINGS, transport, is_server=True, roles=[role], agendas=agendas)
        process.node.start()

    def _send(self, request):
        """Notes the status, and the version of the things, that an accepted request must lead to."""
        client, before = self._client, None if self._schedule.operation == "create" else "1"

        def source(version, fail=False):
            return _SOURCE | {"parameters": {"version": version, "fail": fail}}

        def update(version, fail=False):
            client.update_stack("stack", source(version, fail), {"disable_rollback": not fail})

        send, expected = {
            "create": (lambda: client.create_stack("stack", source("1")), ("CREATE_COMPLETE", "1")),
            "replace": (lambda: update("2"), ("UPDATE_COMPLETE", "2")),
            "roll back": (lambda: update("2", fail=True), ("ROLLBACK_COMPLETE", "1")),
            "update": (lambda: update("3"), ("UPDATE_COMPLETE", "3")),
            "cancel": (lambda: client.cancel_stack("stack"), ("ROLLBACK_COMPLETE", before)),
            "delete": (lambda: client.delete_stack("stack"), ("DELETE_COMPLETE", None)),
        }[request]
        try:
            accepted, self._expected = send(), expected
            self._stack_id = self._stack_id or accepted["id"]
        except HeatLikeError as error:
            if error.kind not in ("NotSupported", "EntityNotFound") or self._expected is None:  # it came too late
                self.findings.append(f"the {request} was refused: {error}")
        self.history.append(f"{self._world.now:.4f} sent {request}: now expecting {self._expected}")

    def _point(self, what):
        world, actor = self._world, self._world.running
        if self._is_armed:
            self.history.append(f"{world.now:.4f} point {self.points}: {actor.name}, {what}")
            self.points += 1
            for fault in [fault for number, fault in self._schedule.faults if number == self.points - 1]:
                self.history.append(f"{world.now:.4f} {fault}")
                self._inflict(fault, actor, what)
        world.linger()

    def _inflict(self, fault, actor, what):
        world, dice, (verb, _, subject) = self._world, self._world.dice, fault.split(" ", 2)
        if verb in ("kill", "freeze", "drain"):
            victim = actor if subject in (actor.role, "process") else self._busiest(subject)
            if victim and not victim.is_dead:
                {"kill": self._kill, "freeze": self._freeze, "drain": self._drain}[verb](victim)
        elif verb in ("lose", "repeat"):
            self._network.fates += [0 if verb == "lose" else 2] * dice.randint(1, 3)
        elif verb == "cut":
            actor.node.store.reads_to_fail = dice.randint(0, 3)
            if "commit" in what:  # after one, its answer is lost
                outage()
        elif verb == "delay":
            self._cloud.delays.append(dice.uniform(0.5, 3 * LEASE))
        else:
            self._requests.append(subject)
            world.sleep(0.2)  # so that it lands at this very point

    def _busiest(self, role):
        """The owner, or a worker that holds a claim."""
        with plain_store().read() as rows:
            owners = rows.pending_owners()
            ids = {owner for _, owner in owners.values()}
            ids |= {worker for root_id in owners for worker in rows.unfinished_workers(root_id).values()}
        living = self._world.living(role)
        return self._world.dice.choice([one for one in living if one.node.id in ids] or living or [None])

    def _kill(self, victim):
        victim.is_dead = True
        self._world.later(
            self._world.dice.uniform(0, 2 * LEASE), self._world.outside, partial(self._start, victim.role)
        )

    def _freeze(self, victim):
        victim.frozen_until = self._world.now + LEASE * self._world.dice.choice([0.5, 1.1, 1.6, 2.5, 4])

    def _drain(self, victim):
        def drain():
            victim.node.stop()
            self._kill(victim)

        self._world.later(0, victim, drain)

    def _judge(self):
        """Send what is to be sent, and wait until all is well and stays so, or for too long."""
        world, well_since, deadline = self._world, None, self._world.now + _SECONDS_TO_SETTLE
        while True:
            while self._requests:
                self._send(self._requests.pop(0))
                well_since = None
            world.sleep(0.01 if self._is_armed and self._may_send() else 0.25)
            if wrong := self._unrest() or self._mismatches():
                well_since = None
            elif well_since is None:
                well_since = world.now
            elif not self._is_armed or world.now >= well_since + _SECONDS_TO_STAY_SETTLED:
                return
            if world.now > deadline:
                self.findings += wrong
                return

    def _may_send(self):
        return any(fault.startswith("send") and number >= self.points for number, fault in self._schedule.faults)

    def _unrest(self):
        frozen = [one.name for one in self._world.processes if one.frozen_until + 1 > max(1, self._world.now)]
        if frozen or self._cloud.calls_on_their_way or self._requests:
            return ["the faults never ended"]
        with plain_store().read() as rows:
            return ["stuck: the stack has work left"] if rows.pending_owners() else []

    def _mismatches(self):
        if self._stack_id is None:
            return ["no stack was made"]
        with plain_store().read() as rows:
            root, copies = rows.root(self._stack_id), rows.tree_copies(self._stack_id)
            wrong = [f"the step {intent.action} of {intent.order.name} is left" for intent in rows.intents(root.id)]
        things, (status, version) = self._cloud.things, self._expected
        known = {copy.physical_id for copy in copies if copy.physical_id and not copy.child_id}
        wrong += [f"orphan: {key}, a {things[key]['name']}" for key in sorted(things.keys() - known)]
        if self._cloud.timeouts and status != "DELETE_COMPLETE" and "the cloud did not answer" in root.reason:
            return wrong  # it has failed, and says why
        wrong += [f"missing from the cloud: {key}" for key in sorted(known - things.keys())]
        if root.state != status:
            wrong.append(f"lost request: the stack is {root.state} ({root.reason}), not {status}")
        wanted = [("disk", version), ("net", None), ("port", None), ("server", version)] if version else []
        if (made := sorted((thing["name"], thing["image"]) for thing in things.values())) != wanted:
            wrong.append(f"the cloud has {made}, not {wanted}")
        # A cloud cannot be fenced, so a frozen worker's update can land after a later one.
        labels = {thing["label"] for thing in things.values()} - {None, version}
        if labels and not any(fault == "freeze a worker" for _, fault in self._schedule.faults):
            wrong.append(f"the net has the label {labels}, not {version}")
        return wrong


class _Tracebacks(logging.Handler):
    def __init__(self, findings):
        super().__init__()
        self._findings = findings

    def emit(self, record):
        if record.exc_info:
            self._findings.append(f"a traceback in the log: {self.format(record)}")
