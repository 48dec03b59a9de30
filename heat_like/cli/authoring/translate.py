"""The command that translates TOSCA for a provider."""

import os
import shutil
import subprocess
import sys
import tempfile
from argparse import Namespace
from contextlib import ExitStack
from typing import Any

from heat_like.cli.saving import save
from heat_like.cli.terminal import tell
from heat_like.config import read_limits
from heat_like.errors import HeatLikeError
from heat_like.plan.request.inputs import read_inputs
from heat_like.plan.tree.stacks import bind_root
from heat_like.settings import HOST_PARAMETERS
from heat_like.sources.gather import gather
from heat_like.sources.public_key import DEFAULT_PATHS, read_public_key
from heat_like.template.blueprint import build_blueprint
from heat_like.template.problems import Problem, Report, TemplateError, render_all
from heat_like.template.scope import Identity, Scope, Surroundings
from heat_like.template.tosca.topology import Topology
from heat_like.translate import translator
from heat_like.translate.dialect import Clouni
from heat_like.translate.exporters.contract import Exporter, Request, load_exporter
from heat_like.translate.mapping.provider import load_provider
from heat_like.translate.steps import Translation
from heat_like.translate.values import PublicKey


def translate(arguments: Namespace) -> int:
    path, exporter = _check_flags(arguments), load_exporter(arguments.configuration_tool)
    _check_tool(arguments, exporter)
    provider = load_provider(arguments.provider) if arguments.provider else None
    request, report = _request(arguments), Report(offline=True, values_optional=True)
    translation, text = None, ""
    try:
        topology = _read(path, arguments, report)
        if provider:
            report.error(*topology.static.deferred)
            report.raise_errors()
            host_parameter = arguments.host_parameter or HOST_PARAMETERS[0]
            options = translator.Options(PublicKey(), "", host_parameter, exporter.uses_ssh, keeps_inputs=True)
            with topology.static.budget:
                translation = translator.translate(topology, provider, options, report)
            text = exporter.export(translation, request, report) if translation else ""
    finally:
        if report.warnings and arguments.log_level not in ("error", "critical"):
            tell(render_all(report.warnings, "warning"))
    report.raise_errors()
    if arguments.validate_only or translation is None:
        print(f"{path}: valid")
        return 0
    if arguments.output_file:
        save(arguments.output_file, text)
    if arguments.run and not arguments.debug:
        return _run(exporter, translation, request, text, arguments.output_file)
    if not arguments.output_file:
        sys.stdout.write(text)
    return 0


def _check_flags(arguments: Namespace) -> str:
    """Gives the template's path."""
    if (arguments.template is None) == (arguments.template_file is None):
        arguments.misuse("give the template once: as FILE, or with --template-file")
    for flag, value in (("--provider", arguments.provider), ("--cluster-name", arguments.cluster_name)):
        if not value and not arguments.validate_only:
            arguments.misuse(f"{flag} is required, unless --validate-only is given")
    return str(arguments.template_file if arguments.template is None else arguments.template)


def _check_tool(arguments: Namespace, exporter: Exporter) -> None:
    tool = f"--configuration-tool {arguments.configuration_tool}"
    if arguments.provider and exporter.providers and arguments.provider not in exporter.providers:
        arguments.misuse(f"{tool} needs --provider {' or '.join(exporter.providers)}")
    if arguments.extra and not exporter.takes_extra:
        arguments.misuse(f"--extra does not go with {tool}")
    if arguments.delete and not exporter.can_delete:
        arguments.misuse(f"--delete does not go with {tool}: delete the stack")
    if arguments.run and type(exporter).command is Exporter.command:
        arguments.misuse(f"--run does not go with {tool}: `heat-like stack create --provider` deploys with no export")


def _request(arguments: Namespace) -> Request:
    path = arguments.public_key_path
    # A playbook reads the file when it runs, which may be on another machine.
    key = read_public_key(path) if path and os.path.exists(os.path.expanduser(path)) else None
    extra = {name: _typed(value) for name, value in arguments.extra}
    return Request(arguments.cluster_name or "cluster", arguments.delete, extra, path or DEFAULT_PATHS[0], key)


def _typed(text: str) -> Any:
    if text.isascii() and text.isdigit() and len(text) < 19:
        return int(text)
    return {"true": True, "false": False}.get(text.lower(), text)


def _read(path: str, arguments: Namespace, report: Report) -> Topology:
    """Raises TemplateError for all that is in the report."""
    limits = read_limits(arguments.config_file)
    inputs = read_inputs(gather(path, arguments, limits, report, in_current_folder=True), limits, report)
    report.raise_errors()
    assert inputs is not None
    if inputs.template.language != "tosca":
        raise TemplateError(Problem("only TOSCA is translated", inputs.template.top.at(inputs.template.version_key)))
    surroundings = Surroundings(inputs.files, limits, dialect=Clouni)
    scope = Scope(inputs.template, bind_root(inputs, surroundings, report), Identity(), surroundings)
    topology = build_blueprint(scope, report).topology
    report.raise_errors()
    assert topology is not None
    return topology


def _run(exporter: Exporter, translation: Translation, request: Request, text: str, path: str | None) -> int:
    hidden = {name: one.value for name, one in translation.inputs.items() if one.is_hidden and one.has_value}
    with ExitStack() as files:
        if path is None:
            path = os.path.join(files.enter_context(tempfile.TemporaryDirectory(prefix="heat-like-")), "export.yaml")
            save(path, text)
        program, *words = exporter.command(os.path.abspath(path), request) or [""]
        search = os.pathsep.join([os.environ.get("PATH", ""), os.path.dirname(sys.executable)])
        if (found := shutil.which(program, path=search)) is None:
            raise HeatLikeError(f"--run needs the program {program}, which is not on PATH")
        sys.stdout.flush()
        status = subprocess.call([found, *words], env=os.environ | exporter.environment(hidden))
    return 1 if status else 0
