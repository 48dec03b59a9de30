"""Finds TOSCA's inputs that nothing reads, and its dependencies that another requirement already gives."""

from collections.abc import Iterator
from typing import Any

from heat_like.plan.advice.written import NamesRead, calls_in, maps_in, removable
from heat_like.template.loading.source import Source, Where
from heat_like.template.problems import Problem
from heat_like.template.tosca.model.entities import NodeTemplate, Relationship
from heat_like.template.tosca.model.parts import TOPOLOGY, Part, own_sections
from heat_like.template.tosca.topology import Topology

_DEPENDENCY, _DEPENDS_ON = "dependency", "tosca.relationships.DependsOn"
# On a provider, the source of one of these need not wait for all of its target.
_BUILT_INTO_A_SERVER = tuple(
    f"tosca.relationships.{name}" for name in ("AttachesTo", "network.BindsTo", "network.LinksTo")
)


def unused_inputs(topology: Topology) -> list[tuple[str, Where]]:
    library = topology.static.library
    if library.report.errors or (topology.part.mappings and topology.has_faults):
        return []  # what would read them may be in the part that is broken
    sections = (section for file in library.templates.values() for section in file.data.items())
    types = [value for key, value in sections if key != TOPOLOGY]
    # By the file of a substitution, which may stand in for several nodes; None is the service's own topology.
    by_file: dict[Source | None, list[Part]] = {}
    for part in topology.parts:
        by_file.setdefault(part.mappings.where.source if part.outer and part.mappings else None, []).append(part)
    unused = []
    for file, parts in by_file.items():
        written = library.templates[file].data if file else [section.value for section in own_sections(library)]
        read, fed = _inputs_read([types, written]), {name for part in parts for name in part.fed_inputs}
        unused += [(name, field.where) for name, field in parts[0].inputs.items() if not (name in read or name in fed)]
    return unused


def needless_requirements(topology: Topology) -> list[Problem]:
    """A function gives no edge in TOSCA, so only another requirement can make a dependency needless."""
    if topology.has_faults:
        return []
    found = {link.assignment.where: (link, other) for node in topology.nodes for link, other in _doubled(node)}
    files = [file.data for file in topology.static.library.templates.values()]
    if not found or _names_the_requirement(files):
        return []
    needless = [
        Problem(
            f'the dependency on "{link.target.name}" is needless: "{other.requirement}" leads there too',
            where,
            rule="needless-dependency",
        )
        for where, (link, other) in found.items()
    ]
    links = (link for node in topology.nodes for link in node.relationships or ())
    return removable(needless, {link.assignment.where: link.target.name for link in links})


def _inputs_read(data: Any) -> NamesRead:
    read = NamesRead()
    for function, arguments in calls_in(data):
        if function == "get_input":
            read.add(arguments)
    return read


def _doubled(node: NodeTemplate) -> Iterator[tuple[Relationship, Relationship]]:
    """Each bare dependency, with the relationship that orders the same two nodes."""
    definition = node.type.requirements.get(_DEPENDENCY)
    # A copy has the requirements of another node, a substitution may map them, and a type may ask for them.
    if definition is None or definition.occurrences[0] or node.inner or "copy" in node.written.value:
        return
    links = [link for link in node.relationships or () if _names_its_target(link)]
    ordering: dict[NodeTemplate, Relationship] = {}
    for link in sorted(links, key=_is_bare):
        if _is_bare(link) and link.target in ordering:
            yield link, ordering[link.target]
        elif not any(map(link.type.is_a, _BUILT_INTO_A_SERVER)):
            ordering.setdefault(link.target, link)


def _names_its_target(link: Relationship) -> bool:
    """One that is chosen by a type or a filter may be another with other inputs."""
    requirements: Any = link.source.written.value.get("requirements")
    if link.part is not link.source.part or link.target.part is not link.part or not requirements:
        return False
    *_, index, key = link.assignment.where.path
    written = (requirements[int(index)] if isinstance(requirements, list) else requirements)[key]
    return str(written.get("node") if isinstance(written, dict) else written) == link.target.name


def _is_bare(link: Relationship) -> bool:
    is_plain = link.requirement == _DEPENDENCY and link.type.name == _DEPENDS_ON
    return is_plain and not link.operations and link.assignment.value.keys() <= {"node"}


def _names_the_requirement(data: Any) -> bool:
    """Whether a function or a workflow reaches a node through a requirement of this name."""
    paths = (arguments for function, arguments in calls_in(data) if function in ("get_property", "get_attribute"))
    if any(isinstance(path, list) and _DEPENDENCY in path[1:2] for path in paths):
        return True
    return any(found.get("target_relationship") == _DEPENDENCY for found in maps_in(data))
