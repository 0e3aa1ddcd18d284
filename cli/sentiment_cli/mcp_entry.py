"""The MCP server that set-up gives a local client: `python -m sentiment_cli.mcp_entry RECEIPT`.

It passes calls on to the service, so that the client's own settings need no token and no port.
"""

import asyncio
from functools import partial
from pathlib import Path

import click

from mcp_sentiment.core.hosts import HOSTS
from mcp_sentiment.mcp.stdio import serve_stdio
from sentiment_cli.options import settings_from
from sentiment_engine import DEFAULT_SESSION
from sentiment_hosts.hook.host_process import current_chat
from sentiment_hosts.setup.pairing import settings_for
from sentiment_hosts.setup.plan import read_receipt
from sentiment_streams.errors import UserError


@click.command()
@click.argument("path", metavar="RECEIPT", type=Path)
def main(path: Path) -> None:
    try:
        receipt = read_receipt(path)
    except UserError as error:
        raise click.ClickException(error.message) from None
    if not (receipt and receipt.connection):
        raise click.ClickException(f"{path} is gone. Run `sentiment setup` again.")
    # A client that no hook feeds reaches the session that has its name.
    host = HOSTS.get(receipt.name)
    client = receipt.connection.client if host else DEFAULT_SESSION
    records_chats = host and host.one_chat_per_process
    find_chat = partial(current_chat, str(path), receipt.name) if records_chats else None
    settings = settings_for(receipt.connection, settings_from(None))
    asyncio.run(serve_stdio(settings, client, find_chat))


if __name__ == "__main__":
    main()
