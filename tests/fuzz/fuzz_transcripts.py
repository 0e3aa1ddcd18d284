"""Fuzzes the transcript reader. It needs `pip install atheris`.

python tests/fuzz/fuzz_transcripts.py -max_total_time=60 -dict=tests/fuzz/transcripts.dict \
    "$(mktemp -d)" fixtures
"""

import io
import json
import sys

import atheris

with atheris.instrument_imports(include=["sentiment_cli", "sentiment_streams"]):
    from sentiment_history.transcripts import TranscriptError, gather, read_stream


def read(data):
    try:
        conversations = list(gather(read_stream("chat", io.BytesIO(data))))
    except TranscriptError as error:
        assert "\n" not in error.message and "\x1b" not in error.message
        return error.message
    for conversation in conversations:
        assert isinstance(conversation.id, str)
        for message, _ in zip(conversation.messages, conversation.labels, strict=True):
            assert message.role in ("user", "assistant", "system")
            assert message.timestamp is None or message.timestamp >= 0
            message.content.encode()
    return ""


def check(data):
    problem = read(data)
    if "not valid JSON" in problem:
        try:
            json.loads(data.decode("utf-8-sig"))
        except (ValueError, RecursionError):
            return
        raise AssertionError(f"Sound JSON was refused: {problem}")


if __name__ == "__main__":
    atheris.Setup(sys.argv, check)
    atheris.Fuzz()
