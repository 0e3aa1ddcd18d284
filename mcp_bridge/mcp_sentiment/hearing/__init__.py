"""What of a host's conversation is the person's doing. Hooks and file readers both ask here.

Ask `marked_as_machine` first: a host's own fields are surer than its wording. The wordings are
the engine's, so that they hold for every producer.
"""

from mcp_sentiment.hearing.host_marks import marked_as_machine
from mcp_sentiment.hearing.tool_results import FailureRun, is_refusal, refusal_words, typed_answers
from sentiment_engine.text.machine import own_words
from sentiment_engine.text.slash_commands import is_command

__all__ = [
    "FailureRun",
    "is_command",
    "is_refusal",
    "marked_as_machine",
    "own_words",
    "refusal_words",
    "typed_answers",
]
