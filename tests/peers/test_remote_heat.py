"""The commands against a real Heat, whose endpoint is in $HEAT_LIKE_TEST_HEAT_URL."""

import os

import pytest

from tests.cli.verbs import Verbs
from tests.support import REPOSITORY

URL = os.environ.get("HEAT_LIKE_TEST_HEAT_URL")
pytestmark = pytest.mark.skipif(not URL, reason="$HEAT_LIKE_TEST_HEAT_URL is not set")


@pytest.fixture
def flags():
    return ["--url", URL]


class TestHeat(Verbs):
    def test_delete_with_abandon_is_refused(self, shop):
        result = shop("stack delete STACK --abandon token")
        assert (result.status, "Heat would delete" in result.err, shop.status()) == (1, True, "CREATE_COMPLETE")


@pytest.mark.parametrize(
    ("example", "status", "verdict"),
    [
        ("hello.yaml", 0, "it runs as it is"),
        ("subnets.cfn.yaml", 1, "no version of the server has all that it needs"),
        ("tosca/service.yaml", 1, "the server has no version of this language"),
    ],
)
def test_negotiate(cli, flags, example, status, verdict):
    result = cli("template", "negotiate", str(REPOSITORY / "examples" / example), *flags)
    assert (result.status, verdict in result.out) == (status, True)
