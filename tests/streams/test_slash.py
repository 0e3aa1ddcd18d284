import pytest

from mcp_sentiment.hearing.slash_commands import is_slash_command


@pytest.mark.parametrize(
    "text", ["/new", " /mood wrong", "/mood@bot", "/think: high", "/git:commit now", "/spec.plan x"]
)
def test_each_hosts_commands_are_known(text):
    assert is_slash_command(text)


@pytest.mark.parametrize("text", ["/usr/bin/env is missing", "/ is full", "/... why", "try /new"])
def test_paths_and_prose_are_not_commands(text):
    assert not is_slash_command(text)
