"""Checking records and events against the published AsyncAPI document."""

import json
from pathlib import Path

import jsonschema

HURRIED = "urgent: production is down and customers are waiting, I need this right now"
SETBACK = "that didn't work, same error"
FURIOUS = "this is useless, I already told you"
ASKS_FOR_HUMAN = "Could I talk to a human, please?"
NOT_UNDERSTOOD = "Sorry, I didn't understand that."
TRACEPARENT = "00-4bf92f3577b34da6a3ce929d0e0e4736-00f067aa0ba902b7-01"
_CHANNELS = json.loads((Path(__file__).parents[2] / "docs/asyncapi.json").read_text())["channels"]


def validate(channel, value):
    """Strictly, so that a field which the document leaves out is an error too."""
    messages = _CHANNELS[channel]["messages"].values()
    choices = [message["payload"] | {"additionalProperties": False} for message in messages]
    jsonschema.validate(value, {"oneOf": choices}, jsonschema.Draft7Validator)
