import json

import pytest

from heat_like.errors import HeatLikeError
from tests.engine.steps.test_observation import disks  # noqa: F401
from tests.engine.topology.conftest import site  # noqa: F401
from tests.support import aws, hot, tosca, wait_for

pytestmark = pytest.mark.databases("sqlite")

FILES = {
    "child.yaml": hot("""
        parameters: {image: {type: string, default: x}, label: {type: string, default: x}}
        conditions: {is_y: {equals: [{get_param: image}, y]}}
        resources:
          disk: {type: Test::Thing, properties: {label: {get_param: label}}}
          fixed: {type: Test::Thing}
          extra: {type: Test::Thing, condition: is_y}
        outputs: {fixed: {value: {get_resource: fixed}}, label: {value: {get_attr: [disk, label]}}}
    """),
    "login.yaml": hot("""
        parameters: {word: {type: string, hidden: true}}
        resources: {user: {type: Test::Thing, properties: {label: {get_param: word}}}}
    """),
}
PARAMETERS = "parameters: {open: {type: string, default: shown}, secret: {type: string, default: s3cret, hidden: true}}"


def source(resources, parameters=PARAMETERS, **more):
    template = hot(f"{parameters}\nresources: {{{resources}}}")
    return {"template": template.replace("THING", "type: Test::Thing"), "files": FILES, **more}


def lines(plan):
    """`?` marks what is not certain or not known, and `!` what forces a replacement."""
    shown = []
    for change in plan["resources"]:
        marks = "?" * (not change["is_certain"]) + " retained" * change["is_retained"]
        shown.append(f"{'/'.join(change['path'])} {change['action']}{marks}" + " ..." * change["has_unknown_content"])
        shown += [f"# {cause}" for cause in change["causes"]]
        shown += map(field_line, change["differences"])
    return shown


def field_line(field):
    new = "?" if field["is_unknown"] else json.dumps(field["new"])
    return (
        f"{field['field'].removeprefix('properties.')}: {json.dumps(field['old'])} {new}"
        + "!" * field["forces_replacement"]
    )


def group(count, member="THING"):
    return f"g: {{type: OS::Heat::ResourceGroup, properties: {{count: {count}, resource_def: {{{member}}}}}}}"


def value(snippet, name="v"):
    return f"{name}: {{type: OS::Heat::Value, properties: {{value: {snippet}}}}}"


def label(text):
    return f"a: {{THING, properties: {{label: {text}}}}}"


def included(word):
    parameters = f"parameters: {{word: {{type: string, hidden: true, default: {word}}}}}"
    text = hot(f"{parameters}\nresources: {{{value('{get_param: word}')}}}")
    return f"c: {{type: OS::Heat::Stack, properties: {{template: {json.dumps(text)}}}}}"


