"""The peer of `bench.kafka`: Quix Streams, written the usual way, with VADER.

It imports nothing of ours, because Quix Streams may need an environment of its own.

    python bench/kafka_peers.py STATE_FOLDER LOGIN_AS_JSON TOPIC_PREFIX
"""

import json
import sys

from quixstreams import Application
from quixstreams.kafka.configuration import ConnectionConfig
from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

WINDOW = 20


def with_vader(app, prefix):
    analyzer = SentimentIntensityAnalyzer()

    def score(message, state):
        window = [
            *state.get("window", []),
            analyzer.polarity_scores(message["content"])["compound"],
        ]
        state.set("window", window[-WINDOW:])
        return {"session_id": message["session_id"], "mood": sum(window[-WINDOW:]) / WINDOW}

    frame = app.dataframe(app.topic(f"{prefix}.messages"))
    frame = frame.filter(lambda message: message["role"] == "user")
    frame.apply(score, stateful=True).to_topic(app.topic(f"{prefix}.state"))


def main(folder, login, prefix):
    app = Application(
        broker_address=ConnectionConfig.from_librdkafka_dict(json.loads(login), ignore_extras=True),
        consumer_group=prefix,
        auto_offset_reset="earliest",
        state_dir=folder,
        loglevel="WARNING",
    )
    with_vader(app, prefix)
    app.run()


if __name__ == "__main__":
    main(*sys.argv[1:])
