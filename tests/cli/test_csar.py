import io
import os
import stat
import struct
import tarfile
import zipfile
from pathlib import Path

import pytest

from heat_like.errors import HeatLikeError
from heat_like.settings import Limits
from heat_like.sources.csar import open_package

VERSION = "tosca_definitions_version: tosca_simple_yaml_1_3\n"
SERVICE = VERSION + "topology_template: {node_templates: {app: {type: tosca.nodes.Root}}}\n"
META = "TOSCA-Metadata/TOSCA.meta"


def with_mode(name, mode):
    info = zipfile.ZipInfo(name)
    info.external_attr = mode << 16
    return info


def link(name):
    return with_mode(name, stat.S_IFLNK | 0o777)


def zipped(members, method=zipfile.ZIP_DEFLATED, name="app.csar"):
    with zipfile.ZipFile(name, "w", method) as archive:
        for member, content in members.items():
            archive.writestr(member, content)
    return name


def patch_index(name, offset, form, value):
    """Change a field of the last member in the archive's list."""
    content = bytearray(Path(name).read_bytes())
    struct.pack_into(form, content, content.rindex(b"PK\x01\x02") + offset, value)
    Path(name).write_bytes(content)
    return name


def refusal(path, **limits):
    with pytest.raises(HeatLikeError) as caught:
        open_package(path, Limits(**limits))
    return caught.value.message


def files_below(folder):
    return sorted(str(path.relative_to(folder)) for path in Path(folder).rglob("*") if path.is_file())


@pytest.mark.parametrize("is_zip", [True, False], ids=["zip", "folder"])
@pytest.mark.parametrize(
    ("members", "entry"),
    [
        pytest.param({"a.yml": SERVICE, "ops/b.yaml": ""}, "a.yml", id="the only YAML file in the root"),
        pytest.param({"a.yaml": "n: 1", "b.yaml": VERSION, "c.yaml": SERVICE}, "c.yaml", id="beside inputs and types"),
        pytest.param({META: "Entry-Definitions: d/b.yaml", "a.yaml": "", "d/b.yaml": ""}, "d/b.yaml", id="named"),
        pytest.param({"TOSCA.meta": "Entry-Definitions: b.yaml", "a.yaml": "", "b.yaml": ""}, "b.yaml", id="root meta"),
        pytest.param({META: "\ufeffEntry-Definitions: .\\d\\b.yaml \r\n", "d/b.yaml": ""}, "d/b.yaml", id="Windows"),
        pytest.param({META: "Entry-Definitions: b.tosca".encode("utf-16"), "b.tosca": ""}, "b.tosca", id="UTF-16"),
        pytest.param({META: "---\n# x\nEntry-Definitions: 'b c' # y", "b c": ""}, "b c", id="meta written as YAML"),
        pytest.param({META: "Entry-Definitions:\n  b", "b": ""}, "b", id="continued line"),
        pytest.param({META: "Created-By: me", "a.yaml": ""}, "a.yaml", id="meta names none"),
    ],
)
def test_the_entry(write, members, entry, is_zip):
    if is_zip:
        zipped(members, name="app")
    for name, content in () if is_zip else members.items():
        write(f"app/{name}", content)
    package = open_package("app", Limits())
    assert (package.entry, package.is_zip) == (os.path.abspath(f"app/{entry}"), is_zip)


@pytest.mark.parametrize(
    "members",
    [
        pytest.param({"app/": "", "app/s.yaml": "", "app/ops/é.sh": "x"}, id="one folder around everything"),
        pytest.param({"a/s.yaml": "", "a/ops/é.sh": "x", "__MACOSX/a/._s.yaml": "", ".DS_Store": ""}, id="Finder"),
        pytest.param({"s.yaml": "", "ops/e\u0301.sh": "x"}, id="decomposed letters"),
        pytest.param({"s.yaml": "", "ops\\": "", "ops\\é.sh": "x"}, id="backslashes"),
        pytest.param({"./": "", "./s.yaml": "", "./ops//é.sh": "x"}, id="dots"),
    ],
)
def test_archives_as_people_make_them(members):
    package = open_package(zipped(members), Limits())
    assert package.files_in(package.root) == [f"{package.root}/ops/é.sh", f"{package.root}/s.yaml"]
    assert package.read(f"{package.root}/ops/é.sh", 10) == (b"x", False)


