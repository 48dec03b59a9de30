import json

import pytest

from heat_like.engine.queries import catalog
from heat_like.errors import HeatLikeError
from heat_like.plan.tree.stacks import Rules
from heat_like.settings import PROVIDERS


def names(pattern=None, allows_local=False):
    return [row["resource_type"] for row in catalog.list_resource_types(pattern, Rules(allows_local))]


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        pytest.param(".*Random", ["OS::Heat::RandomString"], id="need not match the whole name"),
        pytest.param("Random", [], id="must match at the start"),
        pytest.param("(", [], id="a malformed one matches nothing"),
    ],
)
def test_pattern(pattern, expected):
    assert names(pattern) == expected


def test_a_costly_pattern_is_refused():
    with pytest.raises(HeatLikeError, match="max_pattern_time"):
        names("((a{1000}){1000}){1000}")


def test_local_types_exist_only_where_they_may_run():
    assert (names("Local"), names("Local", allows_local=True)) == ([], ["Local::Command", "Local::File"])
    with pytest.raises(HeatLikeError, match=r"The Resource Type \(Local::File\) could not be found.$"):
        catalog.show_resource_type("Local::File", Rules(allows_local=False))


def test_a_schema_has_heats_form():
    properties = catalog.show_resource_type("OS::Heat::RandomString", Rules())["properties"]
    del properties["length"]["description"]
    assert properties["length"] == {
        "type": "integer",
        "default": 32,
        "constraints": [{"range": {"min": 1, "max": 512}}],
        "required": False,
        "update_allowed": False,
        "immutable": False,
    }
    assert properties["character_sequences"]["schema"]["*"]["schema"]["sequence"]["required"]


@pytest.mark.parametrize("language", ["hot", "cfn"])
@pytest.mark.parametrize("name", names(allows_local=True))
def test_a_generated_template_is_valid(cli, write, name, language):
    for provider in PROVIDERS if name.startswith("AWS::EC2") else ["amazon"]:
        template = write("t.json", json.dumps(catalog.generate_template(name, language, Rules(provider=provider))))
        result = cli("validate", template, "--provider", provider)
        assert result.status == 0, result.err


def test_versions_list_their_aliases():
    assert {
        "version": "heat_template_version.2021-04-16",
        "type": "hot",
        "aliases": ["heat_template_version.wallaby"],
    } in catalog.list_template_versions()


def test_condition_functions_are_listed_on_request():
    plain, full = ({row["functions"] for row in catalog.list_template_functions("wallaby", flag)} for flag in (0, 1))
    assert full - plain == {"and", "equals", "not", "or"}
