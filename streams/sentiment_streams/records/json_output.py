"""Rows and events as JSON."""

import msgspec


def _plain(value: object) -> int:
    """msgspec refuses subclasses, such as the engine's mark on a time before 1973."""
    if isinstance(value, int):
        return int(value)
    raise TypeError(f"{type(value).__name__} cannot be written as JSON")


encode_json = msgspec.json.Encoder(enc_hook=_plain).encode
