"""Acquires the port, the Unix socket and the lock on the data folder."""

import errno
import fcntl
import logging
import os
import socket
from collections.abc import Iterator
from contextlib import ExitStack, chdir, contextmanager
from pathlib import Path

from mcp_sentiment.core.service_access import is_our_live_socket
from sentiment_streams.listening import listen
from sentiment_streams.private_files import make_private_folder
from sentiment_streams.settings import Settings, SettingsError

_logger = logging.getLogger(__name__)


def listen_on_port(settings: Settings) -> socket.socket:
    try:
        return listen(settings.host, settings.port)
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
def listen_on_socket(path: Path) -> Iterator[list[socket.socket]]:
    """Yields no listener if the folder cannot hold a socket, as when it is read-only."""
    with socket.socket(socket.AF_UNIX) as listener, ExitStack() as stack:
        try:
            if is_our_live_socket(path):
                raise OSError(errno.EADDRINUSE, "another service has it")
            make_private_folder(path.parent)
            path.unlink(missing_ok=True)  # A service that was killed leaves its socket behind.
            with chdir(path.parent):  # A socket's address holds only about 100 bytes.
                listener.bind(path.name)
            stack.callback(path.unlink, missing_ok=True)
            path.chmod(0o600)
            listener.listen()
            listeners = [listener]
        except OSError as error:
            _logger.warning("Local hooks and plugins cannot use %s: %s.", path, error.strerror)
            listeners = []
        yield listeners


@contextmanager
def lock_data_folder(settings: Settings) -> Iterator[None]:
    """Two embedded services on one folder would not see each other's patterns and verdicts."""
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
