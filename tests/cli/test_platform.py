from types import SimpleNamespace

import pytest
from click.testing import CliRunner

from sentiment_cli import main


@pytest.mark.parametrize("command", main.COMMANDS)
def test_every_command_says_that_windows_is_not_supported(monkeypatch, command):
    monkeypatch.setattr(main, "sys", SimpleNamespace(platform="win32"))
    result = CliRunner().invoke(main.main, [command])
    assert (result.exit_code, "Windows is not supported" in result.output) == (1, True)
