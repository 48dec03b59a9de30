"""What the engine does for types that can be read back, refuse for a while, or cannot be replaced side by side."""

import json

import pytest

from heat_like import entry_points
from heat_like.resources.contract import Observation, Sibling, StepFailed, TryAgain
from heat_like.resources.schema import Map, String
from tests.clouds.suite import drift_of
from tests.support import CLOUD, Thing, hot, wait_for

pytestmark = pytest.mark.databases("sqlite")


class Disk(Thing):
    """A `name` is unique, and a `socket` is held by one disk at a time."""

    properties = {
        **Thing.properties,
        "name": String(""),
        "socket": String("", updatable=True),
        "tags": Map("", updatable=True),
        "secret": String("", updatable=True),
        "zone": String("", formerly=["zone_id"]),
        "in_zone": String(""),
    }

    def create(self, step):
        refusal = CLOUD.refusals.pop(0) if CLOUD.refusals else None
        if refusal and not refusal.may_have_acted:
            raise refusal
        if (name := step.properties["name"]) and any(thing["name"] == name for thing in CLOUD.things.values()):
            raise StepFailed("the name is taken")
        self._take_socket(step)
        progress = super().create(step)
        if refusal:
            raise refusal
        return progress

    def update(self, step):
        self._take_socket(step)
        changes = {name: value for name, value in step.properties.items() if value != step.previous[name]}
        CLOUD.calls.append(("update", step.name, *changes))
        CLOUD.things[step.physical_id] |= changes
        return self.poll_update(step)

    def observe(self, step):
        if "unreadable" in (thing := CLOUD.things.get(step.physical_id, {})):
            raise StepFailed(f"no answer about {step.properties['secret']}")
        readable = {name: thing[name] for name in ("label", "image", "socket", "tags", "secret") if thing}
        return Observation(readable, thing.get("fault")) if thing else None

    def must_delete_first(self, old, new):
        return bool(new["name"]) and old["name"] == new["name"]

    def displaces(self, old, new):
        return bool(new["socket"]) and old["socket"] == new["socket"]

    def offers(self, properties):
        return [properties["zone"]] if isinstance(properties["zone"], Sibling) else []

    def awaits(self, properties):
        return [properties["in_zone"]]

    def _take_socket(self, step):
        if step.displaced:
            CLOUD.things[step.displaced]["socket"] = None
        others = (thing for key, thing in CLOUD.things.items() if key != step.physical_id)
        if step.properties["socket"] and any(thing["socket"] == step.properties["socket"] for thing in others):
            raise StepFailed("the socket is in use")


@pytest.fixture(autouse=True)
def disks(cloud, monkeypatch):
    namespace, load = entry_points.RESOURCE_TYPES, entry_points.RESOURCE_TYPES.load
    monkeypatch.setattr(namespace, "names", namespace.names | {"Test::Disk"})
    monkeypatch.setattr(namespace, "load", lambda name, base: Disk if name == "Test::Disk" else load(name, base))
    monkeypatch.setattr(cloud, "refusals", [], raising=False)
    monkeypatch.setattr("heat_like.engine.workers.visit._FIRST_BACK_OFF", 0.0001)


def disk(more="", **properties):
    return hot(
        "parameters: {password: {type: string, hidden: true, default: hunter2}}\n"
        f"resources: {{it: {{type: Test::Disk, properties: {json.dumps(properties)}}}, {more}}}"
    )


def converge(engine):
    return engine.update(options={"existing": True, "converge": True})


