"""The rules that a person has given their assistant, stored in an owner-only file."""

import fcntl
import json
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Annotated

import re2
from pydantic import Field

from sentiment_streams.errors import Refused, UserError
from sentiment_streams.printable import plain
from sentiment_streams.private_files import make_private_folder, private_draft
from sentiment_streams.records import decode_json, parse
from sentiment_streams.sessions.patterns import refuse_dead_boundaries

FORMAT = "sentiment-rules"
VERSION = 1
_MOST_RULES = 200
_MOST_BYTES = 16 * 2**20
_YEAR_9999_MS = 253_370_764_800_000


@dataclass(frozen=True)
class Rule:
    id: int
    text: Annotated[str, Field(min_length=1, max_length=1000)]
    adopted: Annotated[int, Field(ge=0, le=_YEAR_9999_MS)]
    """In Unix milliseconds."""
    patterns: Annotated[
        list[Annotated[str, Field(max_length=500)]], Field(min_length=1, max_length=20)
    ]
    """A message that matches one is the person having to say the rule again."""
    project: str | None = None
    """A repository's path or a project's name. None for a rule that holds everywhere."""


@dataclass
class _Contents:
    last_id: int = 0
    """A removed rule's id is never given again."""
    rules: Annotated[list[Rule], Field(max_length=_MOST_RULES)] = field(default_factory=list)


def matcher(patterns: Sequence[str]) -> Callable[[str], bool]:
    """A test of whether a text matches any of the patterns, in any case, in linear time."""
    options = re2.Options()
    options.case_sensitive = options.log_errors = False
    any_pattern = re2.Set.SearchSet(options)
    for pattern in patterns:
        try:
            compiled = re2.compile(_encoded(pattern), options)
        except re2.error as error:
            cause = error.args[0].decode(errors="replace").partition(":")[0]
            raise Refused(f"the pattern {pattern!r} is not valid in RE2: {cause}.") from None
        if compiled.search(b""):
            raise Refused(f"the pattern {pattern!r} matches empty text, and so every message.")
        any_pattern.Add(compiled.pattern)
    try:
        any_pattern.Compile()
    except re2.error:
        raise Refused("the patterns are too large together.") from None
    return lambda text: bool(any_pattern.Match(_encoded(text)))


def _encoded(text: str) -> bytes:
    """Phones type a curly apostrophe where a keyboard types a straight one."""
    return text.replace("’", "'").encode(errors="replace")


class RuleStore:
    def __init__(self, data_dir: Path) -> None:
        self.path = data_dir / "rules.json"

    def read(self) -> list[Rule]:
        return self._load().rules

    def add(self, text: str, adopted: int, patterns: Sequence[str], project: str | None) -> Rule:
        with self._editing() as contents:
            if len(contents.rules) >= _MOST_RULES:
                raise UserError(f"The limit of {_MOST_RULES} rules is reached. Remove one first.")
            given = Rule(contents.last_id + 1, text.strip(), adopted, list(patterns), project)
            try:
                rule = parse(Rule, asdict(given))
                matcher(rule.patterns)
                refuse_dead_boundaries(rule.patterns)
            except Refused as error:
                raise UserError(plain(f"The rule was not added: {error}")) from None
            for other in contents.rules:
                if (other.text, other.project) == (rule.text, rule.project):
                    raise UserError(f"That is already rule {other.id}. Remove it to start again.")
            contents.rules.append(rule)
            contents.last_id = rule.id
        return rule

    def remove(self, id: int) -> Rule:
        with self._editing() as contents:
            rule = next((each for each in contents.rules if each.id == id), None)
            if rule is None:
                raise UserError(f"There is no rule {id}. `sentiment rules` lists them.")
            contents.rules.remove(rule)
        return rule

    def _load(self) -> _Contents:
        try:
            document = decode_json(self.path.read_bytes(), _MOST_BYTES)
            if not isinstance(document, dict) or document.get("format") != FORMAT:
                raise Refused("it is not a file of rules.")
            if (version := document.get("version")) != VERSION:
                raise Refused(f"it has version {version!r}, and this release reads {VERSION}.")
            contents = parse(_Contents, document)
            for rule in contents.rules:
                matcher(rule.patterns)
        except FileNotFoundError:
            return _Contents()
        except (OSError, Refused) as error:
            cause = error.strerror if isinstance(error, OSError) else error
            raise UserError(plain(f"Cannot read {self.path}: {cause}")) from None
        return contents

    @contextmanager
    def _editing(self) -> Iterator[_Contents]:
        """Under a lock, because an assistant may add several rules at once."""
        try:
            make_private_folder(self.path.parent)
            lock = os.open(self.path.with_suffix(".lock"), os.O_WRONLY | os.O_CREAT, 0o600)
            with os.fdopen(lock, "wb"):
                fcntl.flock(lock, fcntl.LOCK_EX)
                contents = self._load()
                yield contents
                document = {"format": FORMAT, "version": VERSION} | asdict(contents)
                with private_draft(self.path, json.dumps(document, indent=2).encode()) as draft:
                    draft.replace(self.path)
        except OSError as error:
            raise UserError(plain(f"Cannot write {self.path}: {error.strerror}.")) from None
