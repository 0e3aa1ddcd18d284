"""Times what a source topic, alerts, turn events and traces each add to a worker on one core.

    python -m bench.features [--rounds N] [CONVERSATIONS...]

The small messages are spliced from the person's turns in the given files (by default, fixtures/),
and the large ones have a log of 100 kB too. Each message opens a session, so that each request for
a human raises an alert.
"""

import argparse
import tempfile
from functools import partial
from pathlib import Path

from bench.kafka import RATE, in_rounds, never_repeating, percentiles, report, said_by, spread
from bench.kafka_rig import ANGRY, OURS, fresh_rig
from tests.support.kafka import start_cluster
from tests.support.otlp import otlp_receiver

FEATURES = {
    "nothing": "strategy",
    "a source": "strategy",
    "alerts": "alert",
    "turn events": "turn",
    "traces": "strategy",
}
"""Each with the kind of event that is waited for."""
REQUEST = "I want to talk to a human."
LOG = "2026-01-01 10:00:00 ERROR worker failed again\n" * 2_200
SMALL, LARGE = 20_000, 2_000
"""How many messages of each size."""


def start_worker(rig, feature, otlp_url):
    if feature == "a source":
        rig.publish_through_a_source()
    elif feature == "turn events":
        rig.env["SENTIMENT_TURN_EVENTS"] = "true"
    elif feature == "traces":
        rig.env["SENTIMENT_OTLP_ENDPOINT"] = otlp_url
    rig.start_workers(OURS)


def said_with(feature, text):
    return f"{REQUEST}\n{text}" if feature == "alerts" else text


def flood(brokers, texts, feature):
    with otlp_receiver() as (url, _), fresh_rig(brokers) as rig:
        start_worker(rig, feature, url)
        return rig.flood([("user", said_with(feature, text)) for text in texts], len(texts))


def latency(brokers, feature):
    with otlp_receiver() as (url, _), fresh_rig(brokers) as rig:
        start_worker(rig, feature, url)
        topic, text = rig.topics.events[FEATURES[feature]], said_with(feature, ANGRY)
        return percentiles(rig.latencies(topic, RATE, seconds=4, text=text))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path, default=[Path("fixtures")])
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    turns = said_by("user", options.files)
    small = [text for _, text in never_repeating(turns, SMALL)]
    sizes = {"small": small, "large": [f"{text}\n{LOG}" for text in small[:LARGE]]}
    with tempfile.TemporaryDirectory() as folder, start_cluster(folder) as kafka:
        for size, texts in sizes.items():
            medians = in_rounds(options.rounds, partial(flood, kafka.brokers, texts), FEATURES)
            for feature, (rate, cpu) in medians.items():
                report(f"With {feature}, {size} messages", f"{rate:,.0f}/s, {cpu:.0f} µs of CPU")
        medians = in_rounds(options.rounds, partial(latency, kafka.brokers), FEATURES)
        for feature, waits in medians.items():
            report(f"With {feature}, from publishing to the event at {RATE}/s", spread(*waits))


if __name__ == "__main__":
    main()
