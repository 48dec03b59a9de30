"""What all parts of one playbook share."""

import re
from typing import Any

from heat_like.template.graph import components
from heat_like.translate.exporters.ansible.catalog import filled, load_catalog
from heat_like.translate.exporters.ansible.document import Template
from heat_like.translate.exporters.ansible.expressions import Expressions
from heat_like.translate.exporters.ansible.names import Names
from heat_like.translate.exporters.contract import Request
from heat_like.translate.steps import Operation, Resource, Step, Translation
from heat_like.translate.values import Attribute, Input, Jinja, Secret, Value, parts


class Context:
    """`variables` gathers those of the play. `registered` has the nodes whose result some Jinja reads."""

    def __init__(self, translation: Translation, request: Request) -> None:
        self.translation, self.request, self.steps = translation, request, translation.steps
        self.catalog, self.names = load_catalog(translation.provider), Names()
        self.expressions = Expressions(translation, request.public_key_path)
        self.variables: dict[str, Any] = {}
        self._named = {name: self._nodes_in(step.values) for name, step in self.steps.items()}
        named = dict.fromkeys(node for nodes in self._named.values() for node in nodes)
        self.registered = {node for node in named if self.names.keep(node)}
        self._hidden: set[str] = set()
        self.waves = self._in_waves()
        for step in (step for wave in self.waves for step in wave):
            if self.is_hidden(step.values):
                self._hidden.add(step.name)
        # For the tasks that handle all records at once.
        self.no_log = bool(self._hidden) or None

    def is_hidden(self, value: Value) -> bool:
        for part in parts(value):
            if isinstance(part, Secret) or (isinstance(part, Input) and self.translation.inputs[part.name].is_hidden):
                return True
            if isinstance(part, Attribute) and part.step in self._hidden and self._returns(part):
                return True
        return any(word in self._hidden or self._is_hidden_input(word) for word in _words(value))

    def hides(self, step: Step) -> bool | None:
        """The `no_log` of its tasks."""
        return step.name in self._hidden or None

    def connection(self, step: Step) -> dict[str, Any]:
        """The arguments that say which cloud a node is in, for all modules that deal with it."""
        resource = self.steps.get(step.node)
        given = resource.arguments if isinstance(resource, Resource) else {}
        return self.expressions.arguments({name: given[name] for name in self.catalog.connection if name in given})

    def _returns(self, attribute: Attribute) -> bool:
        return isinstance(self.steps[attribute.step], Operation)

    def _is_hidden_input(self, name: str) -> bool:
        return name in self.translation.inputs and self.translation.inputs[name].is_hidden

    def _nodes_in(self, value: Value) -> list[str]:
        return [
            word for word in _words(value) if isinstance(step := self.steps.get(word), Resource) and step.node == word
        ]

    def _in_waves(self) -> list[list[Step]]:
        """A step comes after all that it needs, and after what its Jinja names, unless that makes a circle."""
        wished = {name: [*step.needs, *self._named[name]] for name, step in self.steps.items()}
        circle_of = {name: names[0] for names in components(wished) for name in names}
        needs = {
            name: [*step.needs, *(other for other in self._named[name] if circle_of[other] != circle_of[name])]
            for name, step in self.steps.items()
        }
        depths: dict[str, int] = {}
        for (name,) in components(needs):
            depths[name] = max((depths[other] + 1 for other in needs[name]), default=0)
        waves: list[list[Step]] = [[] for _ in set(depths.values())]
        for name, step in self.steps.items():
            waves[depths[name]].append(step)
        return waves


def _words(value: Value) -> list[str]:
    """Those that may be variables in its Jinja."""
    texts = (part.text for part in parts(value) if isinstance(part, Jinja))
    code = (piece for text in texts for piece in re.findall(r"\{[{%](.*?)[%}]\}", text, re.DOTALL))
    return [word for piece in code for word in re.findall(r"(?<![\w.])\w+", piece)]


def templates(data: Any, **expressions: str) -> Any:
    """Data from the catalog, all of whose text is Jinja."""
    if isinstance(data, dict):
        return {key: templates(item, **expressions) for key, item in data.items()}
    if isinstance(data, list):
        return [templates(item, **expressions) for item in data]
    return Template(filled(data, **expressions) if expressions else data) if isinstance(data, str) else data
