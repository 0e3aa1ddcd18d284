"""Recognises text that a host or tool put into a "user" turn, our own hint included."""

import re

_TAGS = (
    "task-notification|system[-_](?:reminder|notification)|command-(?:name|message|args)"
    "|local-command-[a-z]+|bash-(?:input|stdout|stderr)|ide_[a-z_]+|environment_details"
    "|environment_context|tool_result|tool_response|function_results|user-prompt-submit-hook"
    "|attached_files|additional_data|teammate-message|cross-session-message|scheduled-task"
    "|media:[a-z]+"
)
BLOCK = re.compile(
    rf"<(?:media:[a-z]+>|({_TAGS})\b.*?(?:</\1>|\Z)"
    r"|<<BEGIN_OPENCLAW_INTERNAL_CONTEXT>>>.*?(?:<<<END_OPENCLAW_INTERNAL_CONTEXT>>>|\Z))",
    re.DOTALL,
)
"""A tagged block, which may stand before or after the person's words."""

NOTE = re.compile(
    r"\[(?:Note for this turn, from Sentiment Archaeology\][^\n]*|Reply style: [^\n]*"
    r"|Image[: ][^\]\n]{0,200}\]|Pasted text[^\]\n]{0,40}\]"
    r"|[A-Z][a-z]{2} \d{4}-\d\d-\d\d [^\]\n]{1,30}\])"
)
"""Our hint, the placeholder for an attachment, or a host's time stamp."""

OPENING = re.compile(
    r"\s{0,9}(?:\[(?:cron:|Subagent Context|OpenClaw heartbeat|Request interrupted|System Message"
    r"|Terminal \S+ notification|ERROR\] You did not use a tool|TASK RESUMPTION)"
    r"|@agent (?:Continue|Try Again|Enable|Accept|Dismiss|Pause)\b"
    r"|This session is being continued from|Base directory for this skill:"
    r"|Caveat: The messages below|Stop hook feedback:|Read HEARTBEAT\.md)"
)
"""The first words of a turn that is a machine's from start to end."""
