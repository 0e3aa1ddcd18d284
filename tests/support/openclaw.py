"""The real OpenClaw gateway, in a home of its own, with a mock model and no outside traffic."""

import json
import os
import re
import subprocess
import sys
import uuid
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import httpx2
import pytest

from sentiment_engine import HINT_LABEL
from tests.support.processes import PATIENCE_SECONDS, Program, answers, free_port, wait_until

ROOT = Path(__file__).parents[2]
SOURCES = ROOT / "hosts/sentiment_hosts/openclaw"
MODULES = ROOT / ".tools/openclaw/node_modules"
NODE = ROOT / ".tools/openclaw/node/node_modules/.bin/node"
UNIT_TESTS = ROOT / "tests/hosts/openclaw/plugin"
CLAUDE_FOLDER = ROOT / ".tools/claude-code/node_modules/.bin"
AGENT = "sam"
"""The first agent, which onboarding lets people name."""
MAIN = f"agent:{AGENT}:main"
OWNER_ID = "100"
TIMEZONE = "Australia/Sydney"
_SETTINGS_PREFIXES = ("OPENCLAW_", "SENTIMENT_", "CLAUDE", "ANTHROPIC_")
_CLAUDE_MODEL = "anthropic/claude-sonnet-4-6"
_RELOADED = "config hot reload applied"
_TOKEN = "the-gateways-own-token"

needs_openclaw = pytest.mark.skipif(not MODULES.exists(), reason="Run scripts/install/openclaw")


