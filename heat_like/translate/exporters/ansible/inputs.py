"""A template's inputs as variables of the play, which `-e` overrides."""

from heat_like.translate.exporters.ansible.context import Context
from heat_like.translate.exporters.ansible.document import Task, braced, check, task
from heat_like.translate.steps import Variable

# A JSON object of the hidden inputs, by their names in the template.
HIDDEN_INPUTS = "HEAT_LIKE_HIDDEN_INPUTS"

# `-e name=value` gives text. For each kind: what it must be, the test of that, and the value.
_KINDS = {
    "number": (
        "a number",
        "X | string is match('-?[0-9]+([.][0-9]+)?([eE][+-]?[0-9]+)?$')",
        "X if X is not string else X | int if X is match('-?[0-9]+$') else X | float",
    ),
    "boolean": (
        "true or false",
        "X | string | lower in ['true', 'false', 'yes', 'no']",
        "X | string | lower in ['true', 'yes']",
    ),
    "json": ("", "", "X | from_yaml if X is string and X[:1] in ['[', '{'] else X"),
    "string": ("", "", "X | string"),
}


class Inputs:
    def __init__(self, context: Context) -> None:
        self._context, self._inputs = context, context.translation.inputs
        kept = {name for name in self._inputs if context.names.keep(name)}
        self._names = {name: name if name in kept else context.names.make(f"input_{name}") for name in self._inputs}

    @property
    def _needed(self) -> dict[str, Variable]:
        """Once all steps are written. Deleting takes those that creating has recorded, which are not the hidden."""
        if not self._context.request.deletes:
            return self._inputs
        return {
            name: one
            for name, one in self._inputs.items()
            if one.is_hidden and name in self._context.expressions.inputs
        }

    @property
    def defaults(self) -> dict[str, object]:
        return {
            self._names[name]: one.value for name, one in self._needed.items() if one.has_value and not one.is_hidden
        }

    @property
    def comment(self) -> list[str]:
        lines = ["", "Inputs, to give with -e:"] if self._needed else []
        for name, one in self._needed.items():
            notes = [f'the input "{name}"'] if self._names[name] != name else []
            notes += [f"hidden, and also read from ${HIDDEN_INPUTS}"] if one.is_hidden else []
            notes += [] if one.has_value or one.is_hidden else ["required"]
            remark = f" ({'; '.join(notes)})" if notes else ""
            lines.append(f"  {self._names[name]}{remark}: {one.description}".removesuffix(": "))
        if fixed := self._context.translation.fixed_inputs:
            lines += ["", f"Fixed when this was translated, so that -e cannot change them: {', '.join(fixed)}"]
        return lines

    def reading(self) -> list[Task]:
        context, of = self._context, self._context.expressions.of
        tasks, values = [], {False: list[str](), True: list[str]()}
        for name, one in self._needed.items():
            given = variable = self._names[name]
            if one.is_hidden:
                text = f"lookup('ansible.builtin.env', '{HIDDEN_INPUTS}')"
                context.variables["hl_environment"] = braced(f"{text} | from_json if {text} else {{}}")
                given = (
                    f"({variable} if {variable} is defined else {context.expressions.member('hl_environment', name)})"
                )
            noun, test, converted = _KINDS.get(one.kind, ("", "", "X"))
            conditions = [f"{given} is defined"] * (one.is_hidden or not one.has_value)
            conditions += [f"({given} is none or {test.replace('X', given)})"] if test else []
            if conditions:
                message = of(f'the input "{name}" needs {noun or "a value"}: give it with -e {variable}=...')
                tasks.append(check(f"Check the input {name}", " and ".join(conditions), message))
            values[one.is_hidden].append(f"{of(name)}: none if {given} is none else ({converted.replace('X', given)})")
        facts = {
            "hl_inputs": braced(f"{{{', '.join(values[False])}}}"),
            "hl_hidden": braced(f"{{{', '.join(values[True])}}}"),
        }
        if context.request.deletes:
            usual = {name: one.value for name, one in self._inputs.items() if not one.is_hidden}
            facts["hl_inputs"] = braced(f"{of(usual)} | combine(hl_saved.inputs | default({{}}))")
        return [*tasks, task("Read the inputs", "set_fact", facts, no_log=bool(values[True]) or None)]
