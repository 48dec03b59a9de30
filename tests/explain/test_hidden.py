"""No explanation shows a hidden value, or what tells of one."""

import json

import pytest

from tests.support import hot

TOP = hot("""
    parameters:
      password: {type: string, hidden: true, default: SECRET-default}
      keys: {type: json, hidden: true, default: {SECRET-key: SECRET-item}}
      plain: {type: string, default: SECRET-passed}
      table: {type: json, default: {a: 1}}
    conditions:
      weak: {equals: [{get_param: password}, SECRET-line]}
    resources:
      named: {type: OS::Heat::Value, properties: {value: {list_join: [-, [{get_param: password}, x]]}}}
      random: {type: OS::Heat::RandomString}
      inner: {type: inner.yaml, properties: {token: {list_join: ["", [SECRET-text, {get_param: plain}]]}}}
      pool:
        type: OS::Heat::ResourceGroup
        properties: {resource_def: {type: inner.yaml, properties: {token: SECRET-g}}}
      unused: {type: inner.yaml, condition: false, properties: {token: SECRET-off}}
      unused_pool:
        type: OS::Heat::ResourceGroup
        condition: false
        properties: {resource_def: {type: inner.yaml, properties: {token: SECRET-off}}}
    outputs:
      named: {value: {get_attr: [named, value]}}
      piece: {value: {str_split: [-, {get_param: password}, 9]}}
      index: {value: {get_param: [table, {get_param: password}]}}
      choice: {value: {if: [{not: weak}, a, b]}}
      inline: {value: {if: [{equals: [{get_param: password}, SECRET-guess]}, a, b]}}
      merged: {value: {map_merge: [{get_param: keys}, {get_param: table}]}}
      inner: {value: {get_attr: [inner, token]}}
      pool: {value: {get_attr: [pool, token]}}
      random: {value: {get_attr: [random, value]}}
""")
INNER = hot("parameters: {token: {type: string, hidden: true}}\noutputs: {token: {value: {get_param: token}}}")
FLAGS = ["-e", "env.yaml", "--parameter", "password=SECRET-line"]
PATHS = [
    "outputs",
    "resources",
    "conditions",
    "conditions.weak.equals[1]",
    "parameters.password",
    "parameters.password.default",
    "parameters.keys",
    "keys.nothing[3]",
    "outputs.inline.if[0].equals[1]",
    "outputs.inline.if",
    "outputs.merged.a",
    "resources.inner.token.list_join[1]",
    "resources.inner.parameters.token",
    "resources.unused.token",
    "resources.unused_pool.properties",
    "resources.pool.0",
    "resources.pool.0.parameters",
]


@pytest.mark.parametrize("of_stack", [False, True], ids=["a file", "a stack"])
def test_nothing_hidden_is_shown(cli, steps, write, of_stack):
    write("inner.yaml", INNER)
    write("env.yaml", "parameters: {password: SECRET-file}\nparameter_defaults: {token: SECRET-lost}")
    subject, secrets = [write("t.yaml", TOP), *FLAGS], ["SECRET"]
    if of_stack:
        assert cli("stack", "create", "s", "-t", *subject).status == 0
        subject = ["--stack", "s"]
        secrets.append(json.loads(cli("stack", "output", "show", "s", "random", "-f", "json").out)["output_value"])
    for path in PATHS:
        found = steps(*subject, path)
        assert any(step.get("is_hidden") for step in found), path
        assert [secret for secret in secrets if secret in json.dumps(found)] == [], path


def test_the_way_to_a_secret_is_shown(tree, write):
    write("inner.yaml", INNER)
    assert tree(write("t.yaml", TOP), "conditions.weak") == [
        "conditions.weak = ******  (t.yaml:8)",
        "   equals = ******  (t.yaml:8)",
        '      [0]: get_param "password" = ******  (t.yaml:8)',
        "         parameters.password = ******  (t.yaml:3)",
        "            set by: the default = ******  (t.yaml:3)",
        "      [1]: ******  (t.yaml:8)",
    ]
