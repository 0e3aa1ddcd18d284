"""Fuzzes the prose splitter, and the engine behind it. It needs `pip install atheris`.

python tests/fuzz/fuzz_prose.py -max_total_time=60 -dict=tests/fuzz/prose.dict "$(mktemp -d)"
"""

import sys
import time

import atheris

with atheris.instrument_imports(include=["sentiment_engine"]):
    from sentiment_engine import DIMENSIONS, Engine, Message
    from sentiment_engine.text import prose

# Ten times the budget for a message, because instrumented code is that much slower.
SLOWEST_S = 0.1
ENGINE = Engine()
ENGINE.prepare()


def check(data):
    # The first byte repeats the rest, because floods are what make a pattern slow.
    text = data[1:].decode(errors="replace") * 2 ** (data[0] % 12 if data else 0)
    start = time.process_time()
    own = prose.split(text)
    state = ENGINE.window().push(Message("user", text)).state
    assert time.process_time() - start < SLOWEST_S
    assert own is None or len(own.text) <= 2 * prose.EDGE
    assert state.window_size == (0 if own is None else 1)
    assert all(0 <= getattr(state, name) <= 1 for name in (*DIMENSIONS, "arousal", "confidence"))
    assert -1 <= state.valence <= 1


if __name__ == "__main__":
    atheris.Setup(sys.argv, check)
    atheris.Fuzz()
