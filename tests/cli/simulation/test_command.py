"""`stack create --simulate`: what it prints, the order that it tells, and all that it leaves alone."""

import os
import socket
import subprocess
import sys

import pytest

from tests.support import aws, hot

NOTHING = "{type: OS::Heat::None}"
SHOP = hot("""
    parameters:
      password: {type: string, hidden: true, default: s3cret}
    resources:
      net: {type: OS::Neutron::Net}
      subnet: {type: OS::Neutron::Subnet, properties: {network: {get_resource: net}, cidr: 10.0.0.0/24}}
      old: {type: OS::Cinder::Volume, external_id: abc}
      web:
        type: OS::Nova::Server
        properties: {image: i, flavor: f, networks: [network: {get_resource: net}]}
    outputs:
      address: {value: {get_attr: [web, first_address]}}
      disk: {value: [{get_resource: old}, {get_attr: [old, size]}]}
      login: {value: {list_join: [':', [{get_resource: web}, {get_param: password}]]}}
""")
CHANCE = hot("""
    resources:
      scaling:
        type: OS::Heat::AutoScalingGroup
        properties: {min_size: 2, max_size: 3, resource: {type: inner.yaml}}
      script: {type: OS::Heat::SoftwareConfig, properties: {config: echo hello}}
      mime: {type: OS::Heat::MultipartMime, properties: {parts: [config: {get_resource: script}]}}
      deployed: {type: OS::Heat::DeployedServer}
    outputs:
      members: {value: {get_attr: [scaling, outputs, me]}}
      mime: {value: {get_attr: [mime, config]}}
      rest: {value: [{get_attr: [script, show]}, {get_attr: [deployed, name]}, {get_resource: scaling}]}
""")
INNER = hot("""
    resources: {it: {type: OS::Heat::None}}
    outputs: {me: {value: [{get_param: OS::stack_name}, {get_param: OS::stack_id}, {get_resource: it}]}}
""")


def test_the_text(cli, write):
    assert cli("stack", "create", "demo", "-t", write("shop.yaml", SHOP), "--simulate") == (
        0,
        "Wave  Step            Type                 Waited for\n"
        "1     net             OS::Neutron::Net\n"
        "1     old (external)  OS::Cinder::Volume\n"
        "2     subnet          OS::Neutron::Subnet  net\n"
        "3     web             OS::Nova::Server     net, subnet\n"
        "\n"
        "Outputs:\n"
        "  address: <simulated:web.first_address>\n"
        "  disk:\n"
        "  - abc\n"
        "  - <simulated:old.size>\n"
        "  login: '******'\n"
        "\n"
        "Simulated demo: CREATE_COMPLETE. Nothing was created.\n",
        "",
    )


def test_a_failure_as_data(simulate):
    template = hot("""
        resources:
          first: {type: OS::Heat::TestResource, properties: {fail: true}}
          second: {type: OS::Heat::TestResource, properties: {fail: true}}
          never: {type: OS::Heat::None, depends_on: first}
        outputs: {o: {value: 1}}
    """)
    status, result, err = simulate(template, "--enable-rollback")
    failed = {"type": "OS::Heat::TestResource", "status": "CREATE_FAILED", "wave": 1, "last_wave": 1, "waited_for": []}
    reason = "Resource CREATE failed: Test resource failed first (in resources.first, at {}:3)"
    assert (status, err) == (1, f"error: {reason.format('main.yaml')}\n")
    assert result == {
        "stack_name": "demo",
        "stack_status": "CREATE_FAILED",
        "stack_status_reason": reason.format(os.path.abspath("main.yaml")),
        "steps": [{"name": "first", **failed}, {"name": "second", **failed}],
        "outputs": {},
        "output_errors": {},
    }


