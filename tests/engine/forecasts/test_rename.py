import re

import pytest

from heat_like.errors import HeatLikeError
from heat_like.resources import contract
from heat_like.resources import installed as installed_types
from tests.engine.forecasts.test_plan import lines, source
from tests.engine.topology.conftest import site  # noqa: F401
from tests.engine.topology.test_workflows import CARE, NODES, OWN_ORDER
from tests.support import REPOSITORY, hot, tosca, wait_for
from tests.translate.test_operations import Stack, node, service

on_sqlite = pytest.mark.databases("sqlite")

INNER = hot("resources: {DISK: {type: Test::Thing}}\noutputs: {disk: {value: {get_resource: DISK}}}")
OUTER = hot("""
    resources:
      DB: {type: Test::Thing, properties: {label: data}}
      web: {type: Test::Thing, properties: {uses: {get_resource: DB}}}
      INNER: {type: inner.yaml}
      row: {type: OS::Heat::ResourceGroup, properties: {count: 2, resource_def: {type: member.yaml}}}
      MORE
    outputs:
      all:
        value: [{get_resource: DB}, {get_attr: [DB, label]}, {get_attr: [INNER, disk]}, {get_attr: [row, disk]}]
""")
FAILING = "bad: {type: Test::Thing, depends_on: [web, INNER, row], properties: {fail: true}}"


def shop(db="db", inner="inner", disk="disk", member_disk="disk", more=""):
    return {
        "template": OUTER.replace("MORE", more).replace("DB", db).replace("INNER", inner),
        "files": {"inner.yaml": INNER.replace("DISK", disk), "member.yaml": INNER.replace("DISK", member_disk)},
    }


@pytest.fixture
def rename(engine, cloud):
    assert engine.create(**shop()) == "CREATE_COMPLETE"
    cloud.calls.clear()
    return lambda old, new: engine.client.rename_resource("stack", old, new)


def test_the_next_update_has_nothing_to_do(engine, cloud, rename):
    outputs, ids = engine.outputs(), engine.ids()
    for old, new in [
        ("db", "x"),
        ("x", "base"),
        ("inner", "part"),
        ("part/disk", "part/volume"),
        ("row/*/disk", "own"),
    ]:
        rename(old, new)
    names = {"db": "base", "inner": "part", "inner/disk": "part/volume"} | {
        f"row/{n}/disk": f"row/{n}/own" for n in "01"
    }
    assert engine.ids() == (ids := {names.get(name, name): value for name, value in ids.items()})
    assert engine.outputs() == outputs
    shown = engine.client.show_resource("stack", "base")
    assert (shown["required_by"], shown["attributes"]["label"]) == (["web"], "data")
    assert engine.client.list_resources(ids["part"])[0]["parent_resource"] == "part"
    assert (
        engine.client.list_events("stack", {"filters": {"resource_name": ["base"]}})[0]["resource_status_reason"]
        == "renamed from x"
    )
    renamed = shop("base", "part", "volume", "own")
    assert lines(engine.client.plan_stack("stack", renamed)) == []
    assert (engine.update(**renamed), engine.ids(), engine.outputs(), cloud.calls) == (
        "UPDATE_COMPLETE",
        ids,
        outputs,
        [],
    )
    assert (engine.delete(), cloud.things) == ("DELETE_COMPLETE", {})


@on_sqlite
def test_two_can_swap(engine, cloud, rename):
    ids, outputs = engine.ids(), engine.outputs()
    for old, new in [("db", "spare"), ("inner", "db"), ("spare", "inner")]:
        rename(old, new)
    assert engine.outputs() == outputs
    assert engine.client.show_resource("stack", "inner")["attributes"]["label"] == "data"
    assert (engine.update(**shop(db="inner", inner="db")), cloud.calls) == ("UPDATE_COMPLETE", [])
    assert (engine.ids()["inner"], engine.ids()["db"]) == (ids["db"], ids["inner"])


@on_sqlite
@pytest.mark.parametrize("more", ["", "db: {type: Test::Thing}"], ids=["alone", "another takes the old name"])
def test_a_rollback_and_the_update_after_it_destroy_nothing(engine, cloud, rename, more):
    ids, things = engine.ids(), set(cloud.things)
    rename("db", "base")
    rename("inner/disk", "volume")
    failing = shop("base", disk="volume", more=f"{FAILING}\n  {more}")
    assert engine.update(options={"disable_rollback": False}, **failing) == "ROLLBACK_COMPLETE"
    assert (engine.ids(), set(cloud.things)) == (ids, things)
    assert engine.update(**shop("base", disk="volume", more=more)) == "UPDATE_COMPLETE"
    assert (engine.ids()["base"], engine.ids()["inner/volume"]) == (ids["db"], ids["inner/disk"])


