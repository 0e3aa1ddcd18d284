"""Turns transcripts into the owner's dialogues, each turn counted once."""

import hashlib
import re
from collections import Counter, defaultdict
from collections.abc import Iterable

from sentiment_engine import Engine
from sentiment_history.report.coverage import Coverage
from sentiment_history.report.dialogues import Dialogue
from sentiment_history.report.recording import Recording
from sentiment_history.scoring import play
from sentiment_history.transcripts import Entry

_KEY_BYTES = 6
_TITLE_CHARACTERS = 120
_WORKTREE = re.compile(r"/\.(?:\w+/)?worktrees/.*")


def dialogues_in(entries: Iterable[Entry], engine: Engine) -> list[Dialogue]:
    return [_dialogue(each) for each in play(entries, engine, Recording) if each.exchanges]


def collect(dialogues: list[Dialogue], coverage: Coverage) -> list[Dialogue]:
    """`coverage` gives the earliest time wanted, and hears of all that is left out."""
    owners = [dialogue for dialogue in dialogues if dialogue.is_owners]
    coverage.conversations_of_others = len(dialogues) - len(owners)
    _give_keys(owners)
    kept = _without_copies(owners, coverage)
    if coverage.since is not None:
        kept = [each for each in kept if _keep_since(each, coverage.since, coverage)]
    _shorten_projects(kept)
    return kept


def _give_keys(dialogues: list[Dialogue]) -> None:
    namesakes: Counter[str] = Counter()
    for dialogue in dialogues:
        identity = ascii((dialogue.id, dialogue.exchanges[0].timestamp))
        namesakes[identity] += 1
        unique = f"{identity}{namesakes[identity]}"
        dialogue.key = hashlib.blake2b(unique.encode(), digest_size=_KEY_BYTES).hexdigest()


def _dialogue(recording: Recording) -> Dialogue:
    thread, exchanges = recording.thread, recording.exchanges
    # A turn that came before any reply belongs to the model that then answered.
    model = thread.model
    for exchange in reversed(exchanges):
        exchange.model = model = exchange.model or model
        exchange.origin = exchange.origin or thread.id
    title = thread.title[:_TITLE_CHARACTERS]
    return Dialogue(
        thread.id, title, thread.file, thread.host, thread.project, thread.is_owner, exchanges
    )


def _without_copies(dialogues: Iterable[Dialogue], coverage: Coverage) -> list[Dialogue]:
    """A resumed or forked session opens with a copy of turns from one that ended earlier."""
    seen: set[tuple[int | None, str | None, str]] = set()
    kept = []
    for dialogue in sorted(dialogues, key=lambda each: each.exchanges[-1].timestamp or 0):
        turns = [(each.timestamp, each.origin, each.words.text) for each in dialogue.exchanges]
        copied = next((at for at, turn in enumerate(turns) if turn not in seen), len(turns))
        # In a support desk's table, ids can start again with each customer.
        if dialogue.host:
            seen.update(turn for turn in turns if turn[0])
            coverage.copied_turns += copied
            _drop_first(dialogue, copied)
        if dialogue.exchanges:
            kept.append(dialogue)
    return kept


def _keep_since(dialogue: Dialogue, since: int, coverage: Coverage) -> bool:
    times = [each.timestamp or 0 for each in dialogue.exchanges]
    if max(times) >= since:
        _drop_first(dialogue, next(at for at, time in enumerate(times) if time >= since))
        return True
    if any(times):
        coverage.conversations_before_since += 1
    else:
        coverage.conversations_without_times += 1
    return False


def _drop_first(dialogue: Dialogue, turns: int) -> None:
    del dialogue.exchanges[:turns]
    dialogue.first_turn += turns


def _shorten_projects(dialogues: list[Dialogue]) -> None:
    """Name each project by as few of its last folders as tell it from the others."""
    folders_of = {
        project: tuple(_WORKTREE.sub("", project.replace("\\", "/")).strip("/").split("/"))
        for dialogue in dialogues
        if (project := dialogue.project)
    }
    ending_in: dict[tuple[str, ...], set[tuple[str, ...]]] = defaultdict(set)
    for folders in folders_of.values():
        for start in range(len(folders)):
            ending_in[folders[start:]].add(folders)
    for dialogue in dialogues:
        if dialogue.project:
            folders = folders_of[dialogue.project]
            endings = (folders[start:] for start in reversed(range(len(folders))))
            own = next((ending for ending in endings if len(ending_in[ending]) == 1), folders)
            dialogue.project = "/".join(own) or dialogue.project
