"""The rows that a bridge answers from: compressed, in order of arrival, and indexed for listing."""

import asyncio
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import count, islice, takewhile
from struct import Struct
from typing import Final, NamedTuple

import msgspec
from msgspec.structs import asdict
from sortedcontainers import SortedList
from zstandard import ZstdCompressionDict, ZstdCompressor, ZstdDecompressor

from sentiment_engine import Engine, Message, StrategyMood
from sentiment_engine.lexicon.cues import EXTRACTOR_OF
from sentiment_engine.repeats import pack_ids, unpack_ids
from sentiment_streams.clock import now_ms
from sentiment_streams.records import encode_json
from sentiment_streams.sessions.row import Origin, Row
from sentiment_streams.sessions.session import Session
from sentiment_streams.sessions.step import step

_Entry = tuple[bytes, str, bytes, *tuple[str, ...]]
"""A header followed by the digests of message ids, the session's id, the rest of the row, and tags.

The digests are random, so they are not compressed with the rest. An entry is a plain tuple because
the garbage collector stops tracking those, unlike instances of a class.
"""
_HEAD: Final = 0
_SESSION_ID: Final = 1
_COMPRESSED: Final = 2
_FIRST_TAG: Final = 3

_HEADER = Struct(">QQQQqI")
"""Big-endian, so that entries sort by their first two fields."""
_APART = frozenset(("born", "revision", "arrival", "ids", "labels"))
"""The fields of a row that are not compressed. Empty fields, being defaults, are left out too."""
_NEVER = 2**63 - 1
_HAS_SETBACKS = "setbacks"
_BUCKETS = 1024
"""Tags share this many index lists. A list for each would be costly where each user has a label."""
_SLICE = 500
"""How many entries a listing or an eviction handles before other callers get a turn."""


class _Header(NamedTuple):
    arrival: int
    sequence: int
    """Orders the rows that arrived in the same millisecond."""
    born: int
    revision: int
    lapses_at: int
    setbacks: int


