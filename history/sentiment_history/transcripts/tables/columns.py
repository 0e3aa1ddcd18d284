"""Finds a table's columns by their usual names, and tells who sent a row."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache

from sentiment_engine.message import ASSISTANT, USER
from sentiment_history.transcripts.entries import Fields
from sentiment_history.transcripts.table_layout import DEFAULT_LAYOUT, TableLayout
from sentiment_history.transcripts.tables.support_desks import desk_of
from sentiment_streams.limits import MAX_LABELS
from sentiment_streams.mapping import compile_path
from sentiment_streams.records.senders import name_key, role_of_sender

# Columns of true and false, and who wrote the row when it is true.
_FLAGS = {
    **dict.fromkeys(("inbound", "incoming", "iscustomer", "isuser", "iscreatedbyuser"), USER),
    **dict.fromkeys(("outbound", "isagent", "isbot", "isstaff"), ASSISTANT),
}
# For each meaning, the names in order of preference. Case and punctuation do not count.
_NAMES = {
    "text": "text content plainbody body message messagetext messagebody messagecontent comment "
    "commentbody utterance htmlbody",
    "reply": "botmessage botresponse botreply bottext assistantmessage assistantresponse "
    "assistantreply agentmessage agentresponse agentreply aimessage airesponse modelresponse "
    "answer response reply completion bot assistant",
    "sender": "role sendertype senderrole authortype authorrole usertype speaker "
    f"{' '.join(_FLAGS)} direction sender author from sendername authorname sentby "
    "senderid authorid",
    "time": "timestamp createdat created createtime createddate creationdate sentat sent datetime "
    "time date ts when",
    "conversation": "sessionid conversationid conversation ticketid ticket ticketnumber threadid "
    "chatid caseid dialogueid dialogid",
    "title": "subject title",
    "project": "project",
    "model": "model",
}
MEANINGS = tuple(_NAMES)
# Where a row is a whole exchange, the person's words are in one of these.
_PROMPT = (
    "usermessage userinput usertext userquery userprompt userutterance customermessage question "
    f"prompt query {_NAMES['text']} user human"
)
_CUSTOMER = "customerid visitorid userid"
_ROW_ID = "tweetid messageid id"
_PARENT_ID = "inresponsetotweetid inreplyto inreplytoid replytoid"
_LIKE_A_TIME = re.compile(r"time|date|Time|Date|_(?:at|on)$| (?:at|At|on|On)$|[a-z]At$")
_HOLDS_A_DATE = re.compile(r"\d[-/.]\d\d?[-/.]\d|\b\d{4}\b.*:|^1\d{9}(?:\d{3})?(?:\.\d+)?$")

_TRUTH = {
    **dict.fromkeys(("true", "1", "10", "yes", "y", "t"), True),
    **dict.fromkeys(("false", "0", "00", "no", "n", "f"), False),
}
_LONGEST_SENDER = 200
_ROLE_COLUMN_ENDINGS = ("role", "rolename", "type", "typename", "kind", "direction")
# A given name, a job title, or a name whose initial completes a role, as in `Bo T.`
_WRITTEN_AS_A_NAME = re.compile(r"^Ai$|\b(?:Lead|Developer)\b|^\w{2,} \w\.?$")
# Roles that people on either side, or their mailboxes, are also called.
_ALSO_NAMES = {"lead", "developer", "admin", "contact", "model", "note", "tool"}

_key = lru_cache(maxsize=1024)(name_key)


@dataclass(frozen=True)
class Columns:
    """Which of a table's columns has each meaning."""

    text: str | None
    reply: str | None
    """Set only where each row is an exchange: the person's `text`, and the answer to it."""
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
    labels: tuple[str, ...]
    """The columns that have none of those meanings."""
    desk: str | None
    """The support desk whose export this is."""
    missing: tuple[str, ...]
    """Names that the layout gives, and the table lacks."""

    @property
    def are_enough(self) -> bool:
        return self.text is not None and bool(self.senders or self.reply or self.desk)

    def time_in(self, row: Fields) -> object:
        for name in self.times:
            if (time := row.get(name)) not in (None, ""):
                return f"{time} {row.get(self.clock) or ''}".strip() if self.clock else time
        likely = (row.get(name) for name in self.likely_times)
        return next((time for time in likely if _HOLDS_A_DATE.search(str(time)[:80])), None)

    def role_in(self, row: Fields, layout: TableLayout) -> str | None:
        return _role(tuple([_sender(column, row.get(column)) for column in self.senders]), layout)

    def sender_in(self, row: Fields) -> str:
        return next(filter(None, (_sender(name, row.get(name))[1] for name in self.senders)), "")


