"""Turns a support message's body into what its sender newly wrote: no HTML and no quoted mail.

Most bodies are neither, so lxml and quotequail are imported only when one is.
"""

import html
import re
from collections.abc import Mapping
from itertools import dropwhile, islice

from sentiment_streams.errors import TooLarge

# libxml2 searches all the open elements for each stray closing tag.
_DEEPEST_HTML = 1000
_CHUNK_BYTES = 32_768
_BLOCK_TAGS = frozenset({
    "address", "article", "blockquote", "br", "dd", "div", "dt", "footer", "h1", "h2", "h3", "h4",
    "h5", "h6", "header", "hr", "li", "ol", "p", "pre", "section", "table", "tr", "ul",
})  # fmt: skip
_HIDDEN_TAGS = frozenset({"script", "style", "template", "title"})
_OTHER_TAGS = "!doctype|html|head|meta|body|span|font|a|b|i|u|em|strong|img|center"
_BEFORE_HTML = r"(?:\s*+(?:<\?xml[^>]*+>|<!--(?s:.*?)-->))*+(?:[\w ]{1,40}, *+\r?\n)?"
"""A declaration, comments, or a greeting that a template has put above the message."""
# A body that only mentions a tag, or pastes some markup below a question, is not HTML.
_IS_HTML = re.compile(
    rf"{_BEFORE_HTML}\s*+<(?:{'|'.join(sorted(_BLOCK_TAGS | _HIDDEN_TAGS))}|{_OTHER_TAGS})[\s/>]"
    r"|[^\n`]*?<(?:br ?/?|/p|/div)>|[^`<]*+<br ?/?>\r?\n",
    re.IGNORECASE,
)
_ENTITY = re.compile(r"&#?\w{2,8};")

# A line that may introduce an earlier mail: a rule, a sender's header, or "On DATE, NAME wrote:".
# It begins with a line break and not with `^`, which would be tried at every character.
# A mail program gives a year, a time or an address, unlike a person's "On May 2, you wrote:".
# The closing colon is looked for first, because it rules out the lines of a log quickly.
_MAY_OPEN_A_QUOTE = re.compile(
    r"\n(?:-{3,40}+ ?\w|_{32}|\*?(?:From|Von|De|Van|Från|От(?: кого)?) ?:"
    r"|(?=(?P<attribution>[^\n]{1,200}+(?:\n[^\n]{1,100}+)?(?<=:)$))"
    r"(?=[^\n]{0,60}\d(?:\d{3}|[:./-]\d|[^\n@]{0,100}+@))(?P=attribution))",
    re.MULTILINE,
)
_RUSSIAN_GMAIL = re.compile(r"\d{4} г\. в \d\d?:\d\d, [^<>]*+<[^<>]++>:\Z")
"""Its attribution has no verb, and quotequail does not know it."""
_SHORT_RUSSIAN_HEADERS = {"От:": "От кого:", "Отправлено:": "Дата:"}
"""Outlook's names, and those that quotequail knows."""
# quotequail's time grows faster than its input, so it sees only a few short excerpts.
_MOST_EXCERPTS = 20
_EXCERPT_LINES = 10
_EXCERPT_WIDTH = 200


def new_text(body: str) -> str:
    """The body as plain text, without the earlier mail that it quotes."""
    if body.startswith("&lt;") and _IS_HTML.match(unescaped := html.unescape(body)):
        body = unescaped
    if "<" in body and _IS_HTML.match(body):
        body = _text_of_html(body)
    elif "&" in body:
        body = _ENTITY.sub(lambda entity: html.unescape(entity[0]), body)
    return _without_quoted_mail(body) if "\n" in body else body


def _text_of_html(markup: str) -> str:
    from lxml.etree import HTMLParser  # type: ignore[import-untyped]

    parser = HTMLParser(target=_TextWriter(), encoding="utf-8", huge_tree=True)
    data = markup.encode(errors="replace")
    # libxml2 parses on after the target has raised an error, so it gets a little at a time.
    for start in range(0, len(data), _CHUNK_BYTES):
        parser.feed(data[start : start + _CHUNK_BYTES])
    return str(parser.close())


class _TextWriter:
    """An lxml parser target. It marks quotations and code as Markdown does, for the engine to
    leave out."""

    def __init__(self) -> None:
        self._lines: list[str] = []
        self._line: list[str] = []
        self._depth = self._hidden = self._quoted = self._preformatted = 0

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        self._cross(tag, 1)

    def end(self, tag: str) -> None:
        self._cross(tag, -1)

    def data(self, text: str) -> None:
        if not self._hidden:
            self._line.append(text)

    def close(self) -> str:
        self._end_line()
        return "\n".join(self._lines)

    def _cross(self, tag: str, step: int) -> None:
        self._depth += step
        if self._depth > _DEEPEST_HTML:
            raise TooLarge(f"is HTML that is nested over {_DEEPEST_HTML:,} levels deep")
        if tag in _BLOCK_TAGS:
            self._end_line()
        if tag in _HIDDEN_TAGS:
            self._hidden += step
        elif tag == "blockquote":
            self._quoted += step
        elif tag == "pre":
            self._preformatted += step
            self._add(["```"])
        elif tag == "code" and not self._preformatted:
            self._line.append("`")
        elif tag in ("td", "th"):
            self._line.append(" ")

    def _end_line(self) -> None:
        text, self._line = "".join(self._line), []
        self._add(text.splitlines() if self._preformatted else [" ".join(text.split())])

    def _add(self, lines: list[str]) -> None:
        self._lines += (f"> {line}" if self._quoted else line for line in lines if line)


def _without_quoted_mail(body: str) -> str:
    # French mail has a no-break space before each colon.
    spaced = body.replace("\xa0", " ").replace("\u202f", " ")
    text = "\n".join(["", *map(str.rstrip, spaced.split("\n"))])
    for opening in islice(_MAY_OPEN_A_QUOTE.finditer(text), _MOST_EXCERPTS):
        above, lines = text[1 : opening.start()], text[opening.start() + 1 :].split("\n")
        # Many lines of a chat look like an attribution, which needs no lines below it to be judged.
        if _opens_a_mail(opening["attribution"].split("\n") if opening["attribution"] else lines):
            return "\n".join([above.rstrip(), *_answers_within(lines)]).strip()
    return body


def _opens_a_mail(lines: list[str]) -> bool:
    from quotequail import unwrap  # type: ignore[import-untyped]

    excerpt = "\n".join(line.lstrip()[:_EXCERPT_WIDTH] for line in lines[:_EXCERPT_LINES])
    if _RUSSIAN_GMAIL.search(excerpt):
        return True
    for name, known in _SHORT_RUSSIAN_HEADERS.items():
        excerpt = excerpt.replace(name, known)
    mail = unwrap(excerpt)
    if not mail or "text_top" in mail:
        return False
    # A traveller's "From: Oslo" and "To: Rome" are headers to quotequail too.
    return mail["type"] == "reply" or "subject" in mail or "@" in mail.get("from", "")


def _answers_within(quote: list[str]) -> list[str]:
    """Where `>` marks the quoted lines, the sender may have answered between or below them."""
    first_lines = islice(filter(str.strip, quote), 3)
    if not any(line.startswith(">") for line in first_lines):
        return []
    below_the_opening = dropwhile(lambda line: not line.startswith(">"), quote)
    return [line for line in below_the_opening if line.strip() and not line.startswith(">")]
