"""What a service takes for itself as it starts."""

import errno
import fcntl
import os
import socket
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from sentiment_streams.private_files import make_private_folder
from sentiment_streams.settings import Settings, SettingsError


def listen_on_port(settings: Settings) -> socket.socket:
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    try:
        return socket.create_server((settings.host, settings.port), family=family)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise SettingsError(
                f"Port {settings.port} is taken. If the service is not already running there, "
                f"choose another with --port or SENTIMENT_PORT."
            ) from None
        raise SettingsError(
            f"Cannot listen on {settings.host}:{settings.port}: {error.strerror}"
        ) from None


@contextmanager
def sole_use_of_folder(settings: Settings) -> Iterator[None]:
    """Two embedded services would share patterns and verdicts, but not hear of each other's."""
    with ExitStack() as stack:
        try:
            if not settings.kafka:
                make_private_folder(settings.data_dir)
                folder = os.open(settings.data_dir, os.O_RDONLY)
                stack.callback(os.close, folder)
                fcntl.flock(folder, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise SettingsError(
                f"Another `sentiment serve` is using {settings.data_dir}. Stop it, or give this "
                f"one a folder of its own with SENTIMENT_DATA_DIR."
            ) from None
        except OSError:
            pass  # Readings need no folder, and whatever does need it says what is wrong.
        yield