def node(*args, stdin=""):
    done = subprocess.run([NODE, *args], input=stdin, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def converse(plugin, state, settings, *lines):
    """Speak to a copy of the plugin through a stand-in for the gateway."""
    script = UNIT_TESTS / "converse.js"
    return json.loads(node(script, plugin, state, *lines, stdin=json.dumps(settings)))


def openclaw_path():
    folders = [NODE.parent, MODULES / ".bin", CLAUDE_FOLDER, os.environ["PATH"]]
    return os.pathsep.join(map(str, folders))


@dataclass
class Turn:
    replies: list[str]
    requests: list[dict]
    """What the model was sent."""

    @property
    def prompt(self):
        return json.dumps(self.requests[0], ensure_ascii=False)

    @property
    def notes(self):
        """Each hint or withdrawal that the model was sent, without its label."""
        return re.findall(rf"{re.escape(HINT_LABEL)} ([^.]*)", self.prompt)

    @property
    def tool_result(self):
        messages = self.requests[-1]["messages"]
        return [message["content"] for message in messages if message["role"] == "tool"][-1]


class Gateway:
    def __init__(self, home, model):
        self.home = home
        self.model = model
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.config_path = home / ".openclaw/openclaw.json"
        self.workspace = home / f".openclaw/workspace-{AGENT}"
        self.program = None
        self.env = {
            **{k: v for k, v in os.environ.items() if not k.startswith(_SETTINGS_PREFIXES)},
            "PATH": openclaw_path(),
            "HOME": str(home),
            "XDG_CONFIG_HOME": str(home / ".config"),
            "SENTIMENT_DATA_DIR": str(home / "sentiment"),
            "npm_config_userconfig": str(Path.home() / ".npmrc"),
            "npm_config_cache": str(Path.home() / ".npm"),
            "npm_config_prefer_offline": "true",
            "OPENCLAW_SKIP_CHANNELS": "1",
            "OPENCLAW_DISABLE_BONJOUR": "1",
            "OPENCLAW_NO_RESPAWN": "1",
            "OPENCLAW_EXEC_SHELL_SNAPSHOT": "0",
        }
        self.workspace.mkdir(parents=True)
        self.config_path.write_text(json.dumps(self._first_config(home)))

    @property
    def config(self):
        return json.loads(self.config_path.read_text())

    def sentiment(self, *args, env=None):
        """Run `sentiment` as the gateway's user would, and return what it printed."""
        return self._run(sys.executable, "-m", "sentiment_cli", *args, env=env)

    def start(self):
        self.program = Program(
            NODE, MODULES / "openclaw/openclaw.mjs", "gateway", "run", env=self.env
        )
        self.program.wait_until(lambda: answers(f"{self.url}/readyz"), timeout=300)

    def stop(self):
        if self.program:
            self.program.stop()

    @contextmanager
    def reloading(self):
        """Change the configuration within this, which waits for the gateway to apply it."""
        before = self.program.output.count(_RELOADED)
        yield
        self.program.wait_until(lambda: self.program.output.count(_RELOADED) > before)

    def openclaw(self, *args):
        return self._run("openclaw", *args)

    def call(self, method, **params):
        options = ["--timeout", "90000", "--params", json.dumps(params)]
        self.openclaw("gateway", "call", method, *options)

    def webchat(self, text, session=MAIN):
        """Speak as the operator, through the gateway's own `chat.send`."""
        seen, answered = len(self.model.requests), len(self._answers(session))
        self.call("chat.send", sessionKey=session, message=text, idempotencyKey=str(uuid.uuid4()))
        replies = wait_until(lambda: self._answers(session)[answered:])
        return Turn(replies, self.model.requests[seen:])

    def say(self, text, sender, session=None, group=None, call=None, **fields):
        """Speak on a channel. With `call`, the model answers by calling that MCP tool."""
        seen = len(self.model.requests)
        if call:
            self.model.next_call = ("tool_call", {"id": call[0], "args": call[1]})
        chat = f"group:{group}" if group else f"direct:{sender}"
        message = {
            "Body": text,
            "RawBody": text,
            "CommandBody": text,
            "CommandAuthorized": sender == OWNER_ID,
            "From": f"telegram:{chat}",
            "To": f"telegram:{group or sender}",
            "SessionKey": session or f"agent:{AGENT}:telegram:{chat}",
            "ChatType": "group" if group else "direct",
            "GroupSubject": group,
            "WasMentioned": True,
            "Provider": "telegram",
            "Surface": "telegram",
            "SenderId": sender,
            "MessageSid": str(uuid.uuid4()),
            **fields,
        }
        message = {key: value for key, value in message.items() if value is not None}
        replies = self._request("POST", "/test-channel", json=message).raise_for_status().json()
        return Turn(replies, self.model.requests[seen:])

    def heartbeat(self, session, call):
        """Wake a session's heartbeat, in which the model calls that tool."""
        seen = len(self.model.requests)
        self.model.next_call = ("tool_call", {"id": call[0], "args": call[1]})
        self.call("wake", mode="now", text="Check in.", sessionKey=session)
        wait_until(lambda: len(self.model.requests) >= seen + 2)
        return Turn([], self.model.requests[seen:])

    def approvals(self):
        return json.loads(self.openclaw("approvals", "pending", "--json"))["approvals"]

    def history(self, session):
        return self._request("GET", f"/sessions/{session}/history").json().get("messages", [])

    def _answers(self, session):
        messages = self.history(session)
        return [json.dumps(each["content"]) for each in messages if each["role"] == "assistant"]

    def _request(self, method, path, **options):
        headers = {"Authorization": f"Bearer {_TOKEN}"}
        options |= {"headers": headers, "timeout": PATIENCE_SECONDS, "trust_env": False}
        return httpx2.request(method, self.url + path, **options)

    def _run(self, *command, env=None):
        done = subprocess.run(command, env=self.env | (env or {}), capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def _first_config(self, home):
        provider = {
            "baseUrl": f"{self.model.url}/v1",
            "apiKey": "none",
            "api": "openai-completions",
            "models": [{"id": "m", "name": "m"}],
        }
        return {
            "gateway": {
                "mode": "local",
                "bind": "loopback",
                "port": self.port,
                "auth": {"mode": "token", "token": _TOKEN},
                "controlUi": {"enabled": False},
            },
            "update": {"checkOnStart": False},
            "telemetry": {"enabled": False},
            "discovery": {"mdns": {"mode": "off"}},
            "cron": {"enabled": False},
            "logging": {"file": str(home / "openclaw.log")},
            "commands": {"ownerAllowFrom": [OWNER_ID], "allowFrom": {"*": [OWNER_ID]}},
            # The channel is never started. Its settings say who could write to which agent.
            "channels": {"telegram": {"dmPolicy": "pairing"}},
            "bindings": [{"agentId": "home", "match": {"channel": "telegram"}}],
            "models": {
                "mode": "replace",
                "catalogRefresh": {"enabled": False},
                "providers": {"mock": provider},
            },
            "agents": {
                "defaults": {
                    "skipBootstrap": True,
                    "userTimezone": TIMEZONE,
                    "heartbeat": {"every": "0m"},
                    "model": {"primary": "mock/m"},
                    "systemAgent": {"agentId": AGENT},
                },
                "ownership": "explicit",
                "entries": {
                    AGENT: {},
                    "home": {},
                    "careful": {"tools": {"exec": {"ask": "always", "security": "allowlist"}}},
                    "claude": {
                        "model": _CLAUDE_MODEL,
                        "models": {_CLAUDE_MODEL: {"agentRuntime": {"id": "claude-cli"}}},
                    },
                },
            },
            "plugins": {
                "allow": ["test-channel", "anthropic"],
                # The test channel stands in for Telegram.
                "deny": ["telegram"],
                "slots": {"memory": "none"},
                "load": {"paths": [str(ROOT / "tests/hosts/openclaw/channel")]},
                "entries": {"test-channel": {"enabled": True}},
            },
        }
