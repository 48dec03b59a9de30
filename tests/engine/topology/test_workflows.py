import pytest

from heat_like.errors import HeatLikeError
from tests.support import tosca, wait_for

NODES = """
node_templates:
  a: {type: Full}
  b: {type: Full, requirements: [{link: a}]}
groups: {both: {type: Root, members: [a, b]}}
"""
CARE = """
workflows:
  care:
    inputs: {why: {type: string, default: routine}}
    preconditions: [{target: a, condition: [{state: [{equal: started}]}]}]
    steps:
      save:
        target: both
        filter: [{or: [{tosca_name: [{equal: a}]}, {made: [{equal: nothing}]}]}]
        activities: [{call_operation: {operation: Care.backup, inputs: {say: {get_input: why}}}}]
        on_success: [restart]
        on_failure: [warn]
      warn: {target: b, activities: [{call_operation: Care.alert}], on_success: [relink]}
      restart: {activities: [{inline: restart}], on_success: [relink]}
      relink: {target: b, target_relationship: link, activities: [{call_operation: Configure.add_target}]}
  restart:
    steps:
      only: {target: a, activities: [{call_operation: Standard.stop}, {call_operation: Standard.start}]}
"""
OWN_ORDER = """
workflows:
  deploy:
    steps:
      first: {target: b, activities: [{call_operation: Standard.create}], on_success: [second]}
      second: {target: a, activities: [{delegate: deploy}], on_success: [third]}
      third: {target: b, activities: [{call_operation: Care.backup}, {call_operation: Standard.start}]}
  undeploy:
    steps:
      only: {target: a, activities: [{call_operation: Care.backup}, {call_operation: Standard.delete}]}
"""
DEPLOYING = [
    "b_0 create",
    "a_0 create",
    "b_0--a_0 pre_configure_target",
    "a_0 configure",
    "a_0 start",
    "b_0 backup",
    "b_0 start",
]
TRIGGERS = """
policies:
  - watch:
      type: Scaling
      targets: [both]
      triggers:
        anywhere: {event: trouble, action: [{call_operation: Care.alert}]}
        only_b:
          event: trouble
          target_filter: {node: b}
          action: [{call_operation: {operation: Care.backup, inputs: {say: {get_attribute: [SELF, made]}}}}]
        if_stopped:
          event: audit
          condition: {constraint: [{not: [{state: [{equal: started}]}]}], period: 60 s}
          action: [{call_operation: Standard.start}]
"""


@pytest.fixture
def deployed(site):
    site.create(NODES + CARE + TRIGGERS)
    site.trace()
    return site


def test_a_workflow_runs_on_demand_and_again(deployed):
    for _ in range(2):
        assert deployed.run(workflow="care", inputs={"why": "Friday"}) == "RUN_COMPLETE: Run completed successfully"
        assert deployed.trace() == ["a_0 backup Friday", "a_0 stop", "a_0 start", "b_0--a_0 add_target"]
    assert deployed.engine.show()["stack_status"] == "CREATE_COMPLETE"


def test_a_failure_takes_its_own_path_and_fails_the_run(deployed):
    deployed.set("broken", "a_0 backup")
    assert deployed.run(workflow="care").startswith("RUN_FAILED: Resource RUN failed: Care.backup on a_0: ")
    assert deployed.trace() == ["a_0 backup routine", "b_0 alert"]
    assert deployed.engine.resources() == {"a": "CREATE_COMPLETE", "b": "CREATE_COMPLETE"}


def test_a_precondition_stops_a_workflow(deployed):
    deployed.run(node="a", operation="Standard.stop")
    assert deployed.run(workflow="care") == "RUN_FAILED: The precondition of the workflow care does not hold for a"
    assert deployed.trace() == ["a_0 stop"]


def test_triggers_follow_their_filters_and_conditions(deployed):
    deployed.run(trigger="trouble")
    assert deployed.trace() == ["a_0 alert", "b_0 alert", "b_0 backup made by b_0"]
    deployed.run(trigger="anywhere", inputs={"say": "$(true)"})
    assert deployed.trace() == ["a_0 alert $(true)", "b_0 alert $(true)"]
    deployed.run(node="b_0", operation="Standard.stop")
    deployed.run(trigger="audit")
    assert deployed.trace() == ["b_0 stop", "b_0 start"]


def test_a_node_that_was_deleted_on_demand_is_deployed_by_the_next_update(deployed):
    deployed.run(node="b", operation="Standard.delete")
    deployed.update(NODES + CARE + TRIGGERS)
    assert [line for line in deployed.trace() if "--" not in line] == [
        "b_0 delete",
        "b_0 create",
        "b_0 configure",
        "b_0 start",
    ]


