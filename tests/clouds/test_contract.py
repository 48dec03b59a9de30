from importlib import import_module
from pathlib import Path

import pytest

from heat_like import entry_points
from heat_like.resources.installed import implementation_of, load_type
from tests.clouds.suite import run_contract

CASES = [
    (path.parent.name, case)
    for path in sorted(Path(__file__).parent.glob("*/*_cases.py"))
    for case in import_module(f"tests.clouds.{path.parent.name}.{path.stem}").CASES
]


@pytest.mark.parametrize(("name", "case"), CASES, ids=[f"{name}-{case.type_name}" for name, case in CASES])
def test_contract(name, case, use_cloud, start_engine, monkeypatch):
    cloud = use_cloud(name)
    with case.setting(cloud, monkeypatch):
        run_contract(case, cloud, start_engine)


def test_every_type_of_a_cloud_has_a_case():
    covered = {implementation_of(case.type_name, name) for name, case in CASES}
    assert covered == {name for name in entry_points.RESOURCE_TYPES.names if load_type(name).connector}
