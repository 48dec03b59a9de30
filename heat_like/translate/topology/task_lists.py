"""Tells a list of Ansible tasks, as Clouni runs, from a playbook."""

import yaml

from heat_like.template.problems import Problem
from heat_like.template.source import Source, Span, Where
from heat_like.template.tosca.operations import Call
from heat_like.template.tosca.packing import unpack_file
from heat_like.translate.topology.reading import Reader

_PLAY_KEYS = {"hosts", "import_playbook", "ansible.builtin.import_playbook"}


def is_task_list(call: Call, reader: Reader) -> bool:
    """It is only parsed, since its tags and its templates are Ansible's business."""
    key = call.files[call.primary]
    try:
        content = unpack_file(reader.topology.static.scope.surroundings.files[key])[0]
    except ValueError:  # running it reports that
        return False
    source = Source(key, content.decode(errors="replace"))
    try:
        # libyaml builds a tree by recursion in C, which deep nesting would crash.
        top = yaml.compose(content, yaml.SafeLoader)
    except (yaml.YAMLError, RecursionError) as error:
        mark, cause = getattr(error, "problem_mark", None), getattr(error, "problem", None) or "it cannot be read"
        span = Span(mark.line, mark.column) if mark else Span(0, 0)
        reader.report.error(Problem(f"this file is no YAML: {cause}", Where(source), span=span, secret=True))
        return False
    if top is not None and not (isinstance(top, yaml.SequenceNode) and all(one.id == "mapping" for one in top.value)):
        message = "an implementation in YAML must be a list of tasks or of plays"
        reader.report.error(Problem(message, Where(source), span=Span(top.start_mark.line, 0), secret=True))
        return False
    return not any(str(name.value) in _PLAY_KEYS for item in (top.value if top else ()) for name, _ in item.value)
