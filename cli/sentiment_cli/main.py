"""The `sentiment` command. A subcommand is imported only when it runs, to keep start-up short."""

import sys
from importlib import import_module
from typing import Any

import click

from sentiment_streams.errors import UserError

COMMANDS = {
    "serve": "Run the service: HTTP, MCP and hooks.",
    "up": "Run a local Kafka broker, a worker and the service together.",
    "worker": "Run a Faust worker.",
    "broker": "Run a local single-node Apache Kafka.",
    "topics": "Create, check or fix the Kafka topics.",
    "token": "Print the service's token.",
    "report": "Write a page on past chats: where the assistant went wrong.",
    "rules": "List, add or remove the rules that the report follows up.",
    "analyze": "Read a conversation turn by turn, with the reasons.",
    "cues": "Show which phrase fires on which words of a message.",
    "mood": "Ask the running service for a session's reading.",
    "replay": "Feed a conversation to the running service.",
    "watch": "Watch sessions and strategy changes live.",
    "scratchpad": "Write SCRATCHPAD.md for OpenClaw.",
    "setup": "Connect OpenClaw or a coding assistant, or start at boot.",
    "doctor": "Check the service and its clients, and name each fix.",
    "feedback": "Say that a reading was right or wrong; export or erase verdicts.",
    "teach": "Teach the service what a phrase of yours means.",
    "evaluate": "Measure accuracy on labelled conversations.",
    "holdout": "Show what the hint changes, from the conversations that got none.",
    "calibrate": "Fit weights and thresholds to feedback or labels.",
}


class LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        if sys.platform == "win32":  # Before the import, which would fail less clearly.
            raise click.ClickException(
                "Windows is not supported. Use Linux or macOS, or install it inside WSL."
            )
        command: click.Command = import_module(f"sentiment_cli.commands.{cmd_name}").command
        return command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except UserError as error:
            raise click.ClickException(error.message) from None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))


@click.group(cls=LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="sentiment-archaeology")
def main() -> None:
    """Read the mood of a chat, and tell an assistant how to answer this turn."""
