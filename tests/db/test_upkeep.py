import pytest
import sqlalchemy as sa

from heat_like.db import tables, upkeep
from heat_like.errors import HeatLikeError
from heat_like.rpc.client import Client
from tests.servers import KEY, SERVER_URLS
from tests.support import hot, wait_for

NEW_KEY = "another key, of enough characters"
TEMPLATE = hot("""
    parameters: {count: {type: number, default: 2}, password: {type: string, hidden: true, default: hunter2}}
    resources:
      group: {type: OS::Heat::ResourceGroup, properties: {count: {get_param: count}, resource_def: {type: child.yaml}}}
      config: {type: OS::Heat::SoftwareConfig, properties: {config: {get_file: shared}}}
      handle: {type: OS::Heat::WaitConditionHandle}
    outputs: {password: {value: {get_param: password}}, url: {value: {get_attr: [handle, endpoint]}}}
""")
FILES = {"shared": "text", "child.yaml": hot("resources: {r: {type: OS::Heat::RandomString}}")}


@pytest.fixture
def db(cli, write, database_url):
    def run(*arguments, key=KEY if database_url else "", others=""):
        keys = f"auth_encryption_key = {key}\nother_encryption_keys = {others}"
        config = write("db.conf", f"[DEFAULT]\n{keys}\n[database]\nconnection = {database_url}\n")
        result = cli("db", *arguments, "--config-file", config)
        return (result.out + result.err).strip()

    return run


def sealed_headers(engine):
    columns = [column for table in tables.metadata.sorted_tables for column in table.c if column.type is tables.SEALED]
    with engine.node.store.backend.readers.connect() as connection:
        return {value[:5] for column in columns for value in connection.scalars(sa.select(column)) if value}


def test_a_purge_removes_all_of_a_deleted_stack_and_nothing_of_another(engine, start_engine, db):
    engine.create(TEMPLATE, name="old", files=FILES | {"own": "more"})
    engine.delete()
    old = engine.id
    engine.create(TEMPLATE, files=FILES)
    engine.update(options={"existing": True}, parameters={"count": 1})
    outputs = engine.outputs()
    assert [db("purge"), db("purge", 1, "-g", "hours"), db("purge", 0, "-p", "other")] == [
        "Deleted stacks purged: 0"
    ] * 3
    assert db("purge", 0) == "Deleted stacks purged: 5"  # a root, its group and two members; and the other's one member
    with pytest.raises(HeatLikeError, match="could not be found"):
        engine.client.show_stack(old)
    fresh = start_engine()  # with nothing in its cache
    fresh.id = engine.id
    assert (fresh.outputs(), fresh.client.show_files("stack")) == (outputs, FILES)
    assert (fresh.update(options={"existing": True}), fresh.delete()) == ("UPDATE_COMPLETE", "DELETE_COMPLETE")
    db("purge", 0)
    left = {table.name for table in tables.metadata.sorted_tables if engine.count(table)}
    assert left - {"processes", "locks"} == {"installation"}


def test_a_purged_text_is_stored_again_for_the_next_stack(engine, start_engine, db):
    engine.create(TEMPLATE, files=FILES)
    engine.delete()
    db("purge", 0)
    engine.create(TEMPLATE, files=FILES)
    assert start_engine().client.show_files("stack") == FILES


@pytest.mark.databases(*SERVER_URLS)
def test_a_key_is_rotated_while_the_service_runs(start_engine, db, cloud):
    old = start_engine()
    old.create(TEMPLATE, files=FILES)
    old.client.create_snapshot("stack")
    stack_id, outputs = old.id, old.outputs()
    old.start(hot("resources: {a: {type: Test::Thing, properties: {slow: true}}}"), name="busy")
    wait_for(lambda: cloud.things)
    try:
        assert "still encrypts with another key" in db("rotate-key", key=NEW_KEY, others=KEY)
        old.stop()
        both = start_engine(auth_encryption_key=NEW_KEY, other_encryption_keys=(KEY,), is_server=True)
        assert db("rotate-key", key=NEW_KEY, others=KEY) != db("rotate-key", key=NEW_KEY) == "Values encrypted anew: 0"
        assert len(sealed_headers(both)) == 1
        assert "encrypted with another key" in db("sync")
        new = start_engine(auth_encryption_key=NEW_KEY)
        cloud.gate.set()
        new.id = old.id
        assert new.wait() == "CREATE_COMPLETE"
        new.id = stack_id
        assert (new.outputs(), new.update(options={"existing": True})) == (outputs, "UPDATE_COMPLETE")
        Client(new.transport, "").signal_by_token(outputs["url"].rpartition("/")[2], {"status": "SUCCESS"})
        new.wait()
        for engine in (both, new):
            engine.stop()
    finally:
        db("rotate-key", key=KEY, others=NEW_KEY)  # other tests share the database


@pytest.mark.databases("sqlite")
def test_the_key_of_a_state_folder_is_replaced_even_if_that_is_cut_off(start_engine, db, tmp_path, monkeypatch):
    engine, key = start_engine(), tmp_path / "state/key"
    engine.create(TEMPLATE, files=FILES)
    outputs, headers, old_key = engine.outputs(), sealed_headers(engine), key.read_text()
    assert "end them first" in db("rotate-key")
    engine.stop()

    def read_all(**options):
        reader = start_engine(**options)
        reader.id = engine.id
        found = reader.outputs(), sealed_headers(reader)
        reader.stop()
        return found

    def until_the_stacks(store, column, reseal=upkeep._reseal):
        if column.table is tables.stacks:
            raise KeyboardInterrupt
        return reseal(store, column)

    with monkeypatch.context() as patch:
        patch.setattr(upkeep, "_reseal", until_the_stacks)
        db("rotate-key")
    assert (read_all()[0], len(read_all()[1])) == (outputs, 2)
    db("rotate-key")
    assert (read_all()[0], read_all()[1] & headers, len(key.read_text().split())) == (outputs, set(), 1)
    assert key.read_text() != old_key
    db("rotate-key", key=NEW_KEY)
    assert (read_all(auth_encryption_key=NEW_KEY)[0], key.read_text()) == (outputs, "")


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        (
            "[DEFAULT]\nauth_encryption_key = 0123456789$hunter2",
            "a $ in [DEFAULT] auth_encryption_key",
        ),
        ("[database]\nconnection = postgresql://u:${hunter2}@127.0.0.1/d", "a $ in [database] connection"),
        ("[DEFAULT]\nauth_encryption_key hunter2", "bad.conf:2, No ':' or '=' found"),
        ("[DEFAULT]\n= hunter2", "bad.conf:2, Key cannot be empty"),
        ("[DEFAULT]\n  auth_encryption_key = hunter2", "bad.conf:2, Unexpected continuation line"),
    ],
)
def test_a_mistake_in_a_secret_setting_does_not_show_it(cli, write, lines, cause):
    result = cli("db", "sync", "--config-file", write("bad.conf", lines))
    assert (result.status, cause in result.err, "hunter2" in result.err) == (1, True, False), result.err
