"""One conversation's decaying window."""

from __future__ import annotations

from bisect import bisect_right
from math import ceil, log2
from typing import TYPE_CHECKING, Any

from sentiment_engine.extract import actions, builtin
from sentiment_engine.extract.custom import Turn
from sentiment_engine.extract.observation import TurnKind, observe
from sentiment_engine.lexicon.cues import CORRECTING, EXTRACTOR_OF, HABITUAL, Cues
from sentiment_engine.lexicon.detection import DEFAULT
from sentiment_engine.message import ASSISTANT, FIRST_MILLISECOND, USER, Message, to_millis
from sentiment_engine.reading import Action, Mood, Reading, Signal, State, StrategyMood, Style
from sentiment_engine.repeats import with_id
from sentiment_engine.score.signals import NOTABLE, builtin_signals
from sentiment_engine.score.strategies import CLEAR, LEVELS, NEUTRAL, Rule, cause, distress, emotion
from sentiment_engine.snapshot import VERSION, upgraded
from sentiment_engine.text import prose
from sentiment_engine.text.tokens import tokenize
from sentiment_engine.trace import Trace, carried
from sentiment_engine.verdicts import Doubts, discount_doubted, to_mood, with_verdict

if TYPE_CHECKING:
    from sentiment_engine.engine import Engine

_REPLY_ENDS = 130
"""Characters read from each end of a reply, which opens with an apology or closes with a claim."""
_FASTEST_TYPING_MS = 1000
"""Messages closer than this were sent by a program or stamped coarsely: their gap says nothing."""


