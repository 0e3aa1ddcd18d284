"""The holdout on simulated people, whose tempers differ and who may or may not heed a hint."""

import json
import random
from dataclasses import asdict
from statistics import mean

import httpx2
import pytest
from click.testing import CliRunner
from prometheus_client import CollectorRegistry

from sentiment_cli.main import main
from sentiment_engine import Engine, Message
from sentiment_streams.intervals import ENOUGH_CONVERSATIONS, Sums
from sentiment_streams.metrics import Metrics
from sentiment_streams.metrics.holdout import ARMS, COUNTERS, PREFIX, SETBACK_COUNTERS, effect
from sentiment_streams.records import ResetRecord
from sentiment_streams.sessions.holdout import MOST_FOLLOW_UPS, is_held_out, withhold
from sentiment_streams.sessions.live_sessions import LiveSessions, PackedRows
from sentiment_streams.sessions.row import Origin
from sentiment_streams.settings import Settings, SettingsError
from tests.support.events import SETBACK
from tests.support.processes import Sentiment, free_port
from tests.support.service import ANGRY, CALM, start_service

ENGINE = Engine()
CROSS = "this is useless"
CONTENT = "Thanks, that works now. Please add a column for the due date to the invoices table."
START_MS = 1_800_000_000_000
HOUR_MS = 3_600_000


class Site:
    """Rows that outlast the processes which count them, as on Kafka."""

    def __init__(self, share):
        self.share = share
        self.sessions = LiveSessions(PackedRows({}), ENGINE.config.max_age_ms)
        self.registries = []
        self.offset, self.now_ms = 0, START_MS
        self.restart()

    def restart(self):
        self.registries.append(CollectorRegistry())
        settings = Settings(hint_holdout=self.share, kafka="127.0.0.1:1")
        self.metrics = Metrics(self.registries[-1], settings)

    def apply(self, record, after_ms=10):
        self.offset, self.now_ms = self.offset + 1, self.now_ms + after_ms
        origin = Origin(0, self.offset, self.now_ms)
        outcome = self.sessions.apply(ENGINE, record, origin, self.share)
        self.metrics.count(outcome)
        self.metrics.flush()
        return withhold(outcome.reading, outcome.row.trial)

    def say(self, text, session_id="main", role="user", after_ms=10):
        return self.apply(Message(role, text, session_id=session_id), after_ms)

    def sums(self, arm, names=COUNTERS):
        def total(name):
            series = f"{PREFIX}{name}_total", {"arm": arm}
            return sum(registry.get_sample_value(*series) for registry in self.registries)

        return Sums(*map(total, names))


def sums_of(conversations):
    each = [vars(Sums.of_one(len(turns), sum(turns))).values() for turns in conversations]
    return Sums(*map(sum, zip(*each, strict=True)))


@pytest.mark.parametrize("share", [0, 0.1, 0.5, 1])
def test_the_share_is_held_out_whether_sessions_or_sittings_differ(share):
    sessions = [is_held_out(f"user-{n}", START_MS, share) for n in range(4000)]
    sittings = [is_held_out("main", START_MS + n * HOUR_MS, share) for n in range(4000)]
    assert [mean(sessions), mean(sittings)] == pytest.approx([share] * 2, abs=0.025)


@pytest.mark.parametrize("ending", ["silence", "heartbeats", "reset"])
def test_an_arm_lasts_for_a_sitting_and_is_drawn_again_for_the_next(ending):
    site, arms = Site(0.5), set()
    for _ in range(12):
        answers = [site.say(ANGRY, after_ms=gap) for gap in (10, 3 * HOUR_MS, 3 * HOUR_MS)]
        [arm] = {(answer.hint_withheld, bool(answer.hint)) for answer in answers}
        arms.add(arm)
        if ending == "reset":
            site.apply(ResetRecord("main"))
        elif ending == "heartbeats":
            for _ in range(5):
                site.say("tick", role="system", after_ms=HOUR_MS)
        else:
            site.now_ms += 5 * HOUR_MS
    assert arms == {(True, False), (False, True)}


