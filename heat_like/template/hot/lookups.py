"""HOT's functions that read what a stack was given."""

from typing import Any, ClassVar

from heat_like.template.evaluator.evaluation import UNKNOWN, Evaluation
from heat_like.template.evaluator.function import BadValue, Function
from heat_like.template.evaluator.references import check_path
from heat_like.template.loading import files
from heat_like.template.problems import INVALID, type_name


class GetParam(Function):
    """A parameter's name, or `[name, key or index, ...]`. A path that leads nowhere gives empty text."""

    kind_when_missing: ClassVar[str] = INVALID
    walks_arguments = False

    def call(self, arguments: Any, evaluation: Evaluation) -> Any:
        name, *path = arguments if isinstance(arguments, list) and arguments else [arguments]
        if not isinstance(name, str):
            raise BadValue("it takes a parameter's name, or a list that starts with one")
        scope = evaluation.scope
        if name not in scope.parameters:
            raise BadValue("there is no parameter named {}", name, near=scope.parameters, kind=self.kind_when_missing)
        value = evaluation.read(scope.parameters[name], name in scope.bindings.hidden)
        if value is UNKNOWN:
            return value
        try:
            check_path(path)
            for step in path:
                value = value[step if isinstance(value, dict) else int(step)]
        except (BadValue, LookupError, TypeError, ValueError):
            return ""
        return value


class ConditionParam(GetParam):
    """A parameter's name, or `[name, key or index, ...]`."""

    kind_when_missing = "UserParameterMissing"


class GetFile(Function):
    """A function for including a file inline."""

    # The API lists that sentence, and Heat's conformance tests compare it word for word.

    def call(self, arguments: Any, evaluation: Evaluation) -> Any:
        if not isinstance(arguments, str):
            raise BadValue(f"it takes a file's name, not {type_name(arguments)}")
        contents = evaluation.scope.surroundings.files
        if (key := files.find(contents, self.where.source.name, arguments)) is None:
            raise BadValue("there is no file {}", arguments)
        return contents[key]