@lru_cache(maxsize=1024)
def columns_of(names: tuple[str, ...], layout: TableLayout = DEFAULT_LAYOUT) -> Columns:
    by_key = {_key(name): name for name in reversed(names)}
    named = {meaning: _key(name) for meaning, name in layout.columns}
    wanted = _NAMES | named

    def every(keys: str) -> tuple[str, ...]:
        return tuple(by_key[key] for key in keys.split() if key in by_key)

    def first(keys: str) -> str | None:
        return next(iter(every(keys)), None)

    times, clock = every(wanted["time"]), None
    if times[:2] == every("time date") and len(times) >= 2:
        clock, times = times[0], times[1:2]
    text, senders, reply = first(wanted["text"]), every(wanted["sender"]), first(wanted["reply"])
    if reply and ("reply" in named or not (text and (senders or "sender" in named))):
        text, senders = first(named.get("text", _PROMPT)), ()
    else:
        reply = None
    others = {
        "conversation": first(wanted["conversation"]),
        "customer": first(_CUSTOMER),
        "title": first(wanted["title"]),
        "project": first(wanted["project"]),
        "model": first(wanted["model"]),
        "row_id": first(_ROW_ID),
        "parent_id": first(_PARENT_ID),
    }
    used = {"", text, reply, clock, *senders, *times, *others.values(), *every(_NAMES["text"])}
    return Columns(
        text=text,
        reply=reply,
        senders=senders,
        times=times,
        clock=clock,
        likely_times=() if times else tuple(filter(_LIKE_A_TIME.search, names)),
        **others,
        labels=tuple(name for name in names if name.isprintable() and name not in used)[
            :MAX_LABELS
        ],
        desk=desk_of(names),
        missing=tuple(name for _, name in layout.columns if _key(name) not in by_key),
    )


def with_named_paths(row: Fields, parent: Fields, layout: TableLayout) -> Fields:
    """The row with a column added for each path that the layout names, such as `author.type`."""
    record, found = {"parent": parent, **row}, {}
    for name in columns_of(tuple(row), layout).missing:
        with suppress(ValueError):  # The name of a column need not be a valid path.
            if (value := compile_path(name)(record)) is not None:
                found[name] = value
    return row | found


def role_of(sender: object, layout: TableLayout) -> str | None:
    """The role of a sender such as `customer` or `Support Bot`, or None if it is unclear."""
    return _role((_sender("role", sender),), layout)


def may_be_staff(senders: Iterable[str], layout: TableLayout) -> list[str]:
    """Beside customers, `human` may be an agent, and so may `User` if the table has no other."""
    by_key = {_key(sender): sender for sender in senders}
    if by_key.keys().isdisjoint(("contact", "customer")):
        return []
    has_staff = not by_key.keys().isdisjoint(("agent", "admin", "assistant", "staff"))
    doubtful = {"human"} if has_staff else {"human", "user"}
    unsettled = doubtful.difference(map(_key, layout.people + layout.assistants))
    return [by_key[key] for key in sorted(unsettled & by_key.keys())]


def _sender(column: str, cell: object) -> tuple[str, str]:
    """The column, or the field of an object in it, that says who sent a row, and what it says."""
    if isinstance(cell, dict):
        column = next(filter(cell.get, ("type", "role", "name")), "id")
        cell = cell.get(column)
    is_plain = isinstance(cell, (str, int, float))
    return column, str(cell)[:_LONGEST_SENDER].strip() if is_plain else ""


@lru_cache(maxsize=4096)
def _role(cells: Sequence[tuple[str, str]], layout: TableLayout) -> str | None:
    """A sender that the layout names comes first, then a usual word, then the layout's default."""
    senders = [sender for _, sender in cells]
    keys = set(map(name_key, senders)) - {""}
    for role, named in ((USER, layout.people), (ASSISTANT, layout.assistants)):
        if not keys.isdisjoint(map(_key, named)):
            return role
    for place, (column, sender) in enumerate(cells):
        if _may_be_a_name(_key(column), sender, follows_unclear_role=any(senders[:place])):
            continue
        if usual := _role_by_flag(column, sender) or role_of_sender(sender):
            return usual
    if not keys or bool(layout.people) == bool(layout.assistants):
        return None
    return ASSISTANT if layout.people else USER


def _may_be_a_name(column_key: str, sender: str, follows_unclear_role: bool) -> bool:
    """Columns such as `author` hold roles in some tables, and names in others."""
    if column_key.endswith(_ROLE_COLUMN_ENDINGS):
        return False
    if column_key.endswith("name") and (follows_unclear_role or name_key(sender) in _ALSO_NAMES):
        return True
    return bool(_WRITTEN_AS_A_NAME.search(sender))


def _role_by_flag(column: str, value: str) -> str | None:
    if (role := _FLAGS.get(_key(column))) and (truth := _TRUTH.get(_key(value))) is not None:
        return role if truth else {USER: ASSISTANT, ASSISTANT: USER}[role]
    return None
