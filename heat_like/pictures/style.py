"""The style sheet of an SVG picture. It brings its own background, light or dark as the reader prefers."""

from heat_like.pictures.scene import NAME_SIZE, TYPE_SIZE
from heat_like.pictures.states import STATES

ROOT_CLASS = "heat-like-graph"
# For the families of types in a file's picture: on light, and on dark.
HUES = (
    ("#2f74d8", "#62a5ff"),
    ("#d9730d", "#f5a04a"),
    ("#12958a", "#3cc9bb"),
    ("#8a55d6", "#b48cf5"),
    ("#cf4a8c", "#f281b9"),
    ("#6f8f14", "#a6c648"),
    ("#78828f", "#a3adbb"),
)

_FONTS = 'ui-monospace,SFMono-Regular,Menlo,Consolas,"DejaVu Sans Mono","Liberation Mono",monospace'
_SHAPES = {
    "text": f"font-family:{_FONTS};font-size:{TYPE_SIZE}px;white-space:pre",
    ".name": f"font-size:{NAME_SIZE}px;font-weight:600",
    ".edge": "fill:none;stroke-width:1.3",
    ".edge:hover": "stroke-width:3.5",
    ".mark": "fill:none;stroke-width:2;stroke-linecap:round;stroke-linejoin:round",
    ".uncertain>rect": "stroke-dasharray:5 4",
}
# A property of what a selector finds: on light, and on dark.
_COLOURS = [
    (".page", "fill", "#f7f8fa", "#11151c"),
    ("text", "fill", "#566070", "#a3adbb"),
    (".name", "fill", "#1c2330", "#e8ecf2"),
    (".edge", "stroke", "#6b7686", "#8f9aaa"),
    (".heads", "fill", "#6b7686", "#8f9aaa"),
    (".implied", "stroke", "#c9d0d9", "#39424f"),
    (".resource>rect", "fill", "#ffffff", "#1b2029"),
    (".resource>rect", "stroke", "#b9c1cc", "#495363"),
    *((f".hue{number}", "fill", *hue) for number, hue in enumerate(HUES)),
    *((f".{name}>rect,.{name}>.mark", "stroke", own.line, own.line_on_dark) for name, own in STATES.items()),
    *((f".{name}>rect", "fill", own.fill, own.fill_on_dark) for name, own in STATES.items()),
    (".open>rect", "fill", "#eef1f5", "#171c25"),
    (".open.inner>rect", "fill", "#f7f8fa", "#11151c"),
]


def style_sheet() -> str:
    """Its rules reach nothing outside the picture, in case a page holds that inline."""

    def rule(selectors: str, body: str) -> str:
        return ",".join(f".{ROOT_CLASS} {selector}" for selector in selectors.split(",")) + f"{{{body}}}"

    light = [rule(selectors, f"{key}:{value}") for selectors, key, value, _ in _COLOURS]
    dark = [rule(selectors, f"{key}:{value}") for selectors, key, _, value in _COLOURS]
    shapes = [rule(selectors, body) for selectors, body in _SHAPES.items()]
    return "\n".join([*shapes, *light, "@media (prefers-color-scheme:dark){", *dark, "}"])
