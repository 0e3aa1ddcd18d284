"""One conversation's decaying window."""

from __future__ import annotations

from bisect import bisect_right
from math import ceil, log2
from typing import TYPE_CHECKING, Any

from sentiment_engine.extract import builtin
from sentiment_engine.extract.between_turns import BY_THE_PERSON, BetweenTurns, cue_of
from sentiment_engine.extract.context import Context
from sentiment_engine.extract.custom import Turn
from sentiment_engine.extract.observation import observe, says_little
from sentiment_engine.extract.scan import Scan, TurnKind, scan_all
from sentiment_engine.lexicon.cues import DECISIVE, EXTRACTOR_OF, Cues
from sentiment_engine.lexicon.detection import DEFAULT
from sentiment_engine.message import ASSISTANT, FIRST_MILLISECOND, USER, Message, to_millis
from sentiment_engine.reading import Action, Mood, Reading, StrategyMood, Style
from sentiment_engine.repeats import with_id
from sentiment_engine.score.setback import NOT_UNDERSTOOD, SetbackHistory, read_setback
from sentiment_engine.score.signals import NOTABLE
from sentiment_engine.score.state import CLEAR, Scored, nothing_read, to_reading
from sentiment_engine.score.strategies import Rule, only_gives_data
from sentiment_engine.snapshot import VERSION, upgraded
from sentiment_engine.trace import Trace, carried
from sentiment_engine.verdicts import (
    CuePenalties,
    discount,
    kind_of,
    phrase_groups,
    to_mood,
    with_verdict,
)

if TYPE_CHECKING:
    from sentiment_engine.engine import Engine

_FASTEST_TYPING_MS = 1000
"""A shorter gap is ignored: a program sent the messages, or their timestamps are coarse."""
_SUSPECTED = 0.15
"""From this level a mood counts as misread, when the person says that they have another."""


