from contextlib import suppress

import pytest

from heat_like.errors import HeatLikeError
from tests.support import wait_for


@pytest.fixture
def cluster(kubernetes_cloud, engine):
    """The test's last stack is deleted after it, and nothing may be left."""
    before = kubernetes_cloud.listing()
    yield kubernetes_cloud
    with suppress(HeatLikeError):
        if engine.id and engine.show()["stack_status"] != "DELETE_COMPLETE":
            assert engine.delete() == "DELETE_COMPLETE", engine.reason()
    wait_for(lambda: kubernetes_cloud.listing() == before)


@pytest.fixture
def theirs(cluster):
    """Makes an object that is no stack's."""
    made = []

    def make(manifest):
        made.append(cluster.create(manifest))
        return made[-1]

    yield make
    for one in reversed(made):
        if cluster.get(one["kind"], one["metadata"]["name"]):
            cluster.delete(one["kind"], one["metadata"]["name"])
