import json

import pytest

from heat_like.errors import HeatLikeError
from heat_like.rpc.client import Client
from heat_like.settings import Settings, Tosca
from tests.support import hot, running, tosca, wait_for

PAIR = """
node_templates:
  web: {type: Full, requirements: [{link: db}]}
  db: {type: Full}
outputs:
  made: {value: {get_attribute: [db, made]}}
  state: {value: {get_attribute: [web, state]}}
"""
DEPLOYING_PAIR = [
    "db_0 create",
    "web_0--db_0 pre_configure_target",
    "db_0 configure",
    "db_0 start",
    "web_0 create",
    "web_0--db_0 pre_configure_source",
    "web_0 configure",
    "web_0 start",
    "web_0--db_0 add_target",
    "web_0--db_0 add_source",
]
UNDEPLOYING_PAIR = ["web_0--db_0 remove_target", "web_0 stop", "web_0 delete", "db_0 stop", "db_0 delete"]


def chain(a="x", b="x", more=""):
    return f"""
node_templates:
  a: {{type: Short, properties: {{say: {a}}}}}
  b: {{type: Short, properties: {{say: {b}}}, requirements: [{{dependency: a}}]}}
  c: {{type: Short, requirements: [{{dependency: b}}]}}
  {more}
"""


def test_nodes_and_relationships_go_up_and_down_in_order(site):
    assert site.create(PAIR) == "CREATE_COMPLETE"
    assert site.trace() == DEPLOYING_PAIR
    assert site.engine.outputs() == {"made": "made by db_0", "state": "started"}
    assert site.engine.ids() == {"web": "web_0", "db": "db_0"}
    shown = site.engine.client.show_resource(site.engine.id, "db")
    assert (shown["resource_type"], shown["required_by"]) == ("Full", ["web"])
    assert shown["attributes"] == {"tosca_id": "db_0", "tosca_name": "db", "state": "started", "made": "made by db_0"}
    assert site.engine.delete() == "DELETE_COMPLETE"
    assert site.trace() == UNDEPLOYING_PAIR


@pytest.mark.parametrize("line", DEPLOYING_PAIR)
def test_a_failed_deployment_goes_on_from_the_operation_that_failed(site, line):
    site.set("broken", line)
    assert site.create(PAIR) == "CREATE_FAILED"
    who, name = line.split()
    assert f".{name} on {who}: " in site.engine.reason()
    assert "it broke" in site.engine.reason()
    assert ", at types.yaml:" in site.engine.reason()
    assert site.trace() == DEPLOYING_PAIR[: DEPLOYING_PAIR.index(line) + 1]
    site.set("broken", line, False)
    assert site.update(PAIR) == "UPDATE_COMPLETE"
    assert site.trace() == DEPLOYING_PAIR[DEPLOYING_PAIR.index(line) :]
    assert site.engine.outputs()["state"] == "started"


@pytest.mark.parametrize("line", UNDEPLOYING_PAIR)
def test_a_failed_undeployment_goes_on_too(site, line):
    site.create(PAIR)
    site.set("broken", line)
    assert site.engine.delete() == "DELETE_FAILED"
    site.trace()
    site.set("broken", line, False)
    assert site.engine.delete() == "DELETE_COMPLETE"
    assert site.trace() == UNDEPLOYING_PAIR[UNDEPLOYING_PAIR.index(line) :]


def test_a_relationship_that_was_never_added_is_not_removed(site):
    site.set("broken", "web_0 configure")
    site.create(PAIR)
    assert site.engine.outputs()["state"] == "error"
    site.trace()
    site.engine.delete()
    assert site.trace() == UNDEPLOYING_PAIR[1:]


@pytest.mark.parametrize("line", ["web_0--db_0 pre_configure_target", "web_0 create", "web_0--db_0 add_target"])
def test_no_operation_runs_twice_after_a_kill(site, write, tmp_path, cli, line):
    source = site.source(PAIR)
    for name, text in {"service.yaml": source["template"], **source["files"]}.items():
        write(name, text)
    site.set("held", line)
    with running("stack", "create", "killed", "-t", "service.yaml"):
        wait_for(lambda: line in site.lines())
    site.set("held", line, False)
    assert cli("stack", "continue", "killed").status == 0
    assert site.trace() == DEPLOYING_PAIR


