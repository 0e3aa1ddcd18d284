"""Recognises a message that is sent again, by its id."""

from base64 import urlsafe_b64encode
from hashlib import blake2b

REMEMBERED_IDS = 64
_DIGEST_LENGTH = 8


def digest(text: str) -> str:
    """A short hash of an id, since the id itself may be long or hold words."""
    hashed = blake2b(text.encode(errors="surrogatepass"), digest_size=6)
    return urlsafe_b64encode(hashed.digest()).decode()


def with_id(ids: str, message_id: str) -> str | None:
    """The digests of the latest ids, newest first, with this one. None if it is among them."""
    new = digest(message_id)
    return None if new in ids else f"{new} {ids}"[: REMEMBERED_IDS * (_DIGEST_LENGTH + 1)]
