"""What a release has stored, every later one opens whole."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
import sqlalchemy as sa

from heat_like.db.connection import open_store
from heat_like.errors import HeatLikeError
from heat_like.settings import Service, Settings
from tests.db.freezing import EXPORTER, KEY
from tests.db.layouts import layout_of, migrate
from tests.servers import server_settings
from tests.support import Engine, wait_for

pytestmark = pytest.mark.parametrize(
    "dump", sorted(Path(__file__).with_name("stores").glob("*.sql")), ids=lambda path: path.stem
)

STATUSES = {
    "shop": "SNAPSHOT_COMPLETE",
    "exporter": "CREATE_COMPLETE",
    "importer": "CREATE_COMPLETE",
    "site": "CREATE_COMPLETE",
    "failed": "CREATE_FAILED",
    "unfinished": "CREATE_IN_PROGRESS",
}
THINGS = {"shop": ["disk", "archive", "servers/0/machine"], "failed": ["broken"]}


def load(dump, path):
    with closing(sqlite3.connect(path)) as database:
        database.executescript(dump.read_text(encoding="utf-8"))
    return sa.create_engine(f"sqlite:///{path}", poolclass=sa.NullPool)


def copy_rows(frozen, server):
    """Into the tables that the server had in that release. It numbers its events anew, in the same order."""
    with frozen.connect() as source:
        migrate(server, source.exec_driver_sql("SELECT version_num FROM alembic_version").scalar_one())
        with server.begin() as target:
            (stored := sa.MetaData()).reflect(source, only=lambda name, _: name != "alembic_version")
            for table in stored.sorted_tables:
                columns = [column for column in table.c if column.name != "number" or not column.primary_key]
                if rows := source.execute(sa.select(*columns).order_by(*table.primary_key)).mappings().all():
                    target.execute(sa.table(table.name, *(sa.column(one.name) for one in columns)).insert(), rows)


@pytest.fixture
def engine(dump, empty_database, tmp_path):
    settings, plain = empty_database
    if url := settings.database.connection:
        copy_rows(load(dump, tmp_path / "frozen.sqlite"), plain)
        open_store(server_settings(url, auth_encryption_key=KEY), synchronises=True).close()
    else:
        load(dump, plain.url.database)
    engine = Engine(tmp_path, connection=url, auth_encryption_key=KEY)
    yield engine
    engine.stop()


@pytest.fixture
def at(engine):
    def turn_to(stack):
        engine.id = engine.client.find_stack(stack)["id"]
        return engine

    return turn_to


@pytest.fixture
def cloud(cloud, engine, at):
    """As that release left it."""
    ids = {path.rpartition("/")[2]: at(stack).ids()[path] for stack, paths in THINGS.items() for path in paths}
    with engine.node.store.read() as rows:
        (in_flight,) = rows.intents(at("unfinished").id)
    for name, thing_id in (ids | {"slow": in_flight.outcome.physical_id}).items():
        cloud.things[thing_id] = {"token": "", "label": name, "uses": ids["disk"] if name == "machine" else None}
    cloud.made = len(cloud.things)
    return cloud


@pytest.mark.databases("sqlite")
def test_its_tables_become_those_of_a_new_store(dump, engine, empty_database, tmp_path):
    open_store(Settings(Service(state_dir=str(tmp_path / "new")))).close()
    new = sa.create_engine(f"sqlite:///{tmp_path}/new/heat-like.sqlite", poolclass=sa.NullPool)
    assert layout_of(empty_database[1]) == layout_of(new)


def test_its_stacks_are_shown_updated_and_deleted(engine, at, cloud, tmp_path):
    assert {stack["stack_name"]: stack["stack_status"] for stack in engine.client.list_stacks()} == STATUSES
    use_nested_stacks(at("shop"), cloud)
    use_exports(at)
    use_topology(at("site"), tmp_path / "trace")
    use_failure(at("failed"))
    finish(at("unfinished"), cloud)
    assert (engine.client.list_stacks(), cloud.labels()) == ([], ["archive"])


def use_nested_stacks(shop, cloud):
    outputs, ids = shop.outputs(), shop.ids()
    assert (outputs["password"], outputs["servers"], outputs["config"]) == ("hunter2", ["machine"], "echo é\n")
    assert (outputs["now"], len(outputs["now"]["salt"])) == (outputs["at_first"], 32)
    assert (shop.show()["parameters"]["password"], shop.show()["tags"]) == ("******", ["frozen"])
    assert "env.yaml" in str(shop.client.explain_stack("shop", "parameters.label"))
    assert [event["resource_status"] for event in shop.events() if event["resource_name"] == "shop"] == [
        f"{action}_{status}" for action in ("CREATE", "SNAPSHOT") for status in ("IN_PROGRESS", "COMPLETE")
    ]
    shop.client.signal_by_token(outputs["at_first"]["url"].rpartition("/")[2], {"status": "SUCCESS"})
    shop.wait()
    assert shop.events()[-1]["resource_status"] == "SIGNAL_COMPLETE"

    assert shop.update(options={"existing": True}, parameters={"label": "large"}) == "UPDATE_COMPLETE"
    assert (cloud.calls, cloud.things[ids["disk"]]["label"]) == ([("update", "disk")], "large")
    shop.client.restore_snapshot("shop", shop.client.list_snapshots("shop")[0]["id"])
    assert (shop.wait(), cloud.things[ids["disk"]]["label"]) == ("RESTORE_COMPLETE", "small")
    assert (shop.outputs(), shop.ids()) == (outputs, ids)
    assert (shop.delete(), cloud.calls[2:]) == ("DELETE_COMPLETE", [("delete", "machine"), ("delete", "disk")])


def use_exports(at):
    assert at("importer").outputs() == at("exporter").outputs() == {"Town": "Ghent"}
    ids = at("exporter").ids()
    with pytest.raises(HeatLikeError, match="while the stack importer imports"):
        at("exporter").delete()
    assert at("importer").update(options={"existing": True}) == "UPDATE_COMPLETE"
    assert at("importer").delete() == "DELETE_COMPLETE"
    exporter = at("exporter")
    assert exporter.update(EXPORTER.replace("Box", "Crate"), parameters={"Town": "Lille"}) == "UPDATE_COMPLETE"
    assert (exporter.outputs(), exporter.ids()) == ({"Town": "Lille"}, {"Crate": ids["Crate"]})
    assert exporter.delete() == "DELETE_COMPLETE"


def use_topology(site, trace):
    assert site.outputs() == {"made": "made"}
    assert (site.update(options={"existing": True}), trace.exists()) == ("UPDATE_COMPLETE", False)
    assert site.update(options={"existing": True}, parameters={"size": "large"}) == "UPDATE_COMPLETE"
    assert site.delete() == "DELETE_COMPLETE"
    assert trace.read_text().splitlines() == [
        "undo made web small",
        "create web large",
        "undo made database fixed",
        "undo made web large",
    ]


def use_failure(failed):
    (failure,) = failed.client.list_failures("failed")
    assert [failure[key] for key in ("path", "reason", "file", "line")] == [
        ["broken"],
        "the cloud refused broken",
        "failed.yaml",
        2,
    ]
    assert failed.delete() == "DELETE_COMPLETE"


def finish(unfinished, cloud):
    """The step that was in flight goes on with the object that it had made."""
    cloud.calls.clear()
    cloud.gate.set()
    unfinished.client.continue_stack("unfinished")
    wait_for(lambda: unfinished.resources()["slow"] == "CREATE_COMPLETE")
    unfinished.clear("paused", "pre-create")
    assert (unfinished.wait(), cloud.calls) == ("CREATE_COMPLETE", [("create", "paused")])
    assert unfinished.delete() == "DELETE_COMPLETE"