READS = "{get_attr: [a, label]}"
CASES = {
    "nothing changes": (label("x"), label("x"), []),
    "a new resource shows what is not a default": ("", label("x"), ["a create", 'label: null "x"']),
    "down to a key and an item": (
        value("{m: {k: 1, same: 2, gone: 3}, l: [1, 2, 3], a.b: 1}"),
        value("{m: {k: true, same: 2}, l: [1, 9, 2, 3], a.b: 2}"),
        ["v update", "value.m.k: 1 true", "value.m.gone: 3 null", "value.l[1]: null 9", 'value["a.b"]: 1 2'],
    ),
    "a null that comes shows in the whole": (
        value("{m: {k: 1}, n: 1}"),
        value("{m: {k: 1, new: null}, n: 2}"),
        ["v update", 'value.m: {"k": 1} {"k": 1, "new": null}', "value.n: 1 2"],
    ),
    "a condition that is false": (
        "a: {THING}, b: {THING}",
        "a: {THING, condition: false}",
        ["a delete", "# its condition is false", "b delete"],
    ),
    "a policy that comes too late": (
        "a: {THING}",
        "a: {THING, deletion_policy: Retain, properties: {image: y}}",
        [
            *("a replace", "# the old one is deleted, since it was stored without the policy to retain it"),
            *('deletion_policy: "Delete" "Retain"', 'image: null "y"!'),
        ],
    ),
    "metadata and policies": (
        "a: {THING, metadata: {k: 1}}",
        "a: {THING, metadata: {k: 2}, deletion_policy: Retain}",
        ["a update", 'deletion_policy: "Delete" "Retain"', "metadata.k: 1 2"],
    ),
    "only some properties force a replacement": (
        "a: {THING, properties: {image: x, label: x}}",
        "a: {THING, properties: {image: y, label: y}}",
        ["a replace", 'label: "x" "y"', 'image: "x" "y"!'],
    ),
    "an unknown value may force one": (
        f"{label('x')}, b: {{THING, properties: {{image: {READS}}}}}",
        f"{label('y')}, b: {{THING, properties: {{image: {READS}}}}}",
        ["a update", 'label: "x" "y"', "b replace?", 'image: "x" ?!'],
    ),
    "so may an unknown switch": (
        f"{label('w')}, t: {{type: OS::Heat::TestResource}}",
        f"{label('x')}, t: {{type: OS::Heat::TestResource, properties: {{update_replace: {READS}}}}}",
        ["a update", 'label: "w" "x"', "t replace?", "update_replace: false ?!"],
    ),
    "another type": (
        label("x"),
        value(1, "a"),
        ["a replace", "# its type changes", 'type: "Test::Thing" "OS::Heat::Value"', "value: null 1"],
    ),
    "a type that is always replaced": (
        "h: {type: OS::Heat::UpdateWaitConditionHandle}",
        "h: {type: OS::Heat::UpdateWaitConditionHandle}",
        ["h replace", "# every update replaces it"],
    ),
    "a failure": (
        "a: {THING, properties: {fail: true}}",
        "a: {THING}",
        ["a replace", "# it is CREATE_FAILED", "fail: true false"],
    ),
    "the stored policy decides what is retained": (
        "a: {THING, deletion_policy: Retain}, b: {THING}, c: {type: child.yaml, deletion_policy: Retain}",
        "",
        ["a delete retained", "b delete", "c delete retained", "c/disk delete retained", "c/fixed delete retained"],
    ),
    "a value is known at once": (
        f"{value('[x, 1]')}, {label('{get_attr: [v, value, 0]}')}",
        f"{value('[x, 2]')}, {label('{get_attr: [v, value, 0]}')}",
        ["v update", "value[1]: 1 2"],
    ),
    "so is an output that a nested change leaves alone": (
        "c: {type: child.yaml}, b: {THING, properties: {image: {get_attr: [c, fixed]}}}",
        "c: {type: child.yaml, properties: {label: y}}, b: {THING, properties: {image: {get_attr: [c, fixed]}}}",
        ["c update", 'label: null "y"', "c/disk update", 'label: "x" "y"'],
    ),
    "an unknown condition": (
        f"{label('y')}, c: {{type: child.yaml, properties: {{image: {READS}}}}}",
        f"{label('x')}, c: {{type: child.yaml, properties: {{image: {READS}}}}}",
        [
            *("a update", 'label: "y" "x"', "c update?", 'image: "y" ?'),
            *("c/extra delete?", "# its condition is known only after apply"),
        ],
    ),
    "an unknown number of members": (
        f"{label(1)}, {group(READS)}",
        f"{label(0)}, {group(READS)}",
        ["a update", 'label: "1" "0"', "g update? ...", "count: 1 ?"],
    ),
    "members": (
        group(2),
        group(1, "THING, properties: {image: 'i%index%'}"),
        ["g update", "count: 2 1", "g/0 replace", 'image: null "i0"!', "g/1 delete"],
    ),
    "a chain that is emptied": (
        "c: {type: OS::Heat::ResourceChain, properties: {resources: [Test::Thing]}}",
        "c: {type: OS::Heat::ResourceChain, properties: {resources: []}}",
        ["c update", 'resources[0]: "Test::Thing" null', "c/0 delete"],
    ),
    "what a chain passes on forces its replacement": (
        *(
            f"c: {{type: OS::Heat::ResourceChain, properties: {{resources: [], resource_properties: {{k: {n}}}}}}}"
            for n in "12"
        ),
        ["c replace", 'resource_properties: "(content)" "(other content)"!'],
    ),
    "a group without members to show its change": (
        group(0),
        group(0, "type: child.yaml"),
        ["g update", 'resource_def: "(content)" "(other content)"'],
    ),
    "a replaced group takes its members along": (
        group(1),
        group("1, index_var: NUMBER"),
        ["g replace", 'index_var: "%index%" "NUMBER"!', "g/0 replace", "# the stack around it is replaced"],
    ),
    "members that have no names yet": (
        "",
        "f: {type: OS::Heat::AutoScalingGroup, properties: {min_size: 1, max_size: 1, resource: {THING}}}",
        ["f create", "max_size: null 1", "min_size: null 1", "f/(new 1) create"],
    ),
    "an external resource": (
        "",
        "a: {THING, external_id: x, properties: {label: unused}}",
        ["a create", "# it is external, so it is only recorded", 'external_id: null "x"'],
    ),
    "only the old value is hidden": (
        label("{get_param: secret}"),
        label("s3cret2"),
        ["a update", 'label: "******" "******"'],
    ),
    "only the new value is hidden": (
        value("{k: s3cret1, open: 1}"),
        value("{k: {get_param: secret}, open: 2}"),
        ["v update", 'value.k: "******" "******"', "value.open: 1 2"],
    ),
    "a value that has become hidden is so for its readers": (
        f"{label('s3cret')}, {value(f'{{list_join: [-, [{READS}, a]]}}')}",
        f"{label('{get_param: secret}')}, {value(f'{{list_join: [-, [{READS}, b]]}}')}",
        ["v update", 'value: "******" "******"'],
    ),
    "only a member's template hides the value": (
        group(1, "type: login.yaml, properties: {word: s3cret1}"),
        group(1, "type: login.yaml, properties: {word: s3cret2}"),
        ["g update", "g/0 update", 'word: "******" "******"', "g/0/user update", 'label: "******" "******"'],
    ),
    "a hidden default in the text of a template": (
        *(included(f"s3cret{n}") for n in "12"),
        ["c update", "c/v update", 'value: "******" "******"'],
    ),
    "a hidden value under a former name": (
        "",
        "d: {type: Test::Disk, properties: {zone_id: {get_param: secret}}}",
        ["d create", 'zone: null "******"'],
    ),
}


