import dataclasses
import re
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from sentiment_engine import Config, Message
from sentiment_streams import limits
from sentiment_streams.settings import Settings, SettingsError, default_config_file, load_settings
from sentiment_streams.settings.engine_builder import build_engine
from sentiment_streams.settings.token import ensure_token, find_token, token_file

PAGE = (Path(__file__).parents[2] / "docs/settings.md").read_text()
EXTRACTOR = """
from sentiment_engine import Signal

class Shouting:
    name, dimension, weight = "shouting", "urgency", 1.0
    def observe(self, turn): return {}
    def signal(self, observed): return Signal(self.name, 1.0, 1.0)
"""


@pytest.fixture
def write(tmp_path):
    def write(text, name="settings.toml", encoding="utf-8"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode(encoding))
        return path

    return write


def test_flags_beat_variables_which_beat_the_file_key_by_key(write, monkeypatch):
    path = write(
        "port = 1\npartitions = 1\nbroker_port = 1\n[engine]\nmax_messages = 1\nmax_age_ms = 1"
    )
    for name in ("PORT", "PARTITIONS", "ENGINE__MAX_MESSAGES"):
        monkeypatch.setenv(f"SENTIMENT_{name}", "2")
    settings = load_settings(path, port=3, partitions=None)
    assert (settings.port, settings.partitions, settings.broker_port) == (3, 2, 1)
    assert (settings.engine.max_messages, settings.engine.max_age_ms) == (2, 1)


def test_the_file_is_found_by_flag_then_variable_then_config_folder(write, monkeypatch):
    write("port = 1", default_config_file())
    assert load_settings().port == 1
    monkeypatch.setenv("SENTIMENT_CONFIG", str(write("port = 2", "two.toml")))
    assert load_settings().port == 2
    assert load_settings(write("port = 3")).port == 3
    monkeypatch.setenv("SENTIMENT_CONFIG", "/nowhere.toml")
    with pytest.raises(SettingsError, match=r"Cannot read /nowhere\.toml"):
        load_settings()


def test_a_file_saved_on_windows_reads_alike_and_its_paths_start_beside_it(write, tmp_path):
    settings = load_settings(
        write('\r\nport = 1\r\nkafka_ca_file = "ca.pem"\r\n', encoding="utf-8-sig")
    )
    assert (settings.port, settings.kafka_ca_file) == (1, tmp_path / "ca.pem")


@pytest.mark.parametrize("value", ["a.example, [::1]:80", '["a.example", "[::1]:80"]'])
def test_a_list_in_a_variable_takes_commas_or_json(monkeypatch, value):
    monkeypatch.setenv("SENTIMENT_ALLOWED_HOSTS", value)
    monkeypatch.setenv("SENTIMENT_KAFKA", "")
    assert (load_settings().allowed_hosts, load_settings().kafka) == (
        ["a.example", "[::1]:80"],
        None,
    )


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("prot = 1", r"settings\.toml: prot: unknown setting.* port,"),
        ("[engine]\nmax_mesages = 1", r"engine\.max_mesages: unknown setting.* max_messages,"),
        ("port = 99999", "port: should be less than or equal to 65535"),
        ('kafka = "localhost"', "kafka: must be HOST:PORT"),
        ('kafka_sasl_mechanism = "x"', "'SCRAM-SHA-512' or 'OAUTHBEARER'"),
        ('timezone = "Mars"', "timezone: must be an IANA name"),
        ('token = "two words"', "token: must be printable ASCII"),
        ("port = ", "not valid TOML"),
        ("[engine]\ndecay_factor = 2", "decay_factor"),
        ("[engine.weights.anger]\nx = 1", "anger.*frustration"),
        ('extractors = ["no.such:thing"]', "cannot load 'no.such:thing'"),
        ('extractors = ["math:pi"]', "math:pi: an extractor needs name"),
        ('language_packs = ["gone.toml"]', r"Cannot read .*gone\.toml"),
        ('calibration = "gone.toml"', r"Cannot read .*gone\.toml"),
    ],
)
def test_a_mistake_names_the_key_and_the_choices(write, text, cause):
    with pytest.raises(SettingsError, match=cause) as error:
        build_engine(load_settings(write(text)))
    assert "two words" not in str(error.value)


