"""The data behind the page's lists and its graph."""

import pytest

from heat_like.api.page.views import VIEWS, resources
from tests.api.hosts import api_with
from tests.support import hot

TREE = hot("""
    resources:
      first: {type: OS::Heat::None}
      outer:
        type: OS::Heat::ResourceGroup
        depends_on: first
        properties:
          count: 2
          resource_def: {type: OS::Heat::ResourceGroup, properties: {resource_def: {type: OS::Heat::None}}}
""")


def group(count):
    properties = f"{{count: {count}, resource_def: {{type: OS::Heat::None}}}}"
    return hot(f"resources: {{g: {{type: OS::Heat::ResourceGroup, properties: {properties}}}}}")


def paths(items):
    return " ".join("/".join(item["path"]) for item in items)


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        pytest.param({}, "first outer", id="closed at first"),
        pytest.param({"toggle": ["outer", "outer/1"]}, "first outer outer/0 outer/1 outer/1/0", id="some are opened"),
        pytest.param({"toggle": "outer/1"}, "first outer", id="not inside a closed one"),
        pytest.param({"all": "yes", "toggle": "outer/1"}, "first outer outer/0 outer/1 outer/0/0", id="all but one"),
    ],
)
def test_which_stacks_are_open(engine, read, query, expected):
    engine.create(TREE)
    graph = read("graph", **query)
    assert (paths(graph["cards"]), [edge["ends"] for edge in graph["edges"]]) == (expected, [[0, 1]])


def test_a_stack_that_does_not_fit_stays_closed(engine, read, monkeypatch):
    monkeypatch.setattr(resources, "_MOST_CARDS", 5)
    engine.create(group(5))
    graph = read("graph", all="yes")
    assert (paths(graph["cards"]), graph["too_many"]) == ("g", 5)


def test_the_layout_follows_an_update(engine, read):
    engine.create(group(1))
    assert read("graph")["cards"][0]["type_line"] == "OS::Heat::ResourceGroup (1)"
    engine.update(group(2))
    assert read("graph")["cards"][0]["type_line"] == "OS::Heat::ResourceGroup (2)"


def test_lists_are_searched_and_paged(engine, read):
    engine.create(group(120))
    assert paths(read("resources", find=" G/11 ")["items"]).split() == ["g/11", *(f"g/{n}" for n in range(110, 120))]
    assert paths(read("resources", find="resourcegroup")["items"]) == "g"
    last = read("resources", page=7)
    assert (last["page"], last["total"], paths(last["items"][:2])) == (1, 121, "g/99 g/100")
    assert read("resources", state="failed") == {**last, "items": [], "page": 0, "total": 0}


def test_events_are_paged_from_the_newest(engine, read):
    engine.create(group(60))
    newest = read("events")
    older = read("events", before=newest["events"][-1]["id"])
    assert (newest["has_older"], older["has_older"]) == (True, False)
    assert [one["id"] for one in newest["events"] + older["events"]] == [one["id"] for one in engine.events()][::-1]


def test_a_nested_stack_knows_those_around_it(engine, read):
    engine.create(TREE)
    head = read("stack", stack=engine.ids()["outer/1"])
    assert (head["name"], [holder["name"] for holder in head["holders"]]) == ("1", ["stack", "outer"])


def test_values_are_written_exactly_and_cut_if_huge(engine, read):
    engine.create(
        hot(f"outputs: {{a: {{value: {{'2': 12345678901234567890, '1': é}}}}, b: {{value: {'x' * 100_007}}}}}")
    )
    exact, huge = (output["text"] for output in read("outputs")["outputs"])
    assert (exact, huge[99_999:]) == ('{\n  "2": 12345678901234567890,\n  "1": "é"\n}', "x\n… and 7 more characters")


def test_a_deleted_stack_is_listed_on_request_and_keeps_every_view(engine, read):
    engine.create(TREE)
    engine.delete()
    assert (read("stacks")["total"], read("stacks", deleted="yes")["counts"]) == (0, {"deleted": 1})
    shown = {view: read(view, name="first") for view in VIEWS}
    assert (shown["graph"]["cards"], shown["events"]["events"][0]["state"]) == ([], "DELETE_COMPLETE")


def test_a_stack_that_was_rolled_back_counts_as_failed(engine, read, cloud):
    engine.create(
        hot("resources: {a: {type: Test::Thing, properties: {fail: true}}}"), options={"disable_rollback": False}
    )
    assert (read("stacks")["counts"], read("failures")["items"][0]["is_rolled_back"]) == ({"failed": 1}, True)


def test_what_has_not_changed_is_not_sent_again(engine):
    engine.create(group(1))
    api, url = api_with(engine.transport, ""), "/ui/data/stack?project=demo&stack=stack"
    known = {"If-None-Match": api.get(url).headers["ETag"]}
    assert api.get(url, headers=known).status_code == 304
    engine.update(group(2))
    assert api.get(url, headers=known).status_code == 200


@pytest.mark.databases("sqlite", "postgresql")
def test_no_query_is_a_fault_of_the_server(engine):
    engine.create(group(1))
    api, faults = api_with(engine.transport, ""), []
    keys_of_views = {
        "resource": "project stack name",
        "events": "find before",
        "resources": "page state",
        "graph": "toggle",
    }
    for view, keys in keys_of_views.items():
        for key in keys.split():
            for value in ("", "-1", "9" * 30, "%00", "%ED%A0%80", "a/b/c", "x" * 300, f"a&{key}=b"):
                query = {"project": "demo", "stack": "stack", "name": "g", key: value}
                reply = api.get(f"/ui/data/{view}", query_string="&".join(map("=".join, query.items())))
                faults += [(key, value, reply.status)] if reply.status_code not in (200, 400, 404) else []
    assert faults == []
