"""The types that a template can use: its own, those that it imports, and the normative ones."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

from heat_like.template.limits.budget import Budget
from heat_like.template.loading.files import Files
from heat_like.template.loading.source import Source, Where
from heat_like.template.problems import LimitExceeded, Problem, Report, TemplateError, type_name, unknown_name
from heat_like.template.template import Template, load_template
from heat_like.template.tosca.dialect import Dialect
from heat_like.template.tosca.files.locating import (
    IMPORT_KEYS,
    imports_of,
    in_repository,
    places,
    repositories_of,
    root_of,
)
from heat_like.template.tosca.snippets import Written, as_map, entries, text_of
from heat_like.template.tosca.typesystem.normative import full_names, normative_types
from heat_like.template.tosca.typesystem.scalars import PRIMITIVES
from heat_like.template.tosca.typesystem.types import TYPE_KEYS, Type

if TYPE_CHECKING:
    from heat_like.template.tosca.versions import Tosca10

_BUILT_IN = Where(Source("the normative types", ""))


class Imported(NamedTuple):
    """An import that was found."""

    prefix: str | None
    template: Template


class _Namespace:
    """As in xOpera, the files that are imported without a prefix all see one another's types."""

    def __init__(self, outer: _Namespace | None) -> None:
        self.outer = outer
        self.types: dict[str, dict[str, Type]] = {kind: {} for kind in TYPE_KEYS}
        self.prefixes: dict[str, _Namespace] = {}
        self.sources: set[Source] = set()

    def lookup(self, kind: str, name: str) -> Type | None:
        prefix, _, rest = name.partition(":")
        inner = self.prefixes.get(prefix)
        return self.types[kind].get(name) or (inner.lookup(kind, rest) if inner and rest else None)


class Library:
    """`report` holds the faults of the files and their types. `templates` has every file, the entry first."""

    def __init__(self, entry: Tosca10, imports: dict[Source, list[Imported]], report: Report, dialect: Dialect) -> None:
        self.report, self.dialect = report, dialect
        self.templates: dict[Source, Template] = {}
        self.repositories: dict[str, Any] = {}
        self._normative = normative_types(entry.minor)
        self._built_in: dict[tuple[str, str], Type] = {}
        self._top = _Namespace(None)
        self._namespaces = {_BUILT_IN.source: self._top}
        self._declared: dict[Source, list[Type]] = {}
        self._arrange(entry, imports)
        for types in self._declared.values():
            for kind in types:
                kind.check()

    def lookup(self, kind: str, name: str, where: Where) -> Type | None:
        """The type that a name means in the file of `where`."""
        namespace: _Namespace | None = self._namespaces[where.source]
        is_primitive = kind == "data" and name in PRIMITIVES
        while namespace and not is_primitive:
            if found := namespace.lookup(kind, name):
                return found
            namespace = namespace.outer
        standard = name if is_primitive else full_names(kind).get(name)
        if (kind, full := standard or name) not in self._built_in:
            if standard:
                snippet: dict[str, Any] | None = self.dialect.amended(full, self._normative[kind].get(full, {}))
            elif kind != "node" or (snippet := self.dialect.node_type(name)) is None:
                return None
            own = None if is_primitive else self._top.types[kind].get(full)
            self._built_in[kind, full] = own or Type(kind, full, Written(snippet, _BUILT_IN), self)
        return self._built_in[kind, full]

    def find(self, kind: str, named: Written, report: Report) -> Type | None:
        if not isinstance(named.value, str):
            report.error(Problem(f"the name of a type must be text, not {type_name(named.value)}", named.where))
            return None
        if (found := self.lookup(kind, named.value, named.where)) is None:
            report.error(self.unknown_type(kind, named))
        return found

    def unknown_type(self, kind: str, named: Written) -> Problem:
        namespace = self._namespaces[named.where.source]
        known = [*namespace.types[kind], *self._normative[kind], *(PRIMITIVES if kind == "data" else ())]
        known += [f"{prefix}:{name}" for prefix, inner in namespace.prefixes.items() for name in inner.types[kind]]
        known += self.dialect.node_type_names(str(named.value)) if kind == "node" else []
        message = f'there is no {kind} type "{named.value}"'
        return unknown_name(message, named.value, known, named.where, rule="unknown-type")

    def _arrange(self, entry: Template, imports: dict[Source, list[Imported]]) -> None:
        by_file: dict[Source, _Namespace] = {}
        pending = [(entry, self._top)]
        for template, namespace in pending:
            source = template.document.source
            if source in namespace.sources:
                continue
            namespace.sources.add(source)
            if source not in self.templates:
                self.templates[source], self._namespaces[source] = template, namespace
                self._declare(template)
            for kind in self._declared[source]:
                self._add(kind, namespace)
            for prefix, imported in imports[source]:
                inner = namespace
                if prefix:  # one namespace for each file, or files that import one another would never end
                    own = by_file.setdefault(imported.document.source, _Namespace(namespace))
                    inner = namespace.prefixes.setdefault(prefix, own)
                pending.append((imported, inner))

    def _declare(self, template: Template) -> None:
        top = Written(template.data, template.top)
        self.repositories = repositories_of(top, self.report) | self.repositories
        self._declared[template.document.source] = [
            Type(kind, name, written, self)
            for kind in TYPE_KEYS
            for name, written in entries(top, f"{kind}_types", self.report).items()
        ]

    def _add(self, kind: Type, namespace: _Namespace) -> None:
        first = namespace.types[kind.kind].setdefault(kind.name, kind)
        if first.written.value != kind.written.value:
            message = f'the {kind.kind} type "{kind.name}" is also defined in {first.written.where.source.name}'
            hint = "Import one of the files with a namespace_prefix."
            self.report.error(Problem(message, kind.written.where, hint=hint, on_key=True))


