"""Random updates, failures, interruptions and restarts leave nothing behind."""

import json
import os
import random
import time
from contextlib import suppress

from heat_like.errors import HeatLikeError
from tests.servers import seeds_in_turn

NAMES = "abcd"
# A node is a file. It can be made only while those that it needs are there, and removed only once none needs it.
CREATE = """
cd FOLDER/world; test ! -e "../broken/$who" || exit 3
for other in $needs; do test -e "$other" || echo "$who lacks $other" >> ../trace; done
test ! -e "$who" || test "$(cat "$who")" = "$needs/$version" || echo "$who was made over its old self" >> ../trace
echo "$needs/$version" > "$who.new"; mv "$who.new" "$who"
"""
DELETE = """
cd FOLDER/world; test ! -e "../broken/$who" || exit 3
rm -f "$who" "$who.new"; ! grep -ls "$who.*/" ? >> ../trace
"""


def topology(chance):
    names, nodes = chance.sample(NAMES, chance.randint(1, len(NAMES))), {}
    for name in names:
        needs = [other for other in nodes if chance.random() < 0.4]
        inputs = {"who": name, "needs": " ".join(needs), "version": chance.randint(1, 2)}
        nodes[name] = {
            "type": "Root",
            "requirements": [{"dependency": other} for other in needs],
            "interfaces": {"Standard": {"inputs": inputs, "create": "create.sh", "delete": "delete.sh"}},
        }
    return nodes


@seeds_in_turn(int(os.environ.get("HEAT_LIKE_TEST_HISTORIES", "18")) // 3)
def test_a_history_ends_as_its_last_request_says(site, start_engine, seed):
    chance, world = random.Random(seed), site.folder / "world"
    world.mkdir()
    site.files |= {
        name: text.replace("FOLDER", str(site.folder)) for name, text in (("create.sh", CREATE), ("delete.sh", DELETE))
    }
    site.engine = start_engine()
    site.create("{}", {"disable_rollback": seed % 2 == 0})
    for _ in range(6):
        site.set("broken", broken := chance.choice(NAMES * 2 + "wxyz" * 3))
        site.engine.client.update_stack(site.engine.id, site.source(json.dumps({"node_templates": topology(chance)})))
        time.sleep(chance.random() * 0.1)
        if (event := chance.choice(["wait", "wait", "restart", "cancel", "supersede"])) == "restart":
            site.engine.stop()
            stack_id, site.engine = site.engine.id, start_engine(is_server=True)
            site.engine.id = stack_id
        elif event == "cancel":
            with suppress(HeatLikeError):  # it has ended
                site.engine.client.cancel_stack(site.engine.id, chance.random() < 0.5)
        if event != "supersede":
            site.engine.wait()
        site.set("broken", broken, False)
    site.engine.wait()
    last = topology(chance)
    assert site.update(json.dumps({"node_templates": last})) == "UPDATE_COMPLETE", site.engine.reason()
    wanted = {
        name: "{needs}/{version}\n".format(**node["interfaces"]["Standard"]["inputs"]) for name, node in last.items()
    }
    assert {path.name: path.read_text() for path in world.iterdir()} == wanted
    assert site.engine.delete() == "DELETE_COMPLETE"
    assert (list(world.iterdir()), site.trace()) == ([], [])
