"""Masks keys and passwords in text.

The shapes of vendors' keys and the names that secrets go by come from detect-secrets. Its scanner
is made for source files and is too slow for a whole history, so its patterns run in RE2, beside
a few for the ways in which secrets turn up in chats and shell commands.
"""

import re
from functools import cache
from typing import Any

import re2
from detect_secrets.plugins.aws import AWSKeyDetector
from detect_secrets.plugins.azure_storage_key import AzureStorageKeyDetector
from detect_secrets.plugins.discord import DiscordBotTokenDetector
from detect_secrets.plugins.github_token import GitHubTokenDetector
from detect_secrets.plugins.jwt import JwtTokenDetector
from detect_secrets.plugins.keyword import DENYLIST
from detect_secrets.plugins.mailchimp import MailchimpDetector
from detect_secrets.plugins.npm import NpmDetector
from detect_secrets.plugins.sendgrid import SendGridDetector
from detect_secrets.plugins.slack import SlackDetector
from detect_secrets.plugins.square_oauth import SquareOAuthDetector
from detect_secrets.plugins.stripe import StripeDetector
from detect_secrets.plugins.twilio import TwilioKeyDetector

MASK = "[masked]"

_VENDORS = (
    AWSKeyDetector,
    AzureStorageKeyDetector,
    DiscordBotTokenDetector,
    GitHubTokenDetector,
    JwtTokenDetector,
    MailchimpDetector,
    NpmDetector,
    SendGridDetector,
    SlackDetector,
    SquareOAuthDetector,
    StripeDetector,
    TwilioKeyDetector,
)
_NAMES = "|".join((*DENYLIST, "passphrase", "passwort", "credentials?", "[_-]key", r"_pw\b"))
# The suffix lets `SECRET_2` and `secretValue` through, and keeps `tokens` and `secretary` out.
_NAME = rf"(?i:{_NAMES})(?:[_\dA-Z]\w*)?"
_QUOTED = r"\"[^\"\n]+\"|'[^'\n]+'|`[^`\n]+`"
_IS = r"(?: (?:for|of) (?:the |my )?\S+)?(?: (?:is|was|to))?(?: now)?:? "

# In every pattern, the first group is the secret.
_IN_CONTEXT = (
    rf"{_NAME}[\\\"'`*\]]*[ \t]*(?:=>|:=|=+|:)[ \t*]*({_QUOTED}|\S+)",
    rf"--[\w-]*(?i:{_NAMES}) +({_QUOTED}|[^\s-]\S*)",
    rf"(?i:pass(?:word|phrase|code)|\bpwd?|\bpin){_IS}({_QUOTED}|\S+\S\S\d\S*|\S?\S?\d\S\S\S+)",
    rf"(?i:\bkey|token|secret){_IS}[\"'`]?([A-Za-z_-]*\d[\w.+/=-]{{11,}}|[\w.+/=-]{{20,}})",
    r"(?i:authorization[\"']?: *[\"']?(?:basic|bearer|token)) +([\w.~+/=-]+)",
    r"(?i:bearer) +([\w.~+/=-]{16,})",
    r"(?i:cookie): *([^\s=]+=[^\n\"']+)",
    r"://[^\s:/@]*:([^\s/]+)@",
    r" (?:-u|--user)[ =]?[^\s:]+:([^\s/]\S*)",
    rf"\b(?:mysql\w*|mariadb\S*)[^\n]*? -p({_QUOTED}|\S+)",
    rf"\b(?:(?:sshpass|mongo\w*|\w+ login)[^\n]*? -p|redis-cli[^\n]*? -a) ?({_QUOTED}|\S+)",
    r"PRIVATE KEY(?: BLOCK)?-----\s*((?s:[^\s-].*?))\s*(?:-----END|$)",
)
_LONG_TOKEN = r"([\w+/-]*[\w+-]{20}[\w+/=-]*)"
"""Any other vendor's key has this shape, but so does a long name or path."""
_LONG_RUN = re.compile(rb"[\w+-]{20,}")
_COMMIT_OR_UUID = re.compile(rb"\b[0-9a-f]{40}\b|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_SWITCH = re.compile(rb"[a-z](?=[A-Z\d])|[A-Z](?=\d)|\d(?=[A-Za-z])")
_RANDOM_FROM_SWITCHES_PER_CHARACTER = 0.22
"""Random keys have about 0.45, and names in camel case about 0.15."""
_DFA_BYTES = 2 * 2**20


def mask(text: str) -> str:
    """Replace each secret with `MASK`. The cost is linear in the length of the text."""
    if not text:
        return text
    any_rule, rules = _compiled()
    data = text.encode(errors="replace")
    spans = sorted(
        match.span(1)
        for index in any_rule.Match(data) or ()
        for match in rules[index].finditer(data)
        if index or _looks_random(match[1])
    )
    if not spans:
        return text
    pieces: list[bytes] = []
    done = 0
    for start, end in spans:
        if start >= done:
            pieces += (data[done:start], MASK.encode())
        done = max(done, end)
    return b"".join((*pieces, data[done:])).decode(errors="replace")


def mask_line(line: str) -> str:
    """For a line that may have been cut short with "…": no rule would know half of a secret."""
    if line.endswith("…") and " " in line:
        line = f"{line.rpartition(' ')[0]} …"
    return mask(line)


def _looks_random(token: bytes) -> bool:
    """Whether it often switches between letters and digits, or from small letters to capitals."""
    return any(
        len(_SWITCH.findall(run)) >= _RANDOM_FROM_SWITCHES_PER_CHARACTER * len(run)
        for run in _LONG_RUN.findall(_COMMIT_OR_UUID.sub(b" ", token))
    )


@cache
def _compiled() -> tuple[Any, list[Any]]:
    """A set that tells in one pass which rules match, and the rules. `_LONG_TOKEN` is rule 0."""
    # A key may have grown longer than its pattern, so the rest of the word goes too.
    vendors = (
        rf"((?{'i' if each.flags & re.IGNORECASE else ''}:{each.pattern})[\w-]*)"
        for detector in _VENDORS
        for each in detector().denylist
    )
    patterns = [each.encode() for each in (_LONG_TOKEN, *_IN_CONTEXT, *vendors)]
    options = re2.Options()
    options.max_mem = _DFA_BYTES
    any_rule = re2.Set.SearchSet(options)
    for pattern in patterns:
        any_rule.Add(pattern)
    any_rule.Compile()
    return any_rule, [re2.compile(pattern, options) for pattern in patterns]
