import threading
from contextlib import closing
from dataclasses import replace
from itertools import pairwise

import pytest
import sqlalchemy as sa
from alembic.script import ScriptDirectory

from heat_like.db import schema, tables
from heat_like.db.connection import open_store
from heat_like.db.leases import Leases
from heat_like.errors import HeatLikeError
from heat_like.resources.contract import Done
from heat_like.rpc.client import Client
from tests.db.layouts import layout_of, migrate
from tests.servers import SERVER_URLS, server_settings
from tests.support import REPOSITORY, hot, wait_for

on_servers = pytest.mark.databases(*SERVER_URLS)


def test_the_migrations_are_one_line_of_numbers_that_ends_at_the_revision():
    """Revisions are compared as text."""
    scripts = list(ScriptDirectory(str(REPOSITORY / "heat_like/db/migrations")).walk_revisions())[::-1]
    numbers = [f"{number:04}" for number in range(1, int(schema.REVISION) + 1)]
    assert [(script.down_revision, script.revision) for script in scripts] == list(pairwise([None, *numbers]))
    assert schema.OLDEST_REVISION in numbers


def test_the_migrations_make_what_an_empty_database_gets_straight_from_the_tables(empty_database):
    settings, plain = empty_database
    migrate(plain, "head")
    migrated = layout_of(plain)
    with plain.begin() as connection:
        tables.metadata.drop_all(connection)
        connection.exec_driver_sql("DROP TABLE alembic_version")
    open_store(settings, synchronises=True).close()
    assert layout_of(plain) == migrated
    assert migrated.keys() == {*tables.metadata.tables, "alembic_version"}


@on_servers
def test_a_server_needs_a_sync_which_may_be_cut_off_or_run_twice_at_once(empty_database):
    settings, plain = empty_database
    with pytest.raises(HeatLikeError, match="has no tables: run heat-like db sync"):
        open_store(settings)
    tables.contents.create(plain)
    stores = []
    threads = [threading.Thread(target=lambda: stores.append(open_store(settings, synchronises=True))) for _ in "ab"]
    for step in (threading.Thread.start, threading.Thread.join):
        list(map(step, threads))
    stores.append(open_store(settings))
    assert [store.vault.digest("a") for store in stores] == [stores[0].vault.digest("a")] * 3
    for store in stores:
        store.close()


def test_the_tables_of_another_program_are_left_alone(empty_database):
    settings, plain = empty_database
    with plain.begin() as connection:
        connection.exec_driver_sql("CREATE TABLE events (title VARCHAR(9))")
    with pytest.raises(HeatLikeError, match="another program's table events"):
        open_store(settings, synchronises=True)
    assert sa.inspect(plain).get_table_names() == ["events"]


def test_a_newer_format_is_used_only_if_it_admits_this_release(empty_database):
    settings, plain = empty_database
    open_store(settings, synchronises=True).close()
    with plain.begin() as connection:
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    open_store(settings, synchronises=True).close()
    with plain.begin() as connection:
        connection.execute(sa.update(tables.installation).values(oldest_revision="9998"))
    with pytest.raises(HeatLikeError, match="format 9999, which needs a newer heat-like"):
        open_store(settings)


def test_equal_texts_are_stored_once(engine):
    for name in ("one", "two"):
        engine.create(hot(""), name=name, files={"a": "same", "b": "same"})
    assert engine.count(tables.contents) == 3  # the template, the file, and the list of files with the environment


def test_another_process_reads_a_stack_whole(start_engine):
    text = hot("parameters: {p: {type: string}}\noutputs: {o: {value: [{get_file: a}, {get_param: p}]}}")
    start_engine().create(text, files={"a": "text"}, environment={"parameter_defaults": {"p": "é"}})
    other = start_engine()
    other.id = "stack"
    assert (other.update(options={"existing": True}), other.outputs()) == ("UPDATE_COMPLETE", {"o": ["text", "é"]})