@pytest.mark.parametrize(("before", "after", "expected"), CASES.values(), ids=CASES)
def test_plan(engine, disks, cloud, before, after, expected):  # noqa: F811
    engine.create(**source(before))
    calls = list(cloud.calls)
    assert lines(engine.client.plan_stack("stack", source(after))) == expected
    assert cloud.calls == calls


def test_parameters_outputs_and_options(engine, cloud):
    outputs = "outputs: {id: {value: {get_resource: a}}, s: {value: {get_param: secret}}, same: {value: 1}}"
    resources, head = "a: {THING, properties: {image: {get_param: open}}}", f"{PARAMETERS}\n{outputs}"
    engine.create(**source(resources, head))
    changed = source(resources, head) | {"parameters": {"open": "other", "secret": "more"}}
    assert list(map(field_line, engine.client.plan_stack("stack", changed, {"tags": ["t"]})["differences"])) == [
        'tags[0]: null "t"',
        'parameters.open: "shown" "other"',
        'parameters.secret: "******" "******"',
        'outputs.id: "thing-1" ?',
        'outputs.s: "******" "******"',
    ]


def test_a_parameter_that_becomes_hidden_is_so_in_what_was_stored(engine, cloud):
    joined = "{list_join: [-, [{get_param: open}, x]]}"
    engine.create(**source(f"{label(joined)}, {value(1)}"))
    hiding = PARAMETERS.replace("default: shown", "default: shown, hidden: true")
    plan = engine.client.plan_stack("stack", source(f"{label('y')}, {value(2)}", hiding))
    assert lines(plan) == ["a update", 'label: "******" "******"', "v update", "value: 1 2"]


def test_what_changes_no_resource(engine, cloud):
    def template(description="old", export="one", output=1, more=""):
        return aws(f"""
            Description: {description}
            Resources: {{A: {{Type: Test::Thing}}, B: {{Type: Test::Thing, {more}}}}}
            Outputs: {{O: {{Value: {output}, Export: {{Name: {export}}}}}}}
        """)

    def planned(**changes):
        plan = engine.client.plan_stack("stack", {"template": template(**changes)}, {"with_warnings": True})
        return [*lines(plan), *map(field_line, plan["differences"]), *(note.split("\n")[0] for note in plan["notes"])]

    engine.create(template())
    assert planned() == []
    assert planned(description="new") == ['description: "old" "new"']
    assert planned(export="two") == ['exports.O: "one" "two"']
    assert planned(more="DependsOn: A") == [
        "The template or its files differ from the stored ones, so an update would still store them."
    ]
    for text in ("{Ref: A}", "written"):
        difference, warning = planned(output=f"{{Fn::Join: [x, {text}]}}")
        assert (difference, "warning: Fn::Join" in warning) == ("outputs.O: 1 null", True)
    assert engine.update(template(more="Metadata: {k: {Fn::Join: [x, {Ref: A}]}}")) == "UPDATE_FAILED"
    assert planned()[0] == 'status: "UPDATE_FAILED" "UPDATE_COMPLETE"'


