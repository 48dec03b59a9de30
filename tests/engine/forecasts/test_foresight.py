"""An update never does what its plan did not foresee, and does all that the plan was certain of."""

import itertools
import json
import os
import re

import pytest
from hypothesis import HealthCheck, Phase, given, note, settings
from hypothesis import strategies as st

from heat_like.db import tables
from heat_like.errors import HeatLikeError
from heat_like.secrecy import MASK
from tests.engine.forecasts import drafts
from tests.engine.steps.test_observation import disks  # noqa: F401

EXAMPLES = int(os.environ.get("HEAT_LIKE_TEST_PLANS", 8))
# By what a resource does: the certain actions that foresee it, and the uncertain ones.
FORESEEN_BY = {
    "CREATE": ({"create", "replace"}, {"create", "replace", "delete"}),
    "UPDATE": ({"update"}, {"update", "replace", "delete"}),
    "DELETE": ({"replace", "delete"}, {"replace", "delete"}),
}
EVENTS_OF = {"create": "CREATE", "replace": "CREATE", "delete": "DELETE"}
numbers = itertools.count()


@pytest.mark.databases("sqlite")
@pytest.mark.timeout(30 * EXAMPLES + 60)
@pytest.mark.parametrize(
    "language",
    [drafts.Hot, drafts.CloudFormation, drafts.Tosca, pytest.param(drafts.Translated, marks=pytest.mark.slow)],
)
def test_an_update_keeps_to_its_plan(engine, cloud, language):
    @settings(
        max_examples=EXAMPLES,
        derandomize="HEAT_LIKE_TEST_PLANS" not in os.environ,
        database=None,
        deadline=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    @given(st.randoms(use_true_random=True))
    def history(dice):
        cloud.things.clear()
        draft = language(dice)
        note(f"create: {draft.source()['template']}")
        engine.create(name=f"stack{next(numbers)}", **draft.source())
        for _ in range(4):
            is_only_renamed, source = disturb(engine, cloud, draft, dice), draft.source()
            options = {"no_replace": dice.random() > 0.75, "disable_rollback": dice.random() < 0.8}
            options["converge"] = not is_only_renamed and dice.random() > 0.5
            if not is_only_renamed and dice.random() > 0.9:
                source, options["existing"] = {"parameters": source["parameters"]}, True
            note(f"update with {options}: {source.get('template')}")
            calls, rows = len(cloud.calls), rows_of(engine)
            plan = engine.client.plan_stack(engine.id, source, options)
            note(f"plan: {json.dumps(plan)}")
            assert (len(cloud.calls), rows_of(engine)) == (calls, rows)
            assert not re.search("|".join(drafts.SECRETS), json.dumps(plan))
            if is_only_renamed:
                assert {change["action"] for change in plan["resources"]} <= {"update"}
            check_reasons(plan)
            check_update(engine, cloud, source, options, plan)

    history()


def rows_of(engine):
    """As they are stored, of the tree's stacks and resources."""
    with engine.node.store.backend.readers.connect() as connection:
        return [
            connection.execute(table.select().where(table.c.root_id == engine.id)).all()
            for table in (tables.stacks, tables.copies)
        ]


def disturb(engine, cloud, draft, dice):
    """Changes the draft, and maybe the stack. True if a rename is all that an update has to catch up with."""
    is_settled = not engine.client.plan_stack(engine.id, draft.source())["resources"]
    ids, luck = engine.ids(), dice.random()
    readable = sorted(path for path, kind in engine.resources("resource_type").items() if kind == "Test::Disk")
    if luck < 0.25 and draft.parts:
        letter = dice.choice(list(draft.parts))
        try:
            engine.client.rename_resource(engine.id, draft.names[letter], new := f"{letter}{next(numbers)}")
        except HeatLikeError as error:  # an update that was refused or undone has not made it
            assert error.kind == "ResourceNotFound"  # noqa: PT017
            return False
        note(f"rename {draft.names[letter]} to {new}")
        if dice.random() < 0.7:  # or the template keeps the old name
            draft.names[letter] = new
        if dice.random() < 0.6:
            return is_settled
    elif luck > 0.85 and ids:
        note(f"mark {(path := dice.choice(sorted(ids)))}")
        engine.client.mark_resource(*engine.stack_of(path), True)
    elif luck > 0.45 and readable and (thing := cloud.things.get(ids[path := dice.choice(readable)])):
        note(f"meddle with the {(key := dice.choice(['label', 'image']))} of {path}")
        thing[key] = "meddled"
    draft.change()
    return False


def check_reasons(plan):
    """A replacement says what forces it, and an update what changes."""
    holders = {tuple(change["path"][:-1]) for change in plan["resources"]}
    for change in plan["resources"]:
        if change["action"] == "replace":
            assert change["causes"] or any(one["forces_replacement"] for one in change["differences"]), change
        elif change["action"] == "update" and not change["has_unknown_content"]:
            assert change["causes"] or change["differences"] or tuple(change["path"]) in holders, change


def check_update(engine, cloud, source, options, plan):
    things, outputs = {key: dict(thing) for key, thing in cloud.things.items()}, engine.outputs()
    ids = engine.ids()
    is_destructive = any(
        change["is_certain"]
        and (change["action"] == "replace" or (change["action"] == "delete" and not change["is_retained"]))
        for change in plan["resources"]
    )
    try:
        marker = engine.client.update_stack(engine.id, source, options)["event_marker"]
    except HeatLikeError as error:
        assert (options["no_replace"], is_destructive, error.kind) == (True, True, "ResourceActionRestricted")  # noqa: PT017
        return
    assert not (options["no_replace"] and is_destructive)
    status, done = engine.wait(), steps_after(engine, marker)
    note(f"{status}: {engine.reason()}; {done}")
    assert "Error" not in engine.reason()
    for (path, action), kind in done.items():
        assert is_foreseen(plan, path, action, kind) or is_spare(plan, path, ids), (path, action)
    if options["no_replace"]:
        assert things.keys() <= cloud.things.keys()
    if status == "UPDATE_COMPLETE":
        check_certainties(plan, done, ids)
        check_values(plan, things, cloud.things, outputs, engine.outputs())
        after = engine.client.plan_stack(engine.id, source, options)
        assert (after["resources"], after["differences"]) == ([], [])


def steps_after(engine, marker):
    """With their types, up to a rollback. Every nested stack is said to be updated, so that tells nothing."""
    events = engine.client.list_events(engine.id, {"nested_depth": 10, "marker": marker, "with_detail": True})
    events = list(itertools.takewhile(lambda event: not event["resource_status"].startswith("ROLLBACK"), events))
    holders = {tuple(event["path"]) for event in events if event["physical_resource_id"] == event["stack"]["id"]}
    steps = {
        (tuple(event["path"]), event["resource_status"].removesuffix("_IN_PROGRESS")): event["resource_type"]
        for event in events
        if event["resource_status"].endswith("_IN_PROGRESS") and event["physical_resource_id"] != event["stack"]["id"]
    }
    return {(path, action): kind for (path, action), kind in steps.items() if action != "UPDATE" or path not in holders}


def as_planned(path, ids):
    """A new member of a scaling group has no name beforehand."""
    is_new = [re.fullmatch("[0-9a-f]{12}", name) and "/".join(path[: i + 1]) not in ids for i, name in enumerate(path)]
    return ["(new)" if new else re.sub(r"\(new \d\)", "(new)", name) for name, new in zip(path, is_new, strict=True)]


def is_foreseen(plan, path, action, kind):
    for change in plan["resources"]:
        planned = re.sub(r"\(new \d\)", "[0-9a-f]{12}", "/".join(change["path"]))
        if change["has_unknown_content"] and re.match(f"{planned}/", "/".join(path)):
            return True
        # A nested stack goes even if it is retained, and leaves what is in it.
        is_spared = action == "DELETE" and change["is_retained"] and kind in ("Test::Thing", "Test::Disk", "Part")
        is_named = change["action"] in FORESEEN_BY[action][not change["is_certain"]]
        if re.fullmatch(planned, "/".join(path)) and is_named and not is_spared:
            return True
    return False


def is_spare(plan, path, ids):
    """Whether it is, or is in, a new member of a group whose plan allows for spares."""
    groups = (tuple(change["path"]) for change in plan["resources"] if "spare members" in str(change["causes"]))
    return any(path[: len(group)] == group and "/".join(path[: len(group) + 1]) not in ids for group in groups)


def check_certainties(plan, done, ids):
    done = {(*as_planned(path, ids), action) for path, action in done}
    for change in plan["resources"]:
        is_left = change["is_retained"] and change["action"] == "delete"
        if change["is_certain"] and change["action"] in EVENTS_OF and not is_left:
            assert (*as_planned(change["path"], ids), EVENTS_OF[change["action"]]) in done, change


def check_values(plan, things, new_things, outputs, new_outputs):
    """What the plan knew is so, and what it did not name is as it was."""
    changes = {change["physical_resource_id"]: change for change in plan["resources"]}
    is_clear = not any(change["has_unknown_content"] for change in plan["resources"])
    for key, thing in things.items():
        change = changes.get(key, {"action": "", "differences": [], "is_retained": True, "is_certain": True})
        if key in new_things and is_clear and change["action"] in ("", "update"):
            check_fields(change["differences"], "properties", thing, new_things[key])
        elif key not in new_things and is_clear and change["is_certain"]:
            assert not change["is_retained"], change
    check_fields(plan["differences"], "outputs", outputs, new_outputs)


def check_fields(differences, section, old, new):
    for name, value in new.items():
        own = [one for one in differences if re.match(rf"{section}\.{name}\b", one["field"])]
        if not own and not str(old.get(name)).count(": "):  # which is the error of an output
            assert value == old.get(name), name
        for one in own:
            if one["field"] == f"{section}.{name}" and not one["is_unknown"] and one["new"] != MASK:
                assert value == one["new"], one
