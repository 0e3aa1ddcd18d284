"""Times the Kafka path, and Quix Streams beside it, in turn on one local broker.

    python -m bench.kafka [--all | --only PART...] [--earlier PYTHON] [CONVERSATIONS...]

The messages are spliced from the turns in the given files (by default, fixtures/), so that none
repeats, and dealt in turn to the sessions. The parts throughput, rows, latency and post take about
ten minutes together. `--all` adds pause, workers, soak and scale; scale writes several
gigabytes to the temporary folder.

A shared machine's speed drifts within seconds. So for throughput the contestants take turns at
laps of 10,000 messages. For latency they take turns for several rounds, and the median counts.
"""

import argparse
import gc
import http.client
import random
import statistics
import sys
import tempfile
import time
from collections import deque
from contextlib import ExitStack
from functools import partial
from itertools import cycle
from pathlib import Path

import msgspec
import psutil
from aiokafka.codec import zstd_encode
from confluent_kafka.admin import AlterConfigOpType, ConfigEntry, ConfigResource

from bench.kafka_rig import EARLIER, OURS, QUIX_VADER, fresh_rig
from sentiment_engine import Engine, Message
from sentiment_history.transcripts import read_conversations
from sentiment_streams.clock import now_ms
from sentiment_streams.sessions.live_sessions import LiveSessions, PackedRows
from sentiment_streams.sessions.row import Origin
from tests.support.kafka import TOKEN, start_cluster
from tests.support.processes import answers, free_port, wait_until

NAMES = {
    OURS: "ours",
    QUIX_VADER: "Quix Streams with VADER",
    EARLIER: "an earlier release",
}
RATE = 200
LAP = 10_000
WINDOW = 20
SOAK_SESSIONS = 2_000


def report(measure, figure):
    print(f"{measure:<64} {figure}", flush=True)


def percentiles(waits):
    cuts = statistics.quantiles(waits, n=100)
    return cuts[49], cuts[98]


def spread(p50, p99):
    return f"p50 {p50:.1f} ms, p99 {p99:.1f} ms"


def in_rounds(rounds, measure, contestants):
    """For each contestant, the median of each number that `measure` returns for it."""
    results, order = {each: [] for each in contestants}, deque(contestants)
    for _ in range(rounds):
        for contestant in order:
            results[contestant].append(measure(contestant))
        order.rotate()
    return {
        each: [*map(statistics.median, zip(*figures, strict=True))]
        for each, figures in results.items()
    }


def throughput(brokers, options):
    for traffic, messages in options.traffic.items():
        means = race(brokers, options, messages)
        our_rate, our_cost = means[OURS]
        for key, (rate, cost) in means.items():
            figure = f"{rate:,.0f}/s, {cost:.0f} µs of CPU each"
            if key != OURS:
                figure += f"; ours is {our_rate / rate:.2f} times as fast"
                figure += f", and {cost / our_cost:.2f} by CPU"
            report(f"One core, {traffic}, {NAMES[key]}", figure)


def race(brokers, options, messages):
    """For each contestant, messages a second and CPU microseconds for each, over all the laps."""
    laps, order = {each: [] for each in options.contestants}, deque(options.contestants)
    with ExitStack() as stack:
        rigs = {each: stack.enter_context(fresh_rig(brokers, options.pythons)) for each in order}
        for contestant, rig in rigs.items():
            rig.start_workers(contestant)
        for first in range(0, len(messages) - LAP + 1, LAP):
            for contestant in order:
                lap = rigs[contestant].flood(messages[first : first + LAP], options.sessions, first)
                laps[contestant].append(lap)
            order.rotate()
    return {
        each: (
            statistics.harmonic_mean([rate for rate, _ in figures]),
            statistics.mean(cost for _, cost in figures),
        )
        for each, figures in laps.items()
    }


def rows(_brokers, options):
    """Each session has a full window, and an id on every message of either role."""
    engine, chance = Engine(), random.Random(0)
    table = LiveSessions(PackedRows({}), engine.config.max_age_ms)
    turns, replies = cycle(options.turns), cycle(options.replies or ["Done."])
    for session_id in map(str, range(200)):
        arrival = now_ms()
        for number in range(2 * WINDOW):
            role, texts = ("assistant", replies) if number % 2 else ("user", turns)
            message = Message(role, next(texts), id=f"{session_id}.{number}", session_id=session_id)
            arrival += chance.randrange(2_000, 60_000)
            table.apply(engine, message, Origin(0, 10**6 + number, arrival))
    full = [stored.data for stored in table.rows.packed.values()]
    sizes = (
        statistics.mean(map(len, full)),
        statistics.mean(len(zstd_encode(row)) for row in full),
        len(zstd_encode(b"".join(full))) / len(full),
    )
    figure = "{:,.0f} as JSON; compressed, {:,.0f} alone and {:,.0f} in a batch of 200"
    report("Bytes of a full row on the changelog", figure.format(*sizes))