def test_a_rolling_update_makes_spares_even_for_a_comment(engine, cloud):
    rolling = "update_policy: {rolling_update: {min_in_service: 1}}, type: OS::Heat::ResourceGroup"
    engine.create(**(old := source(f"g: {{{rolling}, properties: {{resource_def: {{type: child.yaml}}}}}}")))
    assert lines(engine.client.plan_stack("stack", old)) == []
    new = old | {"files": {"child.yaml": FILES["child.yaml"] + "# a comment"}}
    assert lines(engine.client.plan_stack("stack", new)) == [
        "g update?",
        "# spare members may come and go, to keep enough in service",
    ]


def test_a_type_that_the_registry_gives_another_meaning(engine, cloud):
    engine.create(**source("a: {THING}"))
    new = source("a: {THING}", environment={"resource_registry": {"Test::Thing": "OS::Heat::None"}})
    assert lines(engine.client.plan_stack("stack", new)) == [
        *("a replace", "# its type changes"),
        "# it was made as Test::Thing, and its type now stands for OS::Heat::None",
    ]


def test_a_nested_stack_is_as_certain_as_what_is_in_it(engine, cloud):
    engine.create(**(template := source("c: {type: child.yaml}")))
    engine.client.mark_resource(*engine.stack_of("c/disk"), True)
    plan = engine.client.plan_stack("stack", template)
    assert lines(plan) == ["c update", "c/disk replace", "# it is marked unhealthy"]


def test_the_id_of_a_new_stack_is_unknown(engine):
    plan = engine.client.plan_stack(
        "new", source(value("[{get_param: OS::stack_name}, {get_param: OS::stack_id}]")), is_new=True
    )
    assert (lines(plan), engine.client.list_stacks()) == (["v create", 'value[0]: null "new"', "value[1]: null ?"], [])


def test_drift_counts_only_with_converge(engine, disks, cloud):  # noqa: F811
    template = source("a: {type: Test::Disk, properties: {label: x}}, b: {type: Test::Disk}")
    engine.create(**template)
    cloud.things[engine.ids()["a"]]["label"] = "meddled"
    del cloud.things[engine.ids()["b"]]
    assert lines(engine.client.plan_stack("stack", template)) == []
    assert lines(engine.client.plan_stack("stack", template, {"converge": True})) == [
        *("a update", "# it has drifted", 'label: "meddled" "x"'),
        *("b replace", "# it is gone from the cloud"),
    ]


def test_what_a_failed_update_has_left(engine, cloud):
    engine.create(**source("a: {THING, properties: {image: x}}"))
    engine.update(**source("a: {THING, properties: {image: y, fail: true}}"))
    plan = engine.client.plan_stack("stack", source("a: {THING, properties: {image: x}}"))
    assert lines(plan) == ["a delete", "# an unfinished update has left this second one"]
    assert plan["resources"][0]["physical_resource_id"] == "thing-2"


def test_a_mark_and_a_restriction(engine, cloud):
    template = source(
        "a: {THING}", environment={"resource_registry": {"resources": {"a": {"restricted_actions": "replace"}}}}
    )
    engine.create(**template)
    engine.client.mark_resource("stack", "a", True)
    assert lines(engine.client.plan_stack("stack", template)) == [
        "a replace",
        "# the environment restricts this, so the update would fail here",
        "# it is marked unhealthy",
    ]


def test_a_step_in_flight_leaves_it_open(engine, cloud):
    engine.start(**(template := source("a: {THING, properties: {slow: true}}")))
    wait_for(lambda: engine.resources().get("a") == "CREATE_IN_PROGRESS")
    plan = engine.client.plan_stack("stack", template)
    cloud.gate.set()
    assert [change["is_certain"] for change in plan["resources"]] == [False]
    assert plan["notes"] == ["The stack is CREATE_IN_PROGRESS, so this plan starts from how far that has got."]


