"""Outputs that a stack offers to the other stacks of its project."""

from heat_like.engine.runs.operation import Operation
from heat_like.engine.runs.walk import StepFailure
from heat_like.records import Export
from heat_like.template.blueprint import fold_output
from heat_like.template.evaluator.evaluation import resolve
from heat_like.template.loading.source import Where

_LONGEST_NAME = 255


def evaluate_exports(operation: Operation, *, had_any: bool) -> list[Export]:
    """The tree's exports. None may take another stack's name, or change while another stack imports it."""
    root, exports, places = operation.ledger.root, {}, {}
    for opened in operation.opened.values():
        scope = opened.plan.scope
        for name in opened.view.output_names():
            definition = scope.definitions.outputs[name]
            if definition.export is None or (tree := fold_output(definition, scope).export) is None:
                continue
            export_name, is_hidden = resolve(tree, scope, opened.view)
            if is_hidden or not isinstance(export_name, str) or not 0 < len(export_name) <= _LONGEST_NAME:
                fault = f"must be 1 to {_LONGEST_NAME} characters of text that is not hidden"
                raise _refusal(operation, f'The export name of output "{name}" {fault}', definition.where)
            if export_name in exports:
                raise _refusal(operation, f'Two outputs export "{export_name}"', definition.where)
            places[export_name] = definition.where
            exports[export_name] = Export(export_name, *opened.view.output(name), root.id)
    if not (exports or had_any):
        return []
    with operation.runtime.store.read() as rows:
        for name in exports:
            if (other := rows.export(root.project, name)) and other.root_id != root.id:
                raise _refusal(operation, f'Another stack already exports "{name}"', places[name])
        if before := {export.name: export.value for export in rows.exports_of(root.id)}:
            for name, importer in rows.importers(root).items():
                if name not in exports or exports[name].value != before[name]:
                    reason = f'The export "{name}" cannot change or go while the stack {importer} imports it'
                    raise _refusal(operation, reason, places.get(name))
    return list(exports.values())


def _refusal(operation: Operation, reason: str, where: Where | None) -> StepFailure:
    operation.causes.note_stack(reason, where)
    return StepFailure(f"{reason} ({where.file_and_line})" if where else reason)
