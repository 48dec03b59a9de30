"""Upgrades one template, and gives the result only if that is valid and resolves the same."""

from dataclasses import replace

from heat_like.errors import HeatLikeError
from heat_like.plan.checking.offline import check_offline
from heat_like.plan.request.inputs import Inputs
from heat_like.settings import Limits
from heat_like.template.evaluator.evaluation import UNKNOWN
from heat_like.template.inputs.cloud import OPENSTACK
from heat_like.template.problems import LimitExceeded, Problem, Report, TemplateError
from heat_like.template.scope import Bindings, Identity, Scope
from heat_like.template.template import Template, version_class
from heat_like.template.upgrade import sections, tosca
from heat_like.template.upgrade.comparison import Comparison
from heat_like.template.upgrade.context import Upgrade
from heat_like.template.upgrade.traced import is_same
from heat_like.template.upgrade.writer import rewrite
from heat_like.template.versioning.lineage import Version, age, label, lineage, numbers_in


def upgrade_template(inputs: Inputs, version: str, provider: str | None, limits: Limits, report: Report) -> Template:
    """Raises TemplateError with all that stands in the way. `report` gets what the user should still look at."""
    old, version = inputs.template, _spelt_out(version)
    target = version_class(version)
    _check_direction(type(old), target)
    checked = _checked(inputs, provider, limits)
    if target is type(old):
        return old
    upgrade = Upgrade(old, target, version.removeprefix(f"{target.version_key}."), provider or OPENSTACK, report)
    is_tosca, symbolic = old.language == "tosca", _with_unknown_parameters(checked)
    data = (tosca.upgraded_data if is_tosca else sections.upgraded_data)(upgrade, symbolic)
    report.raise_errors()
    new = _written(old, data, limits)
    try:
        rechecked = _checked(replace(inputs, template=new), provider, limits)
    except TemplateError as error:
        raise TemplateError(*(_in_old_text(problem, upgrade, new) for problem in error.problems)) from None
    if is_tosca:
        tosca.compare_topologies(upgrade, symbolic, _with_unknown_parameters(rechecked))
        tosca.compare_topologies(upgrade, checked, rechecked)
    else:
        Comparison(upgrade, new, checked.surroundings).check()
    report.raise_errors()
    return new


def _spelt_out(version: str) -> str:
    """TOSCA's versions can be given as numbers, such as 1.3."""
    by_number = {".".join(map(str, numbers_in(one.version))): one.version for one in lineage("tosca")}
    return by_number.get(version, version)


def _check_direction(old: Version, new: Version) -> None:
    if old.language != new.language and (old.language, new.language) != ("cfn", "hot"):
        hint = " For TOSCA, see heat-like translate." * (old.language == "tosca")
        raise HeatLikeError(f"{label(old)} cannot be upgraded to {label(new)}, which is another language.{hint}")
    if old.language == new.language and age(new) < age(old):
        hint = "To see which older versions would do, run heat-like template negotiate."
        raise HeatLikeError(f"{label(new)} is older than the template's {label(old)}. {hint}")


def _checked(inputs: Inputs, provider: str | None, limits: Limits) -> Scope:
    report = Report(offline=True, values_optional=True)
    plan = check_offline(inputs, provider, limits, report)
    report.raise_errors()
    return plan.scope


def _with_unknown_parameters(scope: Scope) -> Scope:
    bindings = Bindings(dict.fromkeys(scope.bindings.parameters, UNKNOWN))
    return Scope(scope.template, bindings, Identity(), replace(scope.surroundings))


def _written(old: Template, data: dict[str, object], limits: Limits) -> Template:
    text = rewrite(old.text, data, old.is_yaml_1_2)
    try:
        new = Template(text, old.name, limits)
        if is_same(new.data, data):
            return new
    except LimitExceeded:
        raise
    except TemplateError:
        pass
    hint = "Its YAML has a rare form. Write keys after ?, merges and aliases out in full, and try again."
    raise TemplateError(Problem("the layout of this file cannot be kept", old.top, hint=hint))


def _in_old_text(problem: Problem, upgrade: Upgrade, new: Template) -> Problem:
    """The new text is never written, so its lines would help nobody."""
    where, old = problem.where, upgrade.template
    if where and where.source is new.document.source:
        names = {getattr(new, part): getattr(old, part) for part in sections.SECTIONS}
        where = old.top.at(*(names.get(step, step) for step in where.path[:1]), *where.path[1:])
    return replace(problem, message=f"in {label(upgrade.target)}, {problem.message}", where=where, span=None)
