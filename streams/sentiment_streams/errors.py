"""What can go wrong for a caller. Each message is fit to show, and never quotes a person."""


class UserError(Exception):
    """Something that the user can put right. A command prints it without a traceback."""

    def __init__(self, message: str) -> None:
        super().__init__(message)
        self.message = message


class Refused(ValueError):
    """The request is wrong or past a limit. `reason` is one of a few words, fit for a label."""

    def __init__(self, message: str, reason: str = "invalid") -> None:
        super().__init__(message)
        self.reason = reason


class TooLarge(Refused):
    def __init__(self, message: str) -> None:
        super().__init__(message, "too_large")


class NoRoom(Refused):
    def __init__(self, max_sessions: int) -> None:
        super().__init__(
            f"The limit of {max_sessions:,} live sessions is reached. "
            "Idle ones expire by themselves; max_sessions raises the limit.",
            "too_many_sessions",
        )


class Unavailable(Exception):
    """No true answer can be given right now."""


class NotCountedYet(Unavailable):
    """A message was sent, but not seen to count in time. A retry with its id is safe."""

    def __init__(self, message_id: str, cause: str = "No worker answered in time.") -> None:
        super().__init__(
            f"{cause} The message may still count; "
            f"retry with id {message_id!r} and it will count once."
        )
        self.message_id = message_id


class KafkaSetupError(Exception):
    """Kafka cannot be started or used as it is set up. The message names the fix."""


class KafkaUnreachable(KafkaSetupError):
    """No broker answered. Unlike the other set-up errors, this may pass by itself."""
