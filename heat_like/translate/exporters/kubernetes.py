"""The export to a stream of manifests, in the order in which to apply them."""

from heat_like.template.evaluator.function import BadValue
from heat_like.template.problems import Problem, Report
from heat_like.translate.exporters.contract import Exporter, Request
from heat_like.translate.exporters.writing import as_yaml, comment
from heat_like.translate.mapping.lowering import lowered
from heat_like.translate.steps import Operation, Resource, Translation
from heat_like.translate.values import Attribute, Expression, Input, Secret, Value, rewritten, simplified

_ELSEWHERE = "The configuration tool ansible takes it, and so does `heat-like stack create --provider kubernetes`."


class Kubernetes(Exporter):
    providers = ("kubernetes",)
    can_delete = True

    def export(self, translation: Translation, request: Request, report: Report) -> str:
        translation, manifests = lowered(translation, "a manifest", report), []
        report.raise_errors()
        for step in translation.steps.values():
            if isinstance(step, Operation):
                report.error(step.problem(f"a manifest cannot express {step.label}", hint=_ELSEWHERE))
            elif isinstance(step, Resource):
                try:
                    manifests.append(_plain(step.arguments["manifest"], translation))
                except BadValue as error:
                    report.error(step.problem(f"a manifest cannot hold {error.describe(False)}", hint=_ELSEWHERE))
        for name, output in () if request.deletes else translation.outputs.items():
            message = f'manifests have no outputs, so "{name}" is left out'
            report.warn(Problem(message, output.where, hint=_ELSEWHERE, on_key=True))
        verb, ordered = ("delete", manifests[::-1]) if request.deletes else ("apply", manifests)
        head = comment([f"The cluster {request.cluster_name}, for kubectl {verb} -f."])
        return head + "---\n".join(map(as_yaml, ordered))

    def command(self, path: str, request: Request) -> list[str]:
        return ["kubectl", *(("delete", "--ignore-not-found") if request.deletes else ("apply",)), "-f", path]


def _plain(value: Value, translation: Translation) -> Value:
    """Raises BadValue."""

    def rewrite(part: Expression) -> Value:
        if isinstance(part, Input):
            if (variable := translation.inputs[part.name]).is_hidden:
                raise BadValue("the hidden input {}", part.name)
            if not variable.has_value:
                raise BadValue("the input {} without a value: give it with --parameter", part.name)
            return variable.value
        if isinstance(part, Attribute):
            raise BadValue("what only the running {} can tell", part.step)
        return part.value if isinstance(part, Secret) else part

    return simplified(rewritten(value, rewrite))