def test_independent_nodes_run_at_once_up_to_the_setting(site, start_engine):
    engine = start_engine(settings=Settings(tosca=Tosca(workers=2)))
    for name in "abc":
        site.set("held", f"{name}_0 create")
    engine.start(**site.source("node_templates: {a: {type: Short}, b: {type: Short}, c: {type: Short}}"))
    wait_for(lambda: len(site.lines()) == 2)
    assert engine.resources() == {"a": "CREATE_IN_PROGRESS", "b": "CREATE_IN_PROGRESS", "c": "INIT_COMPLETE"}
    for name in "abc":
        site.set("held", f"{name}_0 create", False)
    assert engine.wait() == "CREATE_COMPLETE"


def test_of_the_nodes_that_are_ready_the_first_in_the_template_goes_first(site):
    site.create(
        "node_templates: {box: {type: Quiet}, db: {type: Short, requirements: [{host: box}]}, x: {type: Short}}"
    )
    assert site.trace() == ["db_0 create", "x_0 create"]


def test_an_undeploy_can_read_a_node_that_has_gone_first(site):
    site.create("""
    node_templates:
      first: {type: Short}
      second: {type: Short, properties: {say: {get_attribute: [first, made]}}}
    """)
    site.set("broken", "second_0 delete")
    site.engine.delete()
    assert site.engine.resources() == {"first": "DELETE_COMPLETE", "second": "DELETE_FAILED"}
    site.set("broken", "second_0 delete", False)
    assert site.engine.delete() == "DELETE_COMPLETE"
    assert site.trace()[1:] == ["second_0 create made by first_0", "first_0 delete", *["second_0 delete nothing"] * 2]


def test_an_update_after_a_failed_undeploy_deploys_what_has_gone(site):
    site.create(chain())
    site.set("broken", "b_0 delete")
    site.engine.delete()
    site.set("broken", "b_0 delete", False)
    site.trace()
    assert site.update(chain()) == "UPDATE_COMPLETE"
    assert site.trace() == ["b_0 delete x", "b_0 create x", "c_0 create"]


def test_a_delete_stops_the_operation_in_flight(site):
    site.set("held", "a_0 create")
    site.engine.start(**site.source(chain()))
    wait_for(site.lines)
    assert site.engine.delete() == "DELETE_COMPLETE"
    assert site.trace() == ["a_0 create x", "a_0 delete x"]


def test_a_cancel_without_rollback_leaves_no_node_in_progress(site):
    site.set("held", "db_0 create")
    site.engine.start(**site.source(PAIR))
    wait_for(site.lines)
    site.engine.client.cancel_stack(site.engine.id, False)
    wait_for(lambda: site.engine.show()["stack_status"] == "CREATE_FAILED")
    site.set("held", "db_0 create", False)
    site.engine.wait()
    assert site.engine.resources() == {"web": "INIT_COMPLETE", "db": "CREATE_FAILED"}
    assert site.update(PAIR) == "UPDATE_COMPLETE"
    assert site.trace() == DEPLOYING_PAIR


def test_an_update_replaces_what_changed_and_all_that_requires_it(site):
    site.create(chain())
    site.trace()
    assert (site.update(chain()), site.trace()) == ("UPDATE_COMPLETE", [])
    preview = site.engine.client.preview_stack(site.engine.id, site.source(chain(b="y", more="d: {type: Short}")))
    assert {change["node"]: (change["change"], change["differences"]) for change in preview["changes"]} == {
        "a": ("unchanged", {}),
        "b": (
            "replaced",
            {
                "properties": {"say": ["x", "y"]},
                "operations": {
                    name: {"inputs": [{"say": "x"}, {"say": "y"}]}
                    for name in ("Standard.create", "Standard.delete", "Care.backup", "Care.alert")
                },
            },
        ),
        "c": ("replaced", {"dependencies": ["b"]}),
        "d": ("added", {}),
    }
    site.update(chain(b="y"))
    assert site.trace() == ["c_0 delete", "b_0 delete x", "b_0 create y", "c_0 create"]


def test_a_node_that_is_added_configures_a_target_that_has_started(site):
    site.create("node_templates: {db: {type: Full}}")
    site.trace()
    site.update(PAIR)
    assert site.trace() == [line for line in DEPLOYING_PAIR if not line.startswith("db_0")]


