"""The bearer token: the configured one, or one kept in an owner-only file."""

import os
import secrets
from contextlib import suppress
from pathlib import Path

from sentiment_streams.private_files import private_draft
from sentiment_streams.settings.model import Settings, SettingsError


def token_file(settings: Settings) -> Path:
    return settings.data_dir / "token"


def find_token(settings: Settings) -> str | None:
    if settings.token:
        return settings.token.get_secret_value()
    path = token_file(settings)
    try:
        token = path.read_text(encoding="utf-8-sig").strip()
    except FileNotFoundError:
        return None
    except (OSError, UnicodeDecodeError) as error:
        raise SettingsError(f"Cannot read the token in {path}: {error}") from None
    if not token:
        raise SettingsError(f"{path} is empty. Delete it, and a new token will be made.")
    return token


def ensure_token(settings: Settings) -> str:
    """Find the token, making one on the first start."""
    path = token_file(settings)
    while (token := find_token(settings)) is None:
        try:
            new_token = secrets.token_hex(24)
            # A link appears whole and never replaces, so two first starts agree on one token.
            with private_draft(path, f"{new_token}\n".encode()) as draft, suppress(FileExistsError):
                os.link(draft, path.resolve())
        except OSError as error:
            raise SettingsError(
                f"Cannot write {path}: {error.strerror}. Set SENTIMENT_TOKEN or SENTIMENT_DATA_DIR."
            ) from None
    return token