def test_text_is_stored_and_compared_exactly(engine):
    names = ["a", "A", "a ", "á", "a\0b", "a\ufdd00b", "😀" * 255, "'; --%s\\"]
    resources = {name: {"type": "OS::Heat::Value", "properties": {"value": name}} for name in names}
    template = {"heat_template_version": "wallaby", "description": "\0" + "é" * 70_000, "resources": resources}
    for stack in ("Stack", "stack"):
        assert engine.create(template, name=stack) == "CREATE_COMPLETE"
    assert engine.show()["description"] == template["description"]
    for name in names:
        assert engine.client.show_resource("stack", name)["attributes"]["value"] == name
        assert len(engine.client.list_events("stack", {"filters": {"resource_name": [name]}})) == 2
    for project, stack in (("DEMO", "stack"), ("demo ", "stack"), ("demo", "stack "), ("de\0mo", "\0" * 36)):
        with pytest.raises(HeatLikeError, match="could not be found"):
            Client(engine.transport, project).show_stack(stack)


def test_half_of_a_surrogate_pair_is_refused_in_words(engine):
    engine.create(hot(""))
    client, text = engine.client, "a\ud800"
    for call in (
        lambda: client.find_stack(text),
        lambda: client.list_stacks({"filters": {"id": [text]}}),
        lambda: client.create_snapshot("stack", text),
    ):
        with pytest.raises(HeatLikeError, match="half of a surrogate pair"):
            call()
    assert (engine.show()["stack_status"], client.list_snapshots("stack")) == ("CREATE_COMPLETE", [])


@pytest.mark.databases("mariadb")
def test_a_row_that_mariadb_cannot_take_is_refused_and_holds_up_nothing(engine, cloud, monkeypatch):
    engine.create(hot(""), name="first")
    monkeypatch.setattr(type(engine.node.store.backend), "largest_row", property(lambda _: 50_000, lambda *_: None))
    with pytest.raises(HeatLikeError, match="needs a max_allowed_packet"):
        engine.start(hot(""), files={"big": "x" * 60_000})
    grown = "{str_replace: {template: %s, params: {a: %s}}}" % ("a" * 300, "b" * 300)  # noqa: UP031
    assert engine.create(hot(f"resources: {{r: {{type: OS::Heat::Value, properties: {{value: {grown}}}}}}}")).endswith(
        "FAILED"
    )
    assert "needs a max_allowed_packet" in engine.reason()
    monkeypatch.setattr(
        "tests.support.Thing.poll_create", lambda _, step: Done(data={"": "x" * 60_000 * (step.name == "big")})
    )
    assert engine.create(hot("resources: {big: {type: Test::Thing}, small: {type: Test::Thing}}"), "next").endswith(
        "FAILED"
    )
    assert engine.resources() == {"big": "CREATE_FAILED", "small": "CREATE_COMPLETE"}
    assert (engine.delete(), cloud.things) == ("DELETE_COMPLETE", {})


def test_of_several_requests_for_one_name_one_is_accepted(start_engine):
    engines, kinds = [start_engine() for _ in range(2)], []

    def create(engine):
        try:
            kinds.append(engine.start(hot("")) or "accepted")
        except HeatLikeError as error:
            kinds.append(error.kind)

    threads = [threading.Thread(target=create, args=[engine]) for engine in engines * 3]
    for step in (threading.Thread.start, threading.Thread.join):
        list(map(step, threads))
    assert sorted(kinds) == ["StackExists"] * 5 + ["accepted"]


@on_servers
def test_the_locks_of_a_frozen_process_go_with_its_lease(start_engine):
    engine = start_engine(lease_time=1)
    engine.create(hot(""))
    with closing(open_store(engine.settings, "frozen")) as frozen:
        Leases(frozen.backend).renew("frozen", replace(engine.node.presence.card, roles=["worker"]), 0.5)
        with pytest.raises(HeatLikeError, match="the database failed"), frozen.write() as rows:  # noqa: PT012
            rows.lock_project("demo")
            goal = rows.goal(engine.id)
            assert engine.update(hot("")) == "UPDATE_COMPLETE"
            rows.update([goal])
    assert {one["id"]: one["status"] for one in engine.client.list_services()} == {
        "frozen": "down",
        engine.node.id: "up",
    }


