"""`explain FILE PATH` for HOT and CloudFormation."""

import pytest

from tests.support import aws, hot

SHOP = hot("""
    parameters:
      host: {type: string, default: localhost}
      sizes: {type: json, default: {small: [1, 2], a.b: 3}}
    conditions:
      local: {equals: [{get_param: host}, localhost]}
    resources:
      key: {type: OS::Heat::RandomString}
      conf:
        type: OS::Heat::Value
        properties:
          value:
            ports: [{if: [{not: local}, 443]}, {if: [local, 8080, 80]}]
            id: {get_resource: key}
      web: {type: web.yaml, properties: {name: {get_param: host}}}
      pool:
        type: OS::Heat::ResourceGroup
        properties: {count: 2, resource_def: {type: web.yaml, properties: {name: "n%index%"}}}
      remote: {type: OS::Heat::Stack, properties: {template: {get_file: web.yaml}, parameters: {name: far}}}
    outputs:
      port: {value: {get_attr: [conf, value, ports, 0]}}
      web.url: {value: {get_attr: [web, url]}, description: The address.}
      urls: {value: {get_attr: [pool, url]}}
      far: {value: {get_attr: [remote, outputs, url]}}
      parts: {value: {str_split: [., www.shop]}}
      host: {value: {get_attr: [key, value]}}
      away: {value: 1, condition: {not: local}}
      broken: {value: {str_split: [., {get_param: host}, 7]}}
""")
WEB = hot("""
    parameters:
      name: {type: string}
      scheme: {type: string, default: http}
    outputs:
      url: {value: {list_join: ["://", [{get_param: scheme}, {get_param: name}]]}}
      parts: {value: {name: {get_param: name}}}
""")


@pytest.fixture(autouse=True)
def files(write):
    write("shop.yaml", SHOP)
    write("web.yaml", WEB)


def test_a_value_is_followed_through_a_named_value_and_a_condition(tree):
    assert tree("shop.yaml", "outputs.port") == [
        "outputs.port = 8080  (shop.yaml:21)",
        '   get_attr ["conf", "value", "ports", 0] = 8080  (shop.yaml:21)',
        "      resources.conf.attributes.value.ports[0] = 8080  (OS::Heat::Value, shop.yaml:9)",
        "         resources.conf.properties.value.ports[0] = 8080  (shop.yaml:13)",
        "            if = 8080  (shop.yaml:13)",
        "               condition: conditions.local = true  (shop.yaml:6)",
        "                  equals = true  (shop.yaml:6)",
        '                     [0]: get_param "host" = "localhost"  (shop.yaml:6)',
        '                        parameters.host = "localhost"  (shop.yaml:3)',
        '                           set by: the default = "localhost"  (shop.yaml:3)',
        '                     [1]: "localhost"  (shop.yaml:6)',
        "               if true: 8080  (shop.yaml:13)",
    ]