def test_a_name_in_utf_8_without_its_flag():
    package = open_package(patch_index(zipped({"é.yaml": ""}), 8, "<H", 0), Limits())
    assert os.path.basename(package.entry) == "é.yaml"


@pytest.mark.parametrize("method", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA])
def test_reading_in_place(write, method):
    members = {"s.yaml": "ab" * 50_000, with_mode("d/run", 0o755): "#!", link("d/too"): "run", link("e"): "d"}
    package = open_package(zipped(members, method), Limits())
    root = package.root
    assert (package.read(package.entry, 3), len(package.read(package.entry, 10**6)[0])) == ((b"aba", False), 100_000)
    assert package.read(f"{root}/d/too", 9) == package.read(f"{root}/e/../e/run", 9) == (b"#!", True)
    assert package.files_in(f"{root}/d") == [f"{root}/d/run", f"{root}/d/too"]
    with pytest.raises(IsADirectoryError):
        package.read(f"{root}/d", 9)
    for outside in (f"{root}/../{write('beside', 'x')}", os.path.abspath("beside"), f"{root}/gone"):
        with pytest.raises(FileNotFoundError):
            package.read(outside, 9)


def test_what_is_no_package(write):
    os.mkfifo("pipe")
    assert [open_package(path, Limits()) for path in (write("s.zip", SERVICE), "gone", "pipe")] == [None] * 3


@pytest.mark.parametrize(
    ("members", "cause"),
    [
        pytest.param({}, "its root has no YAML file", id="empty"),
        pytest.param({"a.yaml": SERVICE, "b.yaml": SERVICE}, "several YAML files (a.yaml, b.yaml)", id="two entries"),
        pytest.param({META: "Entry-Definitions: a.yml", "a.yaml": ""}, 'Did you mean "a.yaml"?', id="entry missing"),
        pytest.param({META: "Entry-Definitions: ../a.yaml"}, "outside the CSAR", id="entry outside"),
        pytest.param({META: "A: b\nnonsense"}, "TOSCA.meta:2:1: error", id="bad meta"),
        pytest.param({"s.yaml": "", "d/../../x": ""}, '"d/../../x" lies outside', id="parent"),
        pytest.param({"s.yaml": "", "..\\x": ""}, "lies outside", id="parent by backslash"),
        pytest.param({"s.yaml": "", "/x": ""}, '"/x" lies outside', id="absolute"),
        pytest.param({"s.yaml": "", "C:\\x": ""}, "lies outside", id="drive"),
        pytest.param({"s.yaml": "", link("up"): ".."}, '"up" is a link that leads outside', id="link outside"),
        pytest.param({"s.yaml": "", link("a"): "b", link("b"): "a"}, "is a link", id="links in a circle"),
        pytest.param({"s.yaml": "", "a": "", "a/b": ""}, "both a file and a folder", id="file and folder"),
    ],
)
def test_refused(members, cause):
    assert cause in refusal(zipped(members))


def test_archives_that_cannot_be_read(write):
    assert "is encrypted" in refusal(patch_index(zipped({"s.yaml": ""}), 8, "<H", 1))
    assert "method 9" in refusal(patch_index(zipped({"s.yaml": ""}), 10, "<H", 9))
    assert "cut short" in refusal(write("half", Path(zipped({"s.yaml": SERVICE})).read_bytes()[:-30]))
    with tarfile.open("app.tgz", "w:gz") as archive:
        archive.addfile(tarfile.TarInfo("s.yaml"), io.BytesIO())
    assert "gzip" in refusal("app.tgz")


@pytest.mark.parametrize(
    ("members", "setting"),
    [
        pytest.param({"a": "0" * 600, "b": "0" * 600}, "max_archive_size", id="bytes"),
        pytest.param({"a": "0" * 600, link("b"): "a"}, "max_archive_size", id="bytes behind a link"),
        pytest.param(dict.fromkeys(map(str, range(11)), ""), "max_archive_files", id="files"),
        pytest.param(dict.fromkeys(map(str, range(200)), ""), "max_archive_files", id="far too many files"),
        pytest.param({"a": "", "d/" * 11 + "b": ""}, "max_archive_files", id="folders that are only implied"),
    ],
)
def test_limits(members, setting):
    assert f"[limits] {setting}" in refusal(zipped(members), max_archive_size=1000, max_archive_files=10)


