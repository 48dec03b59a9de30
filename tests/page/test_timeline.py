"""The steps of the last operation, and those of them that decided how long it took."""

import pytest

from heat_like.api.page.critical_path import critical_path
from heat_like.api.page.timeline import Step
from heat_like.api.page.views import history
from tests.support import hot, tosca, wait_for


@pytest.mark.parametrize(
    ("spans", "needs", "expected"),
    [
        pytest.param("a 0 1, b 0 3, c 3 4", {"c": "ab"}, "bc", id="the need that ended last"),
        pytest.param("a 0 1, b 1 2, c 0 3", {"b": "a"}, "c", id="one long step beats a chain"),
        pytest.param("a 0 2, b 0 2.01, c 2.02 3", {"c": "a"}, "ac", id="not what happened to end just before"),
        pytest.param("a 0 1, b 0 2, c 2 3", {"c": "a"}, "bc", id="what held the only worker"),
        pytest.param("a 0 1, b 0 1.01, c 1.02 2", {"c": "x", "x": "a"}, "ac", id="through what had nothing to do"),
        pytest.param("a 0 0, b 0 0, c 0 0", {"c": "b", "b": "a"}, "abc", id="steps that took no time"),
        pytest.param("a 0 1, b 1 2 FAILED, c 0 2.01", {"b": "a"}, "ab", id="the failure ended it"),
        pytest.param("a 0 1, b 1 -, c 0 5, d 5 -", {"b": "a", "d": "c"}, "ab", id="what has been running longest"),
        pytest.param("c 0 1, b 0 1.01, a 1.02 2 DELETE", {"c": "a"}, "ac", id="a delete waits for what needs it"),
    ],
)
def test_the_critical_path(spans, needs, expected):
    steps = []
    for name, start, end, *marks in map(str.split, spans.split(", ")):
        action, status = "DELETE" if "DELETE" in marks else "CREATE", "FAILED" if "FAILED" in marks else "COMPLETE"
        steps.append(Step((name,), "s", "", action, float(start), "", None if end == "-" else float(end), status))
    found = critical_path(steps, None, {"s": {name: list(needs.get(name, "")) for name in "abcdx"}})
    assert "".join(sorted(step.path[0] for step in found)) == expected


def outline(timeline):
    """A line for each step, sorted. A star marks the critical path, and each dot a step around it."""
    return sorted(
        f"{'/'.join(step['path'])}{'.' * step['depth']} {step['label'] or step['action']} {step['status']}"
        + " *" * step["is_critical"]
        for step in timeline["steps"]
    )


def unmarked(timeline):
    return [line.removesuffix(" *") for line in outline(timeline)]


def things(**properties):
    resources = ", ".join(f"{name}: {{type: Test::Thing, properties: {{{own}}}}}" for name, own in properties.items())
    return hot(f"resources: {{{resources}}}")


def test_the_path_leads_through_nested_stacks(engine, read):
    inner = hot("""
        resources:
          quick: {type: OS::Heat::None}
          slow: {type: OS::Heat::Delay, properties: {min_wait: 0.3}}
    """)
    template = hot("""
        resources:
          aside: {type: OS::Heat::None}
          first: {type: OS::Heat::None}
          inner: {type: inner.yaml, depends_on: first}
          last: {type: OS::Heat::None, depends_on: [aside, inner]}
    """)
    engine.create(template, files={"inner.yaml": inner})
    timeline = read("timeline")
    assert outline(timeline) == [
        "aside CREATE COMPLETE",
        "first CREATE COMPLETE *",
        "inner CREATE COMPLETE *",
        "inner/quick. CREATE COMPLETE",
        "inner/slow. CREATE COMPLETE *",
        "last CREATE COMPLETE *",
    ]
    steps = {step["path"][-1]: step for step in timeline["steps"]}
    assert 0 <= steps["inner"]["start"] <= steps["slow"]["start"] <= steps["slow"]["end"] - 0.29
    assert steps["slow"]["end"] <= steps["last"]["start"] <= timeline["seconds"]
    assert outline(read("timeline", stack=engine.ids()["inner"])) == ["quick CREATE COMPLETE", "slow CREATE COMPLETE *"]


def test_only_the_last_operation_is_shown(engine, read, cloud):
    engine.create(things(kept="", changed="label: a", replaced="image: a", removed=""))
    engine.update(things(kept="", changed="label: b", replaced="image: b"))
    assert (read("timeline")["states"], unmarked(read("timeline"))) == (
        ["UPDATE_COMPLETE"],
        ["changed UPDATE COMPLETE", "removed DELETE COMPLETE", "replaced CREATE COMPLETE", "replaced DELETE COMPLETE"],
    )
    for action in ("SUSPEND", "RESUME", "CHECK", "DELETE"):
        engine.delete() if action == "DELETE" else engine.act(action)
        expected = [f"{name} {action} COMPLETE" for name in ("changed", "kept", "replaced")]
        assert unmarked(read("timeline")) == expected


def test_a_rollback_goes_with_what_it_undid(engine, read, cloud):
    engine.create(things(a="", b="fail: true, uses: {get_resource: a}, label: it"), options={"disable_rollback": False})
    timeline = read("timeline")
    assert timeline["states"] == ["CREATE_FAILED", "ROLLBACK_COMPLETE"]
    assert unmarked(timeline) == ["a CREATE COMPLETE", "a DELETE COMPLETE", "b CREATE FAILED", "b DELETE COMPLETE"]
    assert ["the cloud refused it" in step["reason"] for step in timeline["steps"]] == [False, True, False, False]


def test_a_hook_is_a_step(engine, read):
    hook = {"resource_registry": {"resources": {"a": {"hooks": "pre-create"}}}}
    engine.start(hot("resources: {a: {type: OS::Heat::None}}"), environment=hook)
    wait_for(engine.waiting)
    timeline = read("timeline")
    assert (timeline["is_running"], outline(timeline)) == (True, ["a hook pre-create IN_PROGRESS *"])
    engine.clear("a", "pre-create")
    engine.wait()
    timeline = read("timeline")
    assert (timeline["is_running"], outline(timeline)) == (
        False,
        ["a CREATE COMPLETE *", "a hook pre-create COMPLETE *"],
    )


def test_the_operations_of_a_tosca_node_are_inside_its_step(engine, read):
    template = tosca("""
        topology_template:
          node_templates:
            a: {type: tosca.nodes.Root, interfaces: {Standard: {operations: {create: ok.sh, start: ok.sh}}}}
            b:
              type: tosca.nodes.Root
              requirements: [{dependency: a}]
              interfaces: {Standard: {operations: {configure: bad.sh}}}
    """)
    engine.create(template, files={"ok.sh": "true", "bad.sh": "exit 3"})
    assert outline(read("timeline")) == [
        "a CREATE COMPLETE *",
        "a. Standard.create COMPLETE *",
        "a. Standard.start COMPLETE *",
        "b CREATE FAILED *",
        "b. Standard.configure FAILED *",
    ]


def test_too_many_events_give_no_half_of_a_timeline(engine, read, cloud, monkeypatch):
    monkeypatch.setattr(history, "_MOST_EVENTS", 3)
    engine.create(things(a="", b="uses: {get_resource: a}"))
    timeline = read("timeline")
    assert (timeline["is_too_long"], timeline["steps"]) == (True, [])
