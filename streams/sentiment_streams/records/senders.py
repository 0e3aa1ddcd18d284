"""The words that support desks and chat systems use for who sent a message."""

import re
import unicodedata
from functools import lru_cache

from sentiment_engine import to_role
from sentiment_engine.message import ASSISTANT, MACHINE, USER

_WORDS = {
    USER: "customer client enduser visitor contact requester lead guest inbound incoming",
    ASSISTANT: "agent support chatbot gpt chatgpt admin operator staff teammate rep "
    "representative advisor outbound outgoing agentbot customersupport customerservice "
    "customercare virtualagent virtualassistant liveagent humanagent helpdesk",
    MACHINE: "observation note internalnote privatenote automation activity systemmessage "
    "toolcall functioncall",
}
_ROLE_OF_WORD = {word: role for role, words in _WORDS.items() for word in words.split()}
_WORD = re.compile(r"[^\W_]+")
_LONGEST_SENDER = 64


def role_of_sender(sender: str) -> str | None:
    """The role of a sender such as `customer` or `Support Bot`, or None if it is unclear.

    Every word must agree, so that `Ai Tanaka` is no assistant and `Team Lead` is no customer.
    """
    return _role_of_sender(sender) if len(sender) <= _LONGEST_SENDER else None


def name_key(name: str) -> str:
    """A name without its case and punctuation, so that `End-User` equals `end user`."""
    return "".join(_words(name))


@lru_cache(maxsize=1024)
def _role_of_sender(sender: str) -> str | None:
    if role := _role_of_word(name_key(sender)):
        return role
    roles = set(map(_role_of_word, _words(sender)))
    return roles.pop() if len(roles) == 1 else None


def _role_of_word(word: str) -> str | None:
    try:
        return _ROLE_OF_WORD.get(word) or to_role(word)
    except ValueError:
        return None


def _words(name: str) -> list[str]:
    return _WORD.findall(unicodedata.normalize("NFKC", name).casefold())