@on_servers
def test_just_after_an_outage_only_a_process_that_has_left_counts_as_lost(engine, monkeypatch):
    presence = engine.node.presence
    Leases(engine.node.store.backend).renew("lapsed", presence.card, -1)
    with engine.node.store.read() as rows:
        assert presence.lost(rows, {"lapsed", "left"}) == {"lapsed", "left"}
        monkeypatch.setattr(type(presence), "_may_judge", False)
        assert presence.lost(rows, {"lapsed", "left"}) == {"left"}


@on_servers
def test_connections_that_died_in_the_pool_fail_no_request(engine):
    engine.create(hot(""))
    wait_for(lambda: not engine.node.store.backend.writers.pool.checkedout())
    with engine.node.store.backend.heart.connect() as connection:
        if connection.dialect.name == "mysql":
            engine.node.store.backend.end_sessions(connection, engine.node.id)
        else:
            connection.exec_driver_sql(
                "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity"
                " WHERE application_name = %s AND pid != pg_backend_pid()",
                (f"heat-like {engine.node.id}",),
            )
    assert engine.update(hot("")) == "UPDATE_COMPLETE"


@pytest.mark.databases("sqlite")
def test_a_lost_key_is_not_replaced(engine, tmp_path):
    (tmp_path / "state/key").unlink()
    with pytest.raises(HeatLikeError, match="key is missing"):
        open_store(engine.settings)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        pytest.param("connection = postgres//u:hunter2@127.0.0.1/db", "must be postgresql+psycopg://", id="no URL"),
        pytest.param("connection = oracle://u:hunter2@127.0.0.1/db", "must be postgresql", id="another database"),
        pytest.param("connection = mysql+mysqldb://u:hunter2@127.0.0.1/db", "must be postgresql", id="another driver"),
        pytest.param("connection = mysql://u:hunter2@127.0.0.1:x/db", "must be postgresql", id="a bad port"),
        pytest.param("connection = sqlite:///file", "for SQLite in the state folder, leave it empty", id="SQLite"),
        pytest.param("connection = postgresql://u:hunter2@127.0.0.1:PORT/db", "onnection refused", id="no PostgreSQL"),
        pytest.param("connection = mariadb://u:hunter2@127.0.0.1:PORT/db", "onnection refused", id="no MariaDB"),
        pytest.param("connection = mysql://u:hunter2@127.0.0.1:PORT/db?colour=red", "colour", id="an unknown option"),
        pytest.param(
            "connection = mysql://127.0.0.1:PORT/db\n[DEFAULT]\nauth_encryption_key =",
            "needs [DEFAULT] auth",
            id="no key",
        ),
        pytest.param("[DEFAULT]\nauth_encryption_key = hunter2", "16 characters or more", id="a short key"),
    ],
)
def test_bad_settings_get_one_line_without_the_password(cli, write, closed_port, settings, cause):
    write(
        "c.conf",
        f"[DEFAULT]\nauth_encryption_key = {'k' * 16}\n[database]\n{settings.replace('PORT', str(closed_port))}\n",
    )
    status, _, error = cli("db", "sync", "--config-file", "c.conf")
    assert (status, error.count("\n"), cause in error, "hunter2" in error) == (1, 1, True, False), error


@pytest.mark.databases("mariadb")
def test_mariadb_is_connected_to_without_reading_the_cas_again_and_its_silence_still_times_out(
    database_url, monkeypatch
):
    url = sa.make_url(database_url).difference_update_query(["ssl_disabled"]).update_query_dict({"read_timeout": "1"})
    with closing(open_store(server_settings(url.render_as_string(hide_password=False)))) as store:
        monkeypatch.setattr("ssl.create_default_context", None)
        with pytest.raises(HeatLikeError, match="Lost connection"), store.write() as rows:
            rows._connection.exec_driver_sql("DO SLEEP(3)")
