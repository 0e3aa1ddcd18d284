"""Turns transcripts into the owner's dialogues, each turn counted once."""

import hashlib
import re
from collections import Counter, defaultdict
from collections.abc import Iterable

from sentiment_cli.playback import play
from sentiment_cli.report.coverage import Coverage
from sentiment_cli.report.dialogues import Dialogue
from sentiment_cli.report.recording import Recording
from sentiment_cli.transcripts import Entry
from sentiment_engine import Engine

_KEY_BYTES = 6
_TITLE_CHARACTERS = 120
_WORKTREE = re.compile(r"/\.(?:\w+/)?worktrees/.*")


def collect(entries: Iterable[Entry], engine: Engine, coverage: Coverage) -> list[Dialogue]:
    """`coverage` gives the earliest time wanted, and hears of all that is left out."""
    dialogues = []
    namesakes: Counter[str] = Counter()
    for recording in play(entries, engine, Recording):
        if recording.exchanges and recording.thread.is_owner:
            dialogues.append(_dialogue(_key(recording, namesakes), recording))
        elif recording.exchanges:
            coverage.conversations_of_others += 1
    kept = _without_copies(dialogues, coverage)
    if coverage.since is not None:
        kept = [each for each in kept if _keep_since(each, coverage.since, coverage)]
    _shorten_projects(kept)
    return kept


def _key(recording: Recording, namesakes: Counter[str]) -> str:
    identity = ascii((recording.thread.id, recording.exchanges[0].timestamp))
    namesakes[identity] += 1
    unique = f"{identity}{namesakes[identity]}"
    return hashlib.blake2b(unique.encode(), digest_size=_KEY_BYTES).hexdigest()


def _dialogue(key: str, recording: Recording) -> Dialogue:
    thread, exchanges = recording.thread, recording.exchanges
    # A turn that came before any reply belongs to the model that then answered.
    model = thread.model
    for exchange in reversed(exchanges):
        exchange.model = model = exchange.model or model
        exchange.origin = exchange.origin or thread.id
    title = thread.title[:_TITLE_CHARACTERS]
    return Dialogue(key, title, str(thread.file), thread.host, thread.project, exchanges)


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
