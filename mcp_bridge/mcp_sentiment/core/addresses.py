"""Parses host names, and tells loopback addresses from remote ones."""

from ipaddress import IPv4Address, IPv6Address, ip_address
from urllib.parse import urlsplit


def host_name(address: str) -> str:
    """The lower-case host of a URL or of `host:port`, or "" if it is malformed."""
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


def may_use_proxy(url: str) -> bool:
    """A proxy named in the environment must not see what is meant for this machine."""
    return not is_loopback(host_name(url))
