"""Opens the port of a bridge or a worker."""

import socket


def listen(host: str, port: int) -> socket.socket:
    """`::` means every address, both IPv4 and IPv6, so one image suits any kind of cluster."""
    if host == "::" and socket.has_dualstack_ipv6():
        return socket.create_server((host, port), family=socket.AF_INET6, dualstack_ipv6=True)
    host = "0.0.0.0" if host == "::" else host
    return socket.create_server(
        (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
    )
