"""The local broker names a full disk, wherever it meets one."""

import os
import sys
from types import SimpleNamespace

import click
import pytest

from sentiment_cli.local_kafka import watch
from sentiment_streams.errors import KafkaSetupError
from sentiment_streams.local_broker import broker as launcher
from tests.support.kafka import TOKEN
from tests.support.processes import free_port

ROOMY = {"f_bavail": 10**6, "f_frsize": 4096, "f_files": 10**6, "f_favail": 10**5}


@pytest.fixture
def broker(tmp_path, monkeypatch):
    """Its Java fails without a word, as Kafka does when it cannot write its log."""
    monkeypatch.setattr(launcher, "java_command", lambda: ("false",))
    return launcher.LocalBroker(tmp_path, free_port(), TOKEN)


def disk_with(monkeypatch, **figures):
    monkeypatch.setattr(os, "statvfs", lambda _: SimpleNamespace(**ROOMY | figures))


@pytest.mark.parametrize("is_formatted", [False, True])
@pytest.mark.parametrize(
    ("figures", "cause"),
    [
        ({"f_bavail": 3}, "is full"),
        ({"f_favail": 0}, "is full"),
        ({"f_files": 0, "f_favail": 0}, "broker.log"),
    ],
)
def test_a_failed_start_blames_the_disk_only_if_it_is_full(
    broker, monkeypatch, is_formatted, figures, cause
):
    disk_with(monkeypatch, **figures)
    if is_formatted:
        broker.data_folder.mkdir()
        (broker.data_folder / "meta.properties").touch()
    with pytest.raises(KafkaSetupError, match=cause):
        broker.start()


@pytest.mark.skipif(sys.platform != "linux", reason="Needs /dev/full")
def test_a_write_of_our_own_that_fails_is_named(broker):
    (broker.folder / "server.properties").symlink_to("/dev/full")
    with pytest.raises(KafkaSetupError, match="No space left on device"):
        broker.start()


def test_a_crash_is_explained_from_its_log_which_the_next_starts_keep(broker, monkeypatch):
    disk_with(monkeypatch)
    crash = "java.io.IOException: Disk quota exceeded"
    broker.log_file.write_text(crash)
    with pytest.raises(click.ClickException, match=r"ended unexpectedly\. The disk .* is full"):
        watch({"The broker": broker})

    for _ in range(2):
        with pytest.raises(KafkaSetupError):
            broker.start()
    assert (broker.folder / "previous.log").read_text() == crash
