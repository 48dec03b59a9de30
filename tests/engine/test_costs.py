"""What work costs, in statements, rows, messages and parses. Time is left to the benchmarks."""

import threading
from collections import Counter
from contextlib import contextmanager

import pytest
import sqlalchemy as sa

from heat_like.db import codec, reader
from heat_like.engine.runs import bursts, resting
from heat_like.template import template as templates
from tests.support import hot, wait_for

MEMBER = hot("""
    parameters: {p: {type: string}}
    resources: {v: {type: OS::Heat::Value, properties: {value: {get_param: p}}}}
    outputs: {result: {value: {get_attr: [v, value]}}}
""")


def source(resources, **outputs):
    outputs = {name: {"value": {"get_attr": path}} for name, path in outputs.items()}
    template = {"heat_template_version": "wallaby", "resources": resources, "outputs": outputs}
    return {"template": template, "files": {"member.yaml": MEMBER}}


def value(content):
    return {"type": "OS::Heat::Value", "properties": {"value": content}}


def wide(size, seed="a"):
    return source({f"r{n}": value(n or seed) for n in range(size)}, one=["r0", "value"])


def chain(size, seed="a"):
    links = {f"r{n}": value({"get_attr": [f"r{n - 1}", "value"]} if n else seed) for n in range(size)}
    return source(links, one=[f"r{size - 1}", "value"])


def nested(size, seed="a"):
    members = {f"r{n}": {"type": "member.yaml", "properties": {"p": str(n or seed)}} for n in range(size)}
    return source(members, one=["r0", "result"])


def group(size, seed="a"):
    members = {"count": size, "resource_def": {"type": "member.yaml", "properties": {"p": "a"}}}
    resources = {"g": {"type": "OS::Heat::ResourceGroup", "properties": members}, "r0": value(seed)}
    return source(resources, one=["g", "resource.0.result"], all=["g", "result"])


@pytest.fixture
def counting(engine, monkeypatch):
    """Counts statements, the rows written to each table, the records read, and the templates parsed."""
    counts, store = Counter(), engine.node.store

    def note_statement(connection, cursor, statement, parameters, context, is_many):
        counts["statements"] += 1
        if statement.startswith(("INSERT", "UPDATE", "DELETE")):
            counts[context.compiled.statement.table.name] += len(parameters) if is_many else 1

    def from_rows(*arguments):
        counts["read"] += len(records := codec.from_rows(*arguments))
        return records

    def load_map(text, *arguments, original=templates.load_map, **named):
        counts.update(parses=1, parsed=len(text))
        return original(text, *arguments, **named)

    monkeypatch.setattr(reader, "from_rows", from_rows)
    monkeypatch.setattr(templates, "load_map", load_map)
    engine.node._sweeper.stop(1)  # it reads on its own
    for pool in {store.backend.readers, store.backend.writers}:
        sa.event.listen(pool, "before_cursor_execute", note_statement)

    @contextmanager
    def count():
        """The block may start an operation, which counts to its end."""
        templates.load_template.cache_clear()
        counts.clear()
        yield (found := Counter())
        wait_for(lambda: not engine.node._owner._projects)
        found.update(counts)

    return count


@pytest.mark.parametrize("shape", [wide, chain, nested, group])
def test_an_operation_takes_a_few_statements_whatever_its_size_and_parses_each_text_once(engine, counting, shape):
    def costs(size):
        with counting() as create:
            engine.start(**shape(size), name=f"s{size}")
        with counting() as update:
            engine.client.update_stack(engine.id, shape(size, "b"))
        with counting() as delete:
            engine.client.delete_stack(engine.id)
        assert engine.show()["stack_status"] == "DELETE_COMPLETE"
        return [(cost["statements"], cost["parses"]) for cost in (create, update, delete)]

    small, large = costs(3), costs(60)
    assert [parses for _, parses in large] == ([2, 2, 0] if shape in (nested, group) else [1, 1, 0])
    assert all(many <= few <= 30 for (few, _), (many, _) in zip(small, large, strict=True)), (small, large)


def test_steps_with_effects_share_their_messages_and_commits(engine, counting, monkeypatch):
    messages, cast = Counter(), engine.transport.cast
    monkeypatch.setattr(engine.transport, "cast", lambda *call, **to: messages.update([call[1]]) or cast(*call, **to))
    monkeypatch.setattr("heat_like.engine.runs.owner._RING_AGAIN_SECONDS", 3600)
    # With the worker's commit held back until a batch is ready, the counts do not depend on how threads take turns.
    worker, exchange = engine.node._worker, engine.node._worker._exchange_once

    def exchange_in_step():
        wait_for(lambda: len(worker._reported) == len(worker._jobs))
        return exchange()

    monkeypatch.setattr(worker, "_exchange_once", exchange_in_step)
    with counting() as cost:
        engine.start(**source({f"r{n}": {"type": "OS::Heat::TestResource"} for n in range(192)}))
    assert engine.show()["stack_status"] == "CREATE_COMPLETE"
    assert (messages["ring"], messages["wake"] <= 6, cost["statements"] < 150) == (3, True, True), (messages, cost)


