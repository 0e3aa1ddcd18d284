"""Reads a folder of labelled sets. Run it to write out the parts that are never fitted to.

python -m fitting.corpus DATA_FOLDER OUTPUT_FOLDER
"""

import argparse
import gzip
import hashlib
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

CHATS = ("coding-chats", "troubled-chats", "varied-chats", "assistant-chats", "more-chats")
"""Real conversations with an assistant. They are fitted to whole, and measured on strangers."""
PUBLIC = ("emowoz", "uss", "gh_incivility", "convabuse", "goemotions", "fb_va", "scenarios")
"""Other sets, of which a third is set aside for measuring."""

Conversation = dict[str, Any]


def path_of(folder: Path, name: str) -> Path:
    packed = folder / f"{name}.jsonl.gz"
    return packed if packed.exists() else folder / f"{name}.jsonl"


def person_of(conversation: Conversation) -> str:
    """Where the author is unknown, the group of an id that reads "set:group:item" stands in."""
    return conversation.get("person") or ":".join(conversation["id"].split(":")[:2])


def stable_hash(text: str) -> int:
    return int(hashlib.sha256(text.encode()).hexdigest(), 16)


def conversations(folder: Path, name: str, *, set_aside: bool) -> Iterator[Conversation]:
    path = path_of(folder, name)
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as lines:
        for conversation in map(json.loads, lines):
            if (name in PUBLIC and stable_hash(person_of(conversation)) % 3 == 0) == set_aside:
                yield conversation


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds NAME.jsonl.gz for each set")
    parser.add_argument("output", type=Path, help="gets NAME.jsonl for each public set")
    arguments = parser.parse_args()
    arguments.output.mkdir(parents=True, exist_ok=True)
    for name in PUBLIC:
        kept = conversations(arguments.folder, name, set_aside=True)
        lines = "".join(f"{json.dumps(conversation)}\n" for conversation in kept)
        (arguments.output / f"{name}.jsonl").write_text(lines, encoding="utf-8")


if __name__ == "__main__":
    main()