@pytest.mark.parametrize(
    ("task", "expected"),
    [
        ({"workflow": "cure"}, 'there is no workflow named "cure". Did you mean "care"?'),
        ({"workflow": "care", "inputs": {"who": 1}}, 'the workflow "care" has no input "who"'),
        ({"trigger": "flood"}, 'there is no trigger or event named "flood". There are: anywhere, trouble, only_b, '),
        ({"node": "c", "operation": "Care.alert"}, 'there is no node named "c"'),
        (
            {"node": "a", "operation": "Care.alarm"},
            'there is no operation of a named "Care.alarm". Did you mean "Care.alert"?',
        ),
        ({}, "name a workflow, a trigger, or a node and its operation"),
    ],
)
def test_what_is_not_there_is_refused(deployed, task, expected):
    with pytest.raises(HeatLikeError) as refusal:
        deployed.run(**task)
    assert expected in refusal.value.message


def test_a_run_waits_for_no_other_and_survives_its_engine(deployed, start_engine):
    deployed.set("held", "a_0 stop")
    deployed.engine.client.run_on_stack(deployed.engine.id, {"workflow": "care"})
    wait_for(lambda: "a_0 stop" in deployed.lines())
    with pytest.raises(HeatLikeError, match="is busy"):
        deployed.run(workflow="care")
    deployed.engine.stop()
    deployed.set("held", "a_0 stop", False)
    second = start_engine(is_server=True)
    second.id = deployed.engine.id
    second.wait()
    assert deployed.trace() == ["a_0 backup routine", "a_0 stop", "a_0 start", "b_0--a_0 add_target"]


def test_an_update_lets_the_operation_of_a_superseded_run_end(deployed):
    deployed.set("held", "a_0 stop")
    deployed.engine.client.run_on_stack(deployed.engine.id, {"workflow": "care"})
    wait_for(lambda: "a_0 stop" in deployed.lines())
    deployed.engine.client.update_stack(deployed.engine.id, {}, {"existing": True})
    wait_for(deployed.engine.waiting)
    deployed.set("held", "a_0 stop", False)
    assert (deployed.engine.wait(), deployed.trace()) == ("UPDATE_COMPLETE", ["a_0 backup routine", "a_0 stop"])
    assert deployed.engine.client.show_resource(deployed.engine.id, "a")["attributes"]["state"] == "configured"


def test_workflows_replace_the_derived_order_and_orphan_nothing(site):
    assert (site.create(NODES + OWN_ORDER), site.trace()) == ("CREATE_COMPLETE", DEPLOYING)
    assert (site.update(NODES + OWN_ORDER), site.trace()) == ("UPDATE_COMPLETE", [])
    assert site.engine.delete() == "DELETE_COMPLETE"
    assert site.trace() == ["a_0 backup", "a_0 delete", "b_0--a_0 remove_target", "b_0 stop", "b_0 delete"]


@pytest.mark.parametrize("line", DEPLOYING)
def test_a_deploy_workflow_goes_on_where_it_failed(site, line):
    site.set("broken", line)
    assert site.create(NODES + OWN_ORDER) == "CREATE_FAILED"
    assert not any(status.endswith("IN_PROGRESS") for status in site.engine.resources().values())
    site.set("broken", line, False)
    site.trace()
    assert (site.update(NODES + OWN_ORDER), site.trace()) == ("UPDATE_COMPLETE", DEPLOYING[DEPLOYING.index(line) :])


def test_an_undeploy_workflow_goes_on_where_it_failed(site):
    site.create(NODES + OWN_ORDER)
    site.set("broken", "a_0 delete")
    assert site.engine.delete() == "DELETE_FAILED"
    site.set("broken", "a_0 delete", False)
    site.trace()
    assert (site.engine.delete(), site.trace()[:2]) == ("DELETE_COMPLETE", ["a_0 delete", "b_0--a_0 remove_target"])


def test_a_substitution_maps_an_operation_to_its_workflow_and_keeps_its_triggers(site):
    site.files["types.yaml"] += "  Cluster: {derived_from: Quiet}"
    inner = tosca("""
    topology_template:
      substitution_mappings: {node_type: Cluster, interfaces: {Care: {backup: save}}}
      node_templates: {worker: {type: Quiet}}
      policies: [{own: {type: Update, triggers: {t: {event: fire, action: [{call_operation: alert}]}}}}]
      workflows:
        save: {steps: {s: {target: worker, activities: [{call_operation: Care.backup}]}}}
    """)
    topology = """
    node_templates:
      c: {type: Cluster, directives: [substitute], capabilities: {scalable: {properties: {min_instances: 2}}}}
    """
    assert site.engine.create(**site.source(topology, ["inner.yaml"], **{"inner.yaml": inner})) == "CREATE_COMPLETE"
    site.run(node="c_1", operation="Care.backup")
    assert site.trace() == ["c.worker_1 backup"]
    site.run(trigger="fire")
    assert site.trace() == ["c.worker_0 alert", "c.worker_1 alert"]
