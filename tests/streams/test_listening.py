import socket

from sentiment_streams.listening import listen


def test_every_address_means_ipv4_as_well_as_ipv6():
    with listen("::", 0) as listener:
        port = listener.getsockname()[1]
        with socket.create_connection(("127.0.0.1", port)) as link:
            assert link.getpeername()[1] == port
