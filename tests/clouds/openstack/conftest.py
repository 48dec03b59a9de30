from contextlib import suppress

import pytest

from heat_like.errors import HeatLikeError


@pytest.fixture
def cloud(openstack_cloud, engine):
    """The engine's last stack is deleted, and must leave nothing."""
    before = openstack_cloud.listing()
    yield openstack_cloud
    with suppress(HeatLikeError):
        engine.delete()
    assert openstack_cloud.listing() == before