def test_a_suspended_stack_has_no_plan(engine, cloud):
    engine.create(**source("a: {THING}"))
    engine.act("SUSPEND")
    with pytest.raises(HeatLikeError, match="resume it before you update it"):
        engine.client.plan_stack("stack", source(""))


def without_care(plan):
    """Every node has the operations of that interface."""
    return [line for line in lines(plan) if "Care." not in line]


def test_nodes(site):  # noqa: F811
    def topology(say, note, word):
        return f"""
        inputs: {{word: {{type: string, default: s3cret, metadata: {{hidden: "true"}}}}}}
        node_templates:
          a: {{type: Quiet, properties: {{say: {say}}}}}
          b: {{type: Quiet, requirements: [{{dependency: a}}]}}
          c: {{type: Quiet, attributes: {{made: {note}}}}}
          d: {{type: Quiet, properties: {{say: {word}}}}}
        outputs: {{a: {{value: {{get_attribute: [a, made]}}}}, c: {{value: {{get_attribute: [c, made]}}}}}}
        """

    site.create(topology("x", "x", "s3cret1"))
    plan = site.engine.client.plan_stack("stack", site.source(topology("y", "y", "{get_input: word}")))
    assert without_care(plan) == [
        *("a replace", 'say: "x" "y"!'),
        *("b replace", "# it requires a, which is replaced or deleted"),
        *("c update", 'attributes.made: "x" "y"'),
        *("d replace", 'say: "******" "******"!'),
    ]
    assert "s3cret" not in json.dumps(plan)
    assert list(map(field_line, plan["differences"])) == ['outputs.a: "nothing" ?', 'outputs.c: "x" "y"']


def test_a_script_that_has_changed(site):  # noqa: F811
    site.create(topology := "node_templates: {a: {type: Short}}")
    plan = site.engine.client.plan_stack("stack", site.source(topology, **{"op.sh": "made=1"}))
    assert without_care(plan) == [
        "a replace",
        'operations["Standard.create"].primary: "op.sh" "(other content)"!',
        'operations["Standard.delete"].primary: "op.sh" "(other content)"',
    ]


def test_a_restricted_node(site):  # noqa: F811
    site.create("node_templates: {a: {type: Quiet}}")
    new = site.source("node_templates: {a: {type: Quiet, properties: {say: x}}}")
    new["environment"] = {"resource_registry": {"resources": {"a": {"restricted_actions": "replace"}}}}
    assert lines(site.engine.client.plan_stack("stack", new))[:2] == [
        "a replace",
        "# the environment restricts this, so the update would fail here",
    ]


def test_a_new_translated_operation_shows_no_script(engine):
    template = tosca("""
        topology_template:
          node_templates:
            a: {type: tosca.nodes.Root, interfaces: {Standard: {create: {implementation: op.sh, inputs: {k: 1}}}}}
    """)
    request = {"template": template, "files": {"op.sh": "true"}, "provider": "openstack"}
    assert lines(engine.client.plan_stack("new", request, is_new=True)) == [
        *("a_create create", 'inputs: null {"k": 1}'),
        *('label: null "Standard.create on a_0"', 'primary: null "op.sh"'),
    ]


@pytest.mark.parametrize(
    ("needs", "expected"),
    [
        pytest.param({"b": "a", "c": "b"}, {"b_create": True, "c_create": True}, id="they still wait for it"),
        pytest.param({"c": "b"}, {"b_create": False, "c_create": False}, id="they wait no longer"),
        pytest.param({"b": "c"}, {"b_create": False, "c_create": False}, id="their order is reversed"),
    ],
)
def test_operations_that_followed_a_replaced_one_run_again(engine, needs, expected):
    def request(word, needs):
        nodes = {
            name: {
                "type": "tosca.nodes.Root",
                "interfaces": {"Standard": {"create": {"implementation": "op.sh", "inputs": {"say": say}}}},
                "requirements": [{"dependency": needs[name]}] if name in needs else [],
            }
            for name, say in {"a": word, "b": "x", "c": "x"}.items()
        }
        template = tosca(f"topology_template: {json.dumps({'node_templates': nodes})}")
        return {"template": template, "files": {"op.sh": "true"}, "provider": "openstack"}

    engine.create(**request("old", {"b": "a", "c": "b"}))
    changes = engine.client.plan_stack(engine.id, request("new", needs))["resources"]
    replaced = {change["path"][0]: change["is_certain"] for change in changes if change["action"] == "replace"}
    assert replaced == {"a_create": True, **expected}
