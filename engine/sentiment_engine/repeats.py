"""Recognises a message that is sent again, by its id."""

import re
from base64 import urlsafe_b64decode, urlsafe_b64encode
from hashlib import blake2b

REMEMBERED_IDS = 64
_DIGEST_LENGTH = 8
_DIGEST = re.compile("." * _DIGEST_LENGTH)


def digest(text: str) -> str:
    """A short hash of an id, since the id itself may be long or hold words."""
    hashed = blake2b(text.encode(errors="surrogatepass"), digest_size=6)
    return urlsafe_b64encode(hashed.digest()).decode()


def with_id(ids: str, message_id: str) -> str | None:
    """The digests of the latest ids, newest first, with this one. None if it is among them."""
    new = digest(message_id)
    return None if new in ids else f"{new} {ids}"[: REMEMBERED_IDS * (_DIGEST_LENGTH + 1)]


def pack_ids(ids: str) -> bytes:
    """The same digests in two thirds of the space."""
    return urlsafe_b64decode(ids)


def unpack_ids(packed: bytes) -> str:
    return " ".join([*_DIGEST.findall(urlsafe_b64encode(packed).decode()), ""])
