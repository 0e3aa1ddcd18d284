"""Renders findings as one HTML file that needs, and may ask for, nothing else."""

import base64
import hashlib
from collections.abc import Iterator
from datetime import datetime
from importlib.resources import files
from zoneinfo import ZoneInfo

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from sentiment_engine import MOODS
from sentiment_engine.lexicon.cues import DESCRIPTIONS
from sentiment_history.report import charts
from sentiment_history.report.breakdowns import FEW_CONVERSATIONS, FEW_TURNS, MEASURES
from sentiment_history.report.dialogues import Dialogue, Place
from sentiment_history.report.findings import Document, Findings, pointer, whole_turn

_SCRIPTS = (
    "data.js",
    "elements.js",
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
    times = [t for one in findings.dialogues for each in one.exchanges if (t := each.timestamp)]
    zone = {"timezone": findings.zone.key} if isinstance(findings.zone, ZoneInfo) else {}

    def day(timestamp: int) -> str:
        time = datetime.fromtimestamp(timestamp / 1000, findings.zone)
        return f"{time.day} {time:%b %Y}"

    environment = _environment()
    environment.filters["day"] = day
    return environment.get_template("page.html").generate(
        findings=findings,
        summary=findings.summary,
        coverage=findings.coverage,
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
    environment.globals.update(
        charts=charts, MEASURES=MEASURES, FEW_TURNS=FEW_TURNS, FEW_CONVERSATIONS=FEW_CONVERSATIONS
    )
    return environment


def _turns(dialogue: Dialogue) -> list[Document]:
    """Empty fields are left out, which keeps a long page small."""
    turns = []
    for position, exchange in enumerate(dialogue.exchanges):
        turn = {
            name: value for name, value in whole_turn(Place(dialogue, position)).items() if value
        }
        turns.append(turn | {"cues": exchange.cues} if exchange.is_read else turn)
    return turns


def _joined(names: tuple[str, ...]) -> str:
    assets = files(__package__) / "assets"
    return "\n".join((assets / name).read_text(encoding="utf-8") for name in names)


def _hash(source: str) -> str:
    return f"sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}"
