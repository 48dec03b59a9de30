import json

import pytest

from heat_like.settings import Limits
from heat_like.template.problems import render_all
from tests.support import aws, hot, tosca

CHILD = hot("""
    parameters: {size: {type: number, constraints: [{range: {max: 5}}]}}
    outputs: {size: {value: {get_param: size}}}
""")


def group(member, count=1):
    return f"{{type: OS::Heat::ResourceGroup, properties: {{count: {count}, resource_def: {member}}}}}"


def test_an_error_says_where_what_and_what_to_try(check):
    text = hot("""
        resources:
          database: {type: OS::Heat::None}
          url:
            type: OS::Heat::Value
            properties:
              value: {get_attr: [databse, address]}
    """)
    assert render_all(check(text, template_name="shop.yaml").errors).splitlines() == [
        'shop.yaml:7:26: error: get_attr: there is no resource named "databse"',
        "  7 |       value: {get_attr: [databse, address]}",
        "    |                          ^^^^^^^",
        "  in resources.url.properties.value.get_attr[0]",
        '  Did you mean "database"?',
    ]


def test_one_run_reports_all_independent_errors(errors):
    text = hot("""
        parameters: {n: {type: numbr}}
        resources:
          a: {type: OS::Heat::Valu}
          b: {type: OS::Heat::RandomString, properties: {lenght: 1, length: 0, salt: {get_param: n}}}
          c: {type: OS::Heat::Value, depends_on: z, properties: {value: [{get_param: x}, {get_param: y}]}}
          d: {properties: {}}
        outputs: {o: {value: [{get_attr: [b, weight]}, {get_attr: [d, x]}]}}
    """)
    assert errors(text) == [
        'parameter "n" has the unknown type "numbr"',
        'resource "d" needs a type, as text',
        'depends_on: there is no resource named "z"',
        'no installed plug-in has the resource type "OS::Heat::Valu"',
        'resource "b": there is no property named "lenght"',
        'resource "b", property "length": 0 is below the minimum of 1',
        'get_param: there is no parameter named "x"',
        'get_param: there is no parameter named "y"',
        'get_attr: the resource "b" has no attribute "weight"',
    ]


@pytest.mark.parametrize(
    ("resource", "words"),
    [
        ("{type: child.yaml}", 'property "size": it is required'),
        ("{type: child.yaml, properties: {size: 6}}", "above the maximum of 5"),
        ("{type: child.yaml, properties: {size: 1, colour: red}}", 'no property named "colour"'),
        ("{type: gone.yaml}", 'the template "gone.yaml" was not found'),
        ("{type: loop.yaml}", "max_stack_depth"),
        (group("{type: child.yaml, properties: {size: 9}}"), "above the maximum of 5"),
        (group("{type: Zoo::Yak}", 0), "Zoo::Yak"),
        (group(group("{type: OS::Heat::None}", 1000), 1000), "max_resources"),
        ("{type: OS::Heat::Value, properties: {value: {get_attr: [r, value]}}}", "in a circle: r -> r"),
        ("{type: OS::Heat::Value, properties: {value: x, type: number}}", '"x" is not a number'),
        ("{type: OS::Heat::TestResource, properties: {value: 1.10}}", "quote it"),
        ("{type: OS::Heat::RandomString, properties: {length: 1, character_classes: [{min: 2}]}}", "minimums"),
        ("{type: OS::Heat::RandomString, deletion_policy: Snapshot}", "Snapshot is not supported"),
        ("{type: OS::Heat::RandomString, update_policy: {a: 1}}", "has no update_policy"),
        ("{type: OS::Heat::None, deletion_policy: Keep}", 'not "Keep"'),
        ("{type: Local::File, properties: {path: a, mode: 0644}}", "octal digits in quotes"),
    ],
)
def test_refusals(errors, resource, words):
    files = {"child.yaml": CHILD, "loop.yaml": hot("resources: {a: {type: loop.yaml}, b: {type: loop.yaml}}")}
    [message] = errors(hot(f"resources: {{r: {resource}}}"), files=files)
    assert words in message


