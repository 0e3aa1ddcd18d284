"""The engine's settings. The tables here override the shipped data key by key."""

from dataclasses import dataclass, field


class ConfigError(ValueError):
    """A setting or a data file is wrong. The message names the key and the valid choices."""


@dataclass(frozen=True, kw_only=True)
class Config:
    max_messages: int = 20
    """How many of the person's messages a window holds."""
    max_age_ms: int = 4 * 60 * 60 * 1000
    """How long a message stays in a window."""
    decay_factor: float = 0.25
    """The share of a cue's strength that carries into the person's next message."""
    half_life_ms: int = 30 * 60 * 1000
    """The silence after which a mood reads half as strong."""
    timezone: str | None = None
    """The IANA time zone of messages that name none."""
    weights: dict[str, dict[str, float]] = field(default_factory=dict)
    """Overrides `data/weights.toml`: dimension, then cue."""
    thresholds: dict[str, dict[str, float]] = field(default_factory=dict)
    """Overrides the numbers in `data/strategies.toml`: rule, then `enter` or `leave`."""
    hints: dict[str, str] = field(default_factory=dict)
    """Rewords the hint of a mood. Empty text silences it."""
    languages: dict[str, dict[str, dict[str, list[str]]]] = field(default_factory=dict)
    """Changes word lists: language code, then `add` or `remove` or `replace`, then list."""
    language_packs: tuple[str, ...] = ()
    """The TOML text of further language packs."""
