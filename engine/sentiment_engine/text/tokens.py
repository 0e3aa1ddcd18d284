"""Turns prose into the tokens that cues are written in. Language packs go through it too."""

import re
import string
import unicodedata
from collections.abc import Iterator

STOP = "."
PAUSE = ","
BREAKS = frozenset((STOP, PAUSE, "?", "!"))

_EMOJI = "\u23f0-\u23f3\u2600-\u27bf\u2b50\U0001f198\U0001f300-\U0001f3fa\U0001f400-\U0001faff"
_PAST_LETTERS = "[\u23f0-\U0001faff]"
"""One range is far quicker to search for than many, so the many are tried only within it."""
EMOJI = re.compile(f"{_PAST_LETTERS}(?<=[{_EMOJI}])")
_STANDS_ALONE = re.compile(f"({_PAST_LETTERS})(?<=[\u3040-\u30fa\u30fc\u3400-\u9fff{_EMOJI}])")
_ACCENT_OR_APOSTROPHE = re.compile("[\u0300-\u036f’‘ʼ]")
_OTHER_SYMBOL = re.compile(rf"[^\w\x00-\x7f{_EMOJI}]")
_FOREIGN_MARKS = (("。", ". "), ("、", ","), ("¿", " . "), ("¡", " . "), ("—", ","), ("–", ","))
_BARE_SMILE = re.compile(r"(?<=[а-я])\)+|\)\)+")
"""In Russian and Ukrainian, a smiley is often just closing brackets."""
_FACE = r"-?[)(dp]+(?![\w(])(?<![\w)][:;=][dp])"
# Each choice opens with one plain character, which lets the search skip along the text.
_EMOTICON = re.compile(rf":{_FACE}|;{_FACE}|={_FACE}|\^_?\^|<3\b|-_-|>:\(")
_LETTERS = r"(?:[^\W_\u3040-\u9fff]|[\u0300-\u036f])++"
# Not compiled here: that would slow every start, and only `Engine.marks` needs it.
_WORD_OR_MARK = (
    rf"(?i:{_EMOTICON.pattern})|[\u3040-\u9fff]|{_LETTERS}(?:['’‘ʼ´./\\_]{_LETTERS})*|\S|\n"
)

# A dot or slash inside a word stays, so that a path or an identifier is one unknown token.
_SEPARATORS = "".join(set(string.punctuation + string.whitespace) - set(".,?!_/\\:;\n")).encode()
_ASCII_FORMS = bytes.maketrans(b":;" + _SEPARATORS, b",," + b" " * len(_SEPARATORS))


def tokenize(text: str) -> list[str]:
    """Lower-case words without accents or apostrophes, marks, emoji, and single CJK characters."""
    text = text.casefold()
    if not text.isascii():
        text = _plain_spelling(text)
    if ":" in text or ";" in text or "^" in text or "<3" in text or "-_" in text or "=)" in text:
        text = _EMOTICON.sub(_as_emoji, text)
    text = f"{text} ".replace(" - ", ",").encode().translate(_ASCII_FORMS, b"'").decode()
    text = text.replace(",", " , ").replace("?", " ? ").replace("!", " ! ").replace("\n", " . ")
    if ".." in text:
        text = text.replace("...", " . ").replace("..", " . ")
    return text.replace(". ", " . ").split()


def located_tokens(text: str, start: int, end: int) -> Iterator[tuple[str, tuple[int, int]]]:
    """Nearly the same tokens, slowly, each with the offsets of the word that it comes from."""
    for piece in re.compile(_WORD_OR_MARK).finditer(text, start, end):
        for token in tokenize(piece.group()):
            yield token, piece.span()


def has_triple(tokens: list[str]) -> bool:
    """Whether any character comes three times in a row."""
    # Equal neighbours cancel to zero bytes. This is ten times faster than a back-reference.
    data = " ".join(tokens).encode()
    number = int.from_bytes(data)
    return b"\0\0" in (number ^ number >> 8).to_bytes(len(data))


def _plain_spelling(text: str) -> str:
    text = _ACCENT_OR_APOSTROPHE.sub("", unicodedata.normalize("NFKD", text.replace("´", "'")))
    text = unicodedata.normalize("NFC", text)
    for mark, plain in _FOREIGN_MARKS:
        text = text.replace(mark, plain)
    if ")" in text and "(" not in text:
        text = _BARE_SMILE.sub(" 🙂 ", text)
    pieces = _STANDS_ALONE.split(_OTHER_SYMBOL.sub(" ", text))
    # Between two Chinese or Japanese characters, a space is a comma.
    return " ".join([PAUSE if piece == " " else piece for piece in pieces])


def _as_emoji(emoticon: re.Match[str]) -> str:
    face = emoticon.group()
    if face == "<3":
        return " ❤ "
    if face in ("-_-", ">:("):
        return " 😑 "
    if face.endswith("("):
        return " 🙁 "
    if face.endswith("p") or face.startswith(";"):
        return " 😉 "
    return " 😄 " if face.endswith("d") else " 🙂 "