def workers(brokers, options):
    costs = {}
    for count in (1, 2, 4):
        with fresh_rig(brokers) as rig:
            rig.start_workers(OURS, count)
            costs[count] = cpu = rig.flood(options.texts, options.sessions)[1]
        report(f"CPU per message, {count} workers", f"{cpu:.0f} µs ({cpu / costs[1] - 1:+.0%})")


def latency(brokers, options):
    medians = in_rounds(options.rounds, partial(publishes, brokers, options), options.contestants)
    for key, waits in medians.items():
        report(f"Publish to event at {RATE}/s, {NAMES[key]}", spread(*waits))


def publishes(brokers, options, contestant):
    with fresh_rig(brokers, options.pythons) as rig:
        rig.start_workers(contestant)
        topic = rig.topics.state if contestant == QUIX_VADER else rig.topics.strategy
        rig.latencies(topic, RATE, options.seconds / 4)  # The broker's JIT needs warming up.
        return percentiles(rig.latencies(topic, RATE, options.seconds))


def post(brokers, options):
    with_bridges = [key for key in options.contestants if key != QUIX_VADER]
    medians = in_rounds(options.rounds, partial(posts, brokers, options), with_bridges)
    for key, waits in medians.items():
        report(f"POST /v1/messages, one at a time, {NAMES[key]}", spread(*waits))


