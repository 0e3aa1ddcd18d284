"""One conversation's decaying window."""

from __future__ import annotations

from functools import reduce
from math import ceil, log2
from typing import TYPE_CHECKING, Any

from sentiment_engine.extract import builtin
from sentiment_engine.extract.custom import Turn
from sentiment_engine.extract.observation import TurnKind, observe
from sentiment_engine.lexicon.cues import EXTRACTOR_OF, HABITUAL, Cues
from sentiment_engine.lexicon.detection import DEFAULT
from sentiment_engine.message import ASSISTANT, FIRST_MILLISECOND, USER, Message, to_millis
from sentiment_engine.reading import MOODS, Mood, Reading, Signal, State, Style
from sentiment_engine.score.strategies import NEUTRAL, Rule, emotion
from sentiment_engine.score.weights import Scores
from sentiment_engine.text import prose
from sentiment_engine.text.tokens import tokenize
from sentiment_engine.trace import CARRY, CUES, RECENT, TIME, WORDS, Trace, carried, thinned

if TYPE_CHECKING:
    from sentiment_engine.engine import Engine

SNAPSHOT_VERSION = 1
_REPLY_ENDS = 130
"""Characters read from each end of a reply, which opens with an apology or closes with a claim."""
_FASTEST_TYPING_MS = 1000
"""Messages closer than this were sent by a program or stamped coarsely: their gap says nothing."""


