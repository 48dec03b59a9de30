"""The forms that TOSCA's grammar uses again and again."""

from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

from heat_like.template.loading.source import Where
from heat_like.template.problems import Problem, Report, type_name


class Written(NamedTuple):
    """A snippet and its place, which also tells whose names and folder it uses."""

    value: Any
    where: Where

    def get(self, key: str) -> "Written":
        return Written(self.value.get(key) if isinstance(self.value, dict) else None, self.where.at(key))

    def given(self, key: str) -> "Written | None":
        """The value under a key, unless that is missing or null."""
        return self.get(key) if isinstance(self.value, dict) and self.value.get(key) is not None else None


def as_map(written: Written, what: str, keys: Collection[str], report: Report) -> Written:
    """A definition with these keys. Null counts as an empty one; so does anything else, after an error."""
    value = report.expect_map(written.value, written.where, what)
    report.expect_keys(value, keys, written.where, what)
    return written if value is written.value else Written(value, written.where)


def entries(holder: Written, key: str, report: Report) -> dict[str, Written]:
    """The entries of the map under a key."""
    if not isinstance(holder.value, dict) or (value := holder.value.get(key)) in (None, []):
        return {}
    where = holder.where.at(key)
    return {name: Written(item, where.at(name)) for name, item in report.expect_map(value, where, key).items()}


def items(holder: Written, key: str, report: Report) -> list[Written]:
    """The items of the list under a key. A lone text counts as a list of one."""
    if (written := holder.given(key)) is None:
        return []
    value, where = written
    if isinstance(value, str):
        return [written]
    if not isinstance(value, list):
        report.error(Problem(f"{key} must be a list, not {type_name(value)}", where))
        return []
    return [Written(item, where.at(index)) for index, item in enumerate(value)]


def named_items(holder: Written, key: str, report: Report) -> Iterator[tuple[str, Written]]:
    """A list of maps with one name each, in which a name may come twice. One plain map will do as well."""
    if (written := holder.given(key)) is None:
        return
    if isinstance(written.value, dict):
        yield from entries(holder, key, report).items()
        return
    for value, where in items(holder, key, report):
        if isinstance(value, dict) and len(value) == 1:
            ((name, item),) = value.items()
            yield name, Written(item, where.at(name))
        else:
            hint = "Is what belongs to the name indented further than the name?" if isinstance(value, dict) else ""
            report.error(Problem(f"each item of {key} must be a map with one name", where, hint=hint))


def text_of(written: Written | None, what: str, report: Report) -> str | None:
    """A name. One written as a whole number is text too, since that is what a map's key becomes."""
    if written is None:
        return None
    if type(written.value) not in (str, int):
        report.error(Problem(f"{what} must be text, not {type_name(written.value)}", written.where))
        return None
    return str(written.value)
