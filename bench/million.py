"""Measures one bridge that serves many live sessions, with real workers on a local broker.

    python -m bench.million [--sessions N] [--full-windows] [CONVERSATIONS...]

By default, each of a million sessions gets one short message. A fresh bridge then reads them all,
and is timed until it is ready, and as it answers reads and listings.

With --full-windows, each session gets a whole window of turns and the assistant's replies, while a
bridge follows. That is 40 times the work for each session, so the default is 20,000 of them.

Messages come from the person's turns in the given files (by default, fixtures/). Each has an id
and three labels, and each session's id is a UUID. The run stops with an error when --minutes are
up. A million sessions need about 5 GB of memory and 3 GB of temporary disk.
"""

import argparse
import http.client
import itertools
import random
import signal
import tempfile
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import msgspec
import psutil

from bench.kafka import WINDOW, never_repeating, percentiles, report, said_by, spread, start_bridge
from bench.kafka_rig import ANGRY, OURS, fresh_rig
from sentiment_streams.limits import MAX_SESSIONS
from tests.support.kafka import TOKEN, start_cluster
from tests.support.processes import wait_until

SHORT = 60
TENANTS = 100
REPLY = "I have changed that. Please try it again."
LISTINGS = {
    "the latest 1,000": "",
    "of one tenant": "label=tenant:org-7",
    "frustrated": "mood=frustrated",
    "of one tenant, and frustrated": "label=tenant:org-7&mood=frustrated",
    "of a tenant that has none": "label=tenant:nobody",
}
SLOWEST_LISTING = "label=channel:web&label=plan:paid"
"""Half of the sessions have each of these labels, and none has both."""


class Caller:
    """Makes serial calls to a bridge on one connection, and times them in milliseconds."""

    def __init__(self, port):
        self._connection = http.client.HTTPConnection("127.0.0.1", port)
        self.close = self._connection.close

    def call(self, path, body=None):
        headers = {"Authorization": f"Bearer {TOKEN}", "Content-Type": "application/json"}
        self._connection.request("POST" if body else "GET", path, body, headers)
        response = self._connection.getresponse()
        answer = response.read()
        assert response.status == 200, answer
        return msgspec.json.decode(answer)

    def time(self, path, body=None):
        started = time.perf_counter()
        self.call(path, body)
        return (time.perf_counter() - started) * 1000


def session_id(number):
    return str(uuid.UUID(int=number))


def record(number, role, text):
    channel, plan = ("web", "free") if number % 2 else ("app", "paid")
    labels = {"tenant": f"org-{number % TENANTS}", "channel": channel, "plan": plan}
    fields = {"session_id": session_id(number), "role": role, "content": text, "labels": labels}
    return msgspec.json.encode(fields | {"id": uuid.uuid4().hex})


def fill(rig, numbers, roles, texts):
    """Deal one message for each role in turn to all the sessions, and wait for the workers."""
    for role, number in itertools.product(roles, numbers):
        while len(rig.producer) > 50_000:
            rig.producer.poll(0.05)
        value = record(number, role, next(texts) if role == "user" else REPLY)
        rig.producer.produce(rig.topics.messages, value, session_id(number))
    rig.wait_until_drained()


def resident_bytes(program):
    return psutil.Process(program.pid).memory_info().rss


def cpu_seconds(program):
    return sum(psutil.Process(program.pid).cpu_times()[:2])


def report_memory(name, program, before, sessions):
    now = resident_bytes(program)
    growth = f"{(now - before) / sessions:,.0f} bytes for each session"
    report(f"Memory of {name}", f"{before / 1e6:,.0f} MB to {now / 1e6:,.0f} MB; {growth}")


def start_fresh_bridge(rig):
    started = time.perf_counter()
    port, bridge = start_bridge(rig)
    figure = f"{time.perf_counter() - started:.1f} s, {cpu_seconds(bridge):.1f} s of CPU"
    report(f"Fresh bridge ready (changelog {rig.changelog_bytes() / 1e6:,.0f} MB)", figure)
    return port, bridge


def many_sessions(rig, sessions, turns):
    _, bridge = start_bridge(rig)
    empty_bridge, empty_workers = resident_bytes(bridge), list(map(resident_bytes, rig.workers))
    bridge.stop()
    short = [turn for turn in turns if len(turn) <= SHORT]
    started, cpu = time.perf_counter(), rig.cpu_seconds()
    fill(rig, range(sessions), ["user"], itertools.cycle([*short, ANGRY]))
    figure = f"{time.perf_counter() - started:.0f} s, {rig.cpu_seconds() - cpu:.0f} s of CPU"
    report(f"Workers took {sessions:,} sessions in", figure)
    for worker, empty in zip(rig.workers, empty_workers, strict=True):
        report_memory("a worker", worker, empty, sessions / len(rig.workers))
    port, bridge = start_fresh_bridge(rig)
    report_memory("the bridge", bridge, empty_bridge, sessions)
    with closing(Caller(port)) as caller:
        assert caller.call("/v1/status")["sessions"] >= sessions
        time_calls(caller, port, sessions)


