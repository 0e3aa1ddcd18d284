"""Writes Claude Code sessions for the report's tests. The conversations are model-written."""

import json
from datetime import UTC, datetime
from itertools import count

from tests.support.commands import START, save, sentiment

DAY_MS = 86_400_000
CALM = ("Add a page for returns.", "Link it from the footer.", "Give it a title.")
FAILED = "That didn't work, same error."
ANGRY = "This is useless, I already told you. It is still broken!"
REFUSED = (
    "The user doesn't want to proceed with this tool use. The tool use was rejected (eg. if it was "
    "a file edit, the new_string was NOT written to the file). "
)


class Session:
    """Each method adds a step, a minute after the last, and returns the session."""

    def __init__(self, name, day=0, project="/home/ada/shop", model="model-a"):
        self.name, self.project, self.model = name, project, model
        self.lines = []
        self._times = count(START + round(day * DAY_MS), 60_000)

    def _add(self, role, content):
        time = datetime.fromtimestamp(next(self._times) / 1000, UTC).isoformat()
        model = {"model": self.model} if role == "assistant" else {}
        self.lines.append(
            {
                "parentUuid": self.lines[-1]["uuid"] if self.lines else None,
                "isSidechain": False,
                "cwd": self.project,
                "sessionId": self.name,
                "type": role,
                "message": {"role": role, "content": content, **model},
                "uuid": f"{self.name}-{len(self.lines)}",
                "timestamp": time,
            }
        )
        return self

    def says(self, text):
        return self._add("user", text)

    def answers(self, text="Done."):
        return self._add("assistant", [{"type": "text", "text": text}])

    def chats(self, *requests):
        for request in requests:
            self.says(request).answers()
        return self

    def runs(self, command, result="ok", tool="Bash", is_error=False):
        call = f"call-{len(self.lines)}"
        use = {"type": "tool_use", "id": call, "name": tool, "input": {"command": command}}
        outcome = {"type": "tool_result", "tool_use_id": call, "content": result}
        return self._add("assistant", [use])._add("user", [outcome | {"is_error": is_error}])

    def is_refused(self, command, words=None, tool="Bash"):
        reason = f"To tell you how to proceed, the user said:\n{words}" if words else "STOP."
        return self.runs(command, REFUSED + reason, tool, is_error=True)

    def is_interrupted(self):
        return self._add("user", [{"type": "text", "text": "[Request interrupted by user]"}])

    def save(self, folder):
        return save(folder / f"{self.name}.jsonl", *self.lines)


def one_each(*messages):
    """A conversation for each message, a day apart."""
    return [Session(f"s{day}", day).chats(message) for day, message in enumerate(messages)]


def findings_of(folder, *sessions, options=()):
    for session in sessions:
        session.save(folder)
    return json.loads(sentiment("report", folder, "--json", *options).stdout)