class Window:
    """Get one from `Engine.window()`. It has no clock: every time comes from the caller."""

    __slots__ = (
        "_alive", "_confidence", "_engine", "_language", "_level", "_reply", "_rule", "_scored",
        "_traces", "last_turn", "latest",
    )  # fmt: skip

    def __init__(self, engine: Engine, snapshot: dict[str, Any] | None = None) -> None:
        self._engine = engine
        self.last_turn: TurnKind = "read"
        """How the last push was taken."""
        self.reset()
        if snapshot is not None:
            self._restore(snapshot)

    def __len__(self) -> int:
        return len(self._traces)

    def reset(self) -> None:
        """Forget the conversation."""
        self.latest: int | None = None
        """The time of the last message of any role."""
        self._traces: list[Trace] = []
        self._alive: Cues = {}
        self._reply: tuple[int | None, Cues] | None = None
        self._language = DEFAULT
        self._confidence = 0.0
        self._rule: Rule | None = None
        self._level = 0.0
        self._scored: tuple[list[float], list[Signal]] | None = None

    def push(self, message: Message) -> Reading:
        """Count a message, and answer as of its time. A late one counts at the latest time."""
        now, timed = self._advance(message.timestamp)
        if message.role == USER:
            own = prose.split(message.content)
            if own is not None:
                self._observe(message, own, now, timed)
                return self._decide(now)
        if message.role == ASSISTANT:
            self.last_turn = "assistant"
            self._note_reply(message.content, now if timed else None)
        else:
            self.last_turn = "machine"
        return self.read(now)

    def read(self, now_ms: int | None = None) -> Reading:
        """The reading at a later time. This changes nothing."""
        now = self._time(now_ms)
        oldest = now - self._engine.config.max_age_ms
        traces = self._traces
        if not traces or traces[-1][TIME] <= oldest:
            return _reading(list(Scores()), 0.0, [], 0, now, None)
        scores, signals = self._scored or self._score()
        confidence = self._confidence
        if (fade := self._engine.fade(now - traces[-1][TIME])) < 1:
            scores = [int(score * fade * 10_000) / 10_000 for score in scores]
            confidence = int(confidence * fade * 10_000) / 10_000
            signals = [
                Signal(s.name, int(s.score * fade * 1000) / 1000, s.confidence, s.evidence)
                for s in signals
            ]
        size = len(traces) if traces[0][TIME] > oldest else sum(t[TIME] > oldest for t in traces)
        return _reading(scores, confidence, signals, size, now, self._rule_at(now))

    def correct(self, mood: Mood | None = None, now_ms: int | None = None) -> Reading:
        """Take the person's word that the reading is wrong, and for what they are instead."""
        if mood is not None and mood not in MOODS:
            raise ValueError(f"mood must be one of: {', '.join(MOODS)}")
        now, _ = self._advance(self._time(now_ms))
        # A cue of no strength scores nothing, but still shows a habit of this person's.
        *earlier, last = [
            (t[TIME], t[WORDS], t[CARRY], {kind: 0.0 for kind in t[CUES] if kind in HABITUAL}, None)
            for t in self._traces
        ] or [(now, 0, 1.0, {}, None)]
        if mood is not None:
            last[CUES][f"said_{mood}"] = 1.0
        self._keep([*earlier, (now, *last[1:])])
        self._confidence, self._rule = 0.95 if mood else 0.5, None
        return self._decide(now)

    def cues(self) -> Cues:
        """The cues alive as of the person's last message, each weakened by its age."""
        return {kind: round(strength, 3) for kind, strength in self._alive.items() if strength}

    @property
    def style(self) -> Style:
        """The style as of the last message."""
        rule = self._rule_at(self.latest or 0)
        return rule.strategy.style if rule else "neutral"

    @property
    def style_ends_at(self) -> int | None:
        """When silence alone will turn the style neutral. It never starts another style."""
        if self._rule is None:
            return None
        config = self._engine.config
        halvings = log2(max(1.0, self._level / self._rule.leave))
        lasts = self._engine.hold_ms + ceil(halvings * config.half_life_ms)
        return self._traces[-1][TIME] + min(lasts, config.max_age_ms)

    @property
    def expires_at(self) -> int | None:
        """When the last of the person's messages leaves the window."""
        return self._traces[-1][TIME] + self._engine.config.max_age_ms if self._traces else None

    def snapshot(self) -> dict[str, Any]:
        """Plain JSON data, without text, from which `Engine.window` restores this window."""
        return {
            "version": SNAPSHOT_VERSION,
            "latest": self.latest,
            "traces": self._traces,
            "alive": self._alive,
            "reply": self._reply,
            "language": self._language,
            "confidence": self._confidence,
            "rule": self._rule and self._rule.dimension,
            "level": self._level,
        }

    def _restore(self, snapshot: dict[str, Any]) -> None:
        if snapshot.get("version") != SNAPSHOT_VERSION:
            raise ValueError(
                f"this window has format {snapshot.get('version')!r}, and this release reads "
                f"{SNAPSHOT_VERSION}: upgrade the package"
            )
        self.latest = snapshot["latest"]
        self._traces = snapshot["traces"]
        self._alive = snapshot["alive"]
        if not self._alive.keys() <= EXTRACTOR_OF.keys():  # Saved by a release with other cues.
            self._keep(self._traces)
        self._reply = snapshot["reply"]
        self._language = snapshot["language"]
        self._confidence = snapshot["confidence"]
        self._rule = self._engine.rules.by_dimension.get(snapshot["rule"])
        self._level = snapshot["level"]

    def _time(self, now_ms: int | None) -> int:
        latest = self.latest
        if latest == 0:  # Messages without times have no age, so no time passes for them.
            return 0
        if latest is None or now_ms is None:
            return latest or now_ms or 0
        if now_ms < FIRST_MILLISECOND <= latest:
            now_ms = to_millis(now_ms)
        return max(now_ms, latest)

    def _advance(self, timestamp: int | None) -> tuple[int, bool]:
        """Move to a message's time. Returns that time, and whether it is the message's own."""
        latest = self.latest
        if timestamp is None or (latest is not None and timestamp <= latest):
            self.latest = latest = latest or 0
            return latest, False
        if latest and timestamp - latest >= self._engine.config.max_age_ms:
            self.reset()
        elif latest == 0:  # So far no message had a time: they are recent, not from 1970.
            self._traces = [(timestamp, *trace[1:]) for trace in self._traces]
        self.latest = timestamp
        if self._rule and not self._rule_at(timestamp):
            self._rule, self._level = None, 0.0
        oldest = timestamp - self._engine.config.max_age_ms
        if self._traces and self._traces[0][TIME] <= oldest:
            self._keep([trace for trace in self._traces if trace[TIME] > oldest])
            if not self._traces:
                self._confidence = 0.0
        return timestamp, True

    def _keep(self, traces: list[Trace]) -> None:
        """Hold these traces alone, with nothing left over from any others."""
        nothing: Cues = {}
        alive = reduce(carried, traces, nothing)
        self._alive = {kind: alive[kind] for kind in alive if kind in EXTRACTOR_OF}
        self._traces, self._scored = traces, None

    def _observe(self, message: Message, own: prose.Prose, now: int, timed: bool) -> None:
        engine, earlier = self._engine, self._traces
        config = engine.config
        silence = now - earlier[-1][TIME] if earlier else 0
        gap = silence if timed and silence >= _FASTEST_TYPING_MS else None
        self.last_turn, cues, words, self._confidence, says_little, language = observe(
            own, engine.languages, self._language, gap, earlier
        )
        if language and (words > 2 or language.code != DEFAULT):  # "OK" is not a move to English.
            self._language = language.code

        delay = None
        if self._reply:
            replied_at, reply_cues = self._reply
            if timed and replied_at and now - replied_at >= _FASTEST_TYPING_MS:
                delay = now - replied_at
            cues |= reply_cues
            self._reply = None
        builtin.cadence(cues, now, delay, earlier)
        if message.timestamp is not None:
            builtin.timing(cues, now, gap, message.timezone or config.timezone, earlier)

        # "Cannot tell" is not "calm": after a message that says little, more of the mood stands.
        carry = engine.gentle_decay if says_little else config.decay_factor
        if silence > engine.hold_ms:
            carry = round(carry * engine.fade(silence), 4)
        custom = engine.custom.observe(Turn(message, own.text)) if engine.custom else None
        trace = (now, words, carry, cues, custom)
        full = len(earlier) >= config.max_messages
        traces = earlier[len(earlier) + 1 - config.max_messages :] if full else earlier.copy()
        traces.append(trace)
        if engine.thins_traces and len(traces) > RECENT:
            traces[-RECENT - 1] = thinned(traces[-RECENT - 1])
        if full and engine.cues_can_outlast_window:
            self._keep(traces)
        else:
            self._traces, self._alive = traces, carried(self._alive, trace)

    def _note_reply(self, text: str, time: int | None) -> None:
        language = self._engine.languages.named(self._language)
        if len(text) > 2 * _REPLY_ENDS:
            text = f"{text[:_REPLY_ENDS]}\n{text[-_REPLY_ENDS:]}"
        cues = language.assistant_cues(tokenize(text))
        # One reply can come in several parts, and the apology is in the first.
        self._reply = (time, self._reply[1] | cues if self._reply else cues)

    def _score(self) -> tuple[list[float], list[Signal]]:
        engine, cues = self._engine, self._alive
        signals = builtin.signals(cues, self._confidence)
        custom_signals = engine.custom.signals(self._traces) if engine.custom else []
        signals += custom_signals
        scores = engine.scorer(signals, cues)
        engine.custom.pull(scores, custom_signals)
        self._scored = scores, signals
        return self._scored

    def _decide(self, now: int) -> Reading:
        scores, signals = self._score()
        self._rule = rule = self._engine.rules.choose(scores, self._confidence, self._rule)
        self._level = scores[rule.index] if rule else 0.0
        return _reading(scores, self._confidence, signals, len(self._traces), now, rule)

    def _rule_at(self, now: int) -> Rule | None:
        ends_at = self.style_ends_at
        return self._rule if ends_at is not None and now < ends_at else None


def _reading(
    scores: list[float],
    confidence: float,
    signals: list[Signal],
    size: int,
    now: int,
    rule: Rule | None,
) -> Reading:
    frustration, playfulness, urgency, curiosity, fatigue, engagement, arousal, valence = scores
    state = State(
        frustration, playfulness, urgency, curiosity, fatigue, engagement,
        emotion(scores), valence, arousal, confidence, tuple(signals), size, now,
    )  # fmt: skip
    return Reading(state, rule.strategy, rule.hint) if rule else Reading(state, NEUTRAL, "")
