"""Turns the conversations that are tuned on into cues and words, and caches them."""

import functools
import hashlib
import pickle
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import sentiment_engine
from fitting import corpus
from sentiment_engine import Config, Engine
from sentiment_engine.extract import wording
from sentiment_engine.lexicon import pack_files
from sentiment_engine.text import prose
from sentiment_engine.text.tokens import tokenize

_WORDING_CUES = {kind for kinds in wording.KINDS.values() for kind in kinds}
_WORD_IN_MID_SENTENCE = re.compile(r"(?<=[a-z,] )[A-Za-z][a-z]+")


@dataclass(frozen=True, slots=True)
class Turn:
    source: str
    group: str
    labels: dict[str, float]
    cues: dict[str, float]
    entries: dict[str, float]
    """The words and pairs that could be in the wording table, each with its strength here."""
    spellings: list[str]
    """Words as they were typed in mid-sentence, where a capital shows a name."""


def cached_turns(folder: Path, name: str, cache: Path) -> list[Turn]:
    """The labelled turns of a set. `name` may end in "-unfamiliar": see `_unfamiliar_engine`."""
    source = name.removesuffix("-unfamiliar")
    path = cache / f"{name}.{_fingerprint(corpus.path_of(folder, source))}.pickle"
    if not path.exists():
        engine = Engine() if name == source else _unfamiliar_engine(folder)
        cache.mkdir(parents=True, exist_ok=True)
        for stale in cache.glob(f"{name}.*.pickle"):
            stale.unlink()
        path.write_bytes(pickle.dumps([*_turns(engine, folder, source)]))
    return pickle.loads(path.read_bytes())


def _fingerprint(data: Path) -> str:
    """Changes with whatever can change a turn's cues, which the fitted files cannot."""
    package = Path(sentiment_engine.__file__).parent
    digest = hashlib.sha256(data.read_bytes() + Path(__file__).read_bytes())
    for path in sorted([*package.rglob("*.py"), *package.rglob("*.toml")]):
        if path.name not in ("weights.toml", "wording.toml", "strategies.toml"):
            digest.update(path.read_bytes())
    return digest.hexdigest()[:16]


def _turns(engine: Engine, folder: Path, source: str) -> Iterator[Turn]:
    for conversation in corpus.conversations(folder, source, set_aside=False):
        window = engine.window()
        entries: dict[str, float] = {}
        for message, labels in corpus.messages(conversation):
            window.push(message)
            own = prose.split(message.content) if message.role == "user" else None
            if own is None:
                continue
            carry = engine.config.decay_factor
            entries = {entry: old * carry for entry, old in entries.items() if old > carry}
            if window.last_turn == "read" and wording.applies(window.last_cues()):
                tokens = tokenize(own.text)
                for entry in {*tokens, *map(" ".join, wording.pairs(tokens))}:
                    entries[entry] = entries.get(entry, 0) + wording.length_discount(tokens)
            if labels:
                cues = {k: v for k, v in window.cues().items() if k not in _WORDING_CUES}
                spellings = _WORD_IN_MID_SENTENCE.findall(own.text)
                yield Turn(source, corpus.group_of(conversation), labels, cues, entries, spellings)


@functools.cache
def _unfamiliar_engine(folder: Path) -> Engine:
    """An engine without the phrases that fire in just one of the chats.

    The phrases were written with the chats in view, so they miss less there than they will with
    strangers. Fitting to this engine's cues as well gives the weak signs their due.
    """
    engine = Engine()
    groups = defaultdict(set)
    for name in corpus.CHATS:
        for conversation in corpus.conversations(folder, name, set_aside=False):
            for message, labels in corpus.messages(conversation):
                for mark in engine.marks(message.content) if labels else ():
                    groups[mark.kind, mark.phrase].add(conversation["id"])
    edits = {}
    for code in pack_files.shipped_codes():
        lists = pack_files.phrases_only(pack_files.read_pack(code)).get("cues", {})
        remove = {
            kind: [line for line in text.splitlines() if len(groups[kind, line]) == 1]
            for kind, text in lists.items()
        }
        edits[code] = {"remove": remove}
    return Engine(Config(languages=edits))
