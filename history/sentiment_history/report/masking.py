"""Masks keys and passwords in text.

The shapes of vendors' keys and the names that secrets go by come from detect-secrets. Its scanner
is made for source files and is too slow for a whole history, so its patterns run in RE2, beside
a few for the ways in which secrets turn up in chats and shell commands.
"""

import re
import string
from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any

import re2

MASK = "[masked]"

_MORE_NAMES = (
    "passphrase", "passwort", "credentials?", "[_-]key", "(?:access|signing|master)key",
    r"(?:\b|_)pw\b", r"_auth\b",
)  # fmt: skip
# A line that was cut short has lost its closing quotation mark.
_QUOTED = "|".join(
    rf"{opening}[^{opening}{closing}\n]+(?:{closing}|…$)"
    for opening, closing in ('""', "''", "``", "“”", "‘’", "„“", "«»")
)
_VALUE = rf"{_QUOTED}|\S+"
_WITH_DIGIT = r"\S+\S\S\d\S*|\S?\S?\d\S\S\S+"
"""A word of four characters or more."""
_IS = r"(?: (?:for|of) (?:the |my )?\S+)?(?: (?:is|was|to))?(?: now)?:? "
_IS_AT_LENGTH = (
    r"(?:['’]s|(?: (?:for|of|on)(?: [\w'’-]+){1,6})? (?:is|was|\w+ be|(?:set|changed) to)):? "
)
"""As in "the password for the old server should be". Joined to `_IS`, it could skip a password."""
_REST_OF_COMMAND = r"(?:[^\n]|\\\r?\n)*?(?: |\\\r?\n)"

# NAME stands for any name of a secret. Its suffix takes in `SECRET_2` and `secretValue`, but not
# `tokens` or `secretary`.
_NAMED = r"(?i:NAME)(?:[_\dA-Z]\w*)?[\\\"'`*\]]*"
_ASSIGNMENT = rf"{_NAMED}[ \t\xa0]*(?:=>|[:?+]?=+|[:：＝])[ \t\xa0*]*"