def follow_imports(
    entry: Template, files: Files, budget: Budget, report: Report, dialect: Dialect
) -> dict[Source, list[Imported]]:
    """The imports of the entry template, and of all that it leads to."""
    root, by_name = root_of(entry.name, files), {entry.name: entry}
    imports: dict[Source, list[Imported]] = {}
    repositories: dict[str, Any] = {}
    pending = [entry]
    for template in pending:
        top = Written(template.data, template.top)
        repositories |= repositories_of(top, Report())
        own = imports[template.document.source] = []
        for file, definition in imports_of(top, report):
            budget.tick()
            as_map(definition, "an import", IMPORT_KEYS, report)
            if (written := text_of(file, "the file of an import", report)) is None:
                continue
            if (name := in_repository(written, definition, repositories)) is None:
                report.error(unknown_repository(definition, repositories))
                continue
            found = (key for key in (*places(name, template.name, root), name) if key in files or key in by_name)
            if (key := next(found, None)) is None:
                if not dialect.is_built_in(name):
                    report.error(Problem(f'the import "{name}" was not found', file.where, rule="unreadable-file"))
                continue
            if key not in by_name and (imported := _load(key, entry, files, budget, report)):
                by_name[key] = imported
                pending.append(imported)
            if key in by_name:
                prefix = text_of(definition.given("namespace_prefix"), "namespace_prefix", report)
                own.append(Imported(prefix, by_name[key]))
    return imports


def unknown_repository(definition: Written, repositories: dict[str, Any]) -> Problem:
    name, where = definition.get("repository")
    return unknown_name(f'there is no repository "{name}" with a url', name, repositories, where)


def _load(name: str, entry: Template, files: Files, budget: Budget, report: Report) -> Template | None:
    try:
        with budget.paused:
            template = load_template(files[name], name, budget.limits)
    except LimitExceeded:
        raise
    except TemplateError as error:
        report.error(*error.problems)
        return None
    if template.language != entry.language:
        report.error(Problem("only a TOSCA file can be imported", template.top))
        return None
    report.error(*template.header_problems)
    report.warn(*template.document.warnings)
    return template