def test_only_the_hint_is_withheld_and_only_where_there_was_one():
    held, given = Site(1), Site(0)
    assert held.say(CALM) == given.say(CALM)
    withheld, hinted = asdict(held.say(ANGRY)), asdict(given.say(ANGRY))
    assert withheld == {**hinted, "hint": "", "hint_withheld": True} != hinted
    assert given.sessions.rows.get("main").trial is None
    assert not [f for f in given.registries[0].collect() if f.name.startswith(PREFIX)]


def test_a_follow_up_is_the_persons_next_readable_turn_and_a_held_strategy_is_not_anger():
    site = Site(1)
    site.say(CALM)
    site.say(CROSS)
    site.say("Sorry about that.", role="assistant")
    assert site.sums("withheld").turns == 0
    site.say(CROSS)
    site.say("```\nprint(1)\n```")
    assert site.sums("withheld") == Sums.of_one(1, 1)
    site.say(CONTENT)
    assert site.sums("withheld") == Sums.of_one(2, 1)


def test_a_calm_setback_after_a_hint_counts_as_a_setback_and_so_may_a_paste():
    site = Site(1)
    for text in (CALM, "production is down, I need this right now", SETBACK):
        site.say("Try this.", role="assistant")
        site.say(text)
    assert site.sums("withheld", SETBACK_COUNTERS) == Sums.of_one(1, 1)
    assert site.sums("withheld") == Sums.of_one(1, 0)

    site = Site(1)
    site.say(ANGRY)
    site.say("```\nprint(1)\n```")
    assert (site.sums("withheld", SETBACK_COUNTERS).turns, site.sums("withheld").turns) == (1, 0)


def test_totals_from_before_setbacks_were_counted_go_on(tmp_path):
    file, site = tmp_path / "holdout.json", Site(1.0)
    old = dict(zip(COUNTERS, (2, 2, 1, 2, 1, 1), strict=True))
    by_share = {"1.0": {"withheld": old}, "0.5": {"hinted": old}}
    file.write_text(json.dumps({"version": 1, "by_share": by_share}))
    site.registries = [CollectorRegistry()]
    site.metrics = Metrics(site.registries[0], Settings(hint_holdout=1, data_dir=tmp_path))

    site.say(ANGRY)
    site.say(ANGRY)

    assert site.sums("withheld") == Sums(3, 3, 2, 3, 2, 2)
    assert site.sums("withheld", SETBACK_COUNTERS) == Sums.of_one(1, 1)
    saved = json.loads(file.read_text())
    assert (saved["version"], saved["by_share"]["0.5"]) == (2, {"hinted": old})


def test_one_endless_conversation_counts_only_so_far():
    site = Site(1)
    for _ in range(2 * MOST_FOLLOW_UPS):
        site.say(ANGRY)
    assert site.sums("withheld") == Sums.of_one(MOST_FOLLOW_UPS, MOST_FOLLOW_UPS)


@pytest.mark.parametrize(("relief", "conclusion"), [(0.3, "fewer"), (0, "none")])
def test_a_known_effect_is_found_and_none_is_invented_though_workers_come_and_go(
    relief, conclusion
):
    chance, site = random.Random(1), Site(0.5)
    seen = {arm: [] for arm in ARMS}
    for person in range(500):
        temper, turns = chance.uniform(0.35, 0.75), []
        answer = site.say(CROSS, f"person-{person}")
        arm = "withheld" if answer.hint_withheld else "hinted"
        while len(turns) < 3 and (not turns or turns[-1]):
            if chance.random() < 0.01:
                site.restart()
            turns.append(chance.random() < temper - (relief if answer.hint else 0))
            answer = site.say(CROSS if turns[-1] else CONTENT, f"person-{person}")
        seen[arm].append(turns)

    assert len(site.registries) > 3
    assert [site.sums(arm) for arm in ARMS] == [sums_of(seen[arm]) for arm in ARMS]
    found = effect(*map(site.sums, ARMS))
    assert found.low < -relief < found.high
    assert ("fewer" if found.high < 0 else "none") == conclusion


