"""The chaos tool's verdict, given evidence of each fault that it is there to find."""

from dataclasses import replace

import pytest

from tools.chaos.evidence import ABSENT, DELETED, Answer, History, Request, Shape, View
from tools.chaos.ledger import CloudObject, Ledger, Refused
from tools.chaos.verdict import Kind, judge

CREATED, UPDATED, ROLLED_BACK = "CREATE_COMPLETE", "UPDATE_COMPLETE", "ROLLBACK_COMPLETE"


def history_of(text):
    """`create! update? delete`, numbered from 0. `?` got no answer, `!` was seen to complete, and `*` must fail."""
    history = History("red", "shop")
    for serial, word in enumerate(text.split()):
        answer = Answer.UNKNOWN if "?" in word else Answer.ACCEPTED
        history.requests.append(
            request := Request(str(serial), word.strip("?!*").upper(), Shape(), "*" in word, answer)
        )
        if "!" in word:
            history.confirm(request)
    return history


def objects():
    """All that the default shape asks for; each id is the slot's name."""
    return {
        slot: CloudObject(slot, f"token of {slot}", "shop", slot, image, uses, labels=[label])
        for slot, (label, image, uses) in Shape().slots().items()
    }


def found(history, view, living):
    return [(finding.kind, finding.subject) for finding in judge([(history_of(history), view)], living)]


@pytest.mark.parametrize(
    ("history", "status", "serial", "kind"),
    [
        pytest.param("create", CREATED, "0", None, id="a create that completed"),
        pytest.param("create update", UPDATED, "1", None, id="an update that superseded it"),
        pytest.param("create", "CREATE_IN_PROGRESS", "0", Kind.STUCK, id="still in progress"),
        pytest.param("create update", "UPDATE_FAILED", "1", Kind.STUCK, id="failed for no cause"),
        pytest.param("create delete", "DELETE_FAILED", "0", Kind.STUCK, id="a delete that failed"),
        pytest.param("create! update", ROLLED_BACK, "0", Kind.STUCK, id="rolled back for no cause"),
        pytest.param("create", ABSENT, "", Kind.LOST, id="a lost create"),
        pytest.param("create update", CREATED, "0", Kind.LOST, id="a lost update"),
        pytest.param("create update update", UPDATED, "1", Kind.LOST, id="an update lost to an older one"),
        pytest.param("create delete", CREATED, "0", Kind.LOST, id="a lost delete"),
        pytest.param("create update*", CREATED, "0", Kind.LOST, id="a lost update that would have failed"),
        pytest.param("create", DELETED, "", Kind.LOST, id="deleted unasked"),
        pytest.param("create delete", DELETED, "", None, id="deleted"),
        pytest.param("create?", ABSENT, "", None, id="a create without an answer may be lost"),
        pytest.param("create update?", CREATED, "0", None, id="so may an update"),
        pytest.param("create update?", UPDATED, "1", None, id="or it may be carried out"),
        pytest.param("create update? update", UPDATED, "1", None, id="even after a later one"),
        pytest.param("create update?! update", UPDATED, "1", Kind.LOST, id="but not once it has been seen"),
        pytest.param("create update update?", CREATED, "0", Kind.LOST, id="and it excuses no other loss"),
        pytest.param("create? update", CREATED, "0", Kind.LOST, id="nor does a create without an answer"),
        pytest.param("create! update update*", ROLLED_BACK, "0", None, id="rolled back past a superseded update"),
        pytest.param("create! update update*", ROLLED_BACK, "1", None, id="or to it"),
        pytest.param("create! update! update*", ROLLED_BACK, "0", Kind.LOST, id="but not past one that completed"),
        pytest.param("create! update update* update*", ROLLED_BACK, "0", Kind.LOST, id="the wrong one's rollback"),
    ],
)
def test_a_stack_must_show_its_last_accepted_request(history, status, serial, kind):
    living = {} if status in (ABSENT, DELETED) else objects()
    view = View(status, f"Rolled back after: {Request('2', 'UPDATE', fails=True).flaw}", serial, list(living))
    assert found(history, view, living) == ([(kind, "shop")] if kind else [])


def test_an_object_of_a_deleted_stack_is_an_orphan():
    assert found("create delete", View(DELETED), {"base": objects()["base"]}) == [(Kind.ORPHAN, "base")]


@pytest.mark.parametrize(
    ("slot", "kind"),
    [
        pytest.param("top", Kind.DUPLICATE, id="a second object for a resource"),
        pytest.param("member-7", Kind.ORPHAN, id="an object for a resource that has gone"),
    ],
)
def test_an_object_that_is_not_listed(slot, kind):
    living = objects() | {"extra": replace(objects()["top"], id="extra", slot=slot)}
    assert found("create", View(CREATED, "", "0", list(objects())), living) == [(kind, "extra")]


def test_a_listed_object_that_the_cloud_lacks():
    living = {key: value for key, value in objects().items() if key != "top"}
    assert found("create", View(CREATED, "", "0", list(objects())), living) == [(Kind.MISSING, "top")]


@pytest.mark.parametrize(
    ("change", "is_wrong"),
    [
        pytest.param({"labels": ["old"]}, True, id="never updated"),
        pytest.param({"image": "old"}, True, id="never replaced"),
        pytest.param({"uses": "another base"}, True, id="uses the wrong object"),
        pytest.param({"labels": ["first", "old"]}, False, id="a late write is a known limit"),
    ],
)
def test_a_listed_object_must_be_as_the_template_says(change, is_wrong):
    living = objects() | {"member-0": replace(objects()["member-0"], **change)}
    assert found("create", View(CREATED, "", "0", list(living)), living) == [(Kind.WRONG, "shop/member-0")] * is_wrong


def test_a_complete_stack_must_list_an_object_for_each_resource():
    living = {key: value for key, value in objects().items() if key != "top"}
    assert found("create", View(CREATED, "", "0", list(living)), living) == [(Kind.WRONG, "shop/top")]


def test_the_rollback_of_a_create_must_leave_nothing():
    view = View(ROLLED_BACK, Request("0", "CREATE", fails=True).flaw, "0")
    assert found("create*", view, {}) == []
    assert found("create*", replace(view, objects=["base"]), {"base": objects()["base"]}) == [(Kind.WRONG, "shop/base")]


def test_the_cloud_makes_an_object_for_each_create_and_keeps_one_that_is_in_use():
    ledger, fields = Ledger(), dict.fromkeys(("stack", "slot", "image", "uses", "flaw", "label"), "")
    first, second = (ledger.create(fields | {"token": "same"}, seconds=0) for _ in range(2))
    user = ledger.create(fields | {"token": "other", "uses": first}, seconds=0)
    assert (ledger.find("same"), ledger.totals()) == ([first, second], (3, 1))
    with pytest.raises(Refused, match="in use"):
        ledger.delete(first, seconds=0)
    for object_id in (user, first):
        ledger.delete(object_id, seconds=0)
    assert list(ledger.living()) == [second]
