"""Settings, from flags, `SENTIMENT_*` variables and a TOML file, in that order."""

import dataclasses
import os
import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field, SecretStr, TypeAdapter, ValidationError
from pydantic_settings import BaseSettings, EnvSettingsSource, NoDecode, SettingsConfigDict
from pydantic_settings import SettingsError as UnreadableVariable

from sentiment_engine import Config
from sentiment_streams.errors import Refused
from sentiment_streams.limits import MAX_SESSIONS
from sentiment_streams.records import describe_problem, parse
from sentiment_streams.records.fields import Timezone


class SettingsError(ValueError):
    """A setting is wrong. The message names it, and is fit to show as it is."""


def _default_data_dir() -> Path:
    return Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state") / "sentiment"


def default_config_file() -> Path:
    folder = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")
    return folder / "sentiment" / "config.toml"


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


Names = Annotated[list[str], NoDecode, BeforeValidator(_split)]
HomePath = Annotated[Path, AfterValidator(Path.expanduser)]
Port = Annotated[int, Field(ge=0, le=65535)]
Url = Annotated[str, AfterValidator(_url)]
SecurityProtocol = Literal["PLAINTEXT", "SSL", "SASL_PLAINTEXT", "SASL_SSL"]
SaslMechanism = Literal["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"]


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
    partitions: Annotated[int, Field(gt=0)] = 6
    kafka_security_protocol: Annotated[SecurityProtocol | None, BeforeValidator(_upper)] = None
    kafka_sasl_mechanism: Annotated[SaslMechanism, BeforeValidator(_upper)] = "PLAIN"
    kafka_username: str | None = None
    kafka_password: SecretStr | None = None
    kafka_ca_file: HomePath | None = None
    kafka_cert_file: HomePath | None = None
    kafka_key_file: HomePath | None = None
    broker_port: Port = 9092

    metrics_port: Port | None = None
    mood_metrics: bool = True

    memory_url: Url | None = None
    memory_api_key: SecretStr | None = None

    @property
    def calibration_file(self) -> Path:
        return self.calibration or self.data_dir / "calibration.toml"

    @property
    def service_url(self) -> str:
        host = "127.0.0.1" if self.host in ("0.0.0.0", "::") else self.host
        host = f"[{host}]" if ":" in host else host
        return (self.url or f"http://{host}:{self.port}").rstrip("/")


def load_settings(config_file: Path | None = None, **flags: Any) -> Settings:
    """Gather the settings. A flag that is `None` was not given."""
    path = config_file or find_config_file()
    in_file = _read_file(path) if path else {}
    given = {name: value for name, value in flags.items() if value is not None}
    try:
        in_variables = EnvSettingsSource(Settings)()
        return Settings(**_merge(_merge(in_file, in_variables), given))
    except UnreadableVariable:
        raise SettingsError("SENTIMENT_ENGINE and its tables must be JSON objects.") from None
    except ValidationError as error:
        problem = error.errors(include_input=False)[0]
    keys = [str(key) for key in problem["loc"]]
    if keys[0] in given:
        source = f"--{keys[0].replace('_', '-')}"
    elif keys[0] in in_variables and _holds(in_variables, keys):
        source = "SENTIMENT_" + "__".join(key for key in keys if not key.isdigit()).upper()
    else:
        source = str(path)
    raise SettingsError(f"{source}: {_describe(problem, keys)}")


def calibrated_engine(settings: Settings) -> Config:
    """The `engine` settings over the weights and thresholds that `sentiment calibrate` fitted."""
    path, config = settings.calibration_file, settings.engine
    if not (settings.calibration or path.exists()):
        return config
    try:
        fitted = parse(Config, _read_file(path).get("engine", {}))
    except Refused as error:
        raise SettingsError(f"{path}: {error}") from None
    return dataclasses.replace(
        config,
        weights=_merge(fitted.weights, config.weights),
        thresholds=_merge(fitted.thresholds, config.thresholds),
    )


def find_config_file() -> Path | None:
    if named := os.environ.get("SENTIMENT_CONFIG"):
        return Path(named).expanduser()
    return default_config_file() if default_config_file().is_file() else None


def read_text(path: Path) -> str:
    """Read a file that a setting names, as an editor on any system may have saved it."""
    try:
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise SettingsError(f"Cannot read {path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise SettingsError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None


def _read_file(path: Path) -> dict[str, Any]:
    try:
        values = tomllib.loads(read_text(path))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise SettingsError(f"{path} is not valid TOML: {error}") from None
    # pydantic-settings would take a key such as `_env_file` for one of its own options.
    if unknown := [key for key in values if key not in Settings.model_fields]:
        raise SettingsError(f"{path}: {_unknown_key(unknown[:1])}")
    return {key: _beside(path, value) if key in _PATHS else value for key, value in values.items()}


_PATHS = (
    "data_dir",
    "calibration",
    "language_packs",
    "kafka_ca_file",
    "kafka_cert_file",
    "kafka_key_file",
)


def _beside(config_file: Path, value: object) -> object:
    """A relative path in the file means the same from whichever folder a command starts in."""
    if isinstance(value, list):
        return [_beside(config_file, item) for item in value]
    if isinstance(value, str):
        return str(config_file.absolute().parent / Path(value).expanduser())
    return value


def _merge(base: Mapping[str, Any], over: Mapping[str, Any]) -> dict[str, Any]:
    merged = dict(base)
    for key, value in over.items():
        both_tables = isinstance(value, dict) and isinstance(base.get(key), dict)
        merged[key] = _merge(base[key], value) if both_tables else value
    return merged


def _holds(table: object, keys: list[str]) -> bool:
    if not keys or not isinstance(table, dict):
        return True
    return keys[0] in table and _holds(table[keys[0]], keys[1:])


def _describe(problem: Mapping[str, Any], keys: list[str]) -> str:
    if problem["type"] in ("extra_forbidden", "unexpected_keyword_argument"):
        return _unknown_key(keys)
    return describe_problem(problem)


def _unknown_key(keys: list[str]) -> str:
    in_engine = len(keys) > 1
    valid = (
        [field.name for field in dataclasses.fields(Config)] if in_engine else Settings.model_fields
    )
    return f"{'.'.join(keys)}: unknown setting. The choices are: {', '.join(valid)}."