@pytest.mark.parametrize("relief", [0, 0.15])
@pytest.mark.parametrize("conversations", [ENOUGH_CONVERSATIONS, 100])
def test_the_interval_covers_the_truth_where_one_that_counts_turns_does_not(relief, conversations):
    chance = random.Random(2)

    def arm(lowered_by):
        tempers = [chance.choice([0.2, 0.2, 0.9]) - lowered_by for _ in range(conversations)]
        lengths = [min(1 + int(chance.expovariate(0.2)), MOST_FOLLOW_UPS) for _ in tempers]
        pairs = zip(tempers, lengths, strict=True)
        return [[chance.random() < temper for _ in range(length)] for temper, length in pairs]

    def covers(arms):
        found = effect(*map(sums_of, arms))
        return found.low <= -relief <= found.high

    trials = [(arm(relief), arm(0)) for _ in range(400)]
    turn_by_turn = [[[[turn] for turns in a for turn in turns] for a in t] for t in trials[:50]]
    assert 0.92 <= mean(map(covers, trials)) <= 0.98
    assert mean(map(covers, turn_by_turn)) < 0.85


def test_too_little_data_gives_no_figure_and_identical_turns_give_no_certainty():
    calm = sums_of([[False]] * ENOUGH_CONVERSATIONS)
    assert effect(calm, sums_of([[True] * 20] * (ENOUGH_CONVERSATIONS - 1))) is None
    assert effect(calm, calm).high > 0.09


def test_a_damaged_file_of_counts_is_named_and_left_alone(tmp_path):
    (tmp_path / "holdout.json").write_text('{"version": 3}')
    with pytest.raises(SettingsError, match=r"holdout\.json: version"):
        Metrics(CollectorRegistry(), Settings(hint_holdout=0.5, data_dir=tmp_path))


def holdout(service, *arguments):
    return CliRunner(env=service.env).invoke(main, ["holdout", *arguments])


def test_the_command_says_when_it_has_too_little_and_adds_up_across_restarts(tmp_path):
    env = {"SENTIMENT_HINT_HOLDOUT": "0.5", "SENTIMENT_DATA_DIR": str(tmp_path)}

    def converse(service, people):
        for person in people:
            answer = service.push(CROSS, str(person))
            service.push(CONTENT if answer["hint"] else CROSS, str(person))

    with start_service(env=env) as service:
        converse(service, range(10))
        assert service.read("0")["hint"] == ""
        assert "Too little data" in holdout(service).output
        converse(service, range(10, 20))
    with start_service(env=env) as service:
        converse(service, range(20, 130))
        assert "frustrated less often" in holdout(service).output
        figures = json.loads(holdout(service, "--json").output)
    assert figures["hinted"]["conversations"] + figures["withheld"]["conversations"] == 130
    assert figures["effect"]["difference"] == -1
    assert figures["setback_effect"]["high"] < 0


def test_the_command_says_how_to_start_a_holdout(service):
    result = holdout(service)
    assert (result.exit_code, "Set hint_holdout" in result.output) == (1, True)


@pytest.mark.integration
def test_on_kafka_the_worker_decides_and_a_new_one_carries_on_the_tally(kafka):
    port = free_port()
    env = {**kafka.env, "SENTIMENT_HINT_HOLDOUT": "1", "SENTIMENT_METRICS_PORT": str(port)}
    with start_service(env=kafka.env, wait_for="/healthz") as service:
        for _ in range(2):
            with Sentiment("worker", env=env) as worker:
                worker.wait_for_output("Worker ready")
                worker.wait_for_url(f"{service.url}/readyz")
                answers = [service.push(ANGRY), service.push(ANGRY), service.read()]
                assert {(a["hint"], a["hint_withheld"]) for a in answers} == {("", True)}
                scraped = httpx2.get(f"http://127.0.0.1:{port}/metrics", trust_env=False).text
        assert "--prometheus" in holdout(service).output

    assert 'conversations_total{arm="withheld"} 0.0' in scraped
    assert f'turns_squared_total{{arm="withheld"}} {3**2 - 1**2}.0' in scraped
    assert "sentiment_mood_turns_total" in scraped, "A worker of one's own has mood metrics on"
