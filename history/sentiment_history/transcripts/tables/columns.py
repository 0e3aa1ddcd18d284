"""The usual names of a table's columns, and of its senders. Case and punctuation do not count."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

from sentiment_engine import to_role
from sentiment_engine.message import ASSISTANT, MACHINE, USER
from sentiment_history.transcripts.entries import Fields
from sentiment_history.transcripts.table_layout import UNEXPLAINED, TableLayout

# Columns of true and false, and who wrote the row when it is true.
_FLAGS = {
    **dict.fromkeys(("inbound", "incoming", "iscustomer", "isuser", "iscreatedbyuser"), USER),
    **dict.fromkeys(("outbound", "isagent", "isbot", "isstaff"), ASSISTANT),
}
# For each meaning, the names in order of preference.
_NAMES = {
    "text": "text content plainbody body message messagetext messagebody messagecontent comment "
    "commentbody utterance",
    "sender": "role sendertype senderrole authortype authorrole usertype speaker "
    f"{' '.join(_FLAGS)} direction sender author from sendername authorname sentby",
    "time": "timestamp createdat created createtime createddate creationdate sentat sent datetime "
    "time date ts when",
    "conversation": "sessionid conversationid conversation ticketid ticket ticketnumber threadid "
    "chatid caseid dialogueid dialogid",
    "title": "subject title",
    "project": "project",
    "model": "model",
}
MEANINGS = tuple(_NAMES)
_CUSTOMER = "customerid visitorid userid"
_ROW_ID = "tweetid messageid id"
_PARENT_ID = "inresponsetotweetid inreplyto inreplytoid replytoid"
_LIKE_A_TIME = re.compile(r"time|date|Time|Date|_(?:at|on)$| (?:at|At|on|On)$|[a-z]At$")
_HOLDS_A_DATE = re.compile(r"\d[-/.]\d\d?[-/.]\d|\b\d{4}\b.*:|^1\d{9}(?:\d{3})?(?:\.\d+)?$")

# "Customer support" is the assistant, so its words are looked for first.
_SENDERS = {
    ASSISTANT: "agent assistant support bot chatbot ai gpt chatgpt admin operator staff teammate "
    "rep representative advisor outbound outgoing",
    USER: "user human customer client enduser visitor contact requester lead guest inbound "
    "incoming",
    MACHINE: "system tool function observation note automation",
}
_TRUTH = {
    **dict.fromkeys(("true", "1", "10", "yes", "y", "t"), True),
    **dict.fromkeys(("false", "0", "00", "no", "n", "f"), False),
}
_WORD = re.compile(r"[^\W_]+")


@dataclass(frozen=True)
class Columns:
    """Which of a table's columns has each meaning."""

    text: str | None
    senders: tuple[str, ...]
    times: tuple[str, ...]
    clock: str | None
    """The time of day, where it stands apart from the date."""
    likely_times: tuple[str, ...]
    """Columns whose names only suggest a time, such as `updated_at`."""
    conversation: str | None
    customer: str | None
    title: str | None
    project: str | None
    model: str | None
    row_id: str | None
    parent_id: str | None
    unknown: tuple[str, ...]
    """Names that the layout gives, and the table lacks."""

    @property
    def are_enough(self) -> bool:
        return self.text is not None and bool(self.senders)

    def time_in(self, row: Fields) -> object:
        for name in self.times:
            if (time := row.get(name)) not in (None, ""):
                return f"{time} {row.get(self.clock) or ''}".strip() if self.clock else time
        likely = (row.get(name) for name in self.likely_times)
        return next((time for time in likely if _HOLDS_A_DATE.search(str(time)[:80])), None)

    def role_in(self, row: Fields, layout: TableLayout) -> str | None:
        for name in self.senders:
            if role := _role_by_flag(name, row.get(name)) or role_of(row.get(name), layout):
                return role
        return None


@lru_cache(maxsize=1024)
def columns_of(names: tuple[str, ...], layout: TableLayout = UNEXPLAINED) -> Columns:
    by_key = {_key(name): name for name in reversed(names)}
    wanted = _NAMES | {meaning: _key(name) for meaning, name in layout.columns}

    def every(keys: str) -> tuple[str, ...]:
        return tuple(by_key[key] for key in keys.split() if key in by_key)

    def first(keys: str) -> str | None:
        return next(iter(every(keys)), None)

    times, clock = every(wanted["time"]), None
    if times[:2] == every("time date") and len(times) >= 2:
        clock, times = times[0], times[1:2]
    return Columns(
        text=first(wanted["text"]),
        senders=every(wanted["sender"]),
        times=times,
        clock=clock,
        likely_times=() if times else tuple(filter(_LIKE_A_TIME.search, names)),
        conversation=first(wanted["conversation"]),
        customer=first(_CUSTOMER),
        title=first(wanted["title"]),
        project=first(wanted["project"]),
        model=first(wanted["model"]),
        row_id=first(_ROW_ID),
        parent_id=first(_PARENT_ID),
        unknown=tuple(name for _, name in layout.columns if _key(name) not in by_key),
    )


def role_of(sender: object, layout: TableLayout) -> str | None:
    """The role of a sender such as `customer` or `Support Bot`, or None for one that is unknown."""
    if isinstance(sender, dict):
        sender = sender.get("type") or sender.get("role") or sender.get("name")
    return _role_of(str(sender), layout) if isinstance(sender, str | int) else None


@lru_cache(maxsize=1024)
def _role_of(sender: str, layout: TableLayout) -> str | None:
    if not (key := _key(sender)):
        return None
    if key in map(_key, layout.people):
        return USER
    if key in map(_key, layout.assistants):
        return ASSISTANT
    role = _usual_role(key, _words(sender))
    if role == MACHINE or not (layout.people or layout.assistants):
        return role
    return ASSISTANT if layout.people else USER


def _usual_role(key: str, words: Iterable[str]) -> str | None:
    try:
        return to_role(key)
    except ValueError:
        said = {key, *words}
        return next((role for role in _SENDERS if said & set(_SENDERS[role].split())), None)


def _role_by_flag(column: str, value: object) -> str | None:
    if (role := _FLAGS.get(_key(column))) and (truth := _TRUTH.get(_key(str(value)))) is not None:
        return role if truth else {USER: ASSISTANT, ASSISTANT: USER}[role]
    return None


def _words(name: str) -> list[str]:
    return _WORD.findall(unicodedata.normalize("NFKC", name).casefold())


@lru_cache(maxsize=1024)
def _key(name: str) -> str:
    return "".join(_words(name))
