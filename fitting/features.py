"""Turns the conversations that are fitted to into cues and words, and caches them."""

import hashlib
import pickle
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import sentiment_engine
from fitting import corpus
from sentiment_engine import Engine, Message
from sentiment_engine.extract import wording
from sentiment_engine.score.setback import SETBACK_CUES
from sentiment_engine.text import prose
from sentiment_engine.text.tokens import tokenize

_CACHE = Path(__file__).parent / ".features_cache"
_FITTED_CUES = SETBACK_CUES.union(*wording.KINDS.values())
"""These depend on the weights that are being fitted, so the fit works them out itself."""
_WORD_IN_MID_SENTENCE = re.compile(r"(?<=[a-z,] )[A-Za-z][a-z]+")


@dataclass(frozen=True, slots=True)
class Turn:
    source: str
    person: str
    labels: dict[str, float]
    own_cues: dict[str, float]
    """Those of this message alone."""
    live_cues: dict[str, float]
    """With what is left of earlier messages' cues."""
    entries: dict[str, float]
    """The words that could be in a wording table, each with its strength here."""
    spellings: list[str]
    """Words as they were typed in mid-sentence, where a capital shows a name."""


def cached_conversations(folder: Path, name: str) -> list[list[Turn]]:
    path = _CACHE / f"{name}.{_fingerprint(corpus.path_of(folder, name))}.pickle"
    if not path.exists():
        _CACHE.mkdir(exist_ok=True)
        for stale in _CACHE.glob(f"{name}.*.pickle"):
            stale.unlink()
        engine, fitted_to = Engine(), corpus.conversations(folder, name, set_aside=False)
        path.write_bytes(pickle.dumps([[*_turns(engine, name, each)] for each in fitted_to]))
    return pickle.loads(path.read_bytes())


def _fingerprint(data: Path) -> str:
    """Changes with whatever can change a turn's cues, which the fitted files cannot."""
    package = Path(sentiment_engine.__file__).parent
    digest = hashlib.sha256(data.read_bytes() + Path(__file__).read_bytes())
    for path in sorted([*package.rglob("*.py"), *package.rglob("*.toml")]):
        if path.name not in ("weights.toml", "wording.toml", "strategies.toml"):
            digest.update(path.read_bytes())
    return digest.hexdigest()[:16]


def _turns(engine: Engine, source: str, conversation: corpus.Conversation) -> Iterator[Turn]:
    window, person = engine.window(), corpus.person_of(conversation)
    for fields in conversation["messages"]:
        message = Message(fields["role"], fields["content"], fields.get("timestamp"))
        window.note(message)
        if not (own := message.role == "user" and prose.split(message.content)):
            continue
        tokens = tokenize(own.text) if window.last_turn == "read" else []
        yield Turn(
            source,
            person,
            _numbers(fields.get("labels") or {}),
            {k: v for k, v in window.last_cues().items() if k not in _FITTED_CUES},
            {k: v for k, v in window.cues().items() if k not in _FITTED_CUES},
            dict.fromkeys(tokens, wording.length_discount(tokens)),
            _WORD_IN_MID_SENTENCE.findall(own.text),
        )


def _numbers(labels: dict[str, float | str]) -> dict[str, float]:
    """The `cause` table only tells something that fails from an answer that is wrong."""
    numbers = {name: value for name, value in labels.items() if not isinstance(value, str)}
    if labels.get("cause") in ("still_failing", "wrong"):
        numbers["cause"] = float(labels["cause"] == "still_failing")
    return numbers
