"""The peer of `bench.kafka`: Quix Streams, written the usual way, with VADER.

python -m bench.kafka_peers STATE_FOLDER
"""

import sys

from quixstreams import Application
from quixstreams.kafka.configuration import ConnectionConfig
from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

from sentiment_streams.kafka.topics import Topics
from sentiment_streams.settings import load_settings
from tests.support.kafka import confluent_options

WINDOW = 20


def with_vader(app, topics, settings):
    analyzer = SentimentIntensityAnalyzer()

    def score(message, state):
        window = [
            *state.get("window", []),
            analyzer.polarity_scores(message["content"])["compound"],
        ]
        state.set("window", window[-WINDOW:])
        return {"session_id": message["session_id"], "mood": sum(window[-WINDOW:]) / WINDOW}

    frame = app.dataframe(app.topic(topics.messages))
    frame = frame.filter(lambda message: message["role"] == "user")
    frame.apply(score, stateful=True).to_topic(app.topic(topics.state))


def main(folder):
    settings = load_settings()
    login = confluent_options(settings.kafka)
    app = Application(
        broker_address=ConnectionConfig.from_librdkafka_dict(login, ignore_extras=True),
        consumer_group=settings.topic_prefix,
        auto_offset_reset="earliest",
        state_dir=folder,
        loglevel="WARNING",
    )
    with_vader(app, Topics(settings), settings)
    app.run()


if __name__ == "__main__":
    main(*sys.argv[1:])
