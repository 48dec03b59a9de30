"""The inputs of a translation. One stays a variable of the export, unless the translation depends on its value."""

import re
from collections.abc import Iterable
from typing import Any

from heat_like.template.evaluator.function import BadValue
from heat_like.template.problems import Problem, Report
from heat_like.translate.steps import Step, Translation, Variable, pace
from heat_like.translate.values import Call, Expression, Input, Jinja, Secret, Value, parts, rewritten, simplified


class Settler:
    """Gives an input its value where a decision needs it, and notes it as `fixed`."""

    def __init__(self, variables: dict[str, Variable], fixed: Iterable[str] = ()) -> None:
        self.variables, self.fixed = variables, dict.fromkeys(fixed)

    def settle(self, value: Value) -> Any:
        """The plain data that a value stands for; in a check, parts may be unknown. Raises BadValue."""
        for part in parts(value):
            if isinstance(part, Secret) or (isinstance(part, Input) and self.variables[part.name].is_hidden):
                raise BadValue("the translation depends on it, so it cannot be hidden")
            if isinstance(part, Input):
                if not self.variables[part.name].has_value:
                    raise BadValue("the translation depends on the input {}: give it with --parameter", part.name)
                self.fixed[part.name] = None
            elif not isinstance(part, Call):
                raise BadValue("the translation depends on it, so it must be known before anything runs")
        return self._with_fixed(value)

    def kind_of(self, value: Value) -> str | None:
        return self.variables[value.name].kind if isinstance(value, Input) else None

    def finish(self, translation: Translation, report: Report) -> Translation:
        """Put in the inputs that are fixed, and list the others."""
        for step in translation.steps.values():
            self._finish_step(step, report)
        for name, output in translation.outputs.items():
            try:
                translation.outputs[name] = output._replace(value=self._with_fixed(output.value))
            except BadValue as error:
                report.error(error.problem(f'the output "{name}"', output.where, False))
        values = [[step.values for step in translation.steps.values()], [o.value for o in translation.outputs.values()]]
        used = {part.name for part in parts(values) if isinstance(part, Input)}
        # As in Clouni, Jinja can name an input.
        used |= {word for part in parts(values) if isinstance(part, Jinja) for word in re.findall(r"\w+", part.text)}
        translation.inputs = {name: variable for name, variable in self.variables.items() if name in used}
        translation.fixed_inputs = sorted(self.fixed)
        return translation

    def _finish_step(self, step: Step, report: Report) -> None:
        pace()
        for name in step.value_fields:
            try:
                setattr(step, name, self._with_fixed(getattr(step, name)))
            except BadValue as error:
                report.error(Problem(f'the node "{step.node}": {error.describe(False)}', step.where, on_key=True))

    def _with_fixed(self, value: Value) -> Value:
        def rewrite(part: Expression) -> Value:
            return self.variables[part.name].value if isinstance(part, Input) and part.name in self.fixed else part

        return simplified(rewritten(value, rewrite))
