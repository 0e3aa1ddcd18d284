"""Finds a program's error message in a person's message, pasted or quoted."""

from sentiment_engine.text.prose import EDGE

# Each mark begins with a key, so one search for the key rules out several marks.
_MARKS = {
    "rror": (
        "rror: ",
        "rror:\n",
        "rror[",
        "rror]",
        "rror TS",
        "rror CS",
        "rror response",
        "rror occurred",
    ),
    "ERR": ("ERROR", "ERR_", "ERR!"),
    "xception": ("xception:", "xception in", "xception\n", "xception occurred"),
    "Traceback": ("Traceback",),
    "ail": ("ailed to ", "ailed with ", "ailed:", "ailed\n"),
    "FAIL": ("FAIL",),
    "fatal": ("fatal:",),
    "Un": ("Uncaught", "Unexpected ", "Unable to ", "Unhandled "),
    "not ": ("not found", "not defined", "not recognized", "not read propert", "not find module"),
    "xit code": ("xit code",),
    "denied": ("denied",),
    "ENO": ("ENOENT", "ENOTFOUND"),
    "ECONN": ("ECONN",),
}
_LINE = 80


def ends_of(message: str) -> str:
    return message if len(message) <= 2 * EDGE else f"{message[:EDGE]}\n{message[-EDGE:]}"


def error_in(text: str) -> str | None:
    """The start of an error message, from its mark to the end of its line."""
    for key, marks in _MARKS.items():
        if key[0] in text and key in text:  # A search for one character is far quicker.
            for mark in marks:
                if (at := text.find(mark)) >= 0:
                    return text[at : at + _LINE].partition("\n")[0]
    return None
