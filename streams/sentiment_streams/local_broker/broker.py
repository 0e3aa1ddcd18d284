"""A real Apache Kafka on loopback, closed to everyone who lacks the token."""

import base64
import fcntl
import os
import re
import socket
import subprocess
import time
import uuid
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO, Self

from sentiment_streams.errors import KafkaSetupError
from sentiment_streams.kafka.local_login import (
    HOST,
    KEYS_FILE,
    LISTENING_FILE,
    LOGIN_VARIABLE,
    USER,
    plain_login,
    process_mark,
    public_keys,
)
from sentiment_streams.local_broker.child import Child
from sentiment_streams.local_broker.jars import java_command

_READY_LINE = "Kafka Server started"
_START_SECONDS = 180
_LEAST_FREE_BYTES = 16 * 2**20
"""A failed write may leave a little free, and a stopped broker gives some back."""
_LEAST_FREE_FILES = 20
_DISK_FULL = re.compile(b"No space left on device|Disk quota exceeded")
_BEARER = "listener.name.client.oauthbearer.sasl"
_OAUTH = "org.apache.kafka.common.security.oauthbearer.OAuthBearer"
# Kafka cannot open a URL whose path needs escaping, so the keys come as its standard input.
_KEYS_URL = "file:/dev/stdin"
_JAVA_OPTIONS = (
    "-Xmx512m",
    "-XX:+UseSerialGC",
    "-XX:+ExitOnOutOfMemoryError",
    "-Djava.net.preferIPv4Stack=true",
    f"-Dorg.apache.kafka.sasl.oauthbearer.allowed.urls={_KEYS_URL}",
    "--enable-native-access=ALL-UNNAMED",
    "-Dorg.slf4j.simpleLogger.showDateTime=true",
    "-Dorg.slf4j.simpleLogger.dateTimeFormat=yyyy-MM-dd'T'HH:mm:ss",
    "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn",
    "-Dorg.slf4j.simpleLogger.log.kafka.server.KafkaRaftServer=info",
)