@pytest.mark.parametrize(
    ("resources", "expected"),
    [
        pytest.param(
            f"a: {NOTHING}, b: {{type: two.yaml, depends_on: a}}, c: {{type: OS::Heat::None, depends_on: [b, a]}}",
            ["1-1 a", "2-3 b a", "2-2 b/one", "3-3 b/two b/one", "4-4 c a b"],
            id="a nested stack lasts as long as its steps",
        ),
        pytest.param(
            f"g: {{type: OS::Heat::ResourceGroup, properties: {{count: 3, resource_def: {NOTHING}}},"
            " update_policy: {batch_create: {max_batch_size: 2, pause_time: 600}}}",
            ["1-2 g", "1-1 g/0", "1-1 g/1", "2-2 g/2 g/0 g/1"],
            id="batches follow one another without their pause",
        ),
        pytest.param(
            "c: {type: OS::Heat::ResourceChain, properties: {resources: [two.yaml, OS::Heat::None]}}",
            ["1-3 c", "1-2 c/0", "1-1 c/0/one", "2-2 c/0/two c/0/one", "3-3 c/1 c/0"],
            id="a chain",
        ),
        pytest.param(
            f"g: {{type: OS::Heat::ResourceGroup, properties: {{count: 0, resource_def: {NOTHING}}}}},"
            " a: {type: OS::Heat::None, depends_on: g}, b: {type: OS::Heat::None, condition: false}",
            ["1-1 g", "2-2 a g"],
            id="an empty group, and a resource that is switched off",
        ),
    ],
)
def test_the_order(order, resources, expected):
    two = hot(f"resources: {{two: {{type: OS::Heat::None, depends_on: one}}, one: {NOTHING}}}")
    assert order(hot(f"resources: {{{resources}}}"), two_yaml=two) == expected


def test_nothing_waits(outputs):
    template = hot("""
        resources:
          delay: {type: OS::Heat::Delay, properties: {min_wait: 3000}}
          slow: {type: OS::Heat::TestResource, properties: {value: real, wait_secs: -1, attr_wait_secs: 600}}
          handle: {type: OS::Heat::WaitConditionHandle}
          wait: {type: OS::Heat::WaitCondition, properties: {handle: {get_resource: handle}, timeout: 3000}}
          config: {type: OS::Heat::SoftwareConfig, properties: {config: run, outputs: [name: result]}}
          one: {type: OS::Heat::SoftwareDeployment, properties: {config: {get_resource: config}, server: s}}
          many:
            type: OS::Heat::SoftwareDeploymentGroup
            properties: {config: 01234567-89ab-cdef-0123-456789abcdef, servers: {a: s}}
        outputs:
          slow: {value: {get_attr: [slow, output]}}
          curl: {value: {get_attr: [handle, curl_cli]}}
          data: {value: {get_attr: [wait, data]}}
          one: {value: {get_attr: [one, result]}}
          many: {value: {get_attr: [many, anything]}}
    """)
    hooks = "resource_registry: {resources: {'*': {hooks: [pre-create, post-create]}}}"
    assert outputs(template, "-e", "hooks.yaml", "--pre-create", "delay", hooks_yaml=hooks) == {
        "slow": "real",
        "curl": "******",
        "data": "<simulated:wait.data>",
        "one": "<simulated:one.result>",
        "many": {"a": "<simulated:many/a.anything>"},
    }


def test_nothing_is_left_to_chance(outputs):
    first = outputs(CHANCE, inner_yaml=INNER)
    assert first == outputs(CHANCE)
    assert first["members"]["1"] == [
        "demo-scaling-simulated-1-simulated",
        "<simulated:scaling/1>",
        "<simulated:scaling/1/it>",
    ]
    assert "\necho hello\n" in first["mime"]