@on_sqlite
def test_a_template_with_the_old_name_destroys_nothing_either(engine, cloud, rename):
    snapshot, ids = engine.client.create_snapshot("stack"), engine.ids()
    rename("db", "base")
    assert lines(engine.client.plan_stack("stack", {}, {"existing": True})) == [
        "db update",
        '# it is "base" now, and takes the name that this template has for it',
    ]
    assert (engine.update(options={"existing": True}), engine.ids()) == ("UPDATE_COMPLETE", ids)
    assert (engine.update(**shop("base")), engine.ids()["base"]) == ("UPDATE_COMPLETE", ids["db"])
    engine.client.restore_snapshot("stack", snapshot["id"])
    assert (engine.wait(), engine.ids(), cloud.calls) == ("RESTORE_COMPLETE", ids, [])


@on_sqlite
def test_an_export_in_between_can_be_adopted(engine, rename):
    outputs = engine.outputs()
    rename("db", "base")
    engine.id = engine.client.adopt_stack("twin", engine.client.export_stack("stack"), {})["id"]
    assert (engine.wait(), engine.outputs()) == ("ADOPT_COMPLETE", outputs)


@on_sqlite
def test_it_mends_an_update_that_came_first(engine, tmp_path):
    def file(name):
        return hot(f"""
            resources: {{{name}: {{type: Local::File, properties: {{path: {tmp_path}/note}}}}}}
            outputs: {{o: {{value: {{get_resource: {name}}}}}}}
        """)

    engine.create(file("old"))
    assert engine.update(file("new")) == "UPDATE_FAILED"
    engine.client.rename_resource("stack", "old", "new")
    assert engine.outputs() == {"o": f"{tmp_path}/note"}
    assert (engine.update(file("new")), engine.resources()) == ("UPDATE_COMPLETE", {"new": "CREATE_COMPLETE"})


@on_sqlite
def test_signals_and_physical_names_hold(engine, cloud, monkeypatch):
    monkeypatch.setattr("tests.support.Thing.attribute", lambda self, step, name: step.physical_name)
    fleet = "{type: OS::Heat::AutoScalingGroup, properties: {min_size: 0, max_size: 2, resource: {THING}}}"
    policy = (
        "{auto_scaling_group_id: {get_resource: fleet}, adjustment_type: change_in_capacity, scaling_adjustment: 1}"
    )
    engine.create(
        **source(f"a: {{THING}}, fleet: {fleet}, up: {{type: OS::Heat::ScalingPolicy, properties: {policy}}}")
    )
    made = engine.client.show_resource("stack", "a")["attributes"]
    url = engine.client.show_resource("stack", "up")["attributes"]["signal_url"]
    for name in ("a", "fleet", "up"):
        engine.client.rename_resource("stack", name, f"new_{name}")
    engine.client.signal_by_token(url.rpartition("/")[2])
    engine.wait()
    engine.signal("new_up")
    engine.wait()
    assert (len(cloud.things), engine.client.show_resource("stack", "new_a")["attributes"]) == (3, made)


@on_sqlite
def test_what_is_refused(engine, cloud, rename):
    ids = engine.ids()
    for old, new, expected in [
        ("db", "web", 'the name "web" is taken in the stack stack'),
        ("db", "db", '"db" has that name already'),
        ("dbb", "x", 'could not be found in Stack stack. Did you mean "db"?'),
        ("db/x", "y", '"db" is no nested stack of stack'),
        ("row/0", "first", '"0" is a member of a group'),
        ("db", "inner/db", "only within its own stack"),
        ("db", "", "a resource's name is not empty"),
        ("db", "x" * 256, "at most 255 characters"),
    ]:
        with pytest.raises(HeatLikeError, match=re.escape(expected)):
            rename(old, new)
    assert engine.ids() == ids
    engine.client.update_stack("stack", shop(more="slow: {type: Test::Thing, properties: {slow: true}}"))
    wait_for(lambda: cloud.calls)
    with pytest.raises(HeatLikeError, match="The stack stack is busy"):
        rename("db", "base")
    cloud.gate.set()


def with_c(topology):
    return re.sub(r"\ba\b", "c", topology)


@on_sqlite
def test_a_node_with_its_relationships_and_workflows(site):  # noqa: F811
    topology = NODES + CARE.replace("tosca_name: [{equal: a}]", "made: [{equal: made by a_0}]")
    topology += "outputs: {o: {value: {get_attribute: [a, made]}}}"
    site.create(topology)
    site.trace()
    site.engine.client.rename_resource("stack", "a", "c")
    assert site.engine.outputs() == {"o": "made by a_0"}
    assert site.run(workflow="care").startswith("RUN_COMPLETE")
    assert site.trace() == ["c_0 backup routine", "c_0 stop", "c_0 start", "b_0--c_0 add_target"]
    assert lines(site.engine.client.plan_stack("stack", site.source(with_c(topology)))) == []
    assert (site.update(with_c(topology)), site.trace()) == ("UPDATE_COMPLETE", [])
    assert site.engine.outputs() == {"o": "made by a_0"}


