"""Fuzzes the transcript readers for as long as you like. It needs `pip install atheris`.

python -m tests.fuzz.fuzz_transcripts -max_total_time=300 -dict=tests/fuzz/transcripts.dict
"""

import sys
import tempfile
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["sentiment_history", "sentiment_engine.authorship"]):
    from tests.fuzz import readers, samples


def check(data):
    """The first byte chooses a layout, or the kind of packed file."""
    choice, rest = sum(data[:1]) % (len(readers.LAYOUTS) + len(readers.PACKED_NAMES)), data[1:]
    if choice < len(readers.LAYOUTS):
        readers.check_stream(rest, readers.LAYOUTS[choice])
    else:
        readers.check_file(readers.PACKED_NAMES[choice - len(readers.LAYOUTS)], rest)


if __name__ == "__main__":
    seeds = [(choice, data) for choice in range(len(readers.LAYOUTS)) for data in samples.streams()]
    seeds += enumerate(samples.packed_files(), len(readers.LAYOUTS))
    corpus = tempfile.mkdtemp(prefix="corpus-")
    for number, (choice, data) in enumerate(seeds):
        Path(corpus, str(number)).write_bytes(bytes([choice]) + data)
    atheris.Setup([*sys.argv, corpus], check)
    atheris.Fuzz()