@pytest.mark.parametrize(
    ("shape", "rows"),
    [
        pytest.param(wide, {"copies": 1, "stacks": 2, "events": 4}, id="a value"),
        pytest.param(group, {"copies": 1, "stacks": 2, "events": 4}, id="a value beside a group"),
        pytest.param(nested, {"copies": 2, "stacks": 3, "events": 8}, id="a value in a nested stack"),
    ],
)
def test_an_update_of_one_resource_writes_the_rows_of_that_one(engine, counting, monkeypatch, shape, rows):
    monkeypatch.setattr(resting, "_MOST_RESOURCES_OF_A_SMALL_TREE", 50)
    engine.create(**shape(60))
    with counting() as cost:
        engine.client.update_stack(engine.id, shape(60, "b"))
    assert engine.show()["stack_status"] == "UPDATE_COMPLETE"
    assert {table: cost[table] for table in rows} == rows


@pytest.mark.parametrize("shape", [wide, nested, group])
def test_a_query_of_a_large_stack_reads_and_parses_what_that_of_a_small_one_does(engine, counting, shape):
    def costs(size):
        engine.create(**shape(size), name=f"s{size}")
        with counting() as cost:
            assert engine.client.show_output(engine.id, "one")["output_value"] == "a"
            for depth in (0, 2):
                assert len(engine.client.list_events(engine.id, {"limit": 4, "nested_depth": depth})) == 4
        return cost

    small, large = costs(3), costs(250)
    assert (large["statements"], large["read"]) == (small["statements"], small["read"])
    assert large["parsed"] <= small["parsed"] + 2


def test_an_output_reads_all_members_of_a_group_at_once(engine, counting):
    engine.create(**group(60))
    with counting() as cost:
        assert engine.client.show_output(engine.id, "all")["output_value"] == ["a"] * 60
    assert cost["statements"] <= 7


@pytest.mark.databases("sqlite")
@pytest.mark.parametrize("query", [{}, {"newest_first": True}, {"nested_depth": 2}])
def test_a_page_of_events_is_found_without_passing_over_the_others(engine, query):
    def steps(size):
        engine.create(**group(size), name=f"s{size}")
        taken = []
        with engine.node.store.read() as rows:
            driver = rows._connection.connection.driver_connection
            driver.set_progress_handler(lambda: taken.append(1), 10)
            assert len(engine.client.list_events(engine.id, query | {"limit": 6})) == 6
            driver.set_progress_handler(None, 0)
        return len(taken)

    assert steps(3) + 10 > steps(100)


@pytest.mark.databases("sqlite")
def test_one_poll_sees_the_end_of_an_operation_that_waits_for_nothing(engine, monkeypatch):
    monkeypatch.setattr(bursts, "_LONGEST_SECONDS", 30)
    engine.start(**wide(100))
    assert engine.client.list_stacks({"filters": {"id": [engine.id]}})[0]["stack_status"] == "CREATE_COMPLETE"
    engine.client.delete_stack(engine.id)
    assert engine.client.show_stack(f"stack/{engine.id}")["stack_status"] == "DELETE_COMPLETE"


@pytest.mark.databases("sqlite")
def test_a_poll_waits_neither_for_a_cloud_nor_for_long_work(engine, cloud, monkeypatch):
    monkeypatch.setattr(bursts, "_LONGEST_SECONDS", 3600)
    engine.start(hot("resources: {r: {type: Test::Thing, properties: {slow: true}}}"))
    assert engine.show()["stack_status"] == "CREATE_IN_PROGRESS"
    monkeypatch.setattr(bursts, "_LONGEST_SECONDS", 0.01)
    may_go_on = threading.Event()
    monkeypatch.setattr("heat_like.engine.runs.run.Run._root_plan", lambda run: may_go_on.wait())
    engine.start(**wide(1), name="busy")
    assert engine.show()["stack_status"] == "CREATE_IN_PROGRESS"
    may_go_on.set()


@pytest.mark.databases("sqlite")
def test_a_create_that_takes_many_commits_writes_each_row_once(engine, counting, monkeypatch):
    monkeypatch.setattr("heat_like.engine.runs.run._STEPS_PER_COMMIT", 10)
    with counting() as cost:
        engine.start(**chain(100))
    assert (engine.outputs(), cost["copies"]) == ({"one": "a"}, 100)


@pytest.mark.databases("sqlite")
def test_a_crowd_of_nested_stacks_writes_each_row_once(engine, counting, monkeypatch):
    monkeypatch.setattr("heat_like.engine.runs.walk._CROWD", 2)
    monkeypatch.setattr("heat_like.engine.runs.run._STEPS_PER_COMMIT", 60)
    with counting() as cost:
        engine.start(**nested(100))
    assert engine.show()["stack_status"] == "CREATE_COMPLETE"
    assert 101 < cost["stacks"] < 120
