"""One colour for each style and dimension, so that every view agrees."""

from typing import NamedTuple


class Colour(NamedTuple):
    terminal: str
    plot: str


_RED = Colour("red", "#d1495b")
_YELLOW = Colour("yellow", "#e08e0b")
_MAGENTA = Colour("magenta", "#a155b9")
_CYAN = Colour("cyan", "#17a398")
_BLUE = Colour("blue", "#3d6fd1")
_GREEN = Colour("green", "#5a9a3c")

DIMENSION_COLOURS = {
    "frustration": _RED,
    "playfulness": _MAGENTA,
    "urgency": _YELLOW,
    "curiosity": _CYAN,
    "fatigue": _BLUE,
    "engagement": _GREEN,
}
STYLE_COLOURS = {
    "concise": _RED,
    "matched": _MAGENTA,
    "exploratory": _CYAN,
    "gentle": _BLUE,
    "neutral": Colour("white", "#dfe2e7"),
}
