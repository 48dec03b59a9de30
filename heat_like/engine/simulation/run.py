"""The engine's own run, on one thread, with no worker and no pause."""

from collections.abc import Callable
from dataclasses import replace

from heat_like.db.store import Store
from heat_like.engine.runs.ledger import STATE_CHANGED, Ledger, unique_name
from heat_like.engine.runs.outset import Outset
from heat_like.engine.runs.pauses import Pauses
from heat_like.engine.runs.run import Run
from heat_like.engine.runs.walk import Task
from heat_like.engine.simulation.cloud import simulated_surroundings
from heat_like.engine.simulation.operations import outputs_of
from heat_like.engine.simulation.order import Tracer
from heat_like.engine.simulation.world import id_for
from heat_like.engine.stacks.runtime import Runtime, StackView
from heat_like.engine.stacks.stored_inputs import files_of
from heat_like.records import Copy, Goal, Intent, Stack
from heat_like.settings import Settings
from heat_like.template.lazy import lazy
from heat_like.template.scope import Surroundings


class _Ledger(Ledger):
    def __init__(self, root: Stack, digest: Callable[[str], str], tracer: Tracer) -> None:
        super().__init__(root, digest)
        self._tracer, self._names = tracer, {root.name}

    def set_copy(self, copy: Copy, action: str, status: str, reason: str = STATE_CHANGED) -> None:
        self._tracer.begin(copy)
        super().set_copy(copy, action, status, reason)

    def _nested_id_and_name(self, parent: Stack, resource: str) -> tuple[str, str]:
        name = unique_name(parent, resource, "simulated")
        if name in self._names:  # long names are cut
            name = unique_name(parent, resource, f"sim{len(self._names)}")
        self._names.add(name)
        return id_for(self, parent.id, resource), name


class _Runtime(Runtime):
    @lazy
    def surroundings(self) -> Surroundings:
        root = self.tree.root
        return simulated_surroundings(root, files_of(root.definition, self.store), self.store, self.settings)


class _NoPauses(Pauses):
    def hook(self, copy: Copy, hook: str) -> Task:
        yield from ()

    def rest(self, copy: Copy, key: str, seconds: float) -> Task:
        yield from ()


class SimulatedRun(Run):
    runtime_class, pauses_class = _Runtime, _NoPauses

    def __init__(self, root: Stack, goal: Goal, store: Store, settings: Settings) -> None:
        self.tracer, self._settings, self._rung = Tracer(), settings, list[Intent]()
        self.tree = _Ledger(replace(root), store.vault.digest, self.tracer)
        outset = replace(Outset.of_new(root, goal, store), ledger=self.tree)
        super().__init__(outset, store, settings, self._rung.extend, is_alone=True)

    def finish(self) -> StackView:
        """Gives the root stack as a query would then see it."""
        while self.tick() is not None:
            for intent in self._rung:
                self._carry_out(intent)
            self._rung.clear()
        return _Runtime(self.tree, self._store, self._settings).view(self.tree.root)

    def _operate(self) -> Task:
        return self.tracer.traced(super()._operate(), self._effects.in_flight.get)

    def _carry_out(self, intent: Intent) -> None:
        """Only the operations of TOSCA nodes are handed to a worker."""
        intent.outcome.data = {"outputs": outputs_of(intent.order, self.tree)}
        self._effects.absorb(intent)
        self._walk.resume(intent.copy_id, intent.outcome.error)
