"""Processes, threads, a clock and a broker that are all make-believe. One seed decides the order of everything."""

import heapq
import itertools
import json
import random
import uuid
from contextlib import contextmanager
from functools import partial
from unittest import mock

from greenlet import getcurrent, greenlet

from heat_like.errors import HeatLikeError
from heat_like.rpc.transport import answer

_EPOCH = 1_800_000_000
_SILENCE, _PATIENCE = 4, 60


class Process:
    def __init__(self, name, role=None):
        self.name, self.role, self.node = name, role, None
        self.is_dead, self.frozen_until, self.endpoints = False, 0, {}


class World:
    """A task is a greenlet, which runs until it sleeps. Those of a frozen process wait, and a dead one's never run."""

    def __init__(self, seed):
        self.dice, self.now, self.processes = random.Random(seed), 0.0, []
        self.outside = self.running = Process("outside")
        self.crashes = []
        self._events, self._order, self._tasks = [], itertools.count(), set()

    @contextmanager
    def as_reality(self):
        ids = random.Random(self.dice.random())
        with (
            mock.patch("time.time", lambda: _EPOCH + self.now),
            mock.patch("time.monotonic", lambda: self.now),
            mock.patch("uuid.uuid4", lambda: uuid.UUID(int=ids.getrandbits(128), version=4)),
        ):
            try:
                yield
            finally:
                for task in list(self._tasks):
                    task.throw()

    def later(self, seconds, process, action):
        self._push(self.now + seconds, process, partial(self._begin, action))

    def sleep(self, seconds):
        self._push(self.now + seconds, self.running, getcurrent().switch)
        getcurrent().parent.switch()

    def linger(self):
        """As long as a short call takes, so that others get their turn."""
        self.sleep(self.dice.expovariate(500))

    def run(self, until):
        while self._events and not until():
            when, _, process, action = heapq.heappop(self._events)
            self.now = max(self.now, when)
            if process.frozen_until > self.now:
                self._push(process.frozen_until + self.dice.random() / 100, process, action)
            elif not process.is_dead:
                self.running = process
                action()

    def living(self, role):
        return [process for process in self.processes if process.role == role and not process.is_dead]

    def _push(self, when, process, action):
        heapq.heappush(self._events, (when, next(self._order), process, action))

    def _begin(self, action):
        def task():
            self._tasks.add(getcurrent())
            try:
                action()
            except Exception as error:
                self.crashes.append(f"{self.running.name} crashed: {error!r}")
            finally:
                self._tasks.discard(getcurrent())

        greenlet(task).switch()


class Agenda:
    """The engine's, on the world's tasks."""

    def __init__(self, world, process, name, action, threads):
        self._world, self._process, self._action = world, process, action
        self._due, self._running, self._is_stopped = {}, set(), False

    def schedule(self, key, delay=0, lane=""):
        when = self._world.now + delay
        if self._due.get(key, when + 1) > when:
            self._due[key] = when
            self._arm(key)

    def stop(self, patience):
        self._is_stopped, deadline = True, self._world.now + patience
        while self._running and self._world.now < deadline:
            self._world.sleep(0.01)

    def _arm(self, key):
        delay = max(0, self._due[key] - self._world.now) + self._world.dice.random() / 1000
        self._world.later(delay, self._process, partial(self._fire, key, self._due[key]))

    def _fire(self, key, when):
        if self._is_stopped or key in self._running or self._due.get(key) != when:
            return
        del self._due[key]
        self._running.add(key)
        try:
            self._action(key)
        finally:
            self._running.remove(key)
            if key in self._due:
                self._arm(key)


class Network:
    """`fates` says how many times each of the next messages arrives."""

    def __init__(self, world):
        self.world, self.fates = world, []

    def send(self, process, deliver):
        dice = self.world.dice
        for number in range(self.fates.pop(0) if self.fates else 1):
            self.world.later(dice.expovariate(300) + number * dice.choice([0, 0.1, 1, 5]), process, deliver)


class Transport:
    """One process's. As over a real broker, a caller that hears nothing sends the same call again."""

    def __init__(self, network, process):
        self._network, self._world, self._process = network, network.world, process

    def serve(self, topic, endpoint):
        self._process.endpoints[topic] = endpoint

    def stop_serving(self, patience):
        self._process.endpoints = {}

    def cast(self, topic, method, arguments, *, to_all=False):
        for process in self._listeners(topic, to_all):
            self._network.send(process, partial(self._answer, process, topic, method, {}, arguments, None))

    def call(self, topic, version, context, method, arguments):
        world, replies = self._world, []
        deadline = world.now + _PATIENCE
        context = context | {"call_id": str(uuid.uuid4()), "expires_at": _EPOCH + deadline}
        while world.now < deadline:
            for process in self._listeners(topic, False):
                self._network.send(process, partial(self._answer, process, topic, method, context, arguments, replies))
            resend_at = world.now + _SILENCE
            while not replies and world.now < resend_at:
                world.sleep(0.01)
            if replies and (reply := replies.pop(0)).get("error", {}).get("kind") != "StoreError":
                return reply
        raise HeatLikeError("no engine answered", "Unavailable")

    def _listeners(self, topic, to_all):
        found = [process for process in self._world.processes if topic in process.endpoints and not process.is_dead]
        return found if to_all or not found else [self._world.dice.choice(found)]

    def _answer(self, process, topic, method, context, arguments, replies):
        if topic in process.endpoints:
            reply = answer(process.endpoints[topic], method, context, json.loads(json.dumps(arguments)))
            if reply.get("error", {}).get("kind") == "InternalError":
                raise RuntimeError(reply["error"]["message"])
            if replies is not None:
                self._network.send(self._process, partial(replies.append, reply))
