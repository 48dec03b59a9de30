"""Both commands on the public templates that are kept beside the repository. It prints the figures of the manual."""

import re
from collections import Counter

import pytest

from heat_like.template.template import Template
from tests.support import SHARED, require

CORPORA = SHARED / "corpora"
KNOWN_CAUSES = re.compile(
    "(CreationPolicy|Systems Manager|an export|Fn::ImportValue|Rules) has no equivalent"
    '|fails for every value|needs the property "name"'
)
OWN_LINE_COMMENT = re.compile(r"(?m)^\s*(#.*)")


def listed(name):
    lines = (CORPORA / name).read_text().splitlines()
    return [line.split() for line in lines if line.strip() and not line.startswith("#")]


@pytest.mark.slow
def test_each_is_upgraded_with_its_comments_or_refused_for_a_known_cause(cli, monkeypatch, capsys):
    require(CORPORA.is_dir(), f"needs the corpora in {SHARED}")
    jobs = [(CORPORA, arguments, "2021-04-16") for arguments in listed("valid.txt")]
    jobs += [(CORPORA / folder, [path], "tosca_2_0") for _, folder, path, *_ in listed("tosca.txt")]
    tried, upgraded = Counter(), Counter()
    for folder, (path, *flags), version in jobs:
        monkeypatch.chdir(folder)
        assert cli("template", "negotiate", path, *flags).out.endswith("it runs as it is\n"), path
        old = Template((folder / path).read_text())
        if old.version == version:
            continue
        kind = "aws" if path.startswith("aws-") else old.language
        result = cli("template", "upgrade", path, *flags, "--to", version, "-o", "-")
        tried[kind] += 1
        upgraded[kind] += result.status == 0
        assert [error for error in re.findall("error: .*", result.err) if not KNOWN_CAUSES.search(error)] == []
        if result.status == 0:
            assert [comment for comment in OWN_LINE_COMMENT.findall(old.text) if comment not in result.out] == [], path
    with capsys.disabled():
        print({kind: f"{upgraded[kind]} of {count}" for kind, count in tried.items()})
    assert upgraded["hot"] == tried["hot"] > 50
    assert min(upgraded["aws"], upgraded["tosca"]) > 50
