"""Scanning messages ahead, in a batch, gives just the readings that pushing them does."""

from hypothesis import given, seed
from hypothesis import strategies as st

from sentiment_engine import Engine, Message

ENGINE = Engine()
TEXTS = [
    "this is useless",
    "no",
    "ok",
    "",
    "todavía no funciona, ¿por qué?",
    "non funziona ancora, che schifo",
    "опять не работает",
    "dit werkt nog steeds niet en ik weet niet waarom",
    "```\nTypeError: x is not a function\n```",
    "[Request interrupted by user]",
    "can I talk to a human please",
]


@seed(0)
@given(st.lists(st.sampled_from(TEXTS), max_size=8))
def test_a_batch_reads_as_its_messages_do_in_any_mix_of_languages(texts):
    ahead, alone = ENGINE.window(), ENGINE.window()
    for text, scan in zip(texts, ENGINE.scan(texts), strict=True):
        message = Message("user", text)
        assert ahead.push(message, scan=scan) == alone.push(message)
        assert ahead.snapshot() == alone.snapshot()


def test_a_scan_is_not_changed_by_being_used():
    message = Message("user", "DAMN, still broken!!")
    [scan] = ENGINE.scan([message.content])
    first = ENGINE.window().push(message, scan=scan)
    assert ENGINE.window().push(message, scan=scan) == first