@on_sqlite
def test_a_delete_in_between_keeps_to_the_undeploy_workflow(site):  # noqa: F811
    site.create(NODES + OWN_ORDER)
    site.trace()
    site.engine.client.rename_resource("stack", "a", "c")
    assert site.engine.delete() == "DELETE_COMPLETE"
    assert site.trace()[:2] == ["c_0 backup", "c_0 delete"]


@on_sqlite
def test_all_instances_of_a_node_go_together(site):  # noqa: F811
    topology = """
    node_templates:
      a: {type: Quiet, capabilities: {scalable: {properties: {default_instances: 2}}}}
      b: {type: Quiet, requirements: [{host: a}]}
    """
    site.create(topology)
    with pytest.raises(HeatLikeError, match=r'"a\.1" is a part of the node "a": rename that'):
        site.engine.client.rename_resource("stack", "a.1", "c")
    site.engine.client.rename_resource("stack", "a", "c")
    assert sorted(site.engine.ids()) == ["b", "b.1", "c", "c.1"]
    assert lines(site.engine.client.plan_stack("stack", site.source(with_c(topology)))) == []


@on_sqlite
def test_the_nodes_substituted_for_one_go_with_it_and_no_others(site):  # noqa: F811
    site.files["types.yaml"] += "  Cluster: {derived_from: Quiet}"
    inner = tosca("""
        imports: [types.yaml]
        topology_template: {substitution_mappings: {node_type: Cluster}, node_templates: {worker: {type: Quiet}}}
    """)

    def topology(name):
        nodes = f"node_templates: {{{name}: {{type: Cluster, directives: [substitute]}}, a.own: {{type: Quiet}}}}"
        return site.source(nodes, ["inner.yaml"], **{"inner.yaml": inner})

    site.engine.create(**topology("a"))
    for old, new in ("ab", "ba", "ac"):
        site.engine.client.rename_resource("stack", old, new)
    assert sorted(site.engine.ids()) == ["a.own", "c", "c.worker"]
    assert lines(site.engine.client.plan_stack("stack", topology("c"))) == []


@on_sqlite
@pytest.mark.parametrize("old", ["db", pytest.param("target", marks=pytest.mark.slow)])
def test_no_translated_operation_runs_again(engine, tmp_path, old):
    def pair(name):
        return service(**{name: node("db", ["create", "delete"])}, app=node("app", ["create"], name, ["add_target"]))

    stack = Stack(engine, tmp_path / "log")
    stack.create(pair(old))
    engine.client.rename_resource("stack", old, "base")
    assert sorted(engine.ids()) == ["app_create", "app_dependency_base_add_target", "base_create", "base_delete"]
    assert (stack.update(pair("base")), stack.delete()) == ([], ["db.delete"])


@pytest.fixture
def idle_cloud_types(monkeypatch):
    """The clouds' types with their own schemas and rules, and no cloud behind them."""

    def idle(name, installed=installed_types.installed_type):
        own = {
            "connector": None,
            "has_effects": False,
            "can_observe": False,
            "create": lambda self, step: contract.Done(step.physical_name),
            "update": contract.ResourceType.update,
            "attribute": lambda self, step, name: 1 if name in ("min_disk", "min_ram") else "10.0.0.1",
        }
        return type("Idle", (type(installed(name)),), own)()

    monkeypatch.setattr(installed_types, "installed_type", idle)


@on_sqlite
@pytest.mark.parametrize(
    "provider", ["openstack", *(pytest.param(one, marks=pytest.mark.slow) for one in ("amazon", "kubernetes"))]
)
def test_translated_objects_keep_their_names_in_the_cloud(engine, idle_cloud_types, nowhere_to_go, provider):
    template = (REPOSITORY / "examples/any-cloud/shop.yaml").read_text()
    status = engine.create(template, provider=provider, ssh_access={"public_key": "ssh-rsa AAAA"})
    assert status == "CREATE_COMPLETE", engine.reason()
    ids, nodes = engine.ids(), ["web", "database", "data", "private", "web_port", "database_port"]
    for name in nodes:
        engine.client.rename_resource("stack", name, f"new_{name}")
    assert all(name.startswith("new_") for name in engine.ids())
    template = re.sub(rf"(?m)(^    |\[|(?:node|link|binding|dependency): )({'|'.join(nodes)})\b", r"\1new_\2", template)
    assert lines(engine.client.plan_stack("stack", {"template": template})) == []
    assert engine.update(template, {"no_replace": True}) == "UPDATE_COMPLETE"
    assert sorted(engine.ids().values()) == sorted(ids.values())
    assert lines(engine.client.plan_stack("stack", {"template": template})) == []
