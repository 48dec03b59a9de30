"""Types that stand for a nested stack: a template, or a group of members."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Protocol

from heat_like.resources.contract import ResourceType
from heat_like.resources.schema import Attribute, Boolean, Fault, Integer, Map, Number, Property, String, check_fields
from heat_like.secrecy import Secrecy
from heat_like.template.evaluator.evaluation import UNKNOWN, Resources, holds_unknown
from heat_like.template.evaluator.function import BadValue
from heat_like.template.evaluator.references import follow
from heat_like.template.evaluator.text import as_text
from heat_like.template.inputs.parameters import Parameter
from heat_like.template.loading.source import Path
from heat_like.template.problems import type_name
from heat_like.template.scope import Identity
from heat_like.template.template import Template

# What the rows of all template resources have in place of a plug-in's name.
TEMPLATE = "template"
_MEMBER_PREFIX = "resource."

# A value, and whether it is hidden.
Answer = tuple[Any, bool]


class Members(Protocol):
    """The present members of a group."""

    def reference(self, name: str) -> Answer: ...

    def has_failed(self, name: str) -> bool: ...


class NestedStack(Resources, Protocol):
    """A running nested stack, as the type that stands for it reads it."""

    @property
    def identity(self) -> Identity: ...

    def holds(self, name: str) -> bool: ...

    def expect(self, names: Iterable[str]) -> None:
        """Says that these resources are about to be read."""

    def output_names(self) -> Collection[str]: ...

    def output(self, name: str) -> Answer: ...


class NestedType(ResourceType):
    """The engine runs the nested stack. The type says what a reference to it and its attributes give."""

    has_effects = False
    repairs_in_place = True

    def reference_of(self, stack: NestedStack) -> Answer:
        return stack.identity.id, False

    def timeout_mins(self, properties: dict[str, Any]) -> int | None:
        """The nested stack's own timeout."""
        return None

    def attribute_names(self, stack: NestedStack) -> Iterable[str]:
        return self.attributes

    def attribute_of(self, stack: NestedStack, data: dict[str, Any], path: list[Any]) -> Answer:
        raise NotImplementedError

    def member_attribute(self, stack: NestedStack, path: list[Any]) -> Answer | None:
        """The answer to `resource.NAME` or `resource.NAME.ATTRIBUTE`, if the path starts with one."""
        if not path[0].startswith(_MEMBER_PREFIX):
            return None
        name, *attribute = path[0].removeprefix(_MEMBER_PREFIX).split(".", 1)
        if not stack.holds(name):
            raise BadValue("the nested stack has no resource named {}", name)
        rest = [*attribute, *path[1:]]
        return stack.attribute(name, rest) if rest else stack.reference(name)


@dataclass
class Member:
    """One resource of a group. `path` leads from the group's properties to its definition."""

    type_name: str
    properties: dict[str, Any]
    secrecy: Secrecy
    path: Path
    metadata: dict[str, Any] | None = None
    metadata_secrecy: Secrecy = False
    after: str | None = None
    deletion_policy: str = "Delete"


@dataclass
class Rollout:
    """How a group's members change: so many at a time, with a rest in between, and with spares if too few were left."""

    max_batch_size: int = 1
    pause_time: float = 0
    min_in_service: int = 0
    adds_at_once: bool = False


BATCH_FIELDS: dict[str, Property] = {
    "max_batch_size": Integer("The members that change at once.", default=1, minimum=1),
    "pause_time": Number("The seconds between two batches.", default=0, minimum=0),
}
ROLLING_FIELDS = {
    "min_in_service": Integer("The members that are left alone at any time.", default=0, minimum=0),
    **BATCH_FIELDS,
}
DEFINITION_FIELDS: dict[str, Property] = {
    "type": String("Its type.", required=True),
    "properties": Map("Its properties."),
    "metadata": Map("Its metadata."),
}
REFS, REFS_MAP = Attribute("The members' references, as a list."), Attribute("The members' references, by name.")
BY_MEMBER = Attribute("Followed by an attribute's name: a map from each member to that attribute.")


