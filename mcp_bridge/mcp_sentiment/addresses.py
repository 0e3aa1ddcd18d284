"""Telling this machine from others, and reaching either over HTTP."""

from ipaddress import IPv4Address, IPv6Address, ip_address
from urllib.parse import urlsplit

import httpx2


def host_name(address: str) -> str:
    """The lower-case host of a URL or of `host:port`, or nothing if it is malformed."""
    try:
        return urlsplit(address if "://" in address else f"//{address}").hostname or ""
    except ValueError:
        return ""


def as_ip(name: str) -> IPv4Address | IPv6Address | None:
    try:
        return ip_address(name)
    except ValueError:
        return None


def is_loopback(name: str) -> bool:
    return ip.is_loopback if (ip := as_ip(name)) else name == "localhost"


def http_client(url: str, token: str | None, timeout: float) -> httpx2.AsyncClient:
    return httpx2.AsyncClient(
        base_url=url,
        headers={"Authorization": f"Bearer {token}"} if token else None,
        timeout=timeout,
        # A proxy named in the environment must not see what is meant for this machine.
        trust_env=not is_loopback(host_name(url)),
    )
