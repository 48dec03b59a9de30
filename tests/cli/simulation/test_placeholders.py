"""What templates do to attributes does not fail for a placeholder, and real faults still do."""

import re

import pytest

from tests.support import aws, hot

SERVER = "s: {type: OS::Nova::Server, properties: {image: i, flavor: f}}"
IP, NETS = "{get_attr: [s, first_address]}", "{get_attr: [s, networks]}"


def short(value):
    """`<simulated:x>` as `<x>`."""
    if isinstance(value, dict):
        return {short(key): short(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(short, value))
    return value.replace("<simulated:", "<") if isinstance(value, str) else value


def with_server(resources="", **outputs):
    shown = ", ".join(f"{name}: {{value: {value}}}" for name, value in outputs.items())
    text = f"resources:\n  {SERVER}\n  {resources}\noutputs: {{{shown}}}"
    return hot(text.replace("IP", IP).replace("NETS", NETS))


CALLS_OF_HOT = [
    ("{get_resource: s}", "<s>"),
    ("{get_attr: [s, networks, private, 0]}", "<s.networks.private.0>"),
    ("{get_attr: [s, networks, {get_resource: s}, 0]}", "<s.networks.s.0>"),
    ("{get_attr: [s, networks, 'a, <b>']}", "<s.networks.a%2C%20%3Cb%3E>"),
    ("{get_attr: [v, value, private, 0]}", "<s.networks.private.0>"),
    ("{list_join: [':', [IP, '80']]}", "<s.first_address>:80"),
    ("{list_join: [',', [a], NETS]}", "a,<s.networks>"),
    ("{list_concat: [[a], NETS]}", ["a", "<s.networks>"]),
    ("{list_concat: NETS}", "<list_concat(s.networks)>"),
    ("{str_split: ['.', IP, 3]}", "<str_split(s.first_address)>"),
    ("{str_split: [':', {list_join: [':', [IP, '80']]}]}", ["<s.first_address>", "80"]),
    ("{str_split: ['.', {list_join: ['', [x, IP]]}, 3]}", "<str_split(s.first_address)>"),
    ("{str_replace: {template: 'http://H/', params: {H: IP}}}", "http://<s.first_address>/"),
    ("{str_replace: {template: {list_join: [' ', [s, IP]]}, params: {s: t}}}", "t <s.first_address>"),
    ("{str_replace_strict: {template: IP, params: {a: b}}}", "<str_replace_strict(s.first_address)>"),
    ("{repeat: {for_each: {X: NETS}, template: {ip: X/32}}}", [{"ip": "<s.networks.0>/32"}]),
    ("{repeat: {for_each: {s: [a]}, template: [s, IP]}}", [["a", "<s.first_address>"]]),
    (
        "{repeat: {for_each: {X: NETS, Y: [a, b]}, template: X Y, permutations: false}}",
        ["<s.networks.0> a", "<s.networks.1> b"],
    ),
    ("{map_merge: [{a: IP}, {b: 1}]}", {"a": "<s.first_address>", "b": 1}),
    ("{map_merge: [NETS, {b: 1}]}", "<map_merge(s.networks)>"),
    ("{map_replace: [NETS, {keys: {a: b}}]}", "<map_replace(s.networks)>"),
    ("{filter: [[null], [IP, null]]}", ["<s.first_address>"]),
    ("{filter: [[null], NETS]}", "<filter(s.networks)>"),
    ("{contains: [a, [a, IP]]}", True),
    ("{contains: [s, NETS]}", "<contains(s.networks)>"),
    ("{digest: [md5, IP]}", "<digest(s.first_address)>"),
    (
        "{make_url: {scheme: http, host: IP, port: NETS, path: '/a b', query: {q: IP}}}",
        "http://<s.first_address>:<s.networks>/a%20b?q=<s.first_address>",
    ),
    ("{yaql: {expression: '$.data.private[0]', data: NETS}}", "<yaql(s.networks)>"),
    ("{yaql: {expression: '$.data.values().flatten().first()', data: NETS}}", "<yaql(s.networks)>"),
    ("{yaql: {expression: '$.data.len()', data: NETS}}", "<yaql(s.networks)>"),
    ("{yaql: {expression: '$.data.startsWith(a)', data: IP}}", "<yaql(s.first_address)>"),
    ("{yaql: {expression: '$.data.m[$.data.k]', data: {m: {a: 1}, k: IP}}}", "<yaql(s.first_address)>"),
    ("{yaql: {expression: '$.data.len()', data: [IP, NETS]}}", 2),
    ("{yaql: {expression: '$.data.select($.toUpper() + x)', data: [IP]}}", ["<s.first_address>x"]),
]


def test_functions_of_hot(outputs):
    calls = {f"o{number}": snippet for number, (snippet, _) in enumerate(CALLS_OF_HOT)}
    values = short(outputs(with_server("v: {type: OS::Heat::Value, properties: {value: NETS}}", **calls)))
    assert [(snippet, values[name]) for name, snippet in calls.items()] == CALLS_OF_HOT


@pytest.mark.parametrize(
    ("snippet", "cause"),
    [
        ("{list_join: [',', [IP], text]}", "it joins lists, not text"),
        ("{list_concat: [NETS, text]}", "must be a list or null, not text"),
        ("{map_merge: [NETS, [a]]}", "must be a map or null, not a list"),
        ("{str_replace_strict: {template: a, params: {b: IP}}}", 'the template does not hold ["b"]'),
        ("{str_split: ['', {list_join: [':', [IP, '80']]}]}", "the delimiter is empty"),
        ("{digest: [md55, IP]}", 'there is no algorithm "md55"'),
        ("{make_url: {scheme: 'a:', host: IP}}", "the scheme cannot hold a colon"),
        ("{yaql: {expression: '$.data.frist()', data: [IP]}}", 'Unknown method "frist"'),
        ("{yaql: {expression: '$.data.adress', data: {address: IP}}}", "KeyError: 'adress'"),
    ],
)
def test_a_real_fault_beside_a_placeholder(simulate, snippet, cause):
    status, result, err = simulate(with_server(o=snippet))
    assert (status, result["stack_status"], result["outputs"]) == (1, "CREATE_COMPLETE", {"o": None})
    assert cause in result["output_errors"]["o"]
    assert re.fullmatch(r'error: output "o": .* \(main.yaml:5\).*\n', err)


CALLS_OF_CLOUDFORMATION = [
    ("!Sub '${Vpc}/${Vpc.CidrBlock} in ${AWS::Region}'", "<Vpc>/<Vpc.CidrBlock> in us-east-1"),
    ("!Ref AWS::AccountId", "<AccountId()>"),
    ("!Ref AWS::StackId", "arn:openstack:heat::default:stacks/demo/<stack(demo)>"),
    ("!Ref Image", "<ssm(/images/latest)>"),
    ("!ImportValue shared-vpc", "<import(shared-vpc)>"),
    ("!Select [1, !GetAZs '']", "<zones(us-east-1).1>"),
    ("!Select [5, !GetAZs '']", "<Fn::Select(zones(us-east-1).0).5>"),
    ("!Select [0, !GetAtt Vpc.Ipv6CidrBlocks]", "<Vpc.Ipv6CidrBlocks.0>"),
    ("!Select [2, !Split ['/', !GetAtt Vpc.CidrBlock]]", "<Fn::Split(Vpc.CidrBlock).2>"),
    ("!Select [1, !Cidr [!GetAtt Vpc.CidrBlock, 4, 8]]", "<Fn::Cidr(Vpc.CidrBlock).1>"),
    ("!Join [',', !GetAtt Vpc.Ipv6CidrBlocks]", "<Vpc.Ipv6CidrBlocks>"),
    ("!FindInMap [Sizes, !Ref AWS::AccountId, size]", "<Fn::FindInMap(AccountId())>"),
    ("{'Fn::Base64': !Sub 'vpc ${Vpc}'}", "<Fn::Base64(Vpc)>"),
]


def test_functions_of_cloudformation(outputs):
    snippets = [snippet for snippet, _ in CALLS_OF_CLOUDFORMATION]
    template = aws(f"""
        Parameters:
          Image: {{Type: 'AWS::SSM::Parameter::Value<AWS::EC2::Image::Id>', Default: /images/latest}}
        Mappings: {{Sizes: {{'1': {{size: 2}}}}}}
        Resources:
          Vpc: {{Type: AWS::EC2::VPC, Properties: {{CidrBlock: 10.0.0.0/16}}}}
          Host:
            Type: AWS::EC2::Instance
            Properties:
              ImageId: !Ref Image
              UserData: {{'Fn::Base64': !Ref Vpc}}
        Outputs:
          O:
            Value: [{", ".join(snippets)}]
            Export: {{Name: !Sub '${{AWS::StackName}}-o'}}
    """)
    values = short(outputs(template, "--provider", "amazon"))["O"]
    assert list(zip(snippets, values, strict=True)) == CALLS_OF_CLOUDFORMATION


def test_a_list_that_is_written_out_has_a_known_length(simulate):
    template = aws("""
        Resources: {Queue: {Type: AWS::SQS::Queue}}
        Outputs: {O: {Value: !Select [1, [!Ref Queue]]}}
    """)
    status, _, err = simulate(template, "--provider", "amazon")
    assert (status, err) == (1, 'error: output "O": Fn::Select: there is no item 1: the list has 1 (main.yaml:3)\n')


@pytest.mark.parametrize(
    ("declared", "given", "read", "expected"),
    [
        ("type: number, constraints: [range: {max: 9}]", "IP", "p", "<s.first_address>"),
        ("type: boolean", "IP", "p", "<s.first_address>"),
        ("type: string, constraints: [allowed_values: [a]]", "IP", "p", "<s.first_address>"),
        ("type: string, constraints: [{allowed_pattern: a}, {length: {max: 3}}]", "IP", "p", "<s.first_address>"),
        (
            "type: string, constraints: [custom_constraint: net_cidr]",
            "{list_join: [/, [IP, '8']]}",
            "p",
            "<s.first_address>/8",
        ),
        ("type: string, constraints: [custom_constraint: neutron.network]", "IP", "p", "<s.first_address>"),
        ("type: json", "NETS", "[p, private, 0]", "<s.networks.private.0>"),
        ("type: json", "{all: NETS}", "[p, all, 0]", "<s.networks.0>"),
        ("type: json", "{all: NETS}", "[p, none]", ""),
        ("type: comma_delimited_list", "[a, IP]", "p", ["a", "<s.first_address>"]),
        ("type: comma_delimited_list, constraints: [length: {min: 2}]", "NETS", "[p, 1]", "<s.networks.1>"),
    ],
)
def test_parameters_of_a_nested_stack(outputs, declared, given, read, expected):
    inner = hot(f"parameters: {{p: {{{declared}}}}}\noutputs: {{o: {{value: {{get_param: {read}}}}}}}")
    template = with_server(f"n: {{type: inner.yaml, properties: {{p: {given}}}}}", o="{get_attr: [n, o]}")
    assert short(outputs(template, inner_yaml=inner)) == {"o": expected}


@pytest.mark.parametrize(
    ("condition", "verdict", "is_assumed"),
    [
        ("{get_param: flag}", "no", True),
        ("{not: {equals: [{get_param: text}, '']}}", "yes", False),
        ("{equals: [{get_param: text}, a]}", "no", True),
    ],
)
def test_a_condition_on_a_placeholder(simulate, condition, verdict, is_assumed):
    inner = hot(f"""
        parameters: {{flag: {{type: boolean}}, text: {{type: string}}}}
        conditions: {{c: {condition}}}
        outputs: {{o: {{value: {{if: [c, 'yes', 'no']}}}}}}
    """)
    template = with_server("n: {type: inner.yaml, properties: {flag: IP, text: IP}}", o="{get_attr: [n, o]}")
    status, result, err = simulate(template, inner_yaml=inner)
    assert (status, result["outputs"]) == (0, {"o": verdict})
    assert ('warning: the condition "c" rests on a placeholder, so it is taken as false' in err) == is_assumed


@pytest.mark.parametrize(
    ("kind", "properties"),
    [
        ("OS::Cinder::Volume", "size: IP, multiattach: IP, metadata: NETS"),
        ("OS::Neutron::Port", "network: n, fixed_ips: NETS, security_groups: NETS, mac_address: IP"),
        (
            "OS::Neutron::Subnet",
            "network: n, cidr: {list_join: [/, [IP, '24']]}, ip_version: IP, dns_nameservers: [IP]",
        ),
        ("OS::Neutron::SecurityGroupRule", "security_group: g, protocol: tcp, port_range_min: IP, port_range_max: 80"),
        ("OS::Nova::Server", "image: i, flavor: f, networks: [NETS], tags: [{get_attr: [s, tags, a/b]}]"),
        ("OS::Heat::Value", "type: json, value: NETS"),
        ("Kubernetes::Object", "manifest: NETS, wait: IP"),
        ("Local::File", "path: IP, content: IP, mode: IP"),
        ("Kubernetes::Object", "manifest: {apiVersion: v1, kind: Secret, metadata: {labels: {a: IP}}, data: {b: IP}}"),
        ("Kubernetes::Object", "manifest: {apiVersion: v1, kind: Secret, metadata: {name: a}, data: NETS}"),
    ],
)
def test_properties_take_a_placeholder_of_any_shape(simulate, kind, properties):
    status, _, err = simulate(with_server(f"r: {{type: {kind}, properties: {{{properties}}}}}"))
    assert (status, err) == (0, "")


@pytest.mark.parametrize(
    ("kind", "properties", "cause"),
    [
        ("OS::Nova::Server", "image: i, flavor: [IP]", "it must be text, not a list"),
        ("OS::Neutron::Port", "network: n, fixed_ips: {list_join: [/, [IP, '8']]}", "it must be a list, not text"),
        ("OS::Neutron::RouterInterface", "router: r, subnet: IP, port: IP", "subnet"),
        ("OS::Heat::WaitCondition", "handle: {get_resource: s}, timeout: 5", "does not name a wait condition handle"),
        ("OS::Heat::SoftwareDeployment", "config: {get_resource: s}, server: x", "there is no software config"),
        ("OS::Heat::TestResource", "value: IP, fail: true, wait_secs: 600", "Test resource failed r"),
    ],
)
def test_a_real_fault_in_properties_with_a_placeholder(simulate, kind, properties, cause):
    status, _, err = simulate(with_server(f"r: {{type: {kind}, properties: {{{properties}}}}}"))
    assert (status, cause in err, "main.yaml:4" in err) == (1, True, True), err


@pytest.mark.parametrize(
    ("kind", "properties", "assumed"),
    [
        ("ResourceGroup", "count: IP, resource_def: {type: OS::Heat::None}", "1"),
        ("SoftwareDeploymentGroup", "servers: NETS", '{"0": "<simulated:s.networks.0>"}'),
    ],
)
def test_a_group_of_unknown_size_has_one_member(simulate, kind, properties, assumed):
    status, result, err = simulate(with_server(f"g: {{type: OS::Heat::{kind}, properties: {{{properties}}}}}"))
    assert (status, [step["name"] for step in result["steps"]]) == (0, ["s", "g", "g/0"])
    assert f"it rests on a placeholder, so it is taken as {assumed}\n" in err


@pytest.mark.parametrize(
    ("resource", "read", "expected"),
    [
        ("AWS::CloudFormation::Stack, properties: {TemplateURL: 'URL', Parameters: {a: b}}", "Outputs.x", "Outputs.x"),
        ("OS::Heat::Stack, properties: {template: IP, parameters: {a: b}}", "outputs, x", "outputs.x"),
    ],
)
def test_a_nested_template_that_is_not_at_hand(simulate, closed_port, resource, read, expected):
    resource = resource.replace("'URL'", f"'http://127.0.0.1:{closed_port}/inner.yaml'")
    status, result, err = simulate(with_server(f"n: {{type: {resource}}}", o=f"{{get_attr: [n, {read}]}}"))
    assert (status, short(result["outputs"])) == (0, {"o": f"<n.{expected}>"})
    assert "this template is not read, nor simulated" in err


def test_the_mark_is_plain_text_outside_a_simulation(errors, outputs):
    outputs(with_server())
    template = hot("parameters: {p: {type: number, default: '<simulated:a>'}}")
    assert errors(template) == ['parameter "p": "<simulated:a>" is not a number']