def test_a_new_script_replaces_a_node_only_if_the_old_one_has_run(site):
    topology = "node_templates: {a: {type: Quiet, interfaces: {Standard: {create: up.sh, delete: down.sh}}}}"
    site.files |= {name: f"echo {name} >> {site.folder}/trace" for name in ("up.sh", "down.sh")}
    site.create(topology)
    site.files["down.sh"] += "; echo mended >> " + str(site.folder / "trace")
    site.update(topology)
    assert (site.trace(), site.engine.resources()) == (["up.sh"], {"a": "UPDATE_COMPLETE"})
    site.files["up.sh"] += "\n"
    site.update(topology)
    assert site.trace() == ["down.sh", "mended", "up.sh"]


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        pytest.param("two.sh", "echo mended >> $log", ["mended"], id="what is still to do goes on"),
        pytest.param("one.sh", "echo anew >> $log; touch $log.ok", ["gone", "anew"], id="what was done is done again"),
    ],
)
def test_an_update_of_an_unfinished_node(site, name, text, expected):
    standard = f"{{inputs: {{log: {site.folder}/trace}}, create: one.sh, start: two.sh, delete: end.sh}}"
    topology = f"node_templates: {{a: {{type: Root, interfaces: {{Standard: {standard}}}}}}}"
    site.files |= {"one.sh": "true", "two.sh": "test -e $log.ok", "end.sh": "echo gone >> $log"}
    assert site.create(topology) == "CREATE_FAILED"
    site.files[name] = text
    assert (site.update(topology), site.trace()) == ("UPDATE_COMPLETE", expected)


def test_resuming_leaves_finished_nodes_alone_until_the_next_update(site):
    site.set("broken", "b_0 create")
    site.create(chain())
    site.set("broken", "b_0 create", False)
    site.trace()
    site.update(chain("y", "y"), {"keeps_nodes": True})
    assert site.trace() == ["b_0 create y", "c_0 create"]
    site.update(chain("y", "y"))
    assert site.trace()[2:4] == ["a_0 delete x", "a_0 create y"]


def test_a_delete_that_cannot_work_is_mended_by_a_revision_or_an_update(site):
    topology = "node_templates: {a: {type: Quiet, interfaces: {Standard: {delete: down.sh}}}}"
    for mend in (
        lambda: site.engine.client.revise_stack(site.engine.id, site.source(topology)),
        lambda: site.update(topology),
    ):
        site.files["down.sh"] = "exit 1"
        site.create(topology)
        assert site.engine.delete() == "DELETE_FAILED"
        site.files["down.sh"] = "exit 0"
        mend()
        assert site.engine.delete() == "DELETE_COMPLETE"


def test_a_failed_update_rolls_back(site):
    site.create(chain(), {"disable_rollback": False})
    site.trace()
    site.set("broken", "d_0 create")
    assert site.update(chain(more="d: {type: Short}")) == "ROLLBACK_COMPLETE"
    assert site.trace() == ["d_0 create", "d_0 delete"]
    assert list(site.engine.resources()) == ["a", "b", "c"]


def test_suspend_stops_and_resume_starts(site):
    site.create(PAIR)
    site.trace()
    assert (site.engine.act("SUSPEND"), site.trace()) == ("SUSPEND_COMPLETE", ["web_0 stop", "db_0 stop"])
    assert (site.engine.act("RESUME"), site.trace()) == ("RESUME_COMPLETE", ["db_0 start", "web_0 start"])
    assert (site.engine.act("CHECK"), site.trace()) == ("CHECK_COMPLETE", [])
    site.engine.client.mark_resource(site.engine.id, "web", True)
    site.update(PAIR)
    assert site.trace()[:4] == [*UNDEPLOYING_PAIR[:3], "web_0--db_0 pre_configure_target"]


def scaled(count):
    return f"""
node_templates:
  vm: {{type: Short, capabilities: {{scalable: {{properties: {{default_instances: {count}, min_instances: 0}}}}}}}}
  agent:
    type: Short
    properties: {{say: {{get_attribute: [HOST, made]}}}}
    requirements: [{{host: vm}}]
outputs:
  ids: {{value: {{get_attribute: [agent, tosca_id]}}}}
"""


def test_instances_follow_scalable_and_each_has_its_own_guests(site):
    site.create(scaled(2))
    assert site.trace() == ["vm_0 create", "vm_1 create", "agent_0 create made by vm_0", "agent_1 create made by vm_1"]
    assert site.engine.outputs() == {"ids": ["agent_0", "agent_1"]}
    assert list(site.engine.resources()) == ["vm", "vm.1", "agent", "agent.1"]
    site.update(scaled(3))
    assert site.trace() == ["vm_2 create", "agent_2 create made by vm_2"]
    site.update(scaled(0))
    assert (len(site.trace()), site.engine.outputs()) == (6, {"ids": None})