@pytest.mark.parametrize(
    ("path", "passed"),
    [
        pytest.param(
            "outputs.web.url",
            ["resources.web.outputs.url", "resources.web.parameters.name", "resources.web.properties.name"],
            id="a template",
        ),
        pytest.param(
            "outputs.urls[1]",
            ["resources.pool.resources.1.outputs.url", "resources.pool.properties.resource_def.properties.name"],
            id="a group",
        ),
        pytest.param(
            "outputs.far", ["resources.remote.outputs.url", "resources.remote.properties.parameters.name"], id="a stack"
        ),
    ],
)
def test_a_nested_stack_is_followed_down_and_up_again(steps, path, passed):
    names = [step["name"] for step in steps("shop.yaml", path)]
    assert [name for name in names if name in passed] == passed
    assert not any("resources.0" in name for name in names)


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("port", "outputs.port = 8080"),
        ("Output.port.value", "outputs.port = 8080"),
        ("$.outputs['web.url']", 'outputs.web.url = "http://localhost"'),
        ("web.url.description", 'outputs.web.url.description = "The address."'),
        ("outputs.parts.-1", 'outputs.parts[1] = "shop"'),
        ("outputs.parts.value.str_split[1]", 'outputs.parts.str_split[1] = "www.shop"'),
        ("outputs.host", "outputs.host = (known after create)"),
        ("outputs.away", "outputs.away = null"),
        ("broken", "outputs.broken fails: str_split: "),
        ("param.sizes.small[1]", "parameters.sizes.small[1] = 2"),
        ("sizes.a.b", 'parameters.sizes["a.b"] = 3'),
        ("parameters.host.type", 'parameters.host.type = "string"'),
        ("local", "conditions.local = true"),
        ("conditions.local.equals[1]", 'conditions.local.equals[1] = "localhost"'),
        ("away.condition.not", 'outputs.away.condition.not = "local"'),
        ("conf.value.ports[0].if[1]", "resources.conf.properties.value.ports[0].if[1] = 443"),
        ('web.attributes["resource.none"]', 'resources.web.attributes["resource.none"] fails: the nested stack has no'),
        ("conf.value", 'resources.conf.properties.value = {"ports": [8080], "id": (known after create)}'),
        ("resources.key.properties.length", "resources.key.properties.length = 32  (not given: "),
        ("key.value", "resources.key.attributes.value = (known after create)"),
        ("key.type", 'resources.key.type = "OS::Heat::RandomString"'),
        ("resources.web.properties.scheme", 'resources.web.properties.scheme = "http"  (not given'),
        ("pool/1/outputs/url", 'resources.pool.resources.1.outputs.url = "http://n1"'),
        ("pool.attributes.url[1]", 'resources.pool.attributes.url[1] = "http://n1"'),
        ("pool.attributes.attributes.url.0", 'resources.pool.attributes.attributes.url.0 = "http://n0"'),
        ("pool.attributes.parts.name[1]", 'resources.pool.attributes.parts.name[1] = "n1"'),
        ("heat_template_version", 'heat_template_version = "2021-04-16"'),
    ],
)
def test_paths(tree, path, expected):
    assert tree("shop.yaml", path)[0].startswith(expected)


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("outputs.prot", 'outputs has no "prot". Did you mean "port"?'),
        ("resourcs.web", 'the template has no "resourcs". Did you mean "resources"?'),
        ("web.properties.nme", 'resources.web.properties has no "nme". Did you mean "name"?'),
        ("resources.web.outputs.x", 'resources.web.outputs has no "x". It has: url, parts.'),
        ("pool.attributes.url[2]", 'resources.pool.attributes.url has no "2". It is a list of 2.'),
        ("parts[2]", 'outputs.parts has no "2". It is a list of 2.'),
        ("port.x", 'outputs.port has no "x". It is a whole number.'),
        ("host", '"host" may mean outputs.host or parameters.host'),
        ("", "name a part of the template, such as outputs.port"),
        ("x" * 2001, "a path has at most 2000 characters"),
    ],
    ids=lambda value: value[:24],
)
def test_wrong_paths(cli, path, expected):
    result = cli("explain", "shop.yaml", path)
    assert (result.status, result.out, result.err.splitlines()[-1]) == (1, "", f"error: {expected}")


@pytest.mark.parametrize(
    "words", [["shop.yaml"], ["--stack", "s"], ["--stack", "s", "a", "b"], ["--stack", "s", "a", "--parameter", "a=b"]]
)
def test_misuse(cli, words):
    assert cli("explain", *words).status == 2


def test_a_parameter_shows_what_won_what_was_merged_and_what_lost(tree, write):
    write("a.yaml", "parameters:\n  host: a\n  sizes: {x: 1}\nparameter_defaults:\n  host: d\n  scheme: https\n")
    write("b.yaml", "parameter_merge_strategies: {sizes: merge}\r\nparameters:\r\n  sizes: {y: 2}\r\n  host: b\r\n")
    flags = ["shop.yaml", "-e", "a.yaml", "-e", "b.yaml"]
    assert tree(*flags, "--parameter", "host=c", "parameters.host")[1:] == [
        '   set by: the command line = "c"',
        '   overrides: the environment = "b"  (b.yaml:4)',
        '   overrides: the environment = "a"  (a.yaml:2)',
        '   overrides: parameter_defaults = "d"  (a.yaml:5)',
        '   overrides: the default = "localhost"  (shop.yaml:3)',
    ]
    assert tree(*flags, "sizes")[:3] == [
        'parameters.sizes = {"x": 1, "y": 2}  (shop.yaml:4)',
        '   merged from: the environment = {"x": 1}  (a.yaml:3)',
        '   merged from: the environment = {"y": 2}  (b.yaml:3)',
    ]
    assert tree(*flags, "resources.web.parameters.scheme")[1] == '   set by: parameter_defaults = "https"  (a.yaml:6)'


