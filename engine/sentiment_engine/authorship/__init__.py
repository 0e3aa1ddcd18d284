"""The rules for which words and actions in a chat are the person's. Hooks and files share them.

Ask `marked_as_machine` first, because a host's own fields are surer than its wording. Then
`own_words` removes what the host added to the text.
"""

from sentiment_engine.authorship.host_marks import is_scripted, marked_as_machine
from sentiment_engine.authorship.machine_text import (
    ATTACHED_FILES_MARKER,
    DIGEST_LABEL,
    own_words,
)
from sentiment_engine.authorship.tool_results import (
    FailureRun,
    StopCounter,
    is_refusal,
    refusal_words,
    typed_answers,
)

__all__ = [
    "ATTACHED_FILES_MARKER",
    "DIGEST_LABEL",
    "FailureRun",
    "StopCounter",
    "is_refusal",
    "is_scripted",
    "marked_as_machine",
    "own_words",
    "refusal_words",
    "typed_answers",
]