def test_it_has_no_side_effect(outputs, cloud, monkeypatch, tmp_path, closed_port):
    def refuse(*arguments, **named):
        pytest.fail("it reached outside")

    for owner, name in ((socket.socket, "connect"), (subprocess.Popen, "__init__"), (os, "fork")):
        monkeypatch.setattr(owner, name, refuse)
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(scratch))
    settings = f"""[DEFAULT]
transport_url = rabbit://127.0.0.1:{closed_port}/
[database]
connection = postgresql+psycopg://nobody@127.0.0.1:{closed_port}/none
[oslo_messaging_notifications]
driver = messagingv2
"""
    template = hot("""
        parameters: {image: {type: string, default: i, constraints: [custom_constraint: glance.image]}}
        resources:
          file: {type: Local::File, properties: {path: made, content: text}}
          command: {type: Local::Command, properties: {command: touch run}}
          thing: {type: Test::Thing, properties: {fail: true}}
        outputs: {o: {value: {get_attr: [thing, address]}}}
    """)
    assert outputs(template, "--config-file", "own.conf", own_conf=settings) == {"o": "<simulated:thing.address>"}
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["main.yaml", "own.conf", "scratch"]
    assert cloud.calls == []


def test_it_imports_no_client(write):
    template = hot("""
        resources:
          server: {type: OS::Nova::Server, properties: {image: i, flavor: f}}
          bucket: {type: AWS::S3::Bucket}
          space: {type: Kubernetes::Object, properties: {manifest: {apiVersion: v1, kind: Namespace}}}
    """)
    clients = ["boto3", "botocore", "openstack", "keystoneauth1", "kubernetes", "ansible", "oslo_messaging"]
    script = f"import sys; sys.modules |= dict.fromkeys({clients}); from heat_like.cli.main import main; exit(main())"
    flags = [
        "-t",
        write("main.yaml", template),
        "--provider",
        "amazon",
        "--simulate",
        "-f",
        "value",
        "-c",
        "stack_status",
    ]
    done = subprocess.run([sys.executable, "-c", script, "stack", "create", "demo", *flags], capture_output=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, b"CREATE_COMPLETE\n", b"")


@pytest.mark.parametrize(
    "flag", ["--url=http://127.0.0.1:{}/v1/a", "--os-cloud=a", "--transport-url=rabbit://127.0.0.1:{}"]
)
def test_a_server_is_refused(simulate, closed_port, flag):
    status, _, err = simulate(SHOP, flag.format(closed_port))
    assert (status, "--simulate runs here" in err) == (2, True)


@pytest.mark.parametrize(
    ("template", "flags", "status", "message"),
    [
        pytest.param(SHOP, ["--dry-run"], 2, "give --simulate", id="with --dry-run"),
        pytest.param(
            hot("parameters: {p: {type: string}}"),
            [],
            1,
            'main.yaml:2:14: error: parameter "p" needs a value',
            id="no value",
        ),
        pytest.param(
            hot(
                "resources: {a: {type: OS::Octavia::Pool, properties: {x: 1}}}\n"
                "outputs: {o: {value: {get_attr: [a, y]}}}"
            ),
            [],
            0,
            'main.yaml:2:23: warning: no installed plug-in has the resource type "OS::Octavia::Pool", so it is',
            id="a type that is not installed",
        ),
        *(
            pytest.param(
                hot(f"resources: {{a: {{type: {name}}}}}"), [], 1, "main.yaml:2:23: error: no installed", id=name
            )
            for name in ("OS::Nova::Sever", "OS::Nova::Sevrer", "OS::Nova::Servers", "os::nova::server")
        ),
        pytest.param(
            aws("Resources: {B: {Type: AWS::S3::Bucket}}"),
            [],
            0,
            "a real create needs --provider amazon",
            id="a guessed provider",
        ),
        pytest.param(
            aws("Resources: {B: {Type: AWS::S3::Bucket}}"),
            ["--provider", "openstack"],
            1,
            "main.yaml:2:23: error: AWS::S3::Bucket needs the provider amazon",
            id="the wrong provider",
        ),
        pytest.param(
            hot("resources: {a: {type: OS::Cinder::Volume, properties: {size: 1}, deletion_policy: Snapshot}}"),
            [],
            0,
            "warning: the policy Snapshot is not supported",
            id="what this installation cannot run",
        ),
    ],
)
def test_what_is_refused_and_what_is_a_warning(simulate, template, flags, status, message):
    result = simulate(template, *flags)
    assert (result.status, message in result.err) == (status, True), result.err