def test_a_part_of_a_merged_parameter_has_the_line_of_its_key(tree, write):
    write("a.yaml", "parameters:\n  sizes:\n    x: 1\n    y: 1\n    list: [a]\n")
    write("b.yaml", "parameter_merge_strategies: {sizes: deep_merge}\nparameters:\n  sizes:\n    list: [b]\n    y: 2\n")

    def offers(path):
        return [line.strip() for line in tree("shop.yaml", "-e", "a.yaml", "-e", "b.yaml", path)[1:-1]]

    assert offers("sizes.x") == ["set by: the environment, at x = 1  (a.yaml:3)"]
    assert offers("sizes.y") == [
        "set by: the environment, at y = 2  (b.yaml:5)",
        "overrides: the environment, at y = 1  (a.yaml:4)",
    ]
    assert offers("sizes.list[0]") == [
        'merged from: the environment, at list = ["a"]  (a.yaml:5)',
        'merged from: the environment, at list = ["b"]  (b.yaml:4)',
    ]


PARTS = """
parameters:
  table: {type: json, default: {a: 1, b: 2}}
  vault: {type: json, hidden: true, default: {c: 3}}
resources:
  none: {type: OS::Heat::None}
  box: {type: OS::Heat::Value, properties: {value: {items: [x], value: 1}}}
outputs:
  out: {value: VALUE}
"""


@pytest.mark.parametrize(
    ("snippet", "path", "expected"),
    [
        pytest.param(
            "{map_merge: [{get_param: table}, {a: 5}, {z: 0}]}",
            "out.a",
            ["map_merge, at a = 5", "set by: 5", 'overrides: get_param "table", at a = 1'],
            id="the maps of a merge that have the key",
        ),
        pytest.param(
            "{map_merge: [{a: 5}, {get_param: vault}]}",
            "out.a",
            ["map_merge, at a = ******", 'may be set by: get_param "vault", at a = ******'],
            id="a hidden map does not tell whether it has the key",
        ),
        pytest.param(
            "{list_concat: [[p], null, [q, r]]}",
            "out[2]",
            ['list_concat [["p"], null, ["q", "r"]], at [2] = "r"', 'set by: "r"'],
            id="the list of a concatenation that has the item",
        ),
        pytest.param(
            "{get_attr: [box, value, other]}",
            "out",
            [
                'get_attr ["box", "value", "other"] = null',
                "resources.box.attributes.value.other = null",
                "resources.box.properties.value.other = null",
            ],
            id="a dead end has no sources",
        ),
        pytest.param(
            "{get_attr: [box, value, items, '0']}",
            "out",
            ['get_attr ["box", "value", "items", "0"] = null'],
            id="text is no index of an attribute",
        ),
        pytest.param(
            "{get_attr: [none, any]}", "out", ['get_attr ["none", "any"] = null'], id="an attribute of None is known"
        ),
    ],
)
def test_only_the_part_that_is_asked_for_is_followed(tree, write, snippet, path, expected):
    lines = tree(write("t.yaml", hot(PARTS.replace("VALUE", snippet))), path)
    assert [line.strip().partition("  (")[0] for line in lines[1 : len(expected) + 1]] == expected
    assert not any("items: " in line or '"b"' in line for line in lines)


def test_each_name_that_is_shown_is_a_path_to_the_same_value(steps, write):
    write("t.yaml", hot(PARTS.replace("VALUE", "{get_attr: [box, value]}")))
    for file, path in [("t.yaml", "out.value.value"), ("shop.yaml", "outputs.urls[1]"), ("shop.yaml", "far")]:
        for step in steps(file, path):
            if step["kind"] in ("output", "parameter", "property", "attribute"):
                assert steps(file, step["name"])[0]["value"] == step["value"], step["name"]