class LocalBroker:
    """One node. `properties` override Kafka's settings, to add listeners or join other nodes."""

    def __init__(
        self,
        folder: Path,
        port: int,
        token: str,
        *,
        properties: Mapping[str, object] | None = None,
        format_options: Sequence[str] = (),
    ) -> None:
        self.folder = folder.absolute()
        self.port = port
        self.address = f"{HOST}:{port}"
        self.data_folder = self.folder / "data"
        self.log_file = self.folder / "broker.log"
        self._environment = {**os.environ, LOGIN_VARIABLE: plain_login(token)}
        self._public_keys = public_keys(token)
        self._overrides = properties or {}
        self._format_options = format_options
        self._java: Child | None = None

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    @property
    def running(self) -> bool:
        return self._java is not None and self._java.running

    def start(self) -> None:
        try:
            self.launch()
            self.wait_until_ready()
        except BaseException as error:
            self.kill()
            if isinstance(error, OSError):
                raise KafkaSetupError(
                    f"Cannot use {self.folder}: {error.strerror}. {self.why_it_failed()}"
                ) from None
            raise

    def why_it_failed(self) -> str:
        """A sentence to end an error with. On a full disk, Kafka cannot even log why it stopped."""
        with suppress(OSError):
            if _is_full(self.folder) or _DISK_FULL.search(self.log_file.read_bytes()):
                return (
                    f"The disk that holds {self.folder} is full. Make room there, and start again."
                )
        return f"The broker's log is {self.log_file}"

    def launch(self) -> None:
        """Start without waiting, as the nodes of a cluster must."""
        java = [*java_command(), *_JAVA_OPTIONS]
        with self.lock_folder() as lock, self._new_log() as log:
            if is_listening(HOST, self.port):
                raise KafkaSetupError(f"{self.address} is in use. Give the broker another port.")
            config = self.folder / "server.properties"
            config.write_text(_as_properties({**self._properties(), **self._overrides}))
            if not (self.data_folder / "meta.properties").exists():
                self._format(java, config, log)
            keys_file = self.folder / KEYS_FILE
            keys_file.write_text(self._public_keys)
            with keys_file.open() as keys:
                self._java = Child(
                    [*java, process_mark(self.port), "kafka.Kafka", str(config)],
                    env=self._environment,
                    cwd=self.folder,
                    stdin=keys,
                    stdout=log,
                    stderr=log,
                    umask=0o077,
                    pass_fds=[lock.fileno()],
                )

    def wait_until_ready(self) -> None:
        deadline = time.monotonic() + _START_SECONDS
        while _READY_LINE not in self.log_file.read_text(errors="replace"):
            if not self.running or time.monotonic() > deadline:
                raise KafkaSetupError(f"Kafka did not start. {self.why_it_failed()}")
            time.sleep(0.1)
        assert self._java is not None
        (self.folder / LISTENING_FILE).write_text(f"{self._java.pid} {self.port}\n")

    def stop(self) -> None:
        if self._java:
            (self.folder / LISTENING_FILE).unlink(missing_ok=True)
            self._java.stop()

    def kill(self) -> None:
        if self._java:
            self._java.kill()

    def lock_folder(self) -> IO[str]:
        """Java inherits the lock, so it lasts exactly as long as the broker."""
        try:
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            self.folder.chmod(0o700)
            lock = (self.folder / "lock").open("w")
        except OSError as error:
            raise KafkaSetupError(f"Cannot use {self.folder}: {error.strerror}.") from None
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            lock.close()
            raise KafkaSetupError(
                f"A broker is already running in {self.folder}. "
                "Stop it, or give this one its own SENTIMENT_DATA_DIR."
            ) from None
        return lock

    def _new_log(self) -> IO[str]:
        """The last log is kept, since it may say why the broker stopped."""
        with suppress(FileNotFoundError):
            if self.log_file.stat().st_size:
                self.log_file.replace(self.folder / "previous.log")
        return self.log_file.open("w")

    def _format(self, java: list[str], config: Path, log: IO[str]) -> None:
        cluster_id = base64.urlsafe_b64encode(uuid.uuid4().bytes).decode().rstrip("=")
        options = self._format_options or [f"--cluster-id={cluster_id}"]
        tool = [*java, "-XX:TieredStopAtLevel=1", "kafka.tools.StorageTool"]
        if subprocess.call(
            [*tool, "format", f"--config={config}", *options],
            env=self._environment,
            cwd=self.folder,
            stdout=log,
            stderr=log,
            umask=0o077,
        ):
            raise KafkaSetupError(f"Kafka could not set up its folder. {self.why_it_failed()}")

    def _properties(self) -> dict[str, object]:
        controller = f"{HOST}:{free_port()}"
        login = f"${{env:{LOGIN_VARIABLE}}}"
        return {
            "process.roles": "broker,controller",
            "node.id": 1,
            "log.dirs": self.data_folder.name,
            "listeners": f"CLIENT://{self.address},CONTROLLER://{controller}",
            "controller.quorum.voters": f"1@{controller}",
            "controller.listener.names": "CONTROLLER",
            "inter.broker.listener.name": "CLIENT",
            "listener.security.protocol.map": "CLIENT:SASL_PLAINTEXT,CONTROLLER:SASL_PLAINTEXT",
            "sasl.enabled.mechanisms": "PLAIN",
            "sasl.mechanism.inter.broker.protocol": "PLAIN",
            "sasl.mechanism.controller.protocol": "PLAIN",
            "config.providers": "env",
            "config.providers.env.class": (
                "org.apache.kafka.common.config.provider.EnvVarConfigProvider"
            ),
            "listener.name.client.plain.sasl.jaas.config": login,
            "listener.name.client.sasl.enabled.mechanisms": "PLAIN,OAUTHBEARER",
            f"{_BEARER}.jaas.config": f"{_OAUTH}LoginModule required;",
            f"{_BEARER}.server.callback.handler.class": f"{_OAUTH}ValidatorCallbackHandler",
            f"{_BEARER}.oauthbearer.jwks.endpoint.url": _KEYS_URL,
            f"{_BEARER}.oauthbearer.expected.issuer": USER,
            f"{_BEARER}.oauthbearer.expected.audience": USER,
            "listener.name.controller.plain.sasl.jaas.config": login,
            "offsets.topic.num.partitions": 1,
            "offsets.topic.replication.factor": 1,
            "transaction.state.log.num.partitions": 1,
            "transaction.state.log.replication.factor": 1,
            "transaction.state.log.min.isr": 1,
            "share.coordinator.state.topic.replication.factor": 1,
            "group.initial.rebalance.delay.ms": 0,
            # A topic made by a producer's typo would keep people's words for a week.
            "auto.create.topics.enable": "false",
            # What expired while the broker was off goes at once.
            "log.initial.task.delay.ms": 1000,
            "log.retention.check.interval.ms": 30_000,
            "log.cleaner.dedupe.buffer.size": 32 * 2**20,
        }


def free_port() -> int:
    with socket.create_server((HOST, 0)) as probe:
        return int(probe.getsockname()[1])


def is_listening(host: str, port: int) -> bool:
    try:
        socket.create_connection((host, port), timeout=1).close()
    except OSError:
        return False
    return True


def _is_full(folder: Path) -> bool:
    disk = os.statvfs(folder)
    is_out_of_files = disk.f_files > 0 and disk.f_favail < _LEAST_FREE_FILES
    return disk.f_bavail * disk.f_frsize < _LEAST_FREE_BYTES or is_out_of_files


def _as_properties(values: Mapping[str, object]) -> str:
    return "".join(f"{key}={value}\n" for key, value in values.items())
