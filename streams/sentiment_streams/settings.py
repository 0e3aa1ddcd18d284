"""Settings, from flags, `SENTIMENT_*` variables and a TOML file, in that order."""

import os
from pathlib import Path
from typing import Any, Literal

from pydantic import Field, SecretStr
from pydantic_settings import BaseSettings, SettingsConfigDict

from sentiment_engine import Config


class SettingsError(ValueError):
    """A setting is wrong. The message names it, and is fit to show as it is."""


def _default_data_dir() -> Path:
    return Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state") / "sentiment"


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="SENTIMENT_", env_nested_delimiter="__", extra="forbid"
    )

    data_dir: Path = Field(default_factory=_default_data_dir)
    token: SecretStr | None = None

    engine: Config = Config()
    timezone: str | None = None
    extractors: list[str] = []
    """Import paths, as `package.module:name`."""

    host: str = "127.0.0.1"
    port: int = 8787
    url: str | None = None
    """Where commands find the service, if not at `host` and `port`."""
    allowed_hosts: list[str] = []
    allowed_origins: list[str] = []
    reply_timeout_ms: int = 5000

    kafka: str | None = None
    """Bootstrap servers, as `HOST:PORT`. Without them the bridge runs embedded."""
    topic_prefix: str = "sentiment"
    partitions: int = 6
    kafka_security_protocol: Literal["PLAINTEXT", "SSL", "SASL_PLAINTEXT", "SASL_SSL"] | None = None
    kafka_sasl_mechanism: Literal["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"] = "PLAIN"
    kafka_username: str | None = None
    kafka_password: SecretStr | None = None
    kafka_ca_file: Path | None = None
    kafka_cert_file: Path | None = None
    kafka_key_file: Path | None = None
    broker_port: int = 9092

    metrics_port: int | None = None
    mood_metrics: bool = True

    memory_url: str | None = None
    memory_api_key: SecretStr | None = None

    @property
    def service_url(self) -> str:
        return (self.url or f"http://127.0.0.1:{self.port}").rstrip("/")


def load_settings(config_file: Path | None = None, **flags: Any) -> Settings:
    """Gather the settings. A flag that is `None` was not given."""
    return Settings(**{name: value for name, value in flags.items() if value is not None})
