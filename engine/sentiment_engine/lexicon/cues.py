"""The kinds of cue, as `data/cues.toml` declares them."""

from sys import intern

from sentiment_engine import data_files
from sentiment_engine.reading import Cause

Cues = dict[str, float]
"""How strongly each kind of cue is present. One plain occurrence is about 1."""

_TABLE = data_files.load("cues")

EXTRACTORS: tuple[str, ...] = tuple(_TABLE["kinds"])
EXTRACTOR_OF: dict[str, str] = {
    kind: extractor for extractor, kinds in _TABLE["kinds"].items() for kind in kinds
}
DESCRIPTIONS: dict[str, str] = {
    kind: text for kinds in _TABLE["kinds"].values() for kind, text in kinds.items()
}
ALWAYS_CAPITALS = frozenset(_TABLE["always_capitals"].split())
NEGATED: dict[str, str] = _TABLE["negated"]
CAUSES: dict[Cause, frozenset[str]] = {
    cause: frozenset(kinds.split()) for cause, kinds in _TABLE["causes"].items()
}


def _having(trait: str) -> frozenset[str]:
    return frozenset(map(intern, _TABLE["traits"][trait].split()))


ANYWHERE = _having("anywhere")
ASKING = _having("asking")
CORRECTING = _having("correcting")
COURTEOUS = _having("courteous")
DISTRESSING = _having("distressing")
DECISIVE = _having("heated") | _having("decisive")
IN_ANY_LANGUAGE = _having("in_any_language")
MOMENTARY = _having("momentary")
PROBLEM = _having("problem")
NAMES_NO_CAUSE = _having("names_no_cause")
REFERS_BACK = _having("refers_back")
MINOR = _having("minor")
FACTUAL = _having("factual")
HABITUAL = _having("habitual")
HEATED = _having("heated")
EXPLETIVE = _having("expletive")
GLAD = _having("glad")
LASTING = _having("lasting")
WEARY = _having("weary")
VENTING = _having("venting")
AIMED_HERE = _having("aimed_here")
QUOTABLE = _having("quotable")
IMPLIED_BY_HEAT = _having("implied_by_heat")
PLAYING = _having("playing")
COMPLAINT_RANK = {kind: rank for rank, kind in enumerate(_TABLE["traits"]["complaining"].split())}
