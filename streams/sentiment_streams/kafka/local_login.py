"""How our own clients log in to a local broker, and to nothing that has taken its port.

Clients reconnect by themselves, and aiokafka asks nobody before it sends a password. It does ask
for a bearer token at each login, so ours use one, signed with a key that derives from the token.
"""

import asyncio
import hashlib
import json
import os
import re
import time
from collections.abc import Sequence
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import Any

import jwt
from aiokafka.abc import AbstractTokenProvider
from aiokafka.errors import KafkaConnectionError
from cryptography.hazmat.primitives.asymmetric import ec

HOST = "127.0.0.1"
USER = "sentiment"
LOGIN_VARIABLE = "SENTIMENT_BROKER_LOGIN"
"""The token reaches Kafka in its environment, which other accounts cannot read."""

KEYS_FILE = "login-keys.json"
LISTENING_FILE = "listening"
"""Holds a running broker's process id and port, for the OpenClaw plugin to check."""

_ALGORITHM = "ES256"
_KEY_BYTES = 31
"""Short enough to be below the order of the curve."""
_VALID_SECONDS = 300

# Remembered, so that a client made while the local broker restarts still logs in afterwards.
_known_brokers: set[tuple[int, str]] = set()
_last_pids: dict[int, list[int]] = {}


class LocalLogin(AbstractTokenProvider):  # type: ignore[misc]
    def __init__(self, ports: Sequence[int], token: str) -> None:
        self._ports = ports
        self._token = token

    async def token(self) -> str:
        if not await asyncio.to_thread(lambda: any(serves(p, self._token) for p in self._ports)):
            raise KafkaConnectionError(f"Port {self._ports[0]} is no longer the local broker's.")
        now = int(time.time())
        claims = {"iss": USER, "aud": USER, "sub": USER, "iat": now, "exp": now + _VALID_SECONDS}
        return jwt.encode(claims, _signing_key(self._token), _ALGORITHM)


def local_options(servers: Sequence[str], token: str | None) -> dict[str, Any] | None:
    """Options for aiokafka, but only if every server is a local broker that has this token."""
    if not token:
        return None
    ports = []
    for server in servers:
        host, _, number = server.rpartition(":")
        login = int(number), token
        if host not in (HOST, "localhost") or not (login in _known_brokers or serves(*login)):
            return None
        _known_brokers.add(login)
        ports.append(int(number))
    return {
        # Not `localhost`, which may mean ::1, where anyone can listen on the same port.
        "bootstrap_servers": [f"{HOST}:{port}" for port in ports],
        "security_protocol": "SASL_PLAINTEXT",
        "sasl_mechanism": "OAUTHBEARER",
        "sasl_oauth_token_provider": LocalLogin(ports, token),
    }


def public_keys(token: str) -> str:
    """The JSON Web Key Set against which the broker checks a login. It holds no secret."""
    key = jwt.get_algorithm_by_name(_ALGORITHM).to_jwk(_signing_key(token).public_key(), True)
    return json.dumps({"keys": [key]})


def serves(port: int, token: str) -> bool:
    """Whether a local broker that was started with this token is what listens on this port."""
    return broker_folder(port, token) is not None


def broker_folder(port: int, token: str) -> Path | None:
    """The folder of the local broker that has this token and listens on this port, if one does."""
    try:
        import psutil
    except ImportError:  # It comes with the `broker` extra, without which there is no such broker.
        return None
    # Every login checks, so the process that matched last time is tried before all the others.
    for pid in chain(_last_pids.get(port, ()), psutil.pids()):
        with suppress(psutil.Error, OSError):
            process = psutil.Process(pid)
            if (
                process_mark(port) in process.cmdline()
                # Not by its environment, which macOS hides for some programs.
                and process.uids().real == os.getuid()
                and Path(process.cwd(), KEYS_FILE).read_text() == public_keys(token)
                and any(
                    held.status == psutil.CONN_LISTEN and held.laddr == (HOST, port)
                    for held in process.net_connections("tcp4")
                )
            ):
                _last_pids[port] = [pid]
                return Path(process.cwd())
    return None


def process_mark(port: int) -> str:
    return f"-Dsentiment.broker.port={port}"


def plain_login(token: str) -> str:
    """For the broker itself, and for other people's clients."""
    # Octal escapes keep quotes and `${...}` in a token from being read as syntax.
    secret = re.sub(r"[^A-Za-z0-9]", lambda match: f"\\{ord(match[0]):03o}", token)
    return (
        "org.apache.kafka.common.security.plain.PlainLoginModule required "
        f'username="{USER}" password="{secret}" user_{USER}="{secret}";'
    )


def _signing_key(token: str) -> ec.EllipticCurvePrivateKey:
    secret = hashlib.blake2b(token.encode(), digest_size=_KEY_BYTES, person=b"broker login")
    return ec.derive_private_key(int.from_bytes(secret.digest()), ec.SECP256R1())
