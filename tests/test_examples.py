import configparser
import os
import shutil

import pytest

from heat_like.cli.arguments import build_parser
from heat_like.settings import Service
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


@pytest.mark.parametrize("unit", sorted((REPOSITORY / "etc/systemd").glob("*.service")), ids=lambda path: path.name)
def test_a_unit_runs_a_command_and_gives_it_time_to_drain(unit):
    (sections := configparser.ConfigParser(interpolation=None)).read(unit)
    program, *arguments = sections["Service"]["ExecStart"].split()
    assert (program.endswith("/heat-like"), build_parser().parse_args(arguments).is_local) == (True, True)
    assert sections["Service"]["Type"] == "oneshot" or sections["Service"].getint("TimeoutStopSec") > Service.drain_time
