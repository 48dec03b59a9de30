"""An upgrade keeps the layout of a file, and loses nothing when it fails."""

import codecs
import errno
import json
import os
import zipfile
from pathlib import Path
from textwrap import dedent

import pytest
import yaml

from tests.support import aws, hot, tosca

OLD = hot("# Malmö\noutputs:\n  o: {value: {Ref: 'OS::stack_id'}}  # kept\n", "2013-05-23")
NEW = hot("# Malmö\noutputs:\n  o: {value: {get_param: 'OS::stack_id'}}  # kept\n", "wallaby")


@pytest.fixture
def in_place(cli):
    return lambda *flags, name="t.yaml": cli("template", "upgrade", name, "--to", "wallaby", *flags)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        pytest.param(
            """\
            # top
            Parameters:
              P:  # after a key
                Type: String

                # above a key
                AllowedValues: [a, "b"]
            Resources:
              R:
                Type: OS::Heat::None  # after a value
                Properties:
                  script: !Sub |
                    # no comment
                    echo ${P}
                  gone: !Ref AWS::NoValue  # of what is gone
                  last: 1
            # end
            """,
            """\
            # top
            heat_template_version: wallaby
            parameters:
              P:  # after a key
                type: string
                constraints:
                  - # above a key
                    allowed_values: [a, "b"]
            resources:
              R:
                type: OS::Heat::None  # after a value
                properties:
                  script:
                    str_replace:
                      template: |
                        # no comment
                        echo ${P}
                      params: {'${P}': {get_param: P}}
                  # of what is gone
                  last: 1
            # end
            """,
            id="comments",
        ),
        pytest.param(
            """\
            heat_template_version: '2013-05-23'
            resources:
              a: &a {type: OS::Heat::None, properties: {p: &id {Ref: 'OS::stack_id'}}}
              b: {<<: *a, metadata: {m: *id}}
            """,
            """\
            heat_template_version: 'wallaby'
            resources:
              a: &a {type: OS::Heat::None, properties: {p: &id {get_param: 'OS::stack_id'}}}
              b: {<<: *a, metadata: {m: *id}}
            """,
            id="anchors and merges",
        ),
        pytest.param(
            """\
            heat_template_version: 2013-05-23
            parameters: {p: {type: json, default: &both {Ref: p}}}
            outputs: {o: {value: *both}}
            """,
            """\
            heat_template_version: wallaby
            parameters: {p: {type: json, default: &both {Ref: p}}}
            outputs: {o: {value: {get_param: p}}}
            """,
            id="an anchor that is data in one place and a call in another",
        ),
        pytest.param(
            "{Resources: {R: {Type: OS::Heat::None}},\n Outputs: {O: {Value: !GetAtt R.a}}}",
            "{heat_template_version: wallaby, resources: {R: {type: OS::Heat::None}},\n"
            " outputs: {O: {value: {get_attr: [R, a]}}}}",
            id="flow style",
        ),
        pytest.param(
            '{\n\t"Resources": {\n\t\t"R": {"Type": "OS::Heat::None", "Metadata": {"m": "\\ud83d\\ude00"}}\n\t}\n}',
            '{\n\t"heat_template_version": "wallaby",\n\t"resources": {\n'
            '\t\t"R": {"type": "OS::Heat::None", "metadata": {"m": "\\ud83d\\ude00"}}\n\t}\n}',
            id="JSON with tabs",
        ),
    ],
)
def test_layout(upgraded, old, new):
    assert upgraded(dedent(old)) == dedent(new)


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"], ids=repr)
@pytest.mark.parametrize(
    ("mark", "encoding"), [(b"", "utf-8"), (codecs.BOM_UTF8, "utf-8"), (codecs.BOM_UTF16_BE, "utf-16-be")]
)
def test_encoding_and_line_ends_are_kept(in_place, write, mark, encoding, line_end):
    old, new = (mark + text.replace("\n", line_end).encode(encoding) for text in (OLD, NEW))
    write("t.yaml", old)
    assert in_place() == (0, "", "t.yaml is now of version wallaby, and resolves the same\n")
    assert Path("t.yaml").read_bytes() == new
    assert in_place() == (0, "", "t.yaml has this version already\n")


def test_a_link_and_a_mode_are_kept(in_place, write):
    (real := Path(write("real.yaml", OLD))).chmod(0o640)
    Path("t.yaml").symlink_to(real)
    assert in_place("-o", "copy.yaml").status == in_place().status == 0
    assert (Path("t.yaml").is_symlink(), real.read_text()) == (True, NEW)
    assert [os.stat(name).st_mode & 0o777 for name in (real, "copy.yaml")] == [0o640, 0o640]


