"""Runs the examples of each page, in order, in a folder that has a copy of examples/.

| Block | What happens |
|---|---|
| after `<!-- file: NAME -->` | it is written to that file |
| `console` | its commands run, and must print what it shows. `$ echo $?` follows one that fails |
| `python` | it runs, with the names of the page's earlier blocks |
| `sh` | its `heat-like` commands must parse |
| `yaml`, `json` | it must parse. A template, or HOT's sections alone, must be valid, unless an example uses the file |
"""

import re
import shlex
import shutil
from pathlib import Path

import pytest
import yaml

from heat_like.cli.arguments import build_parser
from tests.docs.console import Console
from tests.docs.pages import PAGES, read_page
from tests.support import REPOSITORY, hot

VERSION_KEYS = {
    "heat_template_version",
    "AWSTemplateFormatVersion",
    "HeatTemplateFormatVersion",
    "tosca_definitions_version",
}


def pages_with(*languages):
    paths = [path for path in PAGES if any(block.language in languages for block in read_page(path).blocks)]
    return pytest.mark.parametrize("path", paths, ids=lambda path: str(path.relative_to(REPOSITORY)))


@pytest.fixture
def console(cli, tmp_path, monkeypatch, nowhere_to_go):
    """`cli` puts back the signal handlers that a command sets."""
    shutil.copytree(REPOSITORY / "examples", tmp_path / "work/examples")
    monkeypatch.chdir(tmp_path / "work")
    monkeypatch.setenv("COLUMNS", "120")
    return Console(tmp_path / "packages")


@pages_with("console", "python", "yaml", "json")
def test_the_examples_do_what_the_page_shows(path, console):
    blocks, names = read_page(path).blocks, {"__name__": "__main__", "__file__": str(Path("example.py").absolute())}
    for block in blocks:
        if block.file_name:
            Path(block.file_name).parent.mkdir(parents=True, exist_ok=True)
            Path(block.file_name).write_text(block.text, encoding="utf-8")
        elif block.language == "python":
            exec(compile("\n" * block.line + block.text, path, "exec"), names)
        elif block.language == "console" and (complaint := console.play(block.text, block.line + 1)):
            pytest.fail(f"{path.name}, {complaint}", pytrace=False)

    used = "".join(block.text for block in blocks if block.language != "sh")
    for block in blocks:
        if block.language in ("yaml", "json") and not (block.file_name and Path(block.file_name).name in used):
            check_template(block, console)


def check_template(block, console):
    documents = [node for node in yaml.compose_all(block.text) if isinstance(node, yaml.MappingNode)]
    keys = {key.value for node in documents for key, _ in node.value}
    is_whole, is_part = keys & VERSION_KEYS, block.language == "yaml" and keys & {"resources", "outputs"}
    if is_whole or is_part:
        (file := Path(block.file_name or "shown.yaml")).write_text(block.text if is_whole else hot(block.text))
        status, printed = console.run(f"heat-like validate {file}")
        assert status == 0, f"line {block.line}:\n{printed}"


@pages_with("sh")
def test_the_commands_that_cannot_run_here_parse(path, capsys, monkeypatch):
    monkeypatch.chdir(REPOSITORY)  # some arguments must name a file that exists
    refused = []
    for block in read_page(path).blocks:
        for arguments in our_commands(block.text) if block.language == "sh" else ():
            try:
                build_parser().parse_args(arguments)
            except SystemExit as exit:
                if exit.code:
                    refused.append((shlex.join(arguments), capsys.readouterr().err.splitlines()[-1]))
    assert refused == []


def our_commands(script):
    for line in script.replace("\\\n", "").splitlines():
        if "heat-like " not in line:
            continue
        words = shlex.shlex(re.sub(r" 2>", " >", line), posix=True, punctuation_chars=True)
        words.whitespace_split = True
        commands = [[]]
        for word in words:
            if re.fullmatch(r"[|&;()<>]+", word):
                commands.append([])
            elif commands[-1] or not re.match(r"\w+=", word):
                commands[-1].append(word)
        yield from (command[1:] for command in commands if command and Path(command[0]).name == "heat-like")
