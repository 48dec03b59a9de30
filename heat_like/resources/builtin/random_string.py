"""OS::Heat::RandomString."""

import secrets
import string
from typing import Any

from heat_like.resources.contract import Done, Progress, ResourceType, Step, StepFailed
from heat_like.resources.schema import Attribute, Integer, List, Map, String
from heat_like.template.evaluator.function import BadValue

_CLASSES = {
    "lettersdigits": string.ascii_letters + string.digits,
    "letters": string.ascii_letters,
    "lowercase": string.ascii_lowercase,
    "uppercase": string.ascii_uppercase,
    "digits": string.digits,
    "hexdigits": string.digits + "ABCDEF",
    "octdigits": string.octdigits,
}
_AT_LEAST = Integer("The fewest characters to take from it.", default=1, minimum=1, maximum=512)


class RandomString(ResourceType):
    """A random string, fit for a password. It is hidden, and so is what derives from it."""

    has_effects = False
    reference_attribute = "value"
    properties = {
        "length": Integer("The number of characters.", default=32, minimum=1, maximum=512),
        "character_classes": List(
            "Named sets of characters to draw from.",
            default=[{"class": "lettersdigits", "min": 1}],
            item=Map(
                "",
                fields={
                    "class": String("The set.", default="lettersdigits", choices=tuple(_CLASSES)),
                    "min": _AT_LEAST,
                },
            ),
        ),
        "character_sequences": List(
            "Your own sets of characters to draw from.",
            item=Map("", fields={"sequence": String("The characters.", required=True, shortest=1), "min": _AT_LEAST}),
        ),
        "salt": String("Change this to get a new string."),
    }
    attributes = {"value": Attribute("The string.", hidden=True)}

    def validate(self, properties: dict[str, Any]) -> None:
        if (fewest := sum(least for _, least in _alphabets(properties))) > properties["length"]:
            raise BadValue("the minimums add up to {}, which is more than the length", fewest)

    def create(self, step: Step) -> Progress:
        alphabets = _alphabets(step.properties)
        characters = [secrets.choice(alphabet) for alphabet, least in alphabets for _ in range(least)]
        pool = sorted({character for alphabet, _ in alphabets for character in alphabet}) or _CLASSES["lettersdigits"]
        characters += [secrets.choice(pool) for _ in range(step.properties["length"] - len(characters))]
        secrets.SystemRandom().shuffle(characters)
        return Done(step.physical_name, {"value": "".join(characters)})

    def adopt(self, step: Step, metadata: dict[str, Any]) -> Done:
        if not isinstance(step.data.get("value"), str):
            raise StepFailed("its resource_data has no value")
        return Done()


def _alphabets(properties: dict[str, Any]) -> list[tuple[str, int]]:
    named = [(_CLASSES[entry["class"]], entry["min"]) for entry in properties["character_classes"]]
    return named + [(entry["sequence"], entry["min"]) for entry in properties["character_sequences"] or ()]
