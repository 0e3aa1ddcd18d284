"""Renders findings as one self-contained HTML file, which is not allowed to make any request."""

import base64
import hashlib
from collections.abc import Iterator
from datetime import date, datetime
from importlib.resources import files
from zoneinfo import ZoneInfo

import msgspec
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from sentiment_engine import MOODS
from sentiment_engine.lexicon.cues import DESCRIPTIONS
from sentiment_history.report import charts, repeats, summary
from sentiment_history.report.chats import Chat
from sentiment_history.report.findings import Document, Findings, pointer, whole_turn

_SCRIPTS = (
    "data.js",
    "elements.js",
    "search.js",
    "marking.js",
    "turn_view.js",
    "viewer.js",
    "lists.js",
    "start.js",
)
"""Joined into one module. Each uses only those before it."""
_STYLES = ("page.css", "summary.css", "lists.css", "viewer.css", "media.css")


def render(findings: Findings) -> Iterator[str]:
    """The page in pieces, so that a long one is never in memory twice."""
    script, style = _joined(_SCRIPTS), _joined(_STYLES)
    times = [t for chat in findings.chats for turn in chat.turns if (t := turn.timestamp)]
    zone = {"timezone": findings.zone.key} if isinstance(findings.zone, ZoneInfo) else {}

    def day(timestamp: int) -> str:
        return _written(datetime.fromtimestamp(timestamp / 1000, findings.zone))

    environment = _environment()
    environment.filters["day"] = day
    return environment.get_template("page.html").generate(
        findings=findings,
        summary=findings.summary,
        coverage=findings.coverage,
        # One group alone has nothing to be compared with, and nothing to filter.
        facets={name: groups for name, groups in findings.summary.by.items() if groups[1:]},
        times=(min(times), max(times)) if times else None,
        data=findings.document(pointer) | {"cue_names": DESCRIPTIONS, "moods": MOODS} | zone,
        turns_of=_turns,
        script=Markup(script),
        style=Markup(style),
        script_hash=_hash(script),
        style_hash=_hash(style),
    )


def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader(__package__, "assets"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "ensure_ascii": False}
    environment.filters["number"] = "{:,}".format
    environment.filters["date"] = lambda iso: _written(date.fromisoformat(iso))
    environment.globals.update(
        charts=charts,
        MEASURES=summary.MEASURES,
        FEWEST_TURNS=summary.FEWEST_TURNS,
        FEWEST_CONVERSATIONS=summary.FEWEST_CONVERSATIONS,
        FEWEST_FOR_A_REPEAT=repeats.FEWEST_CONVERSATIONS,
    )
    return environment


def _written(day: date) -> str:
    return f"{day.day} {day:%b %Y}"


def _turns(chat: Chat) -> list[Document]:
    """Empty fields are left out, which keeps a long page small."""
    turns = []
    for turn in chat.turns:
        fields = {name: value for name, value in whole_turn(turn).items() if value}
        if turn.cues_json:
            fields["cues"] = msgspec.json.decode(turn.cues_json)
        turns.append(fields)
    return turns


def _joined(names: tuple[str, ...]) -> str:
    assets = files(__package__) / "assets"
    return "\n".join((assets / name).read_text(encoding="utf-8") for name in names)


def _hash(source: str) -> str:
    return f"sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}"
