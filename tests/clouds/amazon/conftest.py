import json
from contextlib import ExitStack

import pytest

from tests.clouds.suite import drift_of


class Stack:
    """The engine's one stack, from resources as `parts.resource` gives them. A step must succeed unless it `fails`."""

    def __init__(self, engine):
        self.engine = engine

    def template(self, resources, **outputs):
        outputs = {name: {"value": value} for name, value in outputs.items()}
        return json.dumps({"heat_template_version": "wallaby", "resources": resources, "outputs": outputs})

    def create(self, resources, fails="", name="s", **outputs):
        self._expect(self.engine.create(self.template(resources, **outputs), name, provider="amazon"), "CREATE", fails)
        return self.engine.ids()

    def update(self, resources, fails="", **outputs):
        self._expect(self.engine.update(self.template(resources, **outputs)), "UPDATE", fails)
        return self.engine.ids()

    def converge(self):
        self._expect(self.engine.update(options={"existing": True, "converge": True}), "UPDATE", "")

    def delete(self):
        assert self.engine.delete() == "DELETE_COMPLETE", self.engine.reason()
        self.engine.id = None

    def drift(self):
        """The properties that differ, by resource."""
        found = drift_of(self.engine).items()
        return {
            name: [one["property"] for one in drift["differences"]] or drift["drift_status"] for name, drift in found
        }

    def _expect(self, status, action, fails):
        if fails:
            assert status != f"{action}_COMPLETE"
            assert any(fails in event["resource_status_reason"] for event in self.engine.events()), self.engine.reason()
        else:
            assert status == f"{action}_COMPLETE", self.engine.reason()
            assert self.drift() == {}


@pytest.fixture
def account(amazon_cloud):
    """It must end as it began."""
    before = amazon_cloud.listing()
    yield amazon_cloud
    assert amazon_cloud.listing() == before


@pytest.fixture
def later(account):
    """Takes a call that removes what the test itself has made."""
    with ExitStack() as calls:
        yield calls.callback


@pytest.fixture
def stack(later, engine):
    yield (stack := Stack(engine))
    if engine.id:
        stack.delete()