def posts(brokers, options, contestant):
    with fresh_rig(brokers, options.pythons) as rig:
        rig.start_workers(contestant)
        port, _ = start_bridge(rig, contestant)
        connection, waits = http.client.HTTPConnection("127.0.0.1", port), []
        for number in range(int(options.seconds * RATE)):
            _, text = options.texts[number % len(options.texts)]
            body = msgspec.json.encode(
                {"session_id": number % 100, "role": "user", "content": text}
            )
            headers = {"Authorization": f"Bearer {TOKEN}", "Content-Type": "application/json"}
            started = time.perf_counter()
            connection.request("POST", "/v1/messages", body, headers)
            response = connection.getresponse()
            answer = response.read()
            waits.append((time.perf_counter() - started) * 1000)
            assert response.status == 200, answer
    return percentiles(waits[len(waits) // 4 :])


def pause(brokers, options):
    for name, how, seconds in (("kill -9", "kill", 12), ("a planned stop", "stop", 6)):
        with fresh_rig(brokers) as rig:
            rig.start_workers(OURS, 2)
            rig.publish(options.texts, options.sessions, 2 * options.sessions)
            rig.wait_until_drained()
            waits = rig.latencies(rig.topics.strategy, RATE, seconds, getattr(rig.workers[0], how))
        report(f"Longest wait after {name} of one of two workers", f"{max(waits) / 1000:.1f} s")


def scale(brokers, options):
    sessions = options.live_sessions
    with fresh_rig(brokers) as rig:
        # Filling takes minutes, and events of decay would bury the ones that mark its end.
        rig.env["SENTIMENT_ENGINE__HALF_LIFE_MS"] = str(24 * 3_600_000)
        rig.start_workers(OURS)
        rig.publish(options.texts, sessions, sessions * WINDOW)
        rig.wait_until_drained()
        report(f"Worker that has filled {sessions:,} windows", f"{megabytes(rig.workers[0])} MB")
        restart(rig, "just after filling")
        compact(rig, sessions)
        restart(rig, "once compacted")
    for stored in (sessions // 100, sessions):
        report(f"Timer tick with {stored:,} rows stored", tick_costs(stored))


def soak(brokers, options):
    """Memory after each tenth of the messages. The windows and their ids are full by the second."""
    with fresh_rig(brokers) as rig:
        rig.start_workers(OURS)
        _, bridge = start_bridge(rig)
        sizes = {"worker": [], "bridge": []}
        for tenth in range(10):
            count = options.soak_messages // 10
            texts = never_repeating(options.turns, count, first=tenth * count)
            rig.publish(texts, SOAK_SESSIONS, count, first=tenth * count)
            rig.wait_until_drained()
            sizes["worker"].append(megabytes(rig.workers[0]))
            sizes["bridge"].append(megabytes(bridge))
    for name, each in sizes.items():
        report(f"MB of the {name} through {options.soak_messages:,} messages", each)


def restart(rig, when):
    rig.workers.pop().stop()
    when = f"{when} (changelog {rig.changelog_bytes() / 1e6:,.0f} MB)"
    started = time.perf_counter()
    rig.start_workers(OURS)
    seconds = time.perf_counter() - started
    report(f"Worker ready {when}", f"{seconds:.1f} s, {megabytes(rig.workers[0])} MB")
    started = time.perf_counter()
    _, bridge = start_bridge(rig)
    report(f"Bridge ready {when}", f"{time.perf_counter() - started:.1f} s, {megabytes(bridge)} MB")
    bridge.stop()


def compact(rig, sessions):
    """Shorten the compaction lags from minutes to seconds, and wait for the cleaner."""
    entries = [
        ConfigEntry(name, value, incremental_operation=AlterConfigOpType.SET)
        for name, value in (("min.compaction.lag.ms", "1000"), ("max.compaction.lag.ms", "10000"))
    ]
    admin = rig.kafka.admin()
    topic = ConfigResource("topic", rig.topics.windows, incremental_configs=entries)
    admin.incremental_alter_configs([topic])[topic].result()
    size = None
    while size is None or rig.changelog_bytes() < 0.99 * size:
        size = rig.changelog_bytes()
        time.sleep(25)


def tick_costs(stored, due=100):
    engine, now = Engine(), now_ms()
    table = LiveSessions(PackedRows({}), engine.config.max_age_ms)
    for number in range(stored):
        arrival = now - (engine.config.max_age_ms if number < due else 0)
        record = Message("user", "still broken", session_id=str(number))
        table.apply(engine, record, Origin(0, number, arrival))
    costs = []
    gc.collect()  # Or the filling's garbage may be collected on the tick's time.
    for _ in range(2):
        started = time.process_time()
        table.tick(now, engine)
        costs.append((time.process_time() - started) * 1000)
    return f"{costs[0]:.2f} ms with {due} due, {costs[1]:.3f} ms with none"


def start_bridge(rig, contestant=OURS):
    port = free_port()
    bridge = rig.start("serve", "--port", port, contestant=contestant)
    wait_until(lambda: answers(f"http://127.0.0.1:{port}/readyz"), timeout=600)
    return port, bridge


def megabytes(program):
    return round(psutil.Process(program.pid).memory_info().rss / 1e6)


def said_by(role, files):
    conversations = (each for file in files for each in read_conversations(file))
    return [m.content for each in conversations for m in each.messages if m.role == role]


def never_repeating(turns, count, first=0, role="user"):
    """Each is the first half of one turn and the second half of another, and has a number."""
    chance, texts = random.Random(first), []
    words = [turn.split(" ") for turn in turns]
    for number in range(first, first + count):
        head, tail = chance.choice(words), chance.choice(words)
        text = " ".join([*head[: len(head) // 2], str(number), *tail[len(tail) // 2 :]])
        texts.append((role, text))
    return texts


def with_replies(texts, replies, sessions):
    """In each session, the person and the assistant take turns. Either may come first."""
    replies = never_repeating(replies, len(texts), role="assistant")
    return [
        pair[sum(divmod(n, sessions)) % 2]
        for n, pair in enumerate(zip(texts, replies, strict=True))
    ]


def main():
    short = throughput, rows, latency, post
    parts = {part.__name__: part for part in (*short, pause, workers, soak, scale)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path, default=[Path("fixtures")])
    parser.add_argument("--only", action="append", choices=parts)
    parser.add_argument("--all", action="store_true", help="Run the long parts too.")
    parser.add_argument("--messages", type=int, default=200_000)
    parser.add_argument("--sessions", type=int, default=10_000)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--live-sessions", type=int, default=100_000)
    parser.add_argument("--soak-messages", type=int, default=1_000_000)
    parser.add_argument("--seconds", type=float, default=6, help="of each latency run")
    parser.add_argument("--earlier", metavar="PYTHON", help="of another release, to race it too")
    parser.add_argument(
        "--peer", metavar="PYTHON", default=sys.executable, help="that has Quix Streams"
    )
    options = parser.parse_args()
    if options.messages < LAP:
        parser.error(f"--messages must be at least {LAP:,}, which is one lap")
    options.pythons = {EARLIER: options.earlier, QUIX_VADER: options.peer}
    options.contestants = [key for key in NAMES if key != EARLIER or options.earlier]
    options.turns = said_by("user", options.files)
    options.replies = said_by("assistant", options.files)
    options.texts = never_repeating(options.turns, options.messages)
    options.traffic = {"users' turns": options.texts}
    if options.replies:
        both = with_replies(options.texts, options.replies, options.sessions)
        options.traffic["both roles"] = both
    with tempfile.TemporaryDirectory() as folder, start_cluster(folder) as kafka:
        for name in options.only or list(parts)[: None if options.all else len(short)]:
            parts[name](kafka.brokers, options)


if __name__ == "__main__":
    main()
