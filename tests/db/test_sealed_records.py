"""Sealed records pass between releases: from older to newer, and back while both run."""

import json
import re
from dataclasses import MISSING

import pytest

from heat_like import records
from heat_like.db import codec
from heat_like.db.vault import Cipher
from heat_like.errors import HeatLikeError
from heat_like.resources.contract import Observation
from tests.db import freezing
from tests.support import REPOSITORY, Thing, hot

pytestmark = pytest.mark.databases("sqlite")

# The fields that releases have stored, by their defaults as JSON; "" is for those with none. Only ever add to this.
STORED_FIELDS = {
    "Card": {"": "roles host started_at rpc_version key_id spool", "0": "report_interval"},
    "ConfigBody": {"null": "config", "[]": "inputs outputs", "{}": "options", "false": "is_hidden"},
    "Definition": {
        "null": "template inputs facade ssh_access excerpts",
        '""': "template_name origin provider",
        "{}": "parameters pins type_rules renamed first_names",
        "[]": "hidden",
        "false": "facade_hidden",
    },
    "DeploymentBody": {
        '"INIT"': "action",
        '"COMPLETE"': "status",
        '""': "status_reason",
        "{}": "input_values",
        "null": "output_values",
        "false": "input_secrecy",
    },
    "Details": {
        "{}": "properties metadata data attributes",
        "false": "secrecy metadata_secrecy is_external read_hidden is_marked is_suspended is_stale is_displaced",
        '""': "description",
        '"Delete"': "deletion_policy replace_policy",
        "null": "undo once_required failed_action before_failure node former_names owed_name",
        "[]": "delete_hooks",
    },
    "Findings": {"null": "settled", "{}": "late"},
    "Keyring": {"": "logins"},
    "Notice": {"": "event_type payload"},
    "Order": {
        "": "implementation name physical_name directory properties secrecy previous previous_secrecy"
        " wanted_attributes resting",
        "null": "call login observed displaced",
        '""': "stack_id request_id",
        "false": "is_local",
        "{}": "prepared",
        "0": "started_at",
    },
    "Outcome": {
        "null": "physical_id error observation",
        "{}": "data attributes",
        "false": "is_started is_untouched is_doubted",
        "[]": "spares",
        "0": "refusals",
    },
    "Signal": {"": "root_id", "null": "copy_id pause_id body", "false": "has_body"},
    "SnapshotBody": {"": "definition data"},
    "Terms": {
        "[]": "targets causes",
        "false": "abandons_all keeps_nodes converges",
        "null": "adoption program",
        '""': "left",
        "0": "protects_before",
    },
}
SEALED_PARTS = {part.__name__ for by_column in codec._SEALED.values() for part in by_column.values()}


def thing(label, more=""):
    return hot(f"resources: {{a: {{type: Test::Thing, properties: {{label: {label}}}}}, {more}}}")


@pytest.mark.parametrize("name", sorted(SEALED_PARTS | STORED_FIELDS.keys()))
def test_stored_fields_keep_their_names_and_defaults(name):
    defaults = codec._defaults(getattr(records, name))
    assert {field: "" if value is MISSING else json.dumps(value) for field, value in defaults.items()} == {
        field: default for default, fields in STORED_FIELDS[name].items() for field in fields.split()
    }


def test_what_is_stored_names_no_module_or_class_and_no_folder_of_its_writer(cloud, tmp_path):
    dump, cipher = freezing.write_store(tmp_path / "state"), Cipher([freezing.KEY])
    opened = [json.dumps(cipher.open(bytes.fromhex(sealed))) for sealed in re.findall(r"X'(\w+)'", dump)]
    assert ("hunter2" in dump, "hunter2" in "".join(opened)) == (False, True)
    words = "|".join(map(re.escape, ["heat_like", str(tmp_path), str(REPOSITORY), *(f'"{n}"' for n in STORED_FIELDS)]))
    assert re.findall(words, "\n".join([dump, *opened])) == []


def test_fields_of_a_newer_release_outlast_an_update_and_its_rollback(engine, cloud):
    engine.create(thing("old"), options={"disable_rollback": False})
    with engine.node.store.write() as rows:
        (copy,), goal = rows.tree_copies(engine.id), rows.goal(engine.id)
        copy.details.invented_later = goal.last_good.invented_later = [1]
        rows.update([copy])
        rows.update([goal])
    assert (
        engine.update(thing("new", "b: {type: Test::Thing, depends_on: a, properties: {fail: true}}"))
        == "ROLLBACK_COMPLETE"
    )
    with engine.node.store.read() as rows:
        details, definition = rows.tree_copies(engine.id)[0].details, rows.root(engine.id).definition
    assert (details.properties["label"], details.invented_later, definition.invented_later) == ("old", [1], [1])


def test_a_newer_worker_may_tell_more_of_an_object(engine, cloud, monkeypatch):
    seen = Observation({"label": "drifted"})
    seen.invented_later = [1]
    monkeypatch.setattr(Thing, "observe", lambda kind, step: seen)
    engine.create(thing("a"))
    assert engine.update(options={"existing": True, "converge": True}) == "UPDATE_COMPLETE"
    assert cloud.calls == [("create", "a"), ("update", "a")]


def test_a_sealed_value_opens_with_any_of_the_keys():
    assert Cipher(["two", "one"]).open(Cipher(["one"]).seal({"a": "é"})) == {"a": "é"}


@pytest.mark.parametrize(
    ("key", "spoil", "cause"),
    [
        pytest.param("two", lambda sealed: sealed, "was encrypted with another key", id="another key"),
        pytest.param("one", lambda sealed: sealed[:-1], "is damaged", id="cut short"),
        pytest.param("one", lambda sealed: sealed[:7], "is damaged", id="cut within its nonce"),
        pytest.param("one", lambda sealed: b"\x02" + sealed[1:], "needs a newer heat-like", id="a later format"),
    ],
)
def test_a_sealed_value_that_cannot_be_opened_says_why(key, spoil, cause):
    with pytest.raises(HeatLikeError, match=cause):
        Cipher([key]).open(spoil(Cipher(["one"]).seal("text")))