class GroupType(NestedType):
    """Its nested stack has no template: the type says which members there are."""

    # The property that only goes to the members: it can be unknown while their names are known.
    passed_on: ClassVar[str]
    # Whether `validate` only warns of members that do not fit their template's parameters.
    is_validated_leniently: ClassVar[bool] = False
    # Whether the name of a new member is known only once it is made.
    has_random_names: ClassVar[bool] = False

    def size(self, properties: dict[str, Any], data: dict[str, Any]) -> int:
        """The number of members, asked before they are made."""
        raise NotImplementedError

    def next_data(self, properties: dict[str, Any], data: dict[str, Any], present: Members) -> dict[str, Any]:
        """What to store for these properties; `names` lists the members."""
        raise NotImplementedError

    def settled_data(self, data: dict[str, Any]) -> dict[str, Any]:
        """What to store once the members have changed, or failed to."""
        return data

    def adopted_data(self, properties: dict[str, Any], names: list[str]) -> dict[str, Any]:
        """Data from which `next_data` arrives at the members of an export."""
        return {}

    def rollout(self, properties: dict[str, Any], policy: dict[str, Any], is_new: bool) -> Rollout | None:
        """None changes all members at once."""
        fields = policy.get("batch_create" if is_new else "rolling_update")
        return None if fields is None else Rollout(**fields)

    def spare_names(self, data: dict[str, Any], count: int) -> list[str]:
        """Names for members that stand in during a rolling update. The same data must give the same names."""
        return []

    def members(self, properties: dict[str, Any], secrecy: Secrecy, names: list[str]) -> dict[str, Member]:
        raise NotImplementedError

    def stored_members(self, properties: dict[str, Any], secrecy: Secrecy, data: dict[str, Any]) -> dict[str, Member]:
        """None of them, if an update has failed between storing the group's properties and naming its members."""
        try:
            return self.members(properties, secrecy, data.get("names", []))
        except LookupError:
            return {}

    def samples(self, properties: dict[str, Any], secrecy: Secrecy) -> tuple[dict[str, Member], int]:
        """Members to check, from properties that may hold unknowns, and how many members each stands for."""
        raise NotImplementedError

    def forwarded(self, path: list[Any]) -> str | None:
        """The attribute of the members that a path reads, if it reads one."""
        if path[0] == "attributes":
            return str(path[1]) if len(path) > 1 else None
        return None if path[0] in self.attributes or path[0].startswith(_MEMBER_PREFIX) else str(path[0])

    def attribute_names(self, stack: NestedStack) -> Iterable[str]:
        return [name for name in self.attributes if name != "attributes"]

    def attribute_of(self, stack: NestedStack, data: dict[str, Any], path: list[Any]) -> Answer:
        if (answer := self.member_attribute(stack, path)) is not None:
            return answer
        names, (first, *rest) = data.get("names", []), path
        if first not in self.attributes:
            return self.gathered(stack, names, path, by_name=False)
        if first == "attributes":
            if not rest:
                raise BadValue('"attributes" must be followed by the name of an attribute of the members')
            return self.gathered(stack, names, rest, by_name=True)
        if first not in ("refs", "refs_map"):
            return follow(data.get(first), rest), False
        stack.expect(names)
        answers = [stack.reference(name) for name in names]
        values, hidden = [value for value, _ in answers], any(hidden for _, hidden in answers)
        return follow(values, rest) if first == "refs" else dict(zip(names, values, strict=True)), hidden

    @staticmethod
    def gathered(stack: NestedStack, names: list[str], path: list[Any], *, by_name: bool) -> Answer:
        """One attribute of every member."""
        stack.expect(names)
        answers = [stack.attribute(name, path) for name in names]
        values = [value for value, _ in answers]
        return dict(zip(names, values, strict=True)) if by_name else values, any(hidden for _, hidden in answers)


class IncludingType(NestedType):
    """Its properties hold a template, or the name of one, and the values of that template's parameters."""

    template_property: ClassVar[str]
    parameters_property: ClassVar[str]
    # Whether the template's property has its text, not its name.
    holds_text: ClassVar[bool]

    def region(self, properties: dict[str, Any]) -> Any:
        return None


class TemplateResource(NestedType):
    """A template used as a type: its parameters are the properties, and its outputs the attributes."""

    def __init__(
        self,
        template: Template | None = None,
        parameters: Mapping[str, Parameter] = {},
        defaulted: Collection[str] = (),
    ) -> None:
        self.template = template
        self.properties = {
            name: _PROPERTY_CLASSES.get(parameter.kind, Property)(
                parameter.description,
                required=parameter.is_required and parameter.default is None and name not in defaulted,
                updatable=True,
            )
            for name, parameter in parameters.items()
        }

    def check_properties(self, values: dict[str, Any], faults: list[Fault]) -> dict[str, Any]:
        """Only what was given: the template has its own defaults."""
        given = {name: UNKNOWN if holds_unknown(value) else value for name, value in values.items()}
        checked = check_fields(self.properties, given, (), faults)
        return {name: value for name, value in checked.items() if name in values or value is UNKNOWN}

    def reference_of(self, stack: NestedStack) -> Answer:
        if "OS::stack_id" in stack.output_names():
            return stack.output("OS::stack_id")
        return stack.identity.arn, False

    def attribute_names(self, stack: NestedStack) -> Iterable[str]:
        return stack.output_names()

    def attribute_of(self, stack: NestedStack, data: dict[str, Any], path: list[Any]) -> Answer:
        if path[0] in stack.output_names():
            value, hidden = stack.output(path[0])
            return follow(value, path[1:]), hidden
        if (answer := self.member_attribute(stack, path)) is not None:
            return answer
        raise BadValue("the nested template has no output named {}", path[0], near=stack.output_names())


# Heat hands a nested template the empty value of a parameter's type, not its default, for an explicit null.
class _Text(String):
    def when_null(self) -> Any:
        return ""


class _Number(Number):
    def when_null(self) -> Any:
        return 0


class _Boolean(Boolean):
    def when_null(self) -> Any:
        return False


class _Json(Property):
    def convert(self, value: Any, path: Path, faults: list[Fault]) -> Any:
        if not isinstance(value, dict | list | str):
            raise BadValue(f"it must be a map, a list or JSON text, not {type_name(value)}")
        return value

    def when_null(self) -> Any:
        return {}


class _CommaList(Property):
    """A list travels as text with commas, and one of maps in the form that Fn::MemberListToMap reads."""

    def convert(self, value: Any, path: Path, faults: list[Fault]) -> Any:
        if isinstance(value, str):
            return value
        if not isinstance(value, list):
            raise BadValue(f"it must be a list, not {type_name(value)}")
        if value and all(isinstance(item, dict) for item in value):
            value = [f".member.{index}.{key}={item[key]}" for index, item in enumerate(value) for key in item]
        if any(isinstance(item, dict | list) for item in value):
            raise BadValue("its items must be text")
        return ",".join(map(as_text, value))

    def when_null(self) -> Any:
        return ""


_PROPERTY_CLASSES: dict[str, type[Property]] = {
    "string": _Text,
    "number": _Number,
    "boolean": _Boolean,
    "json": _Json,
    "comma_delimited_list": _CommaList,
}
