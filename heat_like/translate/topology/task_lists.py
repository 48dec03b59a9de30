"""Tells a list of Ansible tasks, as Clouni runs, from a playbook."""

from functools import lru_cache

import yaml

from heat_like.template.loading.source import Source, Span, Where
from heat_like.template.problems import Problem
from heat_like.template.tosca.files.packing import unpack_file

_PLAY_KEYS = {"hosts", "import_playbook", "ansible.builtin.import_playbook"}


@lru_cache(maxsize=64)
def is_task_list(name: str, packed: str) -> bool | Problem:
    """It is only parsed, since its tags and its templates are Ansible's business."""
    try:
        content = unpack_file(packed)[0]
    except ValueError:  # running it reports that
        return False
    where = Where(Source(name, content.decode(errors="replace")))
    try:
        # libyaml builds a tree by recursion in C, which deep nesting would crash.
        top = yaml.compose(content, yaml.SafeLoader)
    except (yaml.YAMLError, RecursionError) as error:
        mark, cause = getattr(error, "problem_mark", None), getattr(error, "problem", None) or "it cannot be read"
        span = Span(mark.line, mark.column) if mark else Span(0, 0)
        return Problem(f"this file is no YAML: {cause}", where, span=span, secret=True)
    if top is not None and not (isinstance(top, yaml.SequenceNode) and all(one.id == "mapping" for one in top.value)):
        message = "an implementation in YAML must be a list of tasks or of plays"
        return Problem(message, where, span=Span(top.start_mark.line, 0), secret=True)
    keys = (name.value for item in (top.value if top else ()) for name, _ in item.value if name.id == "scalar")
    return _PLAY_KEYS.isdisjoint(keys)
