"""The peers of `bench.kafka`: Quix Streams, written the usual way, with VADER or with our engine.

python -m bench.kafka_peers vader|engine STATE_FOLDER
"""

import sys

import orjson
from quixstreams import Application, message_context
from quixstreams.kafka.configuration import ConnectionConfig
from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

from sentiment_streams.kafka.topics import Topics
from sentiment_streams.records import StateEvent, parse_record
from sentiment_streams.sessions.row import Origin, decode_row, encode_row
from sentiment_streams.sessions.step import step
from sentiment_streams.settings import load_settings
from sentiment_streams.settings.engine_builder import start_engine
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
    frame.apply(score, stateful=True).to_topic(app.topic(topics.state))


def with_engine(app, topics, settings):
    """Our validation, step function, rows and events, but no timers, forwarding or metrics."""
    engine = start_engine(settings)

    def apply(value, key, timestamp, headers, state):
        context, row = message_context(), state.get_bytes("row")
        origin = Origin(context.partition, context.offset, timestamp)
        outcome = step(engine, row and decode_row(row), parse_record(value, key), origin)
        if outcome is None:
            return []
        state.set_bytes("row", encode_row(outcome.row))
        return outcome.events

    frame = app.dataframe(app.topic(topics.messages, value_deserializer="bytes"))
    events = frame.apply(apply, stateful=True, metadata=True, expand=True)
    for name, wanted in ((topics.state, True), (topics.strategy, False)):
        chosen = events.filter(lambda event, wanted=wanted: isinstance(event, StateEvent) == wanted)
        chosen.apply(orjson.dumps).to_topic(app.topic(name, value_serializer="bytes"))


def main(scorer, folder):
    settings = load_settings()
    login = confluent_options(settings.kafka)
    app = Application(
        broker_address=ConnectionConfig.from_librdkafka_dict(login, ignore_extras=True),
        consumer_group=settings.topic_prefix,
        auto_offset_reset="earliest",
        state_dir=folder,
        loglevel="WARNING",
    )
    {"vader": with_vader, "engine": with_engine}[scorer](app, Topics(settings), settings)
    app.run()


if __name__ == "__main__":
    main(*sys.argv[1:])
