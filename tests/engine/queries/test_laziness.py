import pytest

from tests.support import hot

TEMPLATE = hot("""
    resources:
      a: {type: Test::Thing}
      b: {type: Test::Thing}
      inner: {type: child.yaml}
    outputs:
      a: {value: [{get_attr: [a, address]}, {get_attr: [a, address]}]}
      b: {value: {get_attr: [b, address]}}
      near: {value: {get_attr: [inner, near]}}
      broken: {value: {str_split: [' ', {get_attr: [b, load]}, 9]}}
""")
CHILD = hot("""
    resources: {c: {type: Test::Thing}}
    outputs: {near: {value: {get_attr: [c, address]}}, far: {value: {get_attr: [c, load]}}}
""")


@pytest.fixture
def created(engine, cloud):
    assert engine.create(TEMPLATE, files={"child.yaml": CHILD}) == "CREATE_COMPLETE"
    return engine


def test_an_attribute_that_nothing_asks_for_is_never_fetched(created, cloud):
    created.client.list_outputs("stack")
    created.resources()
    created.update(options={"existing": True})
    created.delete()
    assert cloud.fetches == []


@pytest.mark.parametrize(("key", "fetched"), [("a", "a"), ("near", "c")])
def test_asking_for_one_output_evaluates_no_other(created, cloud, key, fetched):
    created.client.show_output("stack", key)
    assert cloud.fetches == [(fetched, "address")]


def test_a_failing_output_spoils_no_other(created):
    outputs = created.outputs()
    assert outputs["b"] == "address of b"
    assert outputs["broken"] == "str_split: there is no piece 9: the last is 2 (template:10)"


def test_what_a_dependent_reads_is_stored_unless_it_is_live(engine, cloud):
    both = "[{get_attr: [a, address]}, {get_attr: [a, load]}]"
    resources = f"{{a: {{type: Test::Thing}}, v: {{type: OS::Heat::Value, properties: {{value: {both}}}}}}}"
    engine.create(hot(f"resources: {resources}\noutputs: {{o: {{value: {both}}}}}"))
    engine.outputs()
    assert cloud.fetches == [("a", "address"), ("a", "load"), ("a", "load")]


def test_a_condition_that_rests_on_chance_is_decided_once(engine):
    conditions = {f"c{n}": {"yaql": {"expression": "random() < 0.5"}} for n in range(30)}
    resources = {name: {"type": "OS::Heat::None", "condition": name} for name in conditions}
    outputs = {name: {"value": {"if": [name, True, False]}} for name in conditions}
    engine.create(
        {"heat_template_version": "wallaby", "conditions": conditions, "resources": resources, "outputs": outputs}
    )
    assert engine.outputs() == {name: name in engine.resources() for name in conditions}
