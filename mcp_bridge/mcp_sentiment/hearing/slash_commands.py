"""A slash command is addressed to the host program, and says nothing of the person's mood."""

import re

# A path, as in "/usr/bin/env is missing", is no command.
_COMMAND = re.compile(r"\s*/\w[\w.-]*(?:[\s:@]|$)")


def is_slash_command(text: str) -> bool:
    return _COMMAND.match(text) is not None
