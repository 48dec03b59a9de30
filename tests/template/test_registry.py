import pytest

from heat_like.template.evaluator.function import BadValue
from heat_like.template.inputs.registry import Registry


@pytest.mark.parametrize(
    ("entries", "expected"),
    [
        pytest.param({"A::X": "B::X", "B::X": "c.yaml"}, "c.yaml", id="aliases chain"),
        pytest.param({"A::*": "B::*"}, "B::X", id="a glob renames a family"),
        pytest.param({"A::*": "A::In::*"}, "A::In::X", id="a glob leaves its results alone"),
        pytest.param({"A::*": "A::None"}, "A::None", id="a glob to one type"),
        pytest.param({"A::*": "B::*", "A::X": "C"}, "C", id="an exact name beats a glob"),
        pytest.param({"A::X": "C", "resources": {"w*": {"A::X": "D"}, "web": {"A::X": "E"}}}, "E", id="per resource"),
    ],
)
def test_resolve(entries, expected):
    assert Registry.of(entries).resolve("A::X", "web")[0] == expected


def test_a_circle_is_an_error():
    with pytest.raises(BadValue, match="circle"):
        Registry.of({"A": "B", "B": "A"}).resolve("A", "web")


def test_a_template_can_wrap_the_type_that_it_replaces():
    registry = Registry.of({"A": "wrapper.yaml"})
    target, alias = registry.resolve("A", "web")
    assert (target, registry.below("web", alias).resolve("A", "inner")[0]) == ("wrapper.yaml", "A")


def test_entries_for_nested_resources_apply_only_there():
    registry = Registry.of({"resources": {"outer": {"inner": {"A": "B", "restricted_actions": ["update"]}}}})
    below = registry.below("outer")
    assert (registry.resolve("A", "inner")[0], below.resolve("A", "inner")[0]) == ("A", "B")
    assert (registry.restricted_actions("inner"), below.restricted_actions("inner")) == ([], ["update"])
