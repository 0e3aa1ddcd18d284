"""What `sentiment broker` and `sentiment up` share: running a broker until told to stop."""

import shlex
import signal
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import NoReturn, Protocol

import click

from sentiment_streams.errors import KafkaSetupError
from sentiment_streams.kafka.local_login import USER
from sentiment_streams.kafka.topics import Topics
from sentiment_streams.local_broker.broker import LocalBroker, free_port
from sentiment_streams.local_broker.jars import KAFKA_VERSION
from sentiment_streams.settings import Settings, SettingsError
from sentiment_streams.settings.token import ensure_token


class Process(Protocol):
    @property
    def running(self) -> bool: ...


@contextmanager
def until_stopped() -> Iterator[None]:
    """End the block quietly on Ctrl-C or SIGTERM, and let no second signal cut its clean-up."""
    signals = [signal.SIGINT, signal.SIGTERM]
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # As it is under nohup.
        signals.append(signal.SIGHUP)

    def interrupt(*_: object) -> NoReturn:
        for number in signals:
            signal.signal(number, lambda *_: None)
        raise KeyboardInterrupt

    for number in signals:
        signal.signal(number, interrupt)
    try:
        yield
    except KeyboardInterrupt:
        pass
    except (KafkaSetupError, SettingsError) as error:
        raise click.ClickException(str(error)) from None


def local_broker(settings: Settings, port: int) -> LocalBroker:
    click.echo(f"Starting Apache Kafka {KAFKA_VERSION}.", err=True)
    return LocalBroker(settings.data_dir / "broker", port or free_port(), ensure_token(settings))


def watch(parts: Mapping[str, Process], until: Callable[[], bool] = lambda: False) -> None:
    """Wait for a condition, or for ever, and fail as soon as any part ends."""
    while not until():
        for name, part in parts.items():
            if not part.running:
                cause = f" {part.why_it_failed()}" if isinstance(part, LocalBroker) else ""
                raise click.ClickException(f"{name} ended unexpectedly.{cause}")
        time.sleep(0.2)


def how_to_connect(broker: LocalBroker, settings: Settings, config: Path | None) -> str:
    """The password goes to kcat through a pipe, since any account can read a command line."""
    print_token = shlex.join(["sentiment", "token", *(["--config", str(config)] if config else [])])
    return (
        f"Kafka is ready at {broker.address} (SASL PLAIN, user {USER}, password: the token).\n"
        "To follow strategy changes:\n"
        f"  kcat -C -b {broker.address} -t {Topics(settings).strategy} \\\n"
        "    -X security.protocol=SASL_PLAINTEXT -X sasl.mechanism=PLAIN \\\n"
        f'    -X sasl.username={USER} -F <(echo "sasl.password=$({print_token})")'
    )
