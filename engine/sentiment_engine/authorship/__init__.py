"""What of a host's conversation is the person's doing. Hooks and file readers both ask here.

Ask `marked_as_machine` first: a host's own fields are surer than its wording. The wordings are
the engine's, so that they hold for every producer.
"""

from sentiment_engine.authorship.host_marks import marked_as_machine
from sentiment_engine.authorship.machine_text import own_words
from sentiment_engine.authorship.slash_commands import is_command
from sentiment_engine.authorship.tool_results import (
    FailureRun,
    is_refusal,
    refusal_words,
    typed_answers,
)

__all__ = [
    "FailureRun",
    "is_command",
    "is_refusal",
    "marked_as_machine",
    "own_words",
    "refusal_words",
    "typed_answers",
]
