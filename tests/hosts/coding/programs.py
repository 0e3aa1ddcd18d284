"""The real coding hosts, pointed at a mock model, with their telemetry and updates off.

Each function prepares a home and returns the program's environment.
"""

import json
import os
from pathlib import Path

import pytest

TOOLS = Path(__file__).parents[3] / ".tools"
CLAUDE = TOOLS / "claude-code/node_modules/.bin/claude"
CODEX = TOOLS / "codex/node_modules/.bin/codex"
GEMINI = TOOLS / "gemini/node_modules/.bin/gemini"


def needs(program):
    reason = f"Run scripts/install/{program.parents[2].name}"
    return [pytest.mark.integration, pytest.mark.skipif(not program.exists(), reason=reason)]


def prepare_claude_code(home, project, model):
    state = {
        "hasCompletedOnboarding": True,
        "customApiKeyResponses": {"approved": ["none"]},
        "projects": {str(project): {"hasTrustDialogAccepted": True}},
    }
    (home / ".claude.json").write_text(json.dumps(state))
    return _environment(
        home,
        ANTHROPIC_BASE_URL=model.url,
        ANTHROPIC_API_KEY="none",
        CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC="1",
        CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL="1",
        DISABLE_AUTOUPDATER="1",
        DISABLE_ERROR_REPORTING="1",
        DISABLE_TELEMETRY="1",
    )


def prepare_codex(home, project, model):
    (home / ".codex").mkdir()
    (home / ".codex/config.toml").write_text(f"""\
# The person's own settings.
model = "mock"
model_provider = "mock"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
otel.metrics_exporter = "none"
tui.show_tooltips = false
tui.disable_paste_burst = true  # Or it takes Enter after fast typing for a new line.

[features]
apps = false
daemon_auto_start = false
daemon_updates = false
in_app_updates = false
plugins = false
remote_plugin = false
shell_snapshot = false

[model_providers.mock]
name = "mock"
base_url = "{model.url}/v1"
wire_api = "responses"

[projects."{project}"]
trust_level = "trusted"
""")
    return _environment(home)


def prepare_gemini(home, project, model):
    settings = {
        "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
        "privacy": {"usageStatisticsEnabled": False},
        "telemetry": {"enabled": False},
        "tools": {"useRipgrep": False},
        "model": {"name": "gemini-2.5-flash"},
        "security": {"auth": {"selectedType": "gemini-api-key"}},
    }
    (home / ".gemini").mkdir()
    (home / ".gemini/settings.json").write_text(json.dumps(settings))
    (home / ".gemini/trustedFolders.json").write_text(json.dumps({str(project): "TRUST_FOLDER"}))
    return _environment(
        home, GOOGLE_GEMINI_BASE_URL=model.url, GEMINI_API_KEY="none", GEMINI_CLI_NO_RELAUNCH="1"
    )


def _environment(home, **variables):
    return {"HOME": str(home), "PATH": os.environ["PATH"], **variables}
