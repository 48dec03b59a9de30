import pytest

from heat_like.errors import HeatLikeError
from tests.support import hot, wait_for

DEPLOY = hot("""
    parameters: {word: {type: string, default: hunter2, hidden: true}, disk: {type: string, default: sda}}
    resources:
      server: {type: OS::Heat::DeployedServer}
      config:
        type: OS::Heat::StructuredConfig
        properties:
          config: {say: [{get_input: word}, {get_input: usual}]}
          inputs: [{name: usual, default: 7}, {name: disk, replace_on_change: true}]
          outputs: [{name: result}, {name: trouble, error_output: true}]
      deploy:
        type: OS::Heat::StructuredDeployment
        properties:
          config: {get_resource: config}
          server: {get_resource: server}
          input_values: {word: {get_param: word}, disk: {get_param: disk}}
          actions: [CREATE, UPDATE, SUSPEND, DELETE]
    outputs:
      result: {value: {get_attr: [deploy, result]}}
      url: {value: {get_attr: [server, os_collect_config, request, metadata_url]}}
""")


def offered(engine, action):
    """The config that the server is given for that action, with its inputs by name."""
    wait_for(lambda: engine.resources().get("server"))

    def look():
        for config in engine.client.list_server_configs(engine.ids()["server"]):
            inputs = {entry["name"]: entry["value"] for entry in config["inputs"]}
            if inputs["deploy_action"] == action:
                return config | {"inputs": inputs}
        return None

    return wait_for(look)


def answer(engine, action, **outputs):
    engine.client.signal_by_token(offered(engine, action)["inputs"]["deploy_signal_id"].rpartition("/")[2], outputs)
    return engine.wait()


@pytest.fixture
def deployed(engine):
    engine.start(DEPLOY, parameters={"word": "hunter2"})
    assert answer(engine, "CREATE", result="fine", deploy_status_code=0) == "CREATE_COMPLETE"
    return engine


def test_the_server_reads_its_config_and_the_stack_its_outputs(deployed):
    outputs = deployed.outputs()
    (config,) = deployed.client.metadata_by_token(outputs["url"].rpartition("/")[2])["deployments"]
    assert (config["config"], outputs["result"]) == ({"say": ["hunter2", 7]}, "fine")
    client = deployed.client
    assert "hunter2" not in str(
        [deployed.events(), client.list_deployments(), client.show_resource(deployed.id, "deploy")]
    )


def test_each_listed_action_waits_and_a_delete_leaves_no_record(deployed):
    client = deployed.client
    client.act_on_stack(deployed.id, "SUSPEND")
    assert (answer(deployed, "SUSPEND"), deployed.act("RESUME")) == ("SUSPEND_COMPLETE", "RESUME_COMPLETE")
    client.delete_stack(deployed.id)
    assert (answer(deployed, "DELETE"), client.list_configs(), client.list_deployments()) == ("DELETE_COMPLETE", [], [])


def test_only_a_change_that_the_server_would_see_is_deployed(deployed):
    before = deployed.ids()
    assert deployed.update(DEPLOY.replace("SUSPEND, ", ""), parameters={"word": "hunter2"}) == "UPDATE_COMPLETE"
    deployed.client.update_stack(deployed.id, {"template": DEPLOY, "parameters": {"word": "b"}})
    assert (answer(deployed, "UPDATE"), deployed.ids()) == ("UPDATE_COMPLETE", before)


def test_an_input_can_replace_the_deployment(deployed):
    before = deployed.ids()["deploy"]
    deployed.client.update_stack(deployed.id, {"parameters": {"disk": "sdb"}}, {"existing": True})
    wait_for(lambda: deployed.ids()["deploy"] not in (before, ""))
    deployed.signal("deploy")
    assert (answer(deployed, "DELETE"), len(deployed.client.list_deployments())) == ("UPDATE_COMPLETE", 1)


@pytest.mark.parametrize(
    ("outputs", "words"),
    [({"deploy_status_code": 3}, "non-zero status code: 3"), ({"trouble": "hunter2"}, "trouble is set")],
)
def test_a_failure_is_recorded_and_abandoning_gets_past_a_silent_server(engine, outputs, words):
    engine.start(DEPLOY)
    assert (answer(engine, "CREATE", **outputs), words in engine.reason()) == ("CREATE_FAILED", True)
    assert engine.client.show_deployment(engine.ids()["deploy"])["status"] == "FAILED"
    engine.client.delete_stack(engine.id)
    wait_for(lambda: engine.waiting() == {"deploy": f"a signal from the server {engine.ids()['server']}"})
    engine.client.delete_stack(engine.id, ["deploy"])
    assert engine.wait() == "DELETE_COMPLETE"


def test_the_api_can_complete_a_deployment(engine):
    engine.start(DEPLOY)
    offered(engine, "CREATE")
    engine.client.update_deployment(engine.ids()["deploy"], {"status": "COMPLETE", "output_values": {"result": 1}})
    assert (engine.wait(), engine.outputs()["result"]) == ("CREATE_COMPLETE", 1)


def test_a_group_deploys_a_config_of_the_api_and_gathers_the_outputs(engine):
    config = engine.client.create_config({"config": "text", "outputs": [{"name": "result"}]})
    engine.start(
        hot(f"""
        resources:
          all:
            type: OS::Heat::SoftwareDeploymentGroup
            properties: {{config: '{config["id"]}', servers: {{a: one, b: two}}}}
        outputs: {{o: {{value: [{{get_attr: [all, deploy_stdouts]}}, {{get_attr: [all, result]}}]}}}}
        """)
    )
    wait_for(lambda: len(engine.client.list_deployments()) == 2)
    for name in "ab":
        engine.signal(f"all/{name}", {"deploy_stdout": name, "result": name * 2})
    assert (engine.wait(), engine.outputs()["o"]) == ("CREATE_COMPLETE", [{"a": "a", "b": "b"}, {"a": "aa", "b": "bb"}])


def test_a_component_names_its_own_actions(engine):
    text = hot("""
        resources:
          server: {type: OS::Heat::DeployedServer}
          app: {type: OS::Heat::SoftwareComponent, properties: {configs: [{tool: script, actions: [DELETE]}]}}
          deploy:
            type: OS::Heat::SoftwareDeployment
            properties: {config: {get_resource: app}, server: {get_resource: server}}
    """)
    assert engine.create(text) == "CREATE_COMPLETE"
    engine.client.delete_stack(engine.id)
    assert (offered(engine, "DELETE")["group"], answer(engine, "DELETE")) == ("component", "DELETE_COMPLETE")


def test_configs_are_paged_and_kept_while_a_deployment_uses_them(engine):
    client = engine.client
    ids = [client.create_config({"name": name})["id"] for name in "abc"]
    assert [config["name"] for config in client.list_configs(limit=1, marker=ids[2])] == ["b"]
    deployment = client.create_deployment({"config_id": ids[0], "server_id": "s"})
    with pytest.raises(HeatLikeError, match="uses it"):
        client.delete_config(ids[0])
    client.delete_deployment(deployment["id"])
    client.delete_config(ids[0])
    assert len(client.list_configs()) == 2