def test_a_mistake_in_a_variable_or_a_flag_names_it(monkeypatch):
    with pytest.raises(SettingsError, match=r"^--metrics-port"):
        load_settings(metrics_port=-1)
    monkeypatch.setenv("SENTIMENT_ENGINE__MAX_AGE_MS", "4h")
    with pytest.raises(SettingsError, match=r"^SENTIMENT_ENGINE__MAX_AGE_MS"):
        load_settings()


def test_the_engine_gets_the_extractors_and_the_time_zone(write, tmp_path, monkeypatch):
    write(EXTRACTOR, "shouting.py")
    monkeypatch.syspath_prepend(tmp_path)
    engine = build_engine(load_settings(extractors="shouting:Shouting", timezone="Asia/Tokyo"))
    assert engine.analyze([Message("user", "hello")]).state.urgency == 1
    assert engine.config.timezone == "Asia/Tokyo"


def test_calibration_lies_under_what_was_set_by_hand(write):
    settings = load_settings(engine={"thresholds": {"frustration": {"enter": 0.9}}})
    write("[engine.thresholds.frustration]\nenter = 0.6\nleave = 0.11", settings.calibration_file)
    thresholds = build_engine(settings).thresholds["frustration"]
    assert (thresholds["enter"], thresholds["leave"]) == (0.9, 0.11)
    assert build_engine(settings, calibrated=False).thresholds["frustration"]["leave"] != 0.11
    write("[engine.thresholds.anger]\nenter = 0.6", settings.calibration_file)
    with pytest.raises(SettingsError, match=r"calibration\.toml: .*anger"):
        build_engine(settings)


def test_first_starts_at_once_agree_on_one_private_token():
    settings = load_settings()
    assert find_token(settings) is None
    with ThreadPoolExecutor(16) as pool:
        tokens = set(pool.map(ensure_token, [settings] * 16))
    assert tokens == {find_token(settings)}
    assert list(settings.data_dir.iterdir()) == [token_file(settings)]
    modes = [
        stat.S_IMODE(path.stat().st_mode) for path in (settings.data_dir, token_file(settings))
    ]
    assert modes == [0o700, 0o600]
    assert ensure_token(load_settings(token="given")) == "given"


def test_reading_files_needs_no_heavy_import():
    code = (
        "import sys, sentiment_streams.settings.engine_builder, sentiment_streams.settings.token\n"
        "print({'aiokafka', 'faust', 'prometheus_client', 're2'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_the_manual_lists_every_setting_with_its_default():
    listed = dict(re.findall(r"^\| `([a-z_.]+)` \| ([^|]*?) ?\|", PAGE, re.MULTILINE))
    defaults = {name: field.default for name, field in Settings.model_fields.items()}
    del defaults["engine"]
    defaults |= {f"engine.{k}": v for k, v in dataclasses.asdict(Config()).items()}
    assert listed.keys() == defaults.keys()
    for name, default in defaults.items():
        if isinstance(default, str | int | float):
            assert listed[name].lower() == f"`{default}`".lower(), name


def test_the_manual_lists_every_limit_with_its_value():
    listed = re.findall(r"^\| [^|]+ \| ([\d,]+)[^|]* \|.*`([A-Z_]+)` \|$", PAGE, re.MULTILINE)
    in_code = {name: value for name, value in vars(limits).items() if name.isupper()}
    assert {name: int(value.replace(",", "")) for value, name in listed} == in_code


def test_the_manuals_example_loads(write):
    [example] = re.findall(r"```toml\n(.*?)```", PAGE, re.DOTALL)
    assert build_engine(load_settings(write(example))).config.max_messages == 30
