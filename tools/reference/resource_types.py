"""The references of resource types, from their schemas."""

from collections.abc import Iterator, Mapping

from heat_like import entry_points
from heat_like.resources.contract import ResourceType
from heat_like.resources.installed import load_type
from heat_like.resources.schema import Attribute, List, Map, Number, Property, Unsupported
from tools.reference.markdown import bounds, code, codes, link_to, paragraph, prose, sentences, table

# By the connector of its types: a page's name, its title and the manual's page on them.
PAGES = {
    None: ("built-in-types.md", "Types that need no cloud", "resource-types.md"),
    "openstack": ("openstack-types.md", "OpenStack's types", "openstack.md"),
    "amazon": ("aws-types.md", "AWS's types", "aws.md"),
    "kubernetes": ("kubernetes-types.md", "The type for Kubernetes", "kubernetes.md"),
}
# The docstring of a type's own method says where it departs from its schema.
REPLACEMENT_RULES = ("replacing_properties", "must_replace")


def pages() -> dict[str, Iterator[str]]:
    types: dict[str | None, dict[str, ResourceType]] = {connector: {} for connector in PAGES}
    for name in sorted(entry_points.RESOURCE_TYPES.names, key=lambda name: ("@" in name, name)):
        types[load_type(name).connector][name.partition("@")[0]] = load_type(name)
    return {name: _page(title, manual, types[connector]) for connector, (name, title, manual) in PAGES.items()}


def _page(title: str, manual: str, types: dict[str, ResourceType]) -> Iterator[str]:
    yield f"# {title}"
    yield paragraph(
        f"[The manual](../{manual}) says more. `a.b` is a key of the map `a`, and `a[].b` a key of each item"
        " of the list `a`. The column Change says whether a new value updates the resource or replaces it."
    )
    if len(types) > 1:
        yield "\n".join(f"- {link_to(name)}" for name in types)
    first_names: dict[type, str] = {}
    for name, kind in types.items():
        yield f"## {name}"
        first_name = first_names.setdefault(type(kind), name)
        yield from _section(name, kind) if first_name == name else [f"Another name for {link_to(first_name)}."]


def _section(name: str, kind: ResourceType) -> Iterator[str]:
    yield paragraph(prose(type(kind).__doc__, f"the type {name}"))
    if rows := list(_field_rows(kind.properties, name)):
        yield table(["Property", "Type", "Change", "Meaning"], rows)
    if rules := list(_replacement_rules(name, kind)):
        yield paragraph(sentences("**Replacement:**", *rules))
    if refused := [path for path, field in _walk(kind.properties) if isinstance(field, Unsupported)]:
        yield paragraph(f"**Not supported:** {codes(refused)}.")
    if rows := list(_field_rows(kind.update_policy, name)):
        yield table(["`update_policy`", "Type", "Meaning"], [[key, form, text] for key, form, _, text in rows])
    if kind.attributes:
        rows = [[code(key), _attribute(attribute, f"{key} of {name}")] for key, attribute in kind.attributes.items()]
        yield table(["Attribute", "Meaning"], rows)


def _replacement_rules(name: str, kind: ResourceType) -> Iterator[str]:
    for method in REPLACEMENT_RULES:
        if (own := getattr(type(kind), method)) is not getattr(ResourceType, method) and own.__doc__:
            yield prose(own.__doc__, f"{method} of {name}")


def _walk(fields: Mapping[str, Property], prefix: str = "") -> Iterator[tuple[str, Property]]:
    for name, field in fields.items():
        yield prefix + name, field
        inner, path = field, prefix + name
        while isinstance(inner, List) and inner.item:
            inner, path = inner.item, f"{path}[]"
        if isinstance(inner, Map) and inner.fields:
            yield from _walk(inner.fields, f"{path}.")


def _field_rows(fields: Mapping[str, Property], type_name: str) -> Iterator[list[str]]:
    for path, field in _walk(fields):
        if not isinstance(field, Unsupported):
            change = "" if path not in fields else "updates" if field.updatable else "replaces"
            yield [code(path), _form(field), change, _meaning(field, f"{path} of {type_name}")]


def _form(field: Property) -> str:
    if isinstance(field, List) and field.item:
        return f"list of {_form(field.item)}"
    known = next(base for base in type(field).__mro__ if base.__module__ == Property.__module__)
    return "any" if known is Property else known.__name__.lower()


def _meaning(field: Property, subject: str) -> str:
    item = field.item if isinstance(field, List) and field.item else field
    return sentences(
        field.required and "**Required.**",
        prose(field.description, subject),
        item.choices and f"{'One' if item is field else 'Any'} of {codes(item.choices)}.",
        isinstance(item, Number) and bounds(item.minimum, item.maximum),
        item.constraint and f"Checked as {code(item.constraint)}.",
        field.default not in (None, "", [], {}) and f"Default: {code(field.default)}.",
        field.formerly and f"Formerly {codes(field.formerly)}.",
    )


def _attribute(attribute: Attribute, subject: str) -> str:
    text = prose(attribute.description, subject)
    return sentences(text, attribute.hidden and "Hidden.", attribute.live and "Read anew for each request.")