def test_a_relationship_reaches_every_instance_of_its_target(site):
    site.create(scaled(2).replace("outputs:", "  front: {type: Quiet, requirements: [{link: agent}]}\noutputs:"))
    assert [line for line in site.trace() if "add_target" in line] == [f"front_0--agent_{n} add_target" for n in (0, 1)]


def test_outputs_of_a_script_take_the_types_of_their_attributes(site):
    site.files["types.yaml"] += (
        "  Counter: {attributes: {count: {type: integer}, is_up: {type: boolean}, raw: {type: string}}}"
    )
    site.files["count.sh"] = "count=3; up=true; raw=007; other=x"
    site.create("""
    node_templates:
      a:
        type: Counter
        interfaces:
          Standard:
            create: {implementation: count.sh, outputs: {count: [SELF, count], up: [SELF, is_up], raw: [SELF, raw]}}
    outputs:
      all:
        value:
          - get_attribute: [a, count]
          - get_attribute: [a, is_up]
          - get_attribute: [a, raw]
          - get_operation_output: [a, Standard, create, other]
    """)
    assert site.engine.outputs() == {"all": [3, True, "007", "x"]}


def test_an_input_that_cannot_be_evaluated_fails_its_operation(site):
    site.create(
        "node_templates: {a: {type: Short, properties: {say: {token: [{get_attribute: [SELF, made]}, ' ', 5]}}}}"
    )
    assert 'Standard.create on a_0: the input "say": token: "nothing" has no piece 5' in site.engine.reason()
    assert site.trace() == []


def test_hidden_values_reach_the_operation_and_nothing_else(site):
    topology = """
    inputs: {password: {type: string, metadata: {hidden: true}}}
    node_templates:
      a: {type: Short, properties: {say: {get_input: password}}}
      b: {type: Short, properties: {say: {get_attribute: [a, made]}}, requirements: [{dependency: a}]}
    """
    site.files["op.sh"] += 'made="from $say"'
    site.set("broken", "b_0 create")
    site.create(topology, parameters={"password": "hunter2"})
    assert site.trace() == ["a_0 create hunter2", "b_0 create from hunter2"]
    engine, client = site.engine, site.engine.client
    preview = client.preview_stack(engine.id, site.source(topology) | {"parameters": {"password": "hunter3"}})
    shown = [
        engine.events(),
        engine.show(),
        client.show_resource(engine.id, "a"),
        preview,
        client.show_environment(engine.id),
    ]
    assert "it broke on ******" in engine.reason()
    assert "hunter" not in json.dumps(shown)


def test_an_export_is_adopted_with_what_operations_have_set(site):
    site.create(PAIR)
    data = site.engine.client.abandon_stack(site.engine.id)["data"]
    site.engine.wait()
    site.trace()
    site.engine.id = site.engine.client.adopt_stack("again", data, {})["id"]
    assert (site.engine.wait(), site.engine.outputs()["made"]) == ("ADOPT_COMPLETE", "made by db_0")
    assert (site.update(PAIR), site.trace()) == ("UPDATE_COMPLETE", [])
    site.engine.delete()
    assert site.trace() == UNDEPLOYING_PAIR


def test_a_topology_is_a_nested_stack_like_any_other(site):
    inner = site.source(
        "inputs: {word: {type: string}}"
        + chain("{get_input: word}")
        + "outputs: {made: {value: {get_attribute: [a, made]}}}"
    )
    outer = hot("""
    resources: {app: {type: app.yaml, properties: {word: hello}}}
    outputs: {made: {value: {get_attr: [app, made]}}}
    """)
    assert site.engine.create(outer, files=inner["files"] | {"app.yaml": inner["template"]}) == "CREATE_COMPLETE"
    assert (site.trace()[0], site.engine.outputs()) == ("a_0 create hello", {"made": "made by a_0"})
    site.engine.update(hot("resources: {}"))
    assert site.trace() == ["c_0 delete", "b_0 delete x", "a_0 delete hello"]


