"""The life that every type must get through."""

import json
import os
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from heat_like.engine.stacks.runtime import Runtime
from heat_like.engine.stacks.tree import Tree
from heat_like.engine.workers.visit import step_of, visit
from heat_like.errors import HeatLikeError
from heat_like.records import COMPLETE, DELETE, FINISHED, Intent, Order, Outcome
from heat_like.resources.connector import patiently
from heat_like.resources.installed import load_type
from heat_like.rpc.client import Client
from tests.support import REPOSITORY, wait_for


def run_contract(case, cloud, start_engine):
    """The working folder is the test's own, and the environment leads to the cloud."""
    before, name = cloud.listing(), f"s{cloud.unique}"
    created, updated = (filled(case.properties | changes, cloud) for changes in ({}, case.changes))
    killed = create_and_die(name, template_of(case, created, cloud), cloud)
    engine = start_engine()
    engine.client = Client(engine.transport, "default")
    try:
        assert killed.returncode == -signal.SIGKILL, killed.stderr
        engine.id = engine.client.find_stack(name)["id"]
        assert found_by_token(engine) in ([killed.stdout.strip()], None)
        engine.client.continue_stack(name)
        expect(engine, engine.wait(), "CREATE_COMPLETE", case, cloud, created)
        assert (first_id := engine.ids()["it"]) == killed.stdout.strip(), "the object was made again"
        attributes_can_be_read(engine)

        expect(engine, engine.update(template_of(case, updated, cloud)), "UPDATE_COMPLETE", case, cloud, updated)
        assert case.is_replaced or engine.ids()["it"] == first_id, "the update replaced it"

        case.tamper(cloud, tampered_id := engine.ids()["it"])
        drift = wait_for(lambda: drift_of(engine).get("it"), 60)
        assert drift["drift_status"] == ("MODIFIED" if case.drifted else "DELETED"), drift
        if case.drifted:
            assert any(one["property"].startswith(case.drifted) for one in drift["differences"]), drift
        status = engine.update(options={"existing": True, "converge": True})
        expect(engine, status, "UPDATE_COMPLETE", case, cloud, updated)
        assert not case.drifted or case.is_replaced or engine.ids()["it"] == tampered_id, "the repair replaced it"
        assert engine.act("CHECK") == "CHECK_COMPLETE", engine.reason()

        again = deletion_of_it(engine)
        assert engine.delete() == "DELETE_COMPLETE", engine.reason()
        wait_for(lambda: visit(again, engine.settings) is None and again.state == FINISHED, 60)
        assert again.outcome.error is None, "deleting what is gone must succeed"
    finally:
        with suppress(HeatLikeError):
            engine.id = engine.client.delete_stack(name)["id"]
            engine.wait()
    assert cloud.listing() == before


def filled(value, cloud):
    return json.loads(json.dumps(value).replace("{unique}", cloud.unique))


def template_of(case, properties, cloud):
    resources = filled(case.around, cloud) | {"it": {"type": case.type_name, "properties": properties}}
    return json.dumps({"heat_template_version": "wallaby", "resources": resources}, indent=1)


def create_and_die(name, template, cloud):
    Path("case.yaml").write_text(template)
    arguments = ["stack", "create", name, "-t", "case.yaml", "--provider", cloud.provider]
    command, environment = [sys.executable, "-m", "tests.clouds.dying"], os.environ | {"PYTHONPATH": str(REPOSITORY)}
    return subprocess.run([*command, *arguments], env=environment, capture_output=True, text=True, timeout=600)


def found_by_token(engine):
    """None if the step had committed something before, in which case it does not depend on `find`."""
    with engine.node.store.read() as rows:
        [intent] = [intent for intent in rows.intents(engine.id) if intent.order.name == "it"]
    assert intent.outcome.physical_id is None
    if intent.outcome.is_started:
        return None
    kind = load_type(intent.order.implementation)
    return patiently(kind.connector, lambda: kind.find(step_of(intent, kind, engine.settings)))


def expect(engine, status, wanted, case, cloud, properties):
    assert status == wanted, engine.reason()
    assert drift_of(engine) == {}
    if case.verify:
        case.verify(cloud, engine.ids()["it"], properties)


def drift_of(engine):
    """By path, of the resources that are not as their stack has them. `it` must be one that can be read back."""
    pages = [engine.client.show_drift(engine.id)]
    while pages[-1]["marker"]:
        pages.append(engine.client.show_drift(engine.id, pages[-1]["marker"]))
    found = {"/".join(one["path"]): one for page in pages for one in page["resources"]}
    return {
        path: one
        for path, one in found.items()
        if one["drift_status"] != "IN_SYNC" and (path == "it" or one["drift_status"] != "NOT_CHECKED")
    }


def runtime_and_it(engine):
    with engine.node.store.read() as rows:
        (tree := Tree(rows.root(engine.id))).load(rows)
    return Runtime(tree, engine.node.store, engine.settings), tree.current(tree.root, "it")


def attributes_can_be_read(engine):
    runtime, copy = runtime_and_it(engine)
    view = runtime.view(runtime.tree.root)
    json.dumps([view.attribute("it", [name]) for name in load_type(copy.implementation).attributes])
    assert view.reference("it")[0]


def deletion_of_it(engine):
    runtime, copy = runtime_and_it(engine)
    step, login = runtime.step_of(copy), runtime.tree.root.login(load_type(copy.implementation).connector)
    resting = [copy.action, COMPLETE, ""]
    order = Order(copy.implementation, "it", step.physical_name, "", step.properties, False, None, False, [], resting)
    order.login, order.stack_id = login, copy.stack_id
    return Intent("again", engine.id, copy.id, DELETE, order, Outcome(copy.physical_id, step.data), attempts=1)