# In every pattern, the first group is the secret.
_IN_CONTEXT = (
    # In "credentials: password: x", the first value is only another name.
    rf"{_ASSIGNMENT}((?:\S*{_ASSIGNMENT})*(?:{_VALUE}))",
    # After a type, as in `password: str = "x"`.
    rf"{_NAMED}\??(?:: ?[&\w][\w.,|?<>\[\] ]*| string )= *({_VALUE})",
    # In a pair, as in Kubernetes' `name` and `value`, or in `getenv("PASSWORD", "x")`.
    rf"{_NAMED}[,\s]+[\"']?(?i:value)[\"']? ?[:=] *({_VALUE})",
    rf"{_NAMED}[\"'], *({_QUOTED}) *\)",
    rf"\b(?:ENV|ARG|setenv|setx) +\w*{_NAMED} +({_VALUE})",
    # Alone on the next line.
    rf"{_ASSIGNMENT}\r?\n\s*([^\s:]*\d[^\s:]*)[ \r]*(?:\n|$)",
    rf"(?i:\bpass=|[\"']pass[\"']: *|identified by )({_VALUE})",
    # Not in "the tests pass: ...".
    rf"(?m:^|[{{,]|[Uu]ser\w*: *\S+) *[Pp]ass: *({_VALUE})",
    r"<\w*(?i:NAME)>([^<\n]+)</",
    rf"--[\w-]*(?i:NAME) +({_QUOTED}|[^\s-]\S*)",
    rf"(?i:pass(?:word|phrase|code)|\bpwd?|\bpin){_IS}({_QUOTED}|{_WITH_DIGIT})",
    rf"(?i:pass(?:word|phrase|code)){_IS_AT_LENGTH}({_QUOTED}|{_WITH_DIGIT})",
    rf"(?i:\bkey|token|secret){_IS}[\"'`]?([A-Za-z_-]*\d[\w.+/=-]{{11,}}|[\w.+/=-]{{20,}})",
    r"(?i:authorization[\"']?: *[\"']?(?:basic|bearer|token)) +([\w.~+/=-]+)",
    r"(?i:bearer) +([\w.~+/=-]{16,})",
    r"(?i:cookie): *([^\s=]+=[^\n\"']+)",
    # Digits and a slash after the colon are a port and a path.
    r"://[^\s:/@\[]*:(\d*[^\s\d/\"'][^\s\"']*|[^\s/]+)@",
    r" (?:-u|--user)[ =]?[^\s:]+:([^\s/]\S*)",
    rf"\b(?:mysql\w*|mariadb\S*){_REST_OF_COMMAND}-p({_VALUE})",
    rf"\b(?:sshpass|mongo\w*|\w+ login){_REST_OF_COMMAND}-p ?({_VALUE})",
    rf"\b(?:redis-cli{_REST_OF_COMMAND}-a|(?:sqlcmd|bcp){_REST_OF_COMMAND}-P) ?({_VALUE})",
    rf"\becho (?:-n )?({_VALUE}) *\|[^\n|]*(?:sudo -\w*S|passwd|--password-stdin)",
    r"PRIVATE KEY(?: BLOCK)?-----\s*((?s:[^\s-].*?))\s*(?:-----END|$)",
)
_LONG_TOKEN = r"([\w+/-]*[\w+-]{20}[\w+/=-]*)"
"""Any other vendor's key has this shape, but so does a long name or path."""
_LONG_RUN = re.compile(rb"[\w+-]{20,}")
_BASE64_TOKEN = r"([\w+/-]*[A-Za-z\d+/]{40}[\w+/=-]*)"
"""Slashes can cut a key in base64, such as AWS's secret one, into runs too short to judge."""
_BASE64_RUN = re.compile(rb"[A-Za-z\d+/]{40,}")
_COMMIT_OR_UUID = re.compile(rb"\b[0-9a-f]{40}\b|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_SWITCH = re.compile(rb"[a-z](?=[A-Z\d])|[A-Z](?=\d)|\d(?=[A-Za-z])")
_RANDOM_FROM_SWITCHES_PER_CHARACTER = 0.22
"""Random keys have about 0.45, and names in camel case about 0.15."""
_BASE64_FROM_SWITCHES_PER_CHARACTER = 0.15
_BASE64_FROM_SHARE_OF_EACH_CASE = 0.25
"""In base64, 0.4 of the characters are capitals and 0.4 small. Names and paths lean one way."""
_WORD_CHARACTERS = string.ascii_letters + string.digits + string.punctuation
_DFA_BYTES = 2**20
_RULE_SETS = 10
"""Similar patterns in one set multiply RE2's states, so neighbours are dealt to different sets."""


def mask(text: str) -> str:
    """Replace each secret with `MASK`. The cost is linear in the length of the text."""
    if not text:
        return text
    data = text.encode(errors="replace")
    spans: list[tuple[int, int]] = [
        match.span(1)
        for rules in _rules()
        for rule, match in rules.find(data)
        if rule not in _CHECKS or _CHECKS[rule](match[1])
    ]
    if not spans:
        return text
    pieces: list[bytes] = []
    done = 0
    for start, end in sorted(spans):
        if start >= done:
            pieces += (data[done:start], MASK.encode())
        done = max(done, end)
    return b"".join((*pieces, data[done:])).decode(errors="replace")


def mask_line(line: str) -> str:
    """For a line that may have been cut short with "…": no rule would know half of a secret."""
    if line.endswith("…"):
        line = f"{line[:-1].rstrip(_WORD_CHARACTERS)}…"
    return mask(line)


def _looks_random(token: bytes) -> bool:
    """Whether it often switches between letters and digits, or from small letters to capitals."""
    return any(
        len(_SWITCH.findall(run)) >= _RANDOM_FROM_SWITCHES_PER_CHARACTER * len(run)
        for run in _LONG_RUN.findall(_COMMIT_OR_UUID.sub(b" ", token))
    )


def _looks_like_base64(token: bytes) -> bool:
    """Whether it mixes capitals and small letters about evenly."""
    for run in _BASE64_RUN.findall(token):
        letters = run.decode()
        rarer_case = min(sum(map(str.isupper, letters)), sum(map(str.islower, letters)))
        is_even = rarer_case >= _BASE64_FROM_SHARE_OF_EACH_CASE * len(run)
        if is_even and len(_SWITCH.findall(run)) >= _BASE64_FROM_SWITCHES_PER_CHARACTER * len(run):
            return True
    return False


_CHECKS = {_LONG_TOKEN: _looks_random, _BASE64_TOKEN: _looks_like_base64}
"""For the patterns whose matches are secrets only if they pass a check."""


class _RuleSet:
    """Tells in one pass which patterns match, and then looks for those alone."""

    def __init__(self, patterns: Iterable[str]) -> None:
        options = re2.Options()
        options.max_mem = _DFA_BYTES
        self._rules = [(each, re2.compile(each.encode(), options)) for each in patterns]
        self._any = re2.Set.SearchSet(options)
        for _, compiled in self._rules:
            self._any.Add(compiled.pattern)
        self._any.Compile()

    def find(self, data: bytes) -> Iterator[tuple[str, Any]]:
        for index in self._any.Match(data) or ():
            pattern, compiled = self._rules[index]
            for match in compiled.finditer(data):
                yield pattern, match


@cache
def _rules() -> list[_RuleSet]:
    """Our own patterns, and the vendors' patterns from detect-secrets."""
    # Importing only now lowers peak memory: the library reuses what building the engine freed.
    from detect_secrets.plugins import (
        aws,
        azure_storage_key,
        discord,
        github_token,
        jwt,
        keyword,
        mailchimp,
        npm,
        sendgrid,
        slack,
        square_oauth,
        stripe,
        twilio,
    )

    detectors = (
        aws.AWSKeyDetector(),
        azure_storage_key.AzureStorageKeyDetector(),
        discord.DiscordBotTokenDetector(),
        github_token.GitHubTokenDetector(),
        jwt.JwtTokenDetector(),
        mailchimp.MailchimpDetector(),
        npm.NpmDetector(),
        sendgrid.SendGridDetector(),
        slack.SlackDetector(),
        square_oauth.SquareOAuthDetector(),
        stripe.StripeDetector(),
        twilio.TwilioKeyDetector(),
    )
    # A key may have grown longer than its pattern, so the rest of the word goes too.
    vendors = (
        rf"((?{'i' if each.flags & re.IGNORECASE else ''}:{each.pattern})[\w-]*)"
        for detector in detectors
        for each in detector.denylist
    )
    names = "|".join((*keyword.DENYLIST, *_MORE_NAMES))
    in_context = (pattern.replace("NAME", names) for pattern in _IN_CONTEXT)
    patterns = [*_CHECKS, *in_context, *vendors]
    return [_RuleSet(patterns[first::_RULE_SETS]) for first in range(_RULE_SETS)]
