"""An object waits for its Namespace and its definition. In a key, None stands for a name that is not known yet."""

from collections.abc import Hashable, Iterator
from typing import Any

from heat_like.resources.kubernetes.addresses import DEFINITION, NAMESPACE, field_at, group_and_kind
from heat_like.resources.kubernetes.manifests import parsed
from heat_like.template.evaluator.function import BadValue

_ANY_NAMESPACE = (NAMESPACE,)


def offered(written: Any) -> Iterator[Hashable]:
    manifest = _readable(written)
    if (kind := group_and_kind(manifest)) == NAMESPACE:
        yield _ANY_NAMESPACE
        yield NAMESPACE, _known(manifest, "metadata", "name")
    elif kind == DEFINITION:
        defined = _known(manifest, "spec", "group"), _known(manifest, "spec", "names", "kind")
        yield DEFINITION, defined if all(defined) else None


def awaited(written: Any) -> Iterator[Hashable]:
    manifest = _readable(written)
    if (kind := group_and_kind(manifest)) in (NAMESPACE, DEFINITION):
        return
    if namespace := _known(manifest, "metadata", "namespace"):
        yield from ((NAMESPACE, name) for name in (namespace, None))
    elif not field_at(manifest, "metadata", "namespace"):  # the stack may make the default one too
        yield _ANY_NAMESPACE
    if "." in kind[0]:
        yield from ((DEFINITION, defined) for defined in (kind, None))


def _readable(written: Any) -> Any:
    try:
        return parsed(written)
    except BadValue:  # the check of the property reports it
        return None


def _known(manifest: Any, *keys: str) -> str | None:
    return text if isinstance(text := field_at(manifest, *keys), str) and text else None