@pytest.mark.parametrize(
    "resource",
    [
        pytest.param("{type: No::Such, condition: false, properties: {a: {list_join: x}}}", id="switched off"),
        pytest.param("{type: OS::Heat::None, properties: {a: {get_param: gone}}}", id="None evaluates nothing"),
        pytest.param(group("{type: child.yaml}", 0), id="an empty group"),
        pytest.param("{type: child.yaml, properties: {size: {get_attr: [n, x]}}}", id="a value that comes later"),
        pytest.param(group("{get_attr: [n, x]}", "{get_attr: [n, y]}"), id="a group that is known later"),
    ],
)
def test_accepted(errors, resource):
    assert errors(hot(f"resources: {{n: {{type: OS::Heat::None}}, r: {resource}}}"), files={"child.yaml": CHILD}) == []


def test_an_empty_list_is_an_empty_section(errors):
    assert errors(hot("parameters: []\nresources: []\noutputs: ''")) == []


def test_a_faulty_declaration_in_a_nested_template_is_one_error(check):
    files = {"child.yaml": hot("parameters: {flag: {default: false}}")}
    report = check(hot("resources: {r: {type: child.yaml, properties: {flag: true}}}"), files=files)
    assert [(problem.kind, problem.where.source.name) for problem in report.errors] == [
        ("InvalidSchemaError", "child.yaml")
    ]


def test_a_condition_that_fails_counts_only_if_it_is_used(check):
    text = hot("conditions: {hen: {not: egg}, egg: {not: hen}}\n")
    unused, used = check(text), check(text + "outputs: {o: {condition: egg, value: 1}}")
    assert (len(unused.errors), len(unused.warnings), len(used.errors), len(used.warnings)) == (0, 1, 1, 0)


def test_under_an_unknown_condition_only_what_is_always_wrong_counts(errors):
    text = hot("""
        parameters: {on_: {type: boolean}, empty: {type: string, default: ''}}
        resources:
          a:
            type: OS::Heat::Value
            properties: {value: {if: [{get_param: on_}, {get_attr: [b, value]}, {list_join: oops}]}}
          b:
            type: OS::Heat::Value
            condition: {not: {get_param: on_}}
            depends_on: a
            properties: {value: {str_split: [',', {get_param: empty}, 3]}, colour: red}
    """)
    assert errors(text, offline=True) == [
        "list_join: it takes a list [delimiter, items, more items, ...], not text",
        'resource "b": there is no property named "colour"',
    ]


def test_a_template_may_include_itself_under_a_condition(errors):
    text = hot("""
        parameters: {left: {type: number}}
        resources:
          next:
            type: self.yaml
            condition: {not: {equals: [{get_param: left}, 0]}}
            properties: {left: {yaql: {expression: $.data - 1, data: {get_param: left}}}}
    """)
    files = {"self.yaml": text}
    assert errors(text, files=files, offline=True) == errors(text, files=files, parameters={"left": 3}) == []
    assert "max_stack_depth" in errors(text, Limits(max_stack_depth=2), files=files, parameters={"left": 3})[0]


OPERATION = "{type: Root, interfaces: {Standard: {create: gone.sh}}}"
MISSING = {
    "get_file": hot("resources: {r: {type: OS::Heat::Value, properties: {value: {get_file: gone.sh}}}}"),
    "a type": hot("resources: {r: {type: gone.yaml}}"),
    "TemplateURL": aws("Resources: {R: {Type: AWS::CloudFormation::Stack, Properties: {TemplateURL: gone.yaml}}}"),
    "an import": tosca("imports: [gone.yaml]"),
    "a script": tosca(f"topology_template: {{node_templates: {{n: {OPERATION}}}}}"),
}


@pytest.mark.parametrize("template", MISSING.values(), ids=MISSING)
def test_a_missing_file_is_one_finding_with_its_own_rule(cli, write, template):
    report = json.loads(cli("validate", "-f", "json", write("t.yaml", template)).out)
    assert [(one["severity"], one["rule"]) for one in report["findings"]] == [("error", "unreadable-file")]


def test_a_list_in_place_of_a_type_is_only_unknown_on_a_provider_too(cli, write):
    template = tosca("capability_types: {C: {valid_source_types: [[]]}}")
    result = cli("validate", write("t.yaml", template), "--provider", "openstack")
    assert (result.status, 'warning: there is no node type "[]"' in result.err) == (0, True)
