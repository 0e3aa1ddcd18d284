"""Keeps text from a file or a server from acting on the terminal that shows it."""


def plain(text: str) -> str:
    """Spell out control characters, direction overrides and line breaks as visible escapes."""
    if text.isprintable():
        return text
    return "".join(map(_visible, text))


def _visible(character: str) -> str:
    # Joiners hold emoji and some scripts together, and do nothing else.
    if character.isprintable() or character in "\u200c\u200d":
        return character
    return ascii(character)[1:-1]
