import json
from datetime import UTC, datetime

import pytest

from tests.support.model import start_model
from tests.support.processes import wait_until


@pytest.fixture
def model():
    with start_model() as model:
        yield model


@pytest.fixture
def project(tmp_path):
    folder = tmp_path / "project"
    folder.mkdir()
    return folder


@pytest.fixture
def past_words(home, project):
    """A Claude Code transcript in this project, and one in another. Returns the first's words."""
    words = {project: "Always use pnpm here, never npm.", home: "A secret of another project."}
    for number, (folder, text) in enumerate(words.items()):
        line = {"type": "user", "sessionId": f"past-{number}", "uuid": str(number)}
        line |= {"cwd": str(folder), "timestamp": datetime.now(UTC).isoformat()}
        path = home / f".claude/projects/past/{number}.jsonl"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(line | {"message": {"role": "user", "content": text}}))
    return words[project]


@pytest.fixture
def check_digest(past_words, model, sentiment):
    """Call it with the chat, once the person has run the digest command in it."""

    def check(chat, turns_before):
        sent = json.dumps(model.requests[-1])
        assert past_words in sent
        assert "another project" not in sent
        assert chat.state["window_size"] == turns_before
        # The host has now saved the command and the digest in its own transcript.
        later_digest = sentiment("report", "--digest")
        assert later_digest.count(past_words) == 1
        assert "Follow the brief" not in later_digest
        assert "sentiment-rules" not in later_digest

    return check


class Chat:
    """A real host in a terminal, with what its model was sent and what the service heard."""

    def __init__(self, terminal, model, service):
        self.terminal = terminal
        self._model = model
        self._service = service

    def send(self, prompt, expanded=None):
        """Return the first request that the prompt, or the text that it expands to, is in."""
        earlier = len(self._model.requests)
        self.terminal.say(prompt)

        def sent():
            # Hosts also ask a model for a title, and offer it no tools then.
            turns = (json.dumps(r) for r in self._model.requests[earlier:] if r.get("tools"))
            return next((turn for turn in turns if (expanded or prompt) in turn), None)

        return wait_until(sent)

    def turn(self, prompt, expanded=None):
        """As `send`, but wait until the host has reported the reply and ended the turn."""
        earlier = self.replies
        request = self.send(prompt, expanded)
        self.wait_for_reply(earlier)
        return request

    def command(self, typed, opening):
        """Run a command, and return what the model is sent from the command's `opening` on."""
        return self.turn(typed, opening).rpartition(opening)[2]

    def wait_for_reply(self, earlier):
        wait_until(lambda: self.replies > earlier)
        self.terminal.wait_until_idle()

    @property
    def replies(self):
        lines = self._service.http.get("/metrics").text.splitlines()
        return sum(float(line.split()[1]) for line in lines if '{turn="assistant"}' in line)

    @property
    def sessions(self):
        return self._service.http.get("/v1/sessions").json()["sessions"]

    @property
    def state(self):
        return self._service.read(self.sessions[0])["state"]

    @property
    def actions(self):
        signal = next(each for each in self.state["signals"] if each["name"] == "actions")
        return " ".join(signal["evidence"])


@pytest.fixture
def chat_in(model, service):
    return lambda terminal: Chat(terminal, model, service)
