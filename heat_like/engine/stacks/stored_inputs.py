"""Stores a template with its files and environment by digest, and opens them again."""

import json
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace

from heat_like.db.store import Store
from heat_like.plan.request.inputs import Inputs
from heat_like.plan.request.providers import dialect_of
from heat_like.plan.tree.stacks import Rules
from heat_like.records import Definition, Stack
from heat_like.settings import Limits, Settings
from heat_like.template.cfn.aws_functions import IMPORT_PIN
from heat_like.template.excerpts import write_excerpts
from heat_like.template.inputs.cloud import Cloud
from heat_like.template.inputs.environment import Environment
from heat_like.template.inputs.origins import Origins
from heat_like.template.loading.files import Files
from heat_like.template.scope import Bindings, Identity, Scope, Surroundings
from heat_like.template.template import Template, load_template


class StoredFiles(Mapping[str, str]):
    """Reads a file only when its text is needed."""

    def __init__(self, store: Store, digests: dict[str, str]) -> None:
        self._store, self._digests = store, digests

    def __getitem__(self, name: str) -> str:
        return self._store.content(self._digests[name])

    def __contains__(self, name: object) -> bool:
        return name in self._digests

    def __iter__(self) -> Iterator[str]:
        return iter(self._digests)

    def __len__(self) -> int:
        return len(self._digests)


def pack(inputs: Inputs, scope: Scope, store: Store) -> tuple[Definition, dict[str, str]]:
    """A root stack's definition, and the texts that its digests name."""
    texts = {}

    def add(text: str) -> str:
        texts[digest := store.vault.digest(text)] = text
        return digest

    files = {name: add(text) for name, text in inputs.files.items()}
    manifest = {"files": files, "environment": inputs.environment.to_data(), "directory": inputs.directory}
    if origins := inputs.environment.origins.to_data():
        manifest["origins"] = origins
    return replace(define(scope, add), inputs=add(json.dumps(manifest))), texts


def unpack(definition: Definition, store: Store, limits: Limits) -> Inputs:
    manifest = json.loads(store.content(str(definition.inputs)))
    files, environment = StoredFiles(store, manifest["files"]), Environment.from_data(manifest["environment"])
    environment.origins = Origins.from_data(manifest.get("origins", []))
    return Inputs(template_of(definition, store, limits), files, environment, manifest["directory"])


def directory_of(definition: Definition, store: Store) -> str:
    """The folder that the request was made in. Unlike `unpack`, this parses no template."""
    return str(json.loads(store.content(str(definition.inputs)))["directory"])


def files_of(definition: Definition, store: Store) -> Files:
    """This parses no template either."""
    return StoredFiles(store, json.loads(store.content(str(definition.inputs)))["files"])


def define(scope: Scope, add_content: Callable[[str], str]) -> Definition:
    """`add_content` stores a text, and gives its digest."""
    given, excerpts = scope.bindings, write_excerpts(scope)
    return Definition(
        add_content(scope.template.text),
        scope.template.name,
        None,
        given.parameters,
        sorted(given.hidden),
        given.facade,
        given.facade_hidden,
        given.pins,
        excerpts=add_content(excerpts) if excerpts else None,
    )


def template_of(definition: Definition, store: Store, limits: Limits) -> Template:
    return load_template(store.content(str(definition.template)), definition.template_name, limits)


def bindings_of(definition: Definition) -> Bindings:
    hidden = frozenset(definition.hidden)
    return Bindings(definition.parameters, hidden, definition.facade, definition.facade_hidden, dict(definition.pins))


def identity_of(stack: Stack) -> Identity:
    return Identity(stack.name, stack.id, stack.project)


def imported_names(definition: Definition) -> list[str]:
    return [key.removeprefix(IMPORT_PIN) for key in definition.pins if key.startswith(IMPORT_PIN)]


def rules_of(type_rules: dict[str, bool], provider: str, settings: Settings) -> Rules:
    return Rules(settings.service.allow_local_types, settings.service.region_name, type_rules, provider)


def surroundings_of(
    root: Stack, files: Files, cloud: Cloud, access: dict[str, str] | None, store: Store, limits: Limits
) -> Surroundings:
    def exported(name: str) -> tuple[object, bool] | None:
        with store.read() as rows:
            export = rows.export(root.project, name)
        # A stack that imported from itself could never be created again.
        return (export.value, export.is_hidden) if export and export.root_id != root.id else None

    return Surroundings(files, limits, cloud, exported, dialect_of(cloud.provider, access, root.definition.first_names))
