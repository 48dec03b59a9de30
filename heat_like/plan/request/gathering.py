"""Finds the files that a template and its environments name. Whoever calls it does the reading."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

from heat_like.errors import HeatLikeError
from heat_like.settings import Limits
from heat_like.template.evaluator.function import BadValue
from heat_like.template.inputs.environment import registry_base
from heat_like.template.loading import files as file_names
from heat_like.template.loading.document import load_map
from heat_like.template.loading.source import Where
from heat_like.template.problems import Problem, Report, TemplateError
from heat_like.template.template import Template, load_template

_MOST_FILES = 10_000


class Gatherer:
    """Adds to `files`. `read` raises FileNotFoundError for a file that is missing, or is not its to read.

    `read_artifact` gives a file, or all files of a folder, by name and packed; by default they are read as text.
    With `in_current_folder`, one that is not beside its template is looked for under its bare name, as Clouni does.
    """

    def __init__(
        self,
        files: dict[str, str],
        read: Callable[[str], str],
        limits: Limits,
        report: Report,
        reads_local_files: bool,
        read_artifact: Callable[[str], dict[str, str]] | None = None,
        in_current_folder: bool = False,
    ) -> None:
        self._in_current_folder = in_current_folder
        self._read_artifact = read_artifact or (lambda name: {name: read(name)})
        self._files, self._read, self._limits, self._report = files, read, limits, report
        self._reads_local_files = reads_local_files
        self._templates: set[str] = set()
        self._pending: list[str] = []

    def scan_template(self, name: str, text: str) -> None:
        try:
            template = load_template(text, name, self._limits)
        except HeatLikeError:
            return  # checking reports it, if the template is used
        if template.language == "tosca":
            self._scan_service(template)
            return
        for section in (template.resources_section, template.outputs_section):
            for key, target, where in named_files(template.data.get(section), template.top.at(section)):
                if key == "TemplateURL":
                    # Templates that are meant for AWS name private buckets, and must still pass a check.
                    if not (self._report.is_offline and is_remote(target)):
                        self._scan_later(self._add(name, target, where))
                elif key != "get_file":
                    self._add_template(name, target, where)
                elif key not in template.functions:
                    continue
                elif (found := self._add(name, target, where)) is None:
                    # In the function's own words, so that the check does not report it again.
                    problem = BadValue("there is no file {}", target).problem(key, where, False)
                    self._report.error(problem.under("unreadable-file"))
                elif where.path[-3:-1] == ("properties", "template"):
                    self._scan_later(found)

    def scan_environment(self, name: str, text: str) -> None:
        try:
            document = load_map(text, name, self._limits, "an environment", holds_values=True)
        except TemplateError:
            return  # checking reports it
        pending = [(document.data.get("resource_registry"), Where(document.source, ("resource_registry",)), name)]
        for entries, where, base in pending:
            for key, target in entries.items() if isinstance(entries, dict) else ():
                if isinstance(target, dict):
                    pending.append((target, where.at(key), registry_base(entries, base)))
                elif isinstance(target, str) and key != "base_url":
                    self._add_template(registry_base(entries, base), target, where.at(key))

    def scan_pending(self) -> None:
        while self._pending:
            name = self._pending.pop()
            self.scan_template(name, self._files[name])

    def _scan_service(self, entry: Template) -> None:
        """A TOSCA template, all that it imports, and their artifacts. Checking reports what is missing."""
        from heat_like.template.tosca.files import locating
        from heat_like.template.tosca.snippets import Written

        root, seen = locating.root_of(entry.name, self._files), {entry.name}
        pending, repositories = [entry], dict[str, Any]()

        def add_first(target: str | None, where: Where, is_artifact: bool) -> str | None:
            places = locating.places(target, where.source.name, root) if target else []
            places += [target] if target and is_artifact and self._in_current_folder else []
            return next(filter(None, (self._add("", place, where, is_artifact) for place in places)), None)

        for template in pending:
            top = Written(template.data, template.top)
            repositories |= locating.repositories_of(top, Report())
            for (file, where), definition in locating.imports_of(top, Report()):
                target = locating.in_repository(file, definition, repositories) if isinstance(file, str) else None
                if (key := add_first(target, where, is_artifact=False)) and key not in seen:
                    seen.add(key)
                    with suppress(HeatLikeError):
                        pending.append(load_template(self._files[key], key, self._limits))
            for target, where in dict(locating.artifact_names(top)).items():
                add_first(target, where, is_artifact=True)

    def _add_template(self, base: str, target: str, where: Where) -> None:
        """One that is missing is an error only where it is used, which checking finds."""
        if target.endswith(file_names.TEMPLATE_SUFFIXES):
            self._scan_later(self._add(base, target, where))

    def _scan_later(self, name: str | None) -> None:
        if name is not None and name not in self._templates:
            self._templates.add(name)
            self._pending.append(name)

    def _add(self, base: str, target: str, where: Where, is_artifact: bool = False) -> str | None:
        """The file's key; None if there is no such file."""
        name = file_names.join(base, target)
        try:
            if self._reads_local_files and is_remote(where.source.name) and not is_remote(name):
                raise PermissionError(0, "a file from the web cannot name a local one")
            if found := file_names.find(self._files, base, target):
                return found
            if len(self._files) >= _MOST_FILES:
                raise HeatLikeError(f"the template names more than {_MOST_FILES} files")
            self._files.update(self._read_artifact(name) if is_artifact else {name: self._read(name)})
        except (FileNotFoundError, NotADirectoryError):
            return None
        except TemplateError as error:
            self._report.error(*error.problems)
            self._files[name] = ""
        except (OSError, ValueError) as error:
            self._report.error(Problem(f'cannot read "{target}": {cause_of(error)}', where, rule="unreadable-file"))
            self._files[name] = ""
        return name


def is_remote(name: str) -> bool:
    return name.startswith(("http://", "https://"))


def cause_of(error: Exception) -> str:
    return getattr(error, "strerror", None) or str(error)


def named_files(snippet: Any, where: Where) -> Iterator[tuple[str, str, Where]]:
    """The texts under get_file, a type or TemplateURL, and in the list of a resource chain."""
    if isinstance(snippet, dict | list):
        for key, value in snippet.items() if isinstance(snippet, dict) else enumerate(snippet):
            if isinstance(value, dict | list):
                yield from named_files(value, where.at(key))
            elif not isinstance(value, str):
                continue
            elif (
                key in ("type", "Type")
                or (key == "get_file" and len(snippet) == 1)
                or (key == "TemplateURL" and where.path[-1] in ("properties", "Properties"))
            ):
                yield str(key), value, where.at(key)
            elif where.path[-2:] in (("properties", "resources"), ("Properties", "resources")):
                yield "type", value, where.at(key)
