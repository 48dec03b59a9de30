"""A function that a template's version lacks is plain data, with a warning."""

import pytest

from heat_like.template.template import Template
from tests.support import aws, hot, tosca


def in_hot(snippet, version="2014-10-16"):
    return hot(f"outputs: {{o: {{value: {snippet}}}}}", version)


def in_aws(snippet):
    return aws(f"Outputs: {{o: {{Value: {snippet}}}}}")


@pytest.mark.parametrize(
    ("text", "versions"),
    [
        pytest.param(in_hot("{str_split: [a, b]}"), ["heat_template_version 2015-10-15"], id="of a later version"),
        pytest.param(
            in_hot("[{a: {repeat: {for_each: {}, template: a}}}]"), ["heat_template_version 2015-04-30"], id="deep"
        ),
        pytest.param(in_hot("{'Fn::Sub': a}"), ["AWSTemplateFormatVersion 2010-09-09"], id="of AWS in HOT"),
        pytest.param(in_aws("{get_param: a}"), ["heat_template_version 2013-05-23"], id="of HOT in AWS"),
        pytest.param(
            "HeatTemplateFormatVersion: 2012-12-12\nOutputs: {o: {Value: {'Fn::Sub': a}}}",
            ["AWSTemplateFormatVersion 2010-09-09"],
            id="of AWS in Heat's CloudFormation",
        ),
        pytest.param(in_hot("{str_split: [a, b]}", "2015-10-15"), [], id="the version has it"),
        pytest.param(in_hot("{filter: strict}"), [], id="arguments that it could not take"),
        pytest.param(in_hot("{str_split: [a, b], also: c}"), [], id="beside another key"),
        pytest.param(in_hot("{get_input: a}"), [], id="the input of a structured config"),
        pytest.param(in_aws("[{filter: [[a], [b]]}, get_param]"), [], id="a common word in another language"),
        pytest.param(hot("outputs: {digest: [a, b]}", "2013-05-23"), [], id="the name of an output"),
        pytest.param(tosca("metadata: {a: {get_param: b}}"), [], id="TOSCA"),
    ],
)
def test_warnings(text, versions):
    assert [problem.hint for problem in Template(text).warnings] == [f"It is a function in {one}." for one in versions]


def test_the_value_stays_data_and_the_template_valid(cli, write, output):
    text = in_hot("{str_split: [a, bab]}")
    assert output(text) == {"str_split": ["a", "bab"]}
    result = cli("validate", write("t.yaml", text))
    assert (result.status, result.out) == (0, "t.yaml: valid\n")
    message = 'heat_template_version 2014-10-16 has no function "str_split", so this is plain data'
    assert result.err.startswith(f"t.yaml:2:23: warning: {message}")