def test_the_name_of_the_output_chooses_between_json_and_yaml(in_place, write):
    value = ["NO", "0644", "22:30", "2020-01-01", "a\nb", None, 1.5]
    write("t.json", old := json.dumps({"Resources": {}, "Outputs": {"O": {"Value": value}}}))
    new = {"heat_template_version": "wallaby", "resources": {}, "outputs": {"O": {"value": value}}}
    in_place("-o", "t.yaml", name="t.json")
    in_place("-o", "again.json")
    assert Path("t.yaml").read_text().startswith("heat_template_version: wallaby\n")
    assert yaml.safe_load(Path("t.yaml").read_text()) == json.loads(Path("again.json").read_text()) == new
    assert Path("t.json").read_text() == old


def test_a_difference_writes_nothing(in_place, write):
    write("t.yaml", OLD)
    changes = [line for line in in_place("--diff").out.splitlines() if line[0] == "+"]
    assert changes == ["+++ t.yaml", *(f"+{line}" for line in NEW.splitlines() if line not in OLD.splitlines())]
    assert Path("t.yaml").read_text() == OLD


@pytest.mark.parametrize(
    ("text", "to"),
    [
        (aws("Parameters: {P: {Type: String, NoEcho: true, Default: hunter2}}"), "wallaby"),
        (
            aws("Parameters:\r\n P:\r\n  NoEcho: true\r\n  Default: |\r\n   a\r\n   hunter2\r\n  Type: String"),
            "wallaby",
        ),
        (aws("Description: &s hunter2\nParameters: {P: {Type: Json, NoEcho: true, Default: [*s]}}"), "wallaby"),
        (hot("parameters: {p: {<<: {default: hunter2}, type: string, hidden: true}}", "rocky"), "wallaby"),
        (
            tosca("topology_template: {inputs: {i: {type: string, default: hunter2, metadata: {hidden: true}}}}", 0),
            "1.3",
        ),
    ],
    ids=["flow", "block", "alias", "merge", "TOSCA"],
)
def test_a_difference_masks_hidden_defaults(cli, write, text, to):
    result = cli("template", "upgrade", write("t.yaml", text), "--to", to, "--diff")
    assert (result.status, "******" in result.out, "hunter2" in result.out + result.err) == (0, True, False)


def test_a_refusal_masks_hidden_values(upgrade):
    text = aws("""
        Parameters: {P: {Type: String, NoEcho: true, AllowedValues: [hunter2]}}
        Mappings: {M: {a: {b: c}}}
        Outputs: {O: {Value: !FindInMap [M, !Ref P, b]}}
    """)
    result = upgrade(text)
    assert (result.status, "no top-level key ******" in result.err, "hunter2" in result.err) == (1, True, False)


@pytest.mark.parametrize("flags", [[], ["-o", "./t.csar"]])
def test_an_archive_is_never_overwritten(cli, flags):
    with zipfile.ZipFile("t.csar", "w") as archive:
        archive.writestr("t.yaml", tosca("topology_template: {}", 0))
    result = cli("template", "upgrade", "t.csar", "--to", "1.3", *flags)
    assert (result.status, "cannot be changed in place" in result.err, zipfile.is_zipfile("t.csar")) == (1, True, True)


def full_disk(*arguments):
    raise OSError(errno.ENOSPC, "No space left on device")


@pytest.mark.parametrize(
    ("target", "fault", "words"),
    [
        ("os.fsync", full_disk, "cannot write t.yaml: No space left on device"),
        ("os.replace", full_disk, "cannot write t.yaml: No space left on device"),
        (
            "heat_like.plan.versions.upgrade.rewrite",
            lambda *_: NEW.replace("stack_id", "x"),
            "layout of this file cannot be kept",
        ),
        ("heat_like.plan.versions.upgrade.rewrite", lambda *_: "[", "layout of this file cannot be kept"),
        ("heat_like.template.upgrade.calls._equivalent", lambda _: "x", "would resolve differently"),
    ],
)
def test_a_failure_leaves_the_file_as_it_was(in_place, write, monkeypatch, target, fault, words):
    write("t.yaml", OLD)
    monkeypatch.setattr(target, fault)
    result = in_place()
    assert (result.status, words in result.err) == (1, True)
    assert (os.listdir(), Path("t.yaml").read_text()) == (["t.yaml"], OLD)


@pytest.mark.parametrize(
    ("target", "cause"), [(".", "it does not name a file"), ("gone/t.yaml", "No such file or directory")]
)
def test_an_output_that_cannot_be_written(in_place, write, target, cause):
    write("t.yaml", OLD)
    result = in_place("-o", target)
    assert (result.status, result.err.startswith("error: cannot write"), result.err.endswith(f"{cause}\n")) == (
        1,
        True,
        True,
    )