class SessionTable:
    """A *tag* is what a listing can ask for: a label, the mood, or that there are setbacks."""

    def __init__(self) -> None:
        dictionary = _compression_dictionary()
        self._compress = ZstdCompressor(dict_data=dictionary).compress
        self._decompress = ZstdDecompressor(dictionary).decompress
        self._sequence = count()
        self._entries: dict[str, _Entry] = {}
        self._by_arrival = SortedList[_Entry]()
        self._by_tag = defaultdict[int, SortedList[_Entry]](SortedList)
        # `sys.intern` would never free a tag on Python 3.12.
        self._shared_tags: dict[str, str] = {}
        self._tag_uses = Counter[str]()
        self._written_during_listings: dict[object, set[str]] = {}

    def __len__(self) -> int:
        return len(self._entries)

    def __iter__(self) -> Iterator[str]:
        return iter(self._entries)

    def __contains__(self, session_id: str) -> bool:
        return session_id in self._entries

    def get(self, session_id: str) -> Row | None:
        if (entry := self._entries.get(session_id)) is None:
            return None
        fields = msgspec.json.decode(self._decompress(entry[_COMPRESSED]))
        header, ids = _header_of(entry), unpack_ids(entry[_HEAD][_HEADER.size :])
        fields.update(born=header.born, revision=header.revision, arrival=header.arrival)
        return Row(**fields, ids=ids, labels=_labels_in(entry[_FIRST_TAG:]))

    def progress(self, session_id: str) -> tuple[int, int]:
        """The row's `born` and `revision`, which are greater in any later row. Zeros if none."""
        if (entry := self._entries.get(session_id)) is None:
            return 0, 0
        header = _header_of(entry)
        return header.born, header.revision

    def put(self, session_id: str, row: Row) -> None:
        self.discard(session_id)
        fields = {name: each for name, each in asdict(row).items() if each and name not in _APART}
        # The compressor's result takes as much memory as its input, so this keeps a copy.
        compressed = bytes(memoryview(self._compress(encode_json(fields))))
        order, lapses_at = (row.arrival, next(self._sequence)), row.lapses_at or _NEVER
        header = _HEADER.pack(*order, row.born, row.revision, lapses_at, row.setbacks)
        tags = [self._share(tag) for tag in _tags(row.labels, row.mood, row.setbacks)]
        entry: _Entry = header + pack_ids(row.ids), session_id, compressed, *tags
        self._entries[session_id] = entry
        for index in self._indexes(tags):
            index.add(entry)
        for written in self._written_during_listings.values():
            written.add(session_id)

    def discard(self, session_id: str) -> None:
        if entry := self._entries.pop(session_id, None):
            for index in self._indexes(entry[_FIRST_TAG:]):
                index.remove(entry)
            for tag in entry[_FIRST_TAG:]:
                self._release(tag)

    def clear(self) -> None:
        self._entries.clear()
        self._by_arrival.clear()
        self._by_tag.clear()
        self._shared_tags.clear()
        self._tag_uses.clear()

    def evict(self, arrived_by_ms: int) -> bool:
        """Drop some of the rows that are this old or older. Returns whether more may be left."""
        oldest = islice(self._by_arrival, _SLICE)
        due = list(takewhile(lambda entry: _header_of(entry).arrival <= arrived_by_ms, oldest))
        for entry in due:
            self.discard(entry[_SESSION_ID])
        return len(due) == _SLICE

    async def latest(
        self, limit: int, labels: Mapping[str, str], mood: StrategyMood | None, min_setbacks: int
    ) -> list[str]:
        """Ids of the sessions that pass all these filters, the latest to arrive first."""
        wanted, now = set(_tags(labels, mood, min_setbacks)), now_ms()

        def passes(entry: _Entry) -> bool:
            if not wanted.issubset(entry[_FIRST_TAG:]):
                return False
            _, _, _, revision, lapses_at, setbacks = _HEADER.unpack_from(entry[_HEAD])
            return bool(revision and setbacks >= min_setbacks and (not mood or now < lapses_at))

        # A session that is written meanwhile moves behind the search, so it is looked at last.
        listing = object()
        written = self._written_during_listings[listing] = set()
        try:
            found = await _search(min(self._indexes(wanted), key=len), passes, limit)
        finally:
            del self._written_during_listings[listing]
        for session_id in written:
            if (entry := self._entries.get(session_id)) and passes(entry):
                found[session_id] = entry
        return [entry[_SESSION_ID] for entry in sorted(found.values(), reverse=True)[:limit]]

    def _indexes(self, tags: Iterable[str]) -> list[SortedList[_Entry]]:
        """Each list that holds all the entries with these tags, among others."""
        buckets = {hash(tag) % _BUCKETS for tag in tags}
        return [self._by_arrival, *(self._by_tag[bucket] for bucket in buckets)]

    def _share(self, tag: str) -> str:
        tag = self._shared_tags.setdefault(tag, tag)
        self._tag_uses[tag] += 1
        return tag

    def _release(self, tag: str) -> None:
        self._tag_uses[tag] -= 1
        if not self._tag_uses[tag]:
            del self._tag_uses[tag], self._shared_tags[tag]


async def _search(
    index: SortedList[_Entry], passes: Callable[[_Entry], bool], limit: int
) -> dict[str, _Entry]:
    """The last entries of an index that pass, by session id. The index may change meanwhile."""
    found: dict[str, _Entry] = {}
    cursor = None
    while True:
        earlier = index.irange(maximum=cursor, inclusive=(True, False), reverse=True)
        entries = list(islice(earlier, _SLICE))
        passing = islice(filter(passes, entries), limit - len(found))
        found.update((entry[_SESSION_ID], entry) for entry in passing)
        if len(found) == limit or len(entries) < _SLICE:
            return found
        cursor = entries[-1]
        await asyncio.sleep(0)


def _header_of(entry: _Entry) -> _Header:
    return _Header._make(_HEADER.unpack_from(entry[_HEAD]))


def _tags(labels: Mapping[str, str], mood: StrategyMood | None, setbacks: int) -> list[str]:
    """A label's tag is a JSON object, and no other tag is."""
    tags = [encode_json({name: value}).decode() for name, value in labels.items()]
    return tags + ([mood] if mood else []) + ([_HAS_SETBACKS] if setbacks else [])


def _labels_in(tags: Iterable[str]) -> dict[str, str]:
    labels: dict[str, str] = {}
    for tag in tags:
        if tag.startswith("{"):
            labels |= msgspec.json.decode(tag)
    return labels


def _compression_dictionary() -> ZstdCompressionDict:
    """Most of a row is the names of fields and cues. With these, each takes a few bytes."""
    message = Message("user", "it is still broken", session_id="example")
    example = Session("example", Engine())
    step(example, message, Origin(0, 0, now_ms()))
    return ZstdCompressionDict(
        encode_json([dict.fromkeys(EXTRACTOR_OF, 1.0), asdict(example.to_row())])
    )
