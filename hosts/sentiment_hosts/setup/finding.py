"""One line of `sentiment doctor`."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Finding:
    level: Literal["ok", "note", "fail"]
    subject: str
    text: str
    fix: str = ""