@pytest.mark.parametrize("method", [zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA])
def test_a_member_that_understates_its_size_unpacks_nothing(cli, method):
    name = patch_index(zipped({"s.yaml": SERVICE, "big": "0" * 10**6}, method), 24, "<I", 10)
    result = cli("tosca", "unpackage", "-d", "out", name)
    assert (result.status, "damaged zip: cannot read big" in result.err, os.path.exists("out")) == (1, True, False)


def test_package_and_unpackage(cli, write, tmp_path):
    for name in ("s.yaml", "ops/run.sh", ".opera/key", "mine/key", "mine/heat-like.sqlite"):
        write(f"app/{name}", SERVICE)
    os.chmod("app/ops/run.sh", 0o755)
    os.utime("app/s.yaml", (0, 0))
    os.mkdir("app/empty")
    os.symlink("..", "app/ops/circle")
    for _ in range(2):  # the second finds the first one's archive in the folder
        result = cli("tosca", "package", "-o", "app/made", "app")
    assert result == (0, f"CSAR was created and packed to '{tmp_path}/app/made.zip'.\n", "")
    result = cli("tosca", "unpackage", "-d", "a/b", "app/made.zip")
    assert result == (0, f"The CSAR was unpackaged to '{tmp_path}/a/b'.\n", "")
    assert files_below("a/b") == [META, "ops/run.sh", "s.yaml"]
    assert Path("a/b", META).read_text().endswith("Entry-Definitions: s.yaml\n")
    assert [os.access(f"a/b/{name}", os.X_OK) for name in ("ops/run.sh", "s.yaml", "empty")] == [True, False, True]
    assert not os.path.exists(f"app/{META}")


def test_the_names_that_are_made_up(cli, write):
    write("app/s.yaml", SERVICE)
    archive = cli("tosca", "package", "app").out.split("'")[1]
    folder = cli("tosca", "unpackage", archive).out.split("'")[1]
    assert Path(archive).match("opera-package-??????.zip")
    assert Path(folder).match("opera-unpackage-??????")
    assert files_below(folder) == [META, "s.yaml"]


def test_package_chooses_the_entry(cli, write):
    write("app/a.yaml", SERVICE), write("app/b.yaml", SERVICE)
    assert "several YAML files" in cli("tosca", "package", "app").err
    assert "no service template c.yaml" in cli("tosca", "package", "-t", "c.yaml", "app").err
    assert cli("tosca", "package", "-t", "b.yaml", "-o", "made.zip", "app").status == 0
    assert open_package("made.zip", Limits()).meta["Entry-Definitions"] == "b.yaml"
    write(f"app/{META}", "Entry-Definitions: a.yaml\n")
    assert "not b.yaml" in cli("tosca", "package", "-t", "b.yaml", "app").err
    assert sorted(os.listdir()) == ["app", "made.zip"]


def test_package_keeps_to_the_limits(cli, write):
    write("app/s.yaml", SERVICE)
    result = cli("tosca", "package", "app", "--config-file", write("c.conf", "[limits]\nmax_archive_size = 9\n"))
    assert (result.status, "max_archive_size" in result.err) == (1, True)


@pytest.mark.parametrize(("name", "target"), [("ops", "elsewhere"), ("s.yaml", "elsewhere/a")])
def test_nothing_is_written_through_a_link_in_the_destination(cli, write, name, target):
    write("elsewhere/a", "mine"), os.mkdir("out"), os.symlink(f"../{target}", f"out/{name}")
    result = cli("tosca", "unpackage", "-d", "out", zipped({"s.yaml": SERVICE, "ops/a": "theirs"}))
    assert (result.status, f"out/{name} is a link" in result.err) == (1, True)
    assert (Path("elsewhere/a").read_text(), os.listdir("out")) == ("mine", [name])


def test_a_hard_link_in_the_destination_is_replaced(cli, write):
    os.mkdir("out"), os.link(write("a", "mine"), "out/s.yaml")
    assert cli("tosca", "unpackage", "-d", "out", zipped({"s.yaml": SERVICE})).status == 0
    assert (Path("a").read_text(), Path("out/s.yaml").read_text()) == ("mine", SERVICE)