class Window:
    """Get one from `Engine.window()`. It has no clock: every time comes from the caller."""

    __slots__ = (
        "_alive", "_asks_for_human", "_between_turns", "_confidence", "_context", "_engine", "_ids",
        "_language", "_level", "_penalties", "_phrase_groups", "_rule", "_setbacks", "_trace",
        "last_turn", "latest",
    )  # fmt: skip

    def __init__(self, engine: Engine, snapshot: dict[str, Any] | None = None) -> None:
        self._engine = engine
        self.last_turn: TurnKind = "read"
        """What the last message or action turned out to be."""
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
        self._asks_for_human = False
        self._between_turns: BetweenTurns | None = None
        self._penalties: CuePenalties = {}
        self._language = DEFAULT
        self._confidence = 0.0
        self._rule: Rule | None = None
        self._level = 0.0
        self._setbacks = SetbackHistory()
        self._context = Context()
        self._phrase_groups: dict[str, str] = {}

    def push(
        self,
        message: Message,
        at_ms: int | None = None,
        *,
        skip_repeats: bool = True,
        scan: Scan | None = None,
    ) -> Reading:
        """Count a message, and answer as of its time, or `at_ms` if that is given.

        A late one counts at the latest time. One with the id of a recent message is skipped.
        `scan` is what `Engine.scan` gave for this message, if it has been called.
        """
        scored = self._count(message, at_ms, skip_repeats, scan)
        return self._reading(scored) if scored else self.read()

    def note(
        self, message: Message, at_ms: int | None = None, *, skip_repeats: bool = True
    ) -> None:
        """`push` without the answer, which makes it quicker."""
        self._count(message, at_ms, skip_repeats, None)

    def insert(self, message: Message, at_ms: int) -> Reading:
        """Count a message that was sent before the person's last one. The strategy stays."""
        trace, alone = self._trace, Window(self._engine)
        if not trace:
            return self.push(message, at_ms, skip_repeats=False)
        alone._language, alone._penalties = self._language, self._penalties
        alone.note(message, at_ms)
        self.last_turn = alone.last_turn
        if alone._trace and at_ms > (self.latest or 0) - self._engine.config.max_age_ms:
            trace.insert(alone._trace)
            trace.drop_oldest(max(0, len(trace) - self._engine.config.max_messages))
            self._alive = trace.alive()
        return self.read()

    def forget_before(self, at_ms: int) -> None:
        """Reset as of an earlier time. The person's last message always stays."""
        trace = self._trace
        if count := bisect_right(trace.times_ms[:-1], at_ms):
            trace.drop_oldest(count)
            self._alive, self._penalties, self._rule = trace.alive(), {}, None
            self._setbacks.run = min(self._setbacks.run, len(trace))
            self._decide()

    def act(self, action: Action, at_ms: int | None = None) -> Reading:
        """Count something that happened without words. Alone it never changes the strategy."""
        kind = cue_of(action)
        now, _ = self._advance(None if at_ms is None else to_millis(at_ms))
        self.last_turn, self._between_turns = "action", self._between_turns or BetweenTurns()
        self._between_turns.note_action(kind, now)
        self._context.was_answered = True
        return self.read(now)

    def read(self, now_ms: int | None = None) -> Reading:
        """The reading at a later time. This changes nothing."""
        engine, times = self._engine, self._trace.times_ms
        now = self._time(now_ms)
        size = len(times) - bisect_right(times, now - engine.config.max_age_ms)
        if not size:
            return nothing_read(now)
        cues, setback = self._alive, self._setbacks.last
        if self._between_turns and (actions := self._between_turns.actions_at(now)):
            cues = cues | actions
            if not BY_THE_PERSON.isdisjoint(actions):  # Stopping the assistant begins a new turn.
                setback = read_setback(actions, engine.weights)
        fade = engine.fade(now - times[-1])
        scored = engine.score(cues, self._confidence, self._trace)
        rule = self._rule_at(now)
        return to_reading(scored, rule, setback, self.setbacks_in_a_row, size, now, fade)

    def correct(self, mood: str | None = None, now_ms: int | None = None) -> Reading:
        """Take the person's verdict that the reading is wrong, with their true mood if given."""
        actual = None if mood is None else to_mood(mood)
        now, _ = self._advance(self._time(now_ms))
        self._learn(actual)
        trace = self._trace
        if not trace:
            trace.append(now, 0, 1.0, {}, None)
        trace.keep_only_habits()
        self._asks_for_human = False
        trace.times_ms[-1] = now
        trace.carries[-1] = 0.0  # Nothing that is inserted before the verdict may outlive it.
        if actual:
            trace.cues[-1][f"said_{actual}"] = 1.0
        self._alive = trace.alive()
        if self._between_turns:
            self._between_turns.actions = {}
        self._confidence, self._rule = 0.95 if actual else 0.5, None
        return self._reading(self._decide())

    def cues(self) -> Cues:
        """The cues alive as of the person's last message, each weakened by its age."""
        return _shown(self._alive)

    def verdict_cues(self) -> Cues:
        """What a stored verdict needs: the live cues, and the phrase groups that gave them."""
        cues = self.cues()
        return cues | {name: cues[k] for k, name in self._phrase_groups.items() if k in cues}

    def last_cues(self) -> Cues:
        """The cues of the person's last message alone."""
        return _shown(self._trace.last_cues)

    def reply_cues(self) -> Cues:
        """The cues of what the assistant has said since then, such as `after_apology`."""
        return _shown(self._between_turns.reply) if self._between_turns else {}

    @property
    def asks_for_human(self) -> bool:
        """Whether the person's last message asks for a human, in whatever mood."""
        return self._asks_for_human

    @property
    def reply_failed(self) -> bool:
        """Whether the assistant has said, since that message, that it did not understand."""
        return self._between_turns is not None and NOT_UNDERSTOOD in self._between_turns.reply

    @property
    def setbacks_in_a_row(self) -> int:
        """A reply that failed counts at once, and the person's answer to it adds no second."""
        return self._setbacks.run + self.reply_failed if self._trace.times_ms else 0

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
        last = self._trace.last_cues
        snapshot: dict[str, Any] = {
            "version": VERSION,
            "latest": self.latest,
            "trace": self._trace.to_json(),
            # Most live cues are just those of the last message, which the trace has already.
            "alive": {kind: v for kind, v in self._alive.items() if last.get(kind) != v},
            "language": self._language,
            "confidence": self._confidence,
            "rule": self._rule and self._rule.name,
            "level": self._level,
            "scoring": self._engine.scoring_id,
            "setbacks": self._setbacks.to_json(),
            **self._context.to_json(),
        }
        if self._asks_for_human:
            snapshot["asks_for_human"] = True
        if self._ids:
            snapshot["ids"] = self._ids
        if self._phrase_groups:
            snapshot["phrase_groups"] = [*self._phrase_groups.values()]
        if self._penalties:
            snapshot["penalties"] = self._penalties.copy()
        if self._between_turns:
            snapshot["between_turns"] = self._between_turns.to_json()
        return snapshot

    def _restore(self, snapshot: dict[str, Any]) -> None:
        self.latest = snapshot["latest"]
        self._trace = Trace.from_json(snapshot["trace"])
        self._alive = self._trace.last_cues | snapshot["alive"]
        between_turns = snapshot.get("between_turns")
        self._between_turns = BetweenTurns.from_json(between_turns) if between_turns else None
        self._language = snapshot["language"]
        self._confidence = snapshot["confidence"]
        self._rule = self._engine.rules.by_name.get(snapshot["rule"])
        self._level = snapshot["level"]
        self._setbacks = SetbackHistory.from_json(snapshot["setbacks"])
        self._context = Context.from_json(snapshot)
        self._phrase_groups = {kind_of(name): name for name in snapshot.get("phrase_groups", ())}
        self._ids = snapshot.get("ids", "")
        self._asks_for_human = snapshot.get("asks_for_human", False)
        self._penalties = dict(snapshot.get("penalties", ()))
        if snapshot.get("scoring") != self._engine.scoring_id and self._trace:
            # It was saved under other cues, weights or thresholds, so choose its style again.
            if not self._alive.keys() <= EXTRACTOR_OF.keys():
                self._alive = self._trace.alive()
            self._decide()

    def _count(
        self, message: Message, at_ms: int | None, skip_repeats: bool, scan: Scan | None
    ) -> Scored | None:
        """Add a message. Returns scores only if it holds the person's own words."""
        timestamp = message.timestamp if at_ms is None else to_millis(at_ms)
        if skip_repeats and (message.id or self._ids) and self._is_repeat(message.id, timestamp):
            self.last_turn = "duplicate"
            return None
        now, timed = self._advance(timestamp)
        if message.role == USER:
            languages = self._engine.languages
            if scan is None or not scan.holds_for(self._language, languages):
                [scan] = scan_all([message.content], languages, self._language)
            if scan.kind != "machine":
                is_slight = self._observe(message, scan, now, timed, timestamp is not None)
                return self._decide(None if is_slight else scan.prose.text)
        if message.role == ASSISTANT:
            self.last_turn, self._between_turns = "assistant", self._between_turns or BetweenTurns()
            self._context.was_answered = True
            languages, at_ms = self._engine.languages, now if timed else None
            self._between_turns.note_reply(message.content, languages, self._language, at_ms)
        else:
            self.last_turn = "machine"
        return None

    def _is_repeat(self, message_id: str | None, timestamp: int | None) -> bool:
        if self.latest and timestamp and timestamp - self.latest >= self._engine.config.max_age_ms:
            self._ids = ""
        ids = with_id(self._ids, str(message_id)) if message_id else self._ids
        self._ids = ids or self._ids
        return ids is None

    def _learn(self, actual: Mood | None) -> None:
        """Penalise the cues behind each mood that was read and that the person has now denied."""
        engine = self._engine
        levels = engine.score(self._alive, self._confidence, self._trace).levels
        notable = {kind for kind, strength in self._alive.items() if strength >= NOTABLE}
        misleading: set[str] = set()
        confirmed: set[str] = set()
        for mood, rule in engine.rules.by_mood.items():
            if mood == actual:
                confirmed |= engine.cues_raising(rule.name)
            elif rule is self._rule or levels[rule.index] >= (_SUSPECTED if actual else CLEAR):
                misleading |= notable & engine.cues_raising(rule.name)
        # Where a strong phrase misled, the weak cues beside it are not to blame.
        blamed = {self._phrase_groups[k] for k in misleading & self._phrase_groups.keys()}
        self._penalties = with_verdict(self._penalties, blamed or misleading, confirmed)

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
            self._context.sitting_since = timestamp
            if self._between_turns:
                self._between_turns.acted_at_ms = timestamp
        self.latest = timestamp
        if self._between_turns and self._between_turns.actions:
            self._between_turns.actions = self._between_turns.actions_at(timestamp)
        if self._rule and not self._rule_at(timestamp):
            self._rule, self._level = None, 0.0
        trace = self._trace
        if too_old := bisect_right(trace.times_ms, timestamp - max_age_ms):
            trace.drop_oldest(too_old)
            self._alive = trace.alive()
            if not trace:
                self._confidence, self._penalties = 0.0, {}
                self._setbacks, self._phrase_groups = SetbackHistory(), {}
                self._context.likeness, self._asks_for_human = None, False
        return timestamp, True

    def _observe(self, message: Message, scan: Scan, now: int, timed: bool, dated: bool) -> bool:
        """Read one of the person's messages into the trace. Returns whether it says little."""
        engine, trace = self._engine, self._trace
        silence = now - trace.times_ms[-1] if trace.times_ms else 0
        gap = silence if timed and silence >= _FASTEST_TYPING_MS else None
        cues, self._confidence = observe(scan, gap, trace)
        is_slight, language = says_little(scan, cues), scan.language
        self.last_turn, self._asks_for_human = scan.kind, scan.asks_for_human
        if language and (scan.words > 2 or language.code != DEFAULT):
            self._language = language.code  # A bare "OK" is no move to English.

        is_first, words_read = not trace.times_ms, scan.words if scan.kind == "read" else 0
        between_turns, self._between_turns, context = self._between_turns, None, self._context
        delay = None
        if between_turns:
            between_turns.add_to(cues, words_read, now)
            context.last_reply_failed = NOT_UNDERSTOOD in between_turns.reply
            replied_at = between_turns.replied_at_ms
            if timed and replied_at and now - replied_at >= _FASTEST_TYPING_MS:
                delay = now - replied_at
        context.note_time(now, None if is_first else silence)
        context.add_cues(cues, scan, is_first, between_turns is not None)
        builtin.cadence(cues, now, delay, trace)
        if dated:
            builtin.timing(cues, now, gap, trace)
            timezone = message.timezone or engine.config.timezone
            builtin.weariness(cues, words_read, now, now - context.sitting_since, timezone, trace)
        # Verdicts are about moods, so the setback is read before they discount anything.
        self._setbacks.add(cues, engine.weights, context.last_reply_failed)
        groups = {} if DECISIVE.isdisjoint(cues) else phrase_groups(scan.hits, scan.tokens)
        if self._penalties or (groups and engine.phrase_trust):
            discount(cues, groups, self._penalties, engine.phrase_trust)

        # A message that says little is no sign of calm, so more of the mood carries over it.
        carry = engine.gentle_decay if is_slight else engine.config.decay_factor
        if silence > engine.hold_ms:
            carry = round(carry * engine.fade(silence), 4)
        custom = engine.custom.observe(Turn(message, scan.prose.text)) if engine.custom else None
        if custom and engine.custom.found_calm(custom):  # Or its heat would colour the next turn.
            cues = {kind: cues[kind] for kind in cues if not engine.chiefly_frustrates(kind)}
        trace.append(now, scan.words, carry, cues, custom)
        if engine.thins_traces:
            trace.thin()
        self._alive = carried(self._alive, cues, carry)
        if (too_many := len(trace.cues) - engine.config.max_messages) > 0:
            trace.drop_oldest(too_many)
            if engine.cues_can_outlast_window:
                self._alive = trace.alive()
        if groups or self._phrase_groups:
            known = self._phrase_groups | groups
            self._phrase_groups = {kind: known[kind] for kind in known if kind in self._alive}
        return is_slight

    def _decide(self, said: str | None = None) -> Scored:
        """Choose the rule. `said` is a new message's prose, unless that says too little."""
        engine, held, trace = self._engine, self._rule, self._trace
        is_calm = bool(held and said and self._is_plainly_calm(said, held))
        scored = engine.score(self._alive, self._confidence, trace)
        levels = scored.levels
        self._rule = rule = engine.rules.choose(levels, self._confidence, held, is_calm)
        self._level = levels[rule.index] if rule else 0.0
        return scored

    def _reading(self, scored: Scored) -> Reading:
        """As of the message or verdict that has just given these scores."""
        setback, run, times = self._setbacks.last, self.setbacks_in_a_row, self._trace.times_ms
        return to_reading(scored, self._rule, setback, run, len(times), times[-1])

    def _is_plainly_calm(self, said: str, rule: Rule) -> bool:
        """Whether the last message, taken alone, shows that the rule's mood has passed."""
        cues = self._trace.cues[-1]
        if rule.calm is None or only_gives_data(said, cues):
            return False
        levels = self._engine.score(cues, self._confidence, self._trace).levels
        return levels[rule.index] <= rule.calm

    def _rule_at(self, now: int) -> Rule | None:
        ends_at = self.style_ends_at
        return self._rule if ends_at is not None and now < ends_at else None


def _shown(cues: Cues) -> Cues:
    return {kind: round(strength, 3) for kind, strength in cues.items() if strength}