def test_drift_is_shown_by_property_and_repaired_in_place(engine, cloud):
    engine.create(disk(label="a", tags={"role": "db", "a.b": 1}, secret={"get_param": "password"}))
    assert drift_of(engine) == {}
    cloud.things["thing-1"] |= {"label": "b", "tags": {"role": "web", "a.b": 2}, "secret": "hunter3"}
    assert drift_of(engine)["it"]["differences"] == [
        {"property": "label", "expected": "a", "actual": "b"},
        {"property": "tags.role", "expected": "db", "actual": "web"},
        {"property": 'tags["a.b"]', "expected": 1, "actual": 2},
        {"property": "secret", "expected": "******", "actual": "******"},
    ]
    assert engine.update(options={"existing": True}) == "UPDATE_COMPLETE"
    assert cloud.labels() == ["b"]
    preview = engine.client.preview_stack("stack", {}, {"existing": True, "converge": True})
    assert [change["change"] for change in preview["changes"]] == ["updated"]
    assert converge(engine) == "UPDATE_COMPLETE"
    assert cloud.calls == [("create", "it"), ("update", "it", "label", "tags", "secret")]
    assert drift_of(engine) == {}


def test_converging_touches_nothing_that_agrees(engine, cloud):
    engine.create(disk(label="a"))
    assert converge(engine) == "UPDATE_COMPLETE"
    assert (cloud.calls, engine.resources()) == ([("create", "it")], {"it": "CREATE_COMPLETE"})


@pytest.mark.parametrize(
    ("tamper", "status"),
    [
        pytest.param(lambda things: things.pop("thing-1"), "DELETED", id="gone"),
        pytest.param(lambda things: things["thing-1"].update(fault="on fire"), "BROKEN", id="broken"),
        pytest.param(lambda things: things["thing-1"].update(image="b"), "MODIFIED", id="not updatable"),
    ],
)
def test_converging_replaces_what_no_update_can_repair_and_its_users_follow(engine, cloud, tamper, status):
    engine.create(disk("user: {type: Test::Thing, properties: {label: {get_resource: it}}}", image="a"))
    tamper(cloud.things)
    assert drift_of(engine)["it"]["drift_status"] == status
    assert converge(engine) == "UPDATE_COMPLETE"
    assert (engine.ids(), cloud.labels()) == ({"it": "thing-3", "user": "thing-2"}, ["", "thing-3"])


def test_drift_reaches_nested_stacks_in_pages(engine, cloud, monkeypatch):
    monkeypatch.setattr("heat_like.engine.queries.drift._SECONDS_PER_PAGE", 0)
    group = "{type: OS::Heat::ResourceGroup, properties: {count: 40, resource_def: {type: Test::Disk}}}"
    engine.create(hot(f"resources: {{group: {group}}}"))
    cloud.things.clear()
    assert engine.client.show_drift("stack")["marker"]
    assert drift_of(engine).keys() == {f"group/{index}" for index in range(40)}
    assert (converge(engine), len(cloud.things)) == ("UPDATE_COMPLETE", 40)


def test_an_object_that_cannot_be_read_is_not_taken_for_gone(engine, cloud):
    engine.create(disk(secret={"get_param": "password"}))
    cloud.things["thing-1"]["unreadable"] = True
    drift = drift_of(engine)["it"]
    assert (drift["drift_status"], drift["reason"]) == ("UNKNOWN", "no answer about ******")
    assert converge(engine) == "UPDATE_FAILED"
    assert "cannot read it back: no answer about ******" in engine.reason()
    assert engine.resources() == {"it": "CREATE_COMPLETE"}


def test_the_command_shows_drift_and_repairs_it(cli, cloud, write):
    assert cli("stack", "create", "s", "-t", write("t.yaml", disk(label="a"))).status == 0
    assert cli("stack", "drift", "s", "--detailed-exitcode").status == 0
    cloud.things["thing-1"]["label"] = "b"
    result = cli("stack", "drift", "s", "--detailed-exitcode", "-f", "value")
    assert result == (2, "it Test::Disk MODIFIED label a b\n", "Drifted: 1 of 1 resources that could be read back.\n")
    assert cli("stack", "update", "s", "--converge").status == 0
    assert cloud.labels() == ["a"]