def time_calls(caller, port, sessions):
    chance = random.Random(0)

    def read():
        return caller.time(f"/v1/sessions/{session_id(chance.randrange(sessions))}")

    def list_slowly():
        with closing(Caller(port)) as other:
            return [other.time(f"/v1/sessions?{SLOWEST_LISTING}") for _ in range(5)]

    def report_waits(measure, waits):
        report(measure, f"{spread(*percentiles(waits))}, longest {max(waits):.1f} ms")

    report_waits("Read a session", [read() for _ in range(3_000)])
    bodies = [record(chance.randrange(sessions), "user", ANGRY) for _ in range(1_000)]
    waits = [caller.time("/v1/messages", body) for body in bodies]
    report_waits("Push a message", waits[len(waits) // 4 :])
    for name, query in LISTINGS.items():
        waits = [caller.time(f"/v1/sessions?{query}") for _ in range(100)]
        report_waits(f"List sessions: {name}", waits)
    with ThreadPoolExecutor(1) as pool:
        listings, waits = pool.submit(list_slowly), [read(), read()]
        while not listings.done():
            waits.append(read())
    report("List sessions: two common labels that never meet", f"{min(listings.result()):.0f} ms")
    report_waits("Read a session meanwhile", waits)


def full_windows(rig, sessions, turns):
    """A first tenth more of sessions fills the caches and buffers, whose size is fixed."""
    roles, first = ["user", "assistant"] * WINDOW, range(sessions, sessions + sessions // 10)
    texts = itertools.cycle(text for _, text in never_repeating(turns, 50_021))
    port, bridge = start_bridge(rig)

    def settled_after(numbers):
        fill(rig, numbers, roles, texts)
        with closing(Caller(port)) as caller:
            wait_until(lambda: replica_has_caught_up(caller, numbers))
        return resident_bytes(bridge)

    report("Memory of an empty bridge", f"{resident_bytes(bridge) / 1e6:,.0f} MB")
    before = settled_after(first)
    _, fresh = start_bridge(rig)
    fresh_before = resident_bytes(fresh)
    fresh.stop()
    settled_after(range(sessions))
    report_memory("a bridge that followed", bridge, before, sessions)
    bridge.stop()
    _, fresh = start_fresh_bridge(rig)
    report_memory("a fresh bridge", fresh, fresh_before, sessions)


def replica_has_caught_up(caller, numbers):
    """The last sessions to be filled are spread over every partition."""
    answers = (caller.call(f"/v1/sessions/{session_id(number)}") for number in numbers[-100:])
    return all(answer["state"]["window_size"] == WINDOW for answer in answers)


def out_of_time(*_):
    raise TimeoutError("The run took longer than --minutes.")


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("files", nargs="*", type=Path, default=[Path("fixtures")])
    parser.add_argument("--sessions", type=int)
    parser.add_argument("--full-windows", action="store_true")
    parser.add_argument("--workers", type=int, choices=(1, 2, 3, 4, 6, 12), default=2)
    parser.add_argument("--minutes", type=int, default=15)
    options = parser.parse_args()
    run, sessions = (full_windows, 20_000) if options.full_windows else (many_sessions, 1_000_000)
    sessions = options.sessions or sessions
    turns = said_by("user", options.files)
    signal.signal(signal.SIGALRM, out_of_time)
    signal.alarm(options.minutes * 60)
    with (
        tempfile.TemporaryDirectory() as folder,
        start_cluster(folder) as kafka,
        fresh_rig(kafka.brokers) as rig,
    ):
        rig.env["SENTIMENT_DATA_DIR"] = str(Path(folder) / "data")
        rig.env["SENTIMENT_MAX_SESSIONS"] = str(max(MAX_SESSIONS, 2 * sessions))
        # Events of decay would bury the ones that mark the end of the filling.
        rig.env["SENTIMENT_ENGINE__HALF_LIFE_MS"] = str(24 * 3_600_000)
        rig.start_workers(OURS, options.workers)
        run(rig, sessions, turns)


if __name__ == "__main__":
    main()