def test_a_few_members_stand_for_a_group(steps, write):
    def gathered(count):
        write(
            "t.yaml", SHOP.replace("count: 2", f"count: {count}").replace("  host:", "  n: {type: number}\n  host:", 1)
        )
        return steps("t.yaml", "urls")[2]

    assert (len((large := gathered(40))["sources"]), large["left_out"], len(large["value"])) == (3, 37, 40)
    assert [(step.get("role"), step["name"]) for step in gathered("{get_param: n}")["sources"]] == [
        ("a member such as", "resources.pool.resources.0.attributes.url"),
        (None, "resources.pool.properties.count"),
    ]


def test_sources_stand_where_a_reader_first_meets_them(tree, write):
    write("t.yaml", hot(PARTS.replace("VALUE", "[{map_merge: [{get_param: table}]}, {get_param: table}]")))
    lines = tree("t.yaml", "out")
    assert ["the default" in line for line in lines] == [False, False, False, False, True, False, False]
    assert lines[-1].endswith("see above)")


def test_cloudformation(tree, write):
    template = aws("""
        Parameters:
          Env: {Type: String, Default: dev}
          Zone: {Type: String}
        Mappings:
          Sizes:
            dev: {Type: small}
        Conditions:
          Near: !Equals [!Ref Zone, a]
        Resources:
          Queue: {Type: AWS::CloudFormation::WaitConditionHandle}
        Outputs:
          Name:
            Value: !Sub
              - ${Size}-${Queue}
              - Size: !FindInMap [Sizes, !Ref Env, Type]
          Either: {Value: !If [Near, here, there]}
    """)
    assert tree(write("t.yaml", template), "Outputs.Name") == [
        "Outputs.Name = (known after create)  (t.yaml:14)",
        "   Fn::Sub = (known after create)  (t.yaml:14)",
        '      text: "${Size}-${Queue}"  (t.yaml:15)',
        '      ${Size}: Fn::FindInMap = "small"  (t.yaml:16)',
        '         [0]: "Sizes"  (t.yaml:16)',
        '         [1]: Ref "Env" = "dev"  (t.yaml:16)',
        '            Parameters.Env = "dev"  (t.yaml:3)',
        '               set by: the default = "dev"  (t.yaml:3)',
        '         [2]: "Type"  (t.yaml:16)',
        '         Mappings.Sizes.dev.Type = "small"  (t.yaml:7)',
        '      ${Queue}: Ref "Queue" = (known after create)  (t.yaml:14)',
        "         Resources.Queue = (known after create)  (AWS::CloudFormation::WaitConditionHandle, t.yaml:11)",
    ]
    either = [line.strip() for line in tree("t.yaml", "outputs.Either")]
    assert "Parameters.Zone = (known after create)  (no value was given, t.yaml:4)" in either
    assert either[-2:] == ['if true: "here"  (t.yaml:17)', 'if false: "there"  (t.yaml:17)']


def test_a_file_and_the_parents_metadata_are_sources(steps, write):
    write("motd.txt", "hello\x1b[2J")
    write("inner.yaml", hot("outputs: {o: {value: {resource_facade: metadata}}}"))
    write("t.yaml", hot("resources:\n  r: {type: inner.yaml, metadata: {text: {get_file: motd.txt}}}"))
    found = steps("t.yaml", "r.outputs.o.text")
    assert [(step["kind"], step["file"]) for step in found[2:]] == [
        ("field", "t.yaml"),
        ("function", "t.yaml"),
        ("file", "motd.txt"),
    ]
    assert found[0]["value"] == "hello\x1b[2J"


def test_shared_and_long_trees_stay_small(steps, tree, write):
    def values(count, snippet):
        lines = ["  v0: {type: OS::Heat::Value, properties: {value: x}}"]
        for index in range(1, count):
            value = snippet.replace("LAST", f"{{get_attr: [v{index - 1}, value]}}")
            lines.append(f"  v{index}: {{type: OS::Heat::Value, properties: {{value: {value}}}}}")
        return write("t.yaml", hot("resources:\n" + "\n".join(lines)))

    doubled = steps(values(16, "[LAST, LAST]"), "v15.value")
    assert (len(doubled), doubled[0]["is_shortened"], sum("is_repeated" in step for step in doubled)) == (76, True, 15)
    chain = tree(values(1200, "LAST"), "v1199.value")
    assert (chain[0], len(chain)) == ('resources.v1199.properties.value = "x"  (t.yaml:1202)', 61)
    assert chain[-2].endswith("sources left out)")
    assert chain[-1].startswith("To see what is left out, ")
