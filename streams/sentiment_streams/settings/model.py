"""Every setting, with its type and its default."""

import os
import re
from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator, BeforeValidator, Field, SecretStr, TypeAdapter
from pydantic_settings import (
    BaseSettings,
    InitSettingsSource,
    NoDecode,
    PydanticBaseSettingsSource,
    SettingsConfigDict,
)

from sentiment_engine import Config
from sentiment_streams.limits import MAX_SESSIONS
from sentiment_streams.mapping import Source
from sentiment_streams.records.fields import Timezone


class SettingsError(ValueError):
    """A setting is wrong. The message names it, and is fit to show as it is."""


def _default_data_dir() -> Path:
    return Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state") / "sentiment"


def _split(value: object) -> object:
    """A variable gives a list as JSON, or with commas between its items."""
    if not isinstance(value, str):
        return value
    if re.match(r'\s*\[\s*["\]]', value):
        return TypeAdapter(list[str]).validate_json(value)
    return [item.strip() for item in value.split(",") if item.strip()]


def _upper(value: object) -> object:
    return value.upper() if isinstance(value, str) else value


def _token(secret: SecretStr) -> SecretStr:
    token = secret.get_secret_value().strip()
    if not re.fullmatch(r"[!-~]+", token):
        raise ValueError("must be printable ASCII with no spaces, since it travels in a header")
    return SecretStr(token)


def _servers(text: str) -> str:
    servers = [server.strip() for server in text.split(",")]
    for server in servers:
        address = re.fullmatch(r"(?:[\w.-]+|\[[0-9a-fA-F:]+\]):(\d{1,5})", server)
        if not address or int(address[1]) > 65535:
            raise ValueError("must be HOST:PORT, or several of those with commas between")
    return ",".join(servers)


def _url(text: str) -> str:
    if not re.match(r"https?://[^/\s]", text):
        raise ValueError("must start with http:// or https://")
    return text


def _one_for_each_topic(sources: list[Source]) -> list[Source]:
    if len({source.topic for source in sources}) < len(sources):
        raise ValueError("name a topic twice. To try two paths for a field, write `a || b`.")
    return sources


def _metric_labels(names: list[str]) -> list[str]:
    for name in names:
        if not re.fullmatch(r"[a-zA-Z][a-zA-Z0-9_]*", name):
            raise ValueError(f"{name!r} must be a letter, then letters, digits and underscores")
        if name in _TAKEN_LABELS:
            raise ValueError(f"must have none of these names: {', '.join(_TAKEN_LABELS)}")
    return list(dict.fromkeys(names))


_TAKEN_LABELS = (
    "turn", "mood", "cause", "alert", "job", "instance", "le", "quantile", "session_id",
)  # fmt: skip

Names = Annotated[list[str], NoDecode, BeforeValidator(_split)]
HomePath = Annotated[Path, AfterValidator(Path.expanduser)]
Port = Annotated[int, Field(ge=0, le=65535)]
Url = Annotated[str, AfterValidator(_url)]
SecurityProtocol = Literal["PLAINTEXT", "SSL", "SASL_PLAINTEXT", "SASL_SSL"]
SaslMechanism = Literal["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512", "OAUTHBEARER"]


class Settings(BaseSettings):
    """`docs/settings.md` describes each."""

    model_config = SettingsConfigDict(
        env_prefix="SENTIMENT_", env_nested_delimiter="__", env_ignore_empty=True, extra="forbid"
    )

    data_dir: HomePath = Field(default_factory=_default_data_dir)
    token: Annotated[SecretStr, AfterValidator(_token)] | None = None

    engine: Config = Config()
    timezone: Timezone = None
    extractors: Names = []
    """Import paths, as `package.module:name`."""
    language_packs: Annotated[list[HomePath], NoDecode, BeforeValidator(_split)] = []
    calibration: HomePath | None = None
    max_sessions: Annotated[int, Field(gt=0)] = MAX_SESSIONS
    hint_holdout: Annotated[float, Field(ge=0, le=1)] = 0
    turn_events: bool = False
    otlp_endpoint: Url | None = None

    host: str = "127.0.0.1"
    port: Port = 8787
    url: Url | None = None
    """Where commands find the service, if not at `host` and `port`."""
    allowed_hosts: Names = []
    allowed_origins: Names = []
    reply_timeout_ms: Annotated[int, Field(gt=0)] = 5000

    kafka: Annotated[str, AfterValidator(_servers)] | None = None
    """Bootstrap servers, as `HOST:PORT`. Without them the bridge runs embedded."""
    topic_prefix: Annotated[str, Field(pattern=r"^[A-Za-z0-9._-]+$", max_length=200)] = "sentiment"
    partitions: Annotated[int, Field(gt=0)] = 12
    sources: Annotated[list[Source], AfterValidator(_one_for_each_topic)] = []
    kafka_security_protocol: Annotated[SecurityProtocol | None, BeforeValidator(_upper)] = None
    kafka_sasl_mechanism: Annotated[SaslMechanism, BeforeValidator(_upper)] = "PLAIN"
    kafka_username: str | None = None
    kafka_password: SecretStr | None = None
    kafka_ca_file: HomePath | None = None
    kafka_cert_file: HomePath | None = None
    kafka_key_file: HomePath | None = None
    kafka_oauth_token_url: Url | None = None
    kafka_oauth_client_id: str | None = None
    kafka_oauth_client_secret: SecretStr | None = None
    kafka_oauth_scope: str | None = None
    kafka_oauth_extensions: Names = []
    """Each as `name=value`."""
    kafka_oauth_provider: str | None = None
    """An import path, as `package.module:name`."""
    retention_allowance_ms: Annotated[int, Field(gt=0)] | None = None
    broker_port: Port = 9092

    metrics_port: Port | None = None
    metrics_socket: HomePath | None = None
    mood_metrics: bool = False
    """Unless this is given, `sentiment worker` turns it on."""
    metric_labels: Annotated[Names, AfterValidator(_metric_labels)] = []

    memory_url: Url | None = None
    memory_api_key: SecretStr | None = None

    @classmethod
    def settings_customise_sources(
        cls,
        settings_cls: type[BaseSettings],
        init_settings: PydanticBaseSettingsSource,
        env_settings: PydanticBaseSettingsSource,
        dotenv_settings: PydanticBaseSettingsSource,
        file_secret_settings: PydanticBaseSettingsSource,
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        """Flags, then variables, then what `load_settings` has read from the file."""
        assert isinstance(init_settings, InitSettingsSource)
        in_file = init_settings.init_kwargs.pop("in_file", {})
        return init_settings, env_settings, InitSettingsSource(settings_cls, in_file)

    @property
    def calibration_file(self) -> Path:
        return self.calibration or self.data_dir / "calibration.toml"

    @property
    def socket_path(self) -> Path:
        """Where the service also listens, for this account alone. Bridges may share a folder."""
        return self.data_dir.absolute() / f"service-{self.port}.sock"

    @property
    def service_url(self) -> str:
        host = "127.0.0.1" if self.host in ("0.0.0.0", "::") else self.host
        host = f"[{host}]" if ":" in host else host
        return (self.url or f"http://{host}:{self.port}").rstrip("/")
