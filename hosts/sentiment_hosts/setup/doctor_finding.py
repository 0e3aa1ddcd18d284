"""The result of one check by `sentiment doctor`: what was checked, how it went, and the fix."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Finding:
    level: Literal["ok", "note", "fail"]
    subject: str
    text: str
    fix: str = ""
