import os
import shutil

import pytest

from tests.support import REPOSITORY, require


@pytest.mark.parametrize(
    ("example", "output", "expected"),
    [
        ("hello.yaml", "greeting", "Hello, world!"),
        ("subnets.cfn.yaml", "Summary", "web 10.0.0.0/24, data 10.0.1.0/24"),
        ("tosca/service.yaml", "page", "/index.txt"),
        ("certificate.yaml", "fingerprint", "Fingerprint="),
    ],
)
def test_an_example_runs_and_leaves_nothing(cli, example, output, expected):
    require(example != "certificate.yaml" or shutil.which("openssl"), "needs the openssl command")
    assert cli("validate", "--strict", REPOSITORY / "examples" / example).status == 0
    assert cli("stack", "create", "s", "-t", REPOSITORY / "examples" / example).status == 0
    assert expected in cli("stack", "output", "show", "s", output, "-f", "value").out
    assert (cli("stack", "delete", "s").status, os.listdir()) == (0, ["state"])
