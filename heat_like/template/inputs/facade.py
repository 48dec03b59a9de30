"""What a nested stack can read of the resource that it stands behind."""

from typing import Any, ClassVar

from heat_like.template.evaluator.evaluation import UNKNOWN, Evaluation, holds_unknown
from heat_like.template.evaluator.function import BadValue, Function, form_of


class ResourceFacade(Function):
    """The metadata, deletion policy or update policy of the resource that this template implements."""

    fields: ClassVar[dict[str, str]] = {name: name for name in ("metadata", "deletion_policy", "update_policy")}

    def check(self) -> None:
        if (form := form_of(self.arguments)) is not UNKNOWN:
            self._field(form)

    def call(self, arguments: Any, evaluation: Evaluation) -> Any:
        bindings = evaluation.scope.bindings
        if bindings.facade is None:
            if evaluation.scope.identity.id is UNKNOWN:  # checked on its own, it may well be nested later
                return evaluation.unknown()
            raise BadValue("only a nested stack has a parent resource")
        value = bindings.facade[self._field(arguments)]
        return evaluation.read(UNKNOWN if holds_unknown(value) else value, bindings.facade_hidden)

    def _field(self, name: Any) -> str:
        if not isinstance(name, str) or name not in self.fields:
            raise BadValue(f"it takes one of: {', '.join(self.fields)}")
        return self.fields[name]