def test_a_stack_can_change_its_language(site):
    value = hot("resources: {a: {type: OS::Heat::Value, properties: {value: 1}}}")
    site.engine.create(value)
    site.update("node_templates: {a: {type: Short}}")
    assert (site.trace(), site.engine.resources("resource_type")) == (["a_0 create"], {"a": "Short"})
    site.engine.update(value)
    assert (site.trace(), site.engine.resources("resource_type")) == (["a_0 delete"], {"a": "OS::Heat::Value"})


def test_hooks_pause_a_node(site):
    hooks = {"resource_registry": {"resources": {"b": {"hooks": ["pre-create", "pre-delete"]}}}}
    site.engine.start(**site.source(chain()), environment=hooks)
    wait_for(lambda: "pre-create" in site.engine.waiting().get("b", ""))
    assert site.trace() == ["a_0 create x"]
    site.engine.clear("b", "pre-create")
    assert site.engine.wait() == "CREATE_COMPLETE"


def test_a_server_runs_no_operation_unless_it_is_configured_to(site, start_engine):
    server = start_engine(allow_local_types=False)
    with pytest.raises(HeatLikeError, match=r"runs no playbook or script \(\[DEFAULT\] allow_local_types\)"):
        server.create(**site.source(PAIR))
    assert server.create(tosca("topology_template: {node_templates: {a: {type: Compute}}}")) == "CREATE_COMPLETE"
    with pytest.raises(HeatLikeError, match="the policy does not let you"):
        Client(site.engine.transport, "demo", type_rules={"Local::*": False}).create_stack("b", site.source(PAIR))
    assert site.trace() == []


def test_a_substitution_gets_the_requirements_and_guests_of_its_node(site):
    site.files["types.yaml"] += "  Cluster: {derived_from: Quiet}"
    template = """
    imports: [types.yaml]
    topology_template:
      inputs: {greeting: {type: string}}
      substitution_mappings:
        node_type: Cluster
        substitution_filter: {properties: [{say: WHEN}]}
        properties: {say: [greeting]}
        attributes: {made: [result]}
        requirements: {link: [worker, link]}
        capabilities: {host: [worker, host]}
      node_templates:
        worker: {type: Short, properties: {say: {concat: [WHICH, {get_input: greeting}]}}}
      outputs: {result: {value: {get_attribute: [worker, made]}}}
    """
    offers = {
        f"{word}.yaml": tosca(template.replace("WHEN", word).replace("WHICH", f"{word}-")) for word in ("hi", "ho")
    }
    topology = """
    node_templates:
      guest: {type: Short, properties: {say: {get_attribute: [HOST, tosca_name]}}, requirements: [{host: cluster}]}
      cluster: {type: Cluster, directives: [substitute], properties: {say: ho}, requirements: [{link: db}]}
      db: {type: Short}
    outputs: {made: {value: {get_attribute: [cluster, made]}}}
    """
    assert site.engine.create(**site.source(topology, offers, **offers)) == "CREATE_COMPLETE"
    assert [line for line in site.trace() if "create" in line or "add_target" in line] == [
        "db_0 create",
        "cluster.worker_0 create ho-ho",
        "cluster.worker_0--db_0 add_target",
        "guest_0 create cluster.worker",
    ]
    assert site.engine.outputs() == {"made": "made by cluster.worker_0"}


def test_an_input_keeps_its_spelling_when_it_is_used_again(site):
    site.files["in.yaml"] = "release: 1.10"
    site.create("inputs: {release: {type: string}}" + chain("{get_input: release}"), parameter_files=["in.yaml"])
    assert site.trace()[0] == "a_0 create 1.10"
    assert (site.engine.update(options={"existing": True}), site.trace()) == ("UPDATE_COMPLETE", [])


def test_before_1_3_a_node_without_a_create_is_substituted_and_maps_straight_to_nodes(site):
    site.files["types.yaml"] += "  Cluster: {derived_from: Quiet}"
    site.files["inner.yaml"] = tosca("""
    topology_template:
      substitution_mappings: {node_type: Cluster, properties: {say: [worker, say]}, attributes: {made: [worker, made]}}
      node_templates: {worker: {type: Short}}
    """)
    topology = (
        "node_templates: {c: {type: Cluster, properties: {say: hi}}}\noutputs: {o: {value: {get_attribute: [c, made]}}}"
    )
    source = site.source(topology, ["inner.yaml"])
    site.engine.create(source["template"].replace("1_3", "1_2"), files=source["files"])
    assert (site.trace(), site.engine.outputs()) == (["c.worker_0 create hi"], {"o": "made by c.worker_0"})