class Window:
    """Get one from `Engine.window()`. It has no clock: every time comes from the caller."""

    __slots__ = (
        "_actions", "_alive", "_confidence", "_doubts", "_engine", "_ids", "_language", "_level",
        "_reply", "_rule", "_trace", "last_turn", "latest",
    )  # fmt: skip

    def __init__(self, engine: Engine, snapshot: dict[str, Any] | None = None) -> None:
        self._engine = engine
        self.last_turn: TurnKind = "read"
        """How the last push was taken."""
        self._ids = ""
        if snapshot is None:
            self.reset()
        else:
            self._restore(upgraded(snapshot))

    def __len__(self) -> int:
        return len(self._trace)

    def reset(self) -> None:
        """Forget the conversation. A message that is sent again is still not counted twice."""
        self.latest: int | None = None
        """The time of the last message of any role, or of the last action."""
        self._trace = Trace()
        self._alive: Cues = {}
        self._reply: tuple[int | None, Cues] | None = None
        self._actions: tuple[int, Cues] | None = None
        self._doubts: Doubts = {}
        self._language = DEFAULT
        self._confidence = 0.0
        self._rule: Rule | None = None
        self._level = 0.0

    def push(
        self, message: Message, at_ms: int | None = None, *, skip_repeats: bool = True
    ) -> Reading:
        """Count a message, and answer as of its time, or `at_ms` if that is given.

        A late one counts at the latest time. One with the id of a recent message is skipped.
        """
        timestamp = message.timestamp if at_ms is None else to_millis(at_ms)
        if skip_repeats and self._is_repeat(message.id, timestamp):
            self.last_turn = "duplicate"
            return self.read()
        now, timed = self._advance(timestamp)
        if message.role == USER:
            own = prose.split(message.content)
            if own is not None:
                says_little = self._observe(message, own, now, timed, timestamp is not None)
                return self._decide(now, says_little)
        if message.role == ASSISTANT:
            self.last_turn = "assistant"
            self._note_reply(message.content, now if timed else None)
        else:
            self.last_turn = "machine"
        return self.read(now)

    def act(self, action: Action, at_ms: int | None = None) -> Reading:
        """Count something that happened without words. Alone it never changes the strategy."""
        waiting = actions.with_action(self._waiting_actions(self._time(at_ms)), action)
        now, _ = self._advance(None if at_ms is None else to_millis(at_ms))
        self.last_turn, self._actions = "action", (now, waiting)
        return self.read(now)

    def read(self, now_ms: int | None = None) -> Reading:
        """The reading at a later time. This changes nothing."""
        now = self._time(now_ms)
        times = self._trace.times_ms
        size = len(times) - bisect_right(times, now - self._engine.config.max_age_ms)
        if not size:
            return _reading([0.0] * len(LEVELS), 0.0, [], {}, 0, now, None)
        cues = self._alive | self._waiting_actions(now) if self._actions else self._alive
        levels, signals = self._score(cues)
        confidence = self._confidence
        if (fade := self._engine.fade(now - times[-1])) < 1:
            levels = [int(level * fade * 10_000) / 10_000 for level in levels]
            confidence = int(confidence * fade * 10_000) / 10_000
            signals = [
                Signal(s.name, int(s.score * fade * 1000) / 1000, s.confidence, s.evidence)
                for s in signals
            ]
        return _reading(levels, confidence, signals, cues, size, now, self._rule_at(now))

    def correct(self, mood: str | None = None, now_ms: int | None = None) -> Reading:
        """Take the person's word that the reading is wrong, and for what they are instead."""
        actual = None if mood is None else to_mood(mood)
        now, _ = self._advance(self._time(now_ms))
        self._learn(actual)
        trace = self._trace
        if not trace:
            trace.append(now, 0, 1.0, {}, None)
        # A cue of no strength scores nothing, but still shows a habit of this person's.
        trace.cues = [{kind: 0.0 for kind in cues if kind in HABITUAL} for cues in trace.cues]
        trace.custom = [None] * len(trace)
        trace.times_ms[-1] = now
        if actual:
            trace.cues[-1][f"said_{actual}"] = 1.0
        self._alive, self._actions = trace.alive(), None
        self._confidence, self._rule = 0.95 if actual else 0.5, None
        return self._decide(now, says_little=False)

    def cues(self) -> Cues:
        """The cues alive as of the person's last message, each weakened by its age."""
        return _shown(self._alive)

    def last_cues(self) -> Cues:
        """The cues of the person's last message alone."""
        return _shown(self._trace.cues[-1]) if self._trace else {}

    def reply_cues(self) -> Cues:
        """The cues of what the assistant has said since then, such as `after_apology`."""
        return _shown(self._reply[1]) if self._reply else {}

    @property
    def last_was_correction(self) -> bool:
        """Whether the person's last message put the assistant right."""
        return not CORRECTING.isdisjoint(self.last_cues())

    @property
    def style(self) -> Style:
        """The style as of the last message."""
        rule = self._rule_at(self.latest or 0)
        return rule.strategy.style if rule else "neutral"

    @property
    def mood(self) -> StrategyMood | None:
        """The mood that this style answers."""
        rule = self._rule_at(self.latest or 0)
        return rule.strategy.mood if rule else None

    @property
    def style_ends_at(self) -> int | None:
        """When silence alone will turn the style neutral. It never starts another style."""
        if self._rule is None:
            return None
        config = self._engine.config
        halvings = log2(max(1.0, self._level / self._rule.leave))
        lasts = self._engine.hold_ms + ceil(halvings * config.half_life_ms)
        return self._trace.times_ms[-1] + min(lasts, config.max_age_ms)

    @property
    def expires_at(self) -> int | None:
        """When the last of the person's messages leaves the window."""
        times = self._trace.times_ms
        return times[-1] + self._engine.config.max_age_ms if times else None

    def snapshot(self) -> dict[str, Any]:
        """Plain JSON data, without text, from which `Engine.window` restores this window."""
        snapshot: dict[str, Any] = {
            "version": VERSION,
            "latest": self.latest,
            "trace": self._trace.to_json(),
            "alive": self._alive.copy(),
            "language": self._language,
            "confidence": self._confidence,
            "rule": self._rule and self._rule.name,
            "level": self._level,
            "scoring": self._engine.scoring_id,
        }
        if self._ids:
            snapshot["ids"] = self._ids
        if self._doubts:
            snapshot["doubts"] = self._doubts.copy()
        if self._reply:
            snapshot["reply"] = [self._reply[0], self._reply[1].copy()]
        if self._actions:
            snapshot["actions"] = [self._actions[0], self._actions[1].copy()]
        return snapshot

    def _restore(self, snapshot: dict[str, Any]) -> None:
        self.latest = snapshot["latest"]
        self._trace = Trace.from_json(snapshot["trace"])
        self._alive = snapshot["alive"].copy()
        if not self._alive.keys() <= EXTRACTOR_OF.keys():  # Saved by a release with other cues.
            self._alive = self._trace.alive()
        reply, waiting = snapshot.get("reply"), snapshot.get("actions")
        self._reply = (reply[0], reply[1].copy()) if reply else None
        self._actions = (waiting[0], waiting[1].copy()) if waiting else None
        self._language = snapshot["language"]
        self._confidence = snapshot["confidence"]
        self._rule = self._engine.rules.by_name.get(snapshot["rule"])
        self._level = snapshot["level"]
        self._ids = snapshot.get("ids", "")
        self._doubts = dict(snapshot.get("doubts", ()))
        if snapshot.get("scoring") != self._engine.scoring_id and self._trace:
            # Other weights or thresholds chose its style, which may not suit today's scores.
            self._decide(self._trace.times_ms[-1], says_little=True)

    def _is_repeat(self, message_id: str | None, timestamp: int | None) -> bool:
        if self.latest and timestamp and timestamp - self.latest >= self._engine.config.max_age_ms:
            self._ids = ""
        ids = with_id(self._ids, str(message_id)) if message_id else self._ids
        self._ids = ids or self._ids
        return ids is None

    def _learn(self, actual: Mood | None) -> None:
        """Doubt the cues behind each mood that was read and that the person has now denied."""
        engine = self._engine
        levels, _ = self._score(self._alive)
        notable = {kind for kind, strength in self._alive.items() if strength >= NOTABLE}
        misleading: set[str] = set()
        borne_out: set[str] = set()
        for mood, rule in engine.rules.by_mood.items():
            if mood == actual:
                borne_out |= engine.cues_raising(rule.name)
            elif rule is self._rule or levels[rule.index] >= (NOTABLE if actual else CLEAR):
                misleading |= notable & engine.cues_raising(rule.name)
        self._doubts = with_verdict(self._doubts, misleading, borne_out)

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
        latest, max_age_ms = self.latest, self._engine.config.max_age_ms
        if timestamp is None or (latest is not None and timestamp <= latest):
            self.latest = latest = latest or 0
            return latest, False
        if latest and timestamp - latest >= max_age_ms:
            self.reset()
        elif latest == 0:  # So far no message had a time: they are recent, not from 1970.
            self._trace.times_ms = [timestamp] * len(self._trace)
            self._actions = self._actions and (timestamp, self._actions[1])
        self.latest = timestamp
        if self._rule and not self._rule_at(timestamp):
            self._rule, self._level = None, 0.0
        trace = self._trace
        if too_old := bisect_right(trace.times_ms, timestamp - max_age_ms):
            trace.drop_oldest(too_old)
            self._alive = trace.alive()
            if not trace:
                self._confidence, self._doubts = 0.0, {}
        return timestamp, True

    def _observe(
        self, message: Message, own: prose.Prose, now: int, timed: bool, dated: bool
    ) -> bool:
        """Read one of the person's messages into the trace. Returns whether it says little."""
        engine, trace = self._engine, self._trace
        config = engine.config
        silence = now - trace.times_ms[-1] if trace.times_ms else 0
        gap = silence if timed and silence >= _FASTEST_TYPING_MS else None
        self.last_turn, cues, words, self._confidence, says_little, language = observe(
            own, engine.languages, self._language, gap, trace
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
        if self._actions:
            if waiting := self._waiting_actions(now):
                actions.beside_message(cues, waiting, words if self.last_turn == "read" else 0)
            self._actions = None
        builtin.cadence(cues, now, delay, trace)
        if dated:
            builtin.timing(cues, now, gap, message.timezone or config.timezone, trace)
        if self._doubts:
            discount_doubted(cues, self._doubts)

        # "Cannot tell" is not "calm": after a message that says little, more of the mood stands.
        carry = engine.gentle_decay if says_little else config.decay_factor
        if silence > engine.hold_ms:
            carry = round(carry * engine.fade(silence), 4)
        custom = engine.custom.observe(Turn(message, own.text)) if engine.custom else None
        trace.append(now, words, carry, cues, custom)
        if engine.thins_traces:
            trace.thin()
        self._alive = carried(self._alive, cues, carry)
        if (too_many := len(trace.cues) - config.max_messages) > 0:
            trace.drop_oldest(too_many)
            if engine.cues_can_outlast_window:
                self._alive = trace.alive()
        return says_little

    def _note_reply(self, text: str, time: int | None) -> None:
        language = self._engine.languages.named(self._language)
        if len(text) > 2 * _REPLY_ENDS:
            text = f"{text[:_REPLY_ENDS]}\n{text[-_REPLY_ENDS:]}"
        cues = language.assistant_cues(tokenize(text))
        # One reply can come in several parts, and the apology is in the first.
        self._reply = (time, self._reply[1] | cues if self._reply else cues)

    def _waiting_actions(self, now: int) -> Cues:
        """The actions since the person's last message, until they are too long ago to matter."""
        if self._actions and now - self._actions[0] < self._engine.config.half_life_ms:
            return self._actions[1]
        return {}

    def _score(self, cues: Cues) -> tuple[list[float], list[Signal]]:
        engine = self._engine
        signals = builtin_signals(cues, self._confidence)
        custom_signals = engine.custom.signals(self._trace) if engine.custom else []
        signals += custom_signals
        levels = engine.scorer(signals, cues)
        engine.custom.pull(levels, custom_signals)
        levels.append(distress(cues))
        return levels, signals

    def _decide(self, now: int, says_little: bool) -> Reading:
        levels, signals = self._score(self._alive)
        self._rule = rule = self._engine.rules.choose(levels, self._confidence, self._rule)
        self._level = levels[rule.index] if rule else 0.0
        size = len(self._trace)
        return _reading(levels, self._confidence, signals, self._alive, size, now, rule)

    def _rule_at(self, now: int) -> Rule | None:
        ends_at = self.style_ends_at
        return self._rule if ends_at is not None and now < ends_at else None


def _shown(cues: Cues) -> Cues:
    return {kind: round(strength, 3) for kind, strength in cues.items() if strength}


def _reading(
    levels: list[float],
    confidence: float,
    signals: list[Signal],
    cues: Cues,
    size: int,
    now: int,
    rule: Rule | None,
) -> Reading:
    frustration, playfulness, urgency, curiosity, fatigue, engagement, arousal, valence, _ = levels
    state = State(
        frustration, playfulness, urgency, curiosity, fatigue, engagement, emotion(levels, rule),
        valence, arousal, confidence, tuple(signals), size, now, cause(levels, rule, cues),
    )  # fmt: skip
    return Reading(state, rule.strategy, rule.hint) if rule else Reading(state, NEUTRAL, "")
