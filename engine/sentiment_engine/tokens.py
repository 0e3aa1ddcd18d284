"""Turns prose into the tokens that cues are written in. Language packs go through it too."""

import re
import unicodedata

STOP = "."
PAUSE = ","
BREAKS = frozenset((STOP, PAUSE, "?", "!"))

_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
_EMOJI = "\u23f0-\u23f3\u2600-\u27bf\u2b50\U0001f198\U0001f300-\U0001f3fa\U0001f400-\U0001faff"
_TOKEN = re.compile(rf"[^\W{_UNSPACED}]+(?:[./\\][a-z0-9_]+)*|[.,?!{_UNSPACED}{_EMOJI}]")
_EMOTICON = re.compile(r"[:;=]-?[)(dp]+(?![\w(])(?<![\w)][:;=][dp])|\^_?\^|<3\b|-_-|>:\(")
_ACCENT = re.compile("[\u0300-\u036f]")
_FOREIGN_MARKS = str.maketrans("。、¿¡—–；", ".,..,,,", "’‘´ʼ")
EMOJI = re.compile(f"[{_EMOJI}]")
UNSPACED = re.compile(f"[{_UNSPACED}]")


def tokenize(text: str) -> list[str]:
    """Lower-case words without accents or apostrophes, marks, emoji, and single CJK characters."""
    text = text.casefold()
    if not text.isascii():
        text = _ACCENT.sub("", unicodedata.normalize("NFKD", text.translate(_FOREIGN_MARKS)))
        text = unicodedata.normalize("NFC", text)
    if ":" in text or ";" in text or "^" in text or "<3" in text or "-_" in text or "=)" in text:
        text = _EMOTICON.sub(_as_emoji, text).replace(": ", ", ").replace(";", ",")
    return _TOKEN.findall(text.replace("'", "").replace("\n", " . ").replace(" - ", ","))


def _as_emoji(emoticon: re.Match[str]) -> str:
    face = emoticon.group()
    if face == "<3":
        return "❤"
    if face in ("-_-", ">:("):
        return "😑"
    if face.endswith("("):
        return "🙁"
    if face.endswith("p") or face.startswith(";"):
        return "😉"
    return "😄" if face.endswith("d") else "🙂"
