"""A custom extractor: talk of errors, set against the amount of code that was pasted."""

import re

from sentiment_engine import Observed, Signal, Turn

ERROR_WORDS = re.compile(r"error|exception|failed|broken|wtf", re.IGNORECASE)


class CodeFrustration:
    name = "code-frustration"
    dimension = "frustration"
    weight = 0.6

    def observe(self, turn: Turn) -> dict[str, float]:
        return {
            "code": float("```" in turn.message.content),
            "errors": float(ERROR_WORDS.search(turn.prose) is not None),
        }

    def signal(self, observed: Observed) -> Signal:
        code = sum(weight * numbers.get("code", 0) for weight, numbers in observed)
        errors = sum(weight * numbers.get("errors", 0) for weight, numbers in observed)
        return Signal(self.name, min(1.0, errors / max(1.0, code)), 0.7 if code else 0.2)
