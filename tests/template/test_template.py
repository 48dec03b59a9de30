import datetime

import pytest

from heat_like import entry_points
from heat_like.template.cfn.versions import Aws20100909
from heat_like.template.hot.versions import Hot20210416
from heat_like.template.problems import TemplateError
from heat_like.template.template import Template, version_class
from tests.support import hot

SHARED = "Ref Fn::Base64 Fn::GetAZs Fn::Join Fn::MemberListToMap Fn::Replace Fn::ResourceFacade Fn::Split"
# Each version: the functions that it adds, and those that it removes.
HOT_HISTORY = {
    "2013-05-23": (
        f"get_attr get_file get_param get_resource list_join resource_facade str_replace Fn::Select {SHARED}",
        "",
    ),
    "2014-10-16": ("", SHARED),
    "2015-04-30": ("digest repeat", ""),
    "2015-10-15": ("str_split", "Fn::Select"),
    "2016-04-08": ("map_merge", ""),
    "2016-10-14": ("if map_replace yaql", ""),
    "2017-02-24": ("filter str_replace_strict", ""),
    "2017-09-01": ("contains list_concat list_concat_unique make_url str_replace_vstrict", ""),
    "2018-03-02": ("", ""),
    "2018-08-31": ("", ""),
    "2021-04-16": ("", ""),
}


def test_each_hot_version_has_exactly_its_functions():
    expected = set()
    for version, (added, removed) in HOT_HISTORY.items():
        expected = (expected | set(added.split())) - set(removed.split())
        assert set(version_class(version).functions) == expected, version


@pytest.mark.parametrize(
    ("version", "names"),
    [
        ("2016-04-08", ""),
        ("newton", "and equals get_param not or"),
        ("pike", "and contains equals get_param not or yaql"),
        ("2012-12-12", ""),
    ],
)
def test_condition_functions(version, names):
    assert sorted(version_class(version).condition_functions) == names.split()


def test_every_version_name_gives_its_class():
    for name in entry_points.TEMPLATES.names:
        key, _, version = name.partition(".")
        assert type(Template({key: version})) is version_class(name)
    aliases = {"newton": "2016-10-14", "ocata": "2017-02-24", "pike": "2017-09-01", "queens": "2018-03-02"}
    aliases |= {"rocky": "2018-08-31", "wallaby": "2021-04-16"}
    assert {alias: version_class(alias).version for alias in aliases} == aliases


def test_data_from_a_yaml_loader_may_hold_a_date():
    assert isinstance(Template({"heat_template_version": datetime.date(2021, 4, 16)}), Hot20210416)


def test_capitalised_resources_need_no_version():
    assert isinstance(Template({"Resources": {}}), Aws20100909)


@pytest.mark.parametrize(
    ("data", "words"),
    [
        ({"resources": {}}, "names no version"),
        ({"heat_template_version": "2019-01-01"}, '"2019-01-01" is unknown'),
        ({"heat_template_version": "walaby"}, 'Did you mean "wallaby"'),
        ({"heat_template_version": "rocky", "AWSTemplateFormatVersion": "2010-09-09"}, "ambiguous"),
    ],
)
def test_a_failed_negotiation_lists_the_versions(data, words):
    with pytest.raises(TemplateError) as raised:
        Template(data)
    for expected in (words, "2013-05-23", "wallaby", "2010-09-09", "2012-12-12"):
        assert expected in raised.value.message


def test_short_tags_are_refused_in_hot():
    with pytest.raises(TemplateError, match=r"template:2:22: error: short tags"):
        Template(hot("outputs: {o: {value: !Ref a}}"))


def test_it_reads_as_a_mapping_that_cannot_be_changed():
    template = Template(hot("resources: {a: {type: X}}"))
    template["resources"]["a"]["type"] = "changed"
    assert dict(template) == {
        "heat_template_version": "2021-04-16",
        "description": "",
        "parameter_groups": {},
        "parameters": {},
        "resources": {"a": {"type": "X"}},
        "outputs": {},
        "conditions": {},
    }
    assert "Resources" not in template


@pytest.mark.parametrize(
    ("key", "version", "section"),
    [("heat_template_version", "rocky", "resources"), ("AWSTemplateFormatVersion", "2010-09-09", "Resources")],
)
def test_copies(key, version, section):
    original = Template({key: version, section: {"a": {}}})
    grown = original.with_resource("b", {"x": 1})
    assert grown[section] == {"a": {}, "b": {"x": 1}}
    assert grown.without_resource("a")[section] == {"b": {"x": 1}}
    assert original[section] == {"a": {}}
    assert (type(original.empty()), original.empty().data) == (type(original), {key: version})


def test_neither_pass_changes_the_parsed_template(output, check):
    text = hot("""
        parameters: {p: {type: json}}
        outputs: {o: {value: {map_merge: [{a: [1]}, {if: [true, {get_param: p}]}]}}}
    """)
    scope = check(text, parameters={"p": {}}).plan.scope
    tree = scope.definitions.outputs["o"].value
    before = tree.render()
    assert output(text, parameters={"p": {"a": 2}}) == {"a": 2}
    assert output(text, parameters={"p": {"b": 3}}) == {"a": [1], "b": 3}
    assert check(text, parameters={"p": {}}).plan.scope.definitions.outputs["o"].value is tree
    assert tree.render() == before
    assert scope.template.data == Template(text).data
