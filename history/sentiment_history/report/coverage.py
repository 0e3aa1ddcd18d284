"""What a report read, and what it left out."""

from dataclasses import dataclass, field


@dataclass(slots=True)
class Coverage:
    since: int | None = None
    searched_hosts: dict[str, int] = field(default_factory=dict)
    """When no path was given, how many files each host had."""
    files_before_since: int = 0
    conversations_before_since: int = 0
    conversations_without_times: int = 0
    conversations_of_others: int = 0
    copied_turns: int = 0
    files_passed_over: int = 0
    files_broken: int = 0
    parts_damaged: int = 0
    problems: list[str] = field(default_factory=list)

    def omissions(self) -> list[str]:
        """What was left out on purpose, in sentences."""
        counts = {
            "Older files, not opened": self.files_before_since,
            "Older conversations, left out": self.conversations_before_since,
            "Conversations with no times, left out by --since": self.conversations_without_times,
            "Other people's conversations, left out": self.conversations_of_others,
            "Turns copied into a later session, counted once": self.copied_turns,
        }
        return [f"{what}: {count:,}." for what, count in counts.items() if count]
