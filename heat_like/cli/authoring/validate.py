"""The commands that check a template, with no database."""

from argparse import Namespace

from heat_like.cli.authoring import reports
from heat_like.cli.authoring.opening import open_template
from heat_like.cli.authoring.verdicts import Verdict, add_advice, judge
from heat_like.cli.main import FAILURE
from heat_like.config import read_limits
from heat_like.errors import HeatLikeError, suggest
from heat_like.template.findings import RULES, as_problems, not_ignored


def validate(arguments: Namespace) -> int:
    for rule in arguments.ignore:
        if rule not in RULES:
            hint = suggest(rule, RULES) or f"There are: {', '.join(RULES)}."
            arguments.misuse(f"--ignore: there is no rule {rule!r}. {hint}")
    try:
        verdicts = _judge_all(arguments)
    except HeatLikeError as error:  # of the settings
        if arguments.format == "text":
            raise
        verdicts = [Verdict(path, as_problems(error)) for path in arguments.templates]
    for verdict in verdicts:
        verdict.warnings = not_ignored(verdict.warnings, arguments.ignore)
    if arguments.format == "text":
        reports.print_text(verdicts, arguments.strict)
    else:
        reports.print_document(verdicts, arguments)
    return 0 if all(verdict.passes(arguments.strict) for verdict in verdicts) else FAILURE


def _judge_all(arguments: Namespace) -> list[Verdict]:
    limits = read_limits(arguments.config_file)
    if arguments.changed:
        from heat_like.cli.authoring.changed_files import judge_changed

        return judge_changed(arguments.templates, arguments, limits)
    verdicts = [judge(path, arguments, limits) for path in arguments.templates]
    add_advice(verdicts)
    return verdicts


def resolve(arguments: Namespace) -> int:
    from heat_like.cli import formats
    from heat_like.template.rendering import render

    opened = open_template(arguments.template, arguments, read_limits(arguments.config_file), arguments.strict)
    if opened is None:
        return FAILURE
    formats.print_data(render(opened.plan.blueprint), arguments.format)
    return 0
