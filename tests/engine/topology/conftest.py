import textwrap

import pytest

from heat_like.settings import Settings, Tosca
from tests.support import tosca

# Each operation notes its line. It fails while a file of that name is in `broken`, and waits while one is in `held`.
SCRIPT = """
echo "$who $op${say:+ $say}" >> FOLDER/trace
while [ -e "FOLDER/held/$who $op" ]; do sleep 0.01; done
if [ -e "FOLDER/broken/$who $op" ]; then echo "it broke on $say" >&2; exit 3; fi
made="made by $who"
"""
NODE = ("create", "configure", "start", "stop", "delete")
LINK = ("pre_configure_source", "pre_configure_target", "add_target", "add_source", "remove_target")


def operations(names):
    return {name: {"implementation": "op.sh", "inputs": {"op": name}} for name in names}


TYPES = tosca(f"""
interface_types:
  Care: {{operations: {operations(["backup", "alert"])}}}
relationship_types:
  Link:
    derived_from: DependsOn
    interfaces:
      Configure:
        inputs: {{who: {{get_attribute: [SELF, tosca_id]}}}}
        operations: {operations(LINK)}
node_types:
  Quiet:
    properties: {{say: {{required: false}}}}
    attributes: {{made: {{type: string, default: nothing}}}}
    capabilities: {{scalable: Scalable, host: Container}}
    requirements:
      - host: {{capability: Container, relationship: HostedOn, occurrences: [0, 1]}}
      - link: {{capability: Node, relationship: Link, occurrences: [0, UNBOUNDED]}}
    interfaces:
      Standard: &named
        inputs:
          who: {{get_attribute: [SELF, tosca_id]}}
          say: {{get_property: [SELF, say]}}
      Care: {{type: Care, <<: *named}}
  Short:
    derived_from: Quiet
    interfaces:
      Standard:
        operations:
          create: {{implementation: op.sh, inputs: {{op: create}}, outputs: {{made: [SELF, made]}}}}
          delete: {{implementation: op.sh, inputs: {{op: delete}}}}
  Full:
    derived_from: Short
    interfaces: {{Standard: {{operations: {operations(NODE)}}}}}
""")


class Site:
    """Deploys topologies whose operations leave a trace. `source` is what a request for one brings."""

    def __init__(self, engine, folder):
        self.engine, self.folder, self._read = engine, folder, 0
        self.files = {"types.yaml": TYPES, "op.sh": SCRIPT.replace("FOLDER", str(folder))}
        for name in ("held", "broken"):
            (folder / name).mkdir()
        (folder / "trace").touch()

    def source(self, topology, imports=(), **files):
        indented = textwrap.indent(textwrap.dedent(topology), "  ")
        template = tosca(f"imports: {['types.yaml', *imports]}\ntopology_template:\n") + indented
        return {"template": template, "files": self.files | files}

    def create(self, topology, options=None, **source):
        return self.engine.create(options=options, **self.source(topology), **source)

    def update(self, topology, options=None, **source):
        return self.engine.update(options=options, **self.source(topology), **source)

    def run(self, **task):
        """Gives the reason of its last event."""
        self.engine.client.run_on_stack(self.engine.id, task)
        self.engine.wait()
        last = self.engine.events()[-1]
        return f"{last['resource_status']}: {last['resource_status_reason']}"

    def lines(self):
        return (self.folder / "trace").read_text().splitlines()

    def trace(self):
        """What has run since the last look."""
        lines, self._read = self.lines()[self._read :], len(self.lines())
        return lines

    def set(self, kind, line, is_on=True):
        (self.folder / kind / line).touch() if is_on else (self.folder / kind / line).unlink()


@pytest.fixture
def site(start_engine, tmp_path):
    """With one worker, so that the order is fixed."""
    return Site(start_engine(settings=Settings(tosca=Tosca(workers=1))), tmp_path)