def test_a_failed_update_is_undone_in_place_even_where_it_cannot_be_read_back(engine, cloud):
    engine.create(disk(label="a"))
    assert engine.update(disk(label="b", fail=True)) == "UPDATE_FAILED"
    cloud.things["thing-1"]["image"] = "drifted"
    assert engine.update(disk(label="a")) == "UPDATE_COMPLETE"
    assert cloud.calls[-1] == ("update", "it", "label", "fail")
    assert list(cloud.things) == ["thing-1"]


def test_a_resource_that_is_marked_unhealthy_is_replaced_all_the_same(engine, cloud):
    engine.create(disk())
    engine.client.mark_resource("stack", "it", True)
    assert (engine.update(disk()), list(cloud.things)) == ("UPDATE_COMPLETE", ["thing-2"])


def test_an_object_with_a_unique_name_goes_before_its_replacement(engine, cloud):
    engine.create(disk(name="n", image="a"))
    assert engine.update(disk(name="n", image="b")) == "UPDATE_COMPLETE"
    assert [call[0] for call in cloud.calls] == ["create", "delete", "create"]
    assert engine.update(disk(name="n", image="c", fail=True), {"disable_rollback": False}) == "ROLLBACK_COMPLETE"
    assert [thing["image"] for thing in cloud.things.values()] == ["b"]


def test_an_object_that_will_not_make_way_stays_the_stacks(engine, cloud):
    engine.create(disk(name="n", image="a"))
    cloud.undeletable.add("it")
    assert engine.update(disk(name="n", image="b")) == "UPDATE_FAILED"
    assert engine.ids() == {"it": "thing-1"}
    assert (engine.update(disk(name="n", image="a")), list(cloud.things)) == ("UPDATE_COMPLETE", ["thing-1"])


def test_a_replacement_takes_what_is_unique_and_a_rollback_gives_it_back(engine, cloud):
    engine.create(disk(socket="s", image="a"))
    assert engine.update(disk(socket="s", image="b", fail=True), {"disable_rollback": False}) == "ROLLBACK_COMPLETE"
    assert {key: thing["socket"] for key, thing in cloud.things.items()} == {"thing-1": "s"}
    assert engine.update(disk(socket="s", image="b", fail=True), {"disable_rollback": True}) == "UPDATE_FAILED"
    assert engine.update(disk(socket="s", image="c")) == "UPDATE_COMPLETE"
    assert [(thing["image"], thing["socket"]) for thing in cloud.things.values()] == [("c", "s")]


def test_refusals_are_tried_again_and_the_last_one_is_told(engine, cloud):
    cloud.refusals += [TryAgain("busy")] * 12
    assert (engine.create(disk()), len(cloud.things)) == ("CREATE_COMPLETE", 1)
    cloud.refusals += [TryAgain("still busy")] * 13
    assert engine.create(disk(), "other") == "CREATE_FAILED"
    assert "still busy" in engine.reason()


def test_a_step_says_which_refusal_it_waits_after_and_can_be_cancelled(engine, cloud):
    cloud.refusals.append(TryAgain("slow down", after=100))
    engine.start(disk())
    assert wait_for(engine.waiting) == {"it": "another try, after: slow down"}
    assert (engine.delete(), cloud.things) == ("DELETE_COMPLETE", {})


def test_a_create_that_timed_out_is_looked_for_and_not_sent_again(engine, cloud):
    cloud.refusals.append(TryAgain("timed out", may_have_acted=True))
    assert engine.create(disk()) == "CREATE_COMPLETE"
    assert (cloud.calls, engine.ids()) == ([("create", "it")], {"it": "thing-1"})


def test_types_add_edges_but_none_that_closes_a_circle(engine):
    template = hot("""
        resources:
          zone: {type: OS::Heat::None}
          user: {type: Test::Disk, properties: {in_zone: {get_resource: zone}}}
          early: {type: Test::Disk, properties: {zone_id: {get_resource: zone}}}
          late: {type: Test::Disk, depends_on: user, properties: {zone: {get_resource: zone}}}
    """)
    assert engine.create(template) == "CREATE_COMPLETE"
    users = engine.resources("required_by")
    assert (users["early"], users["user"], users["late"]) == (["user"], ["late"], [])
