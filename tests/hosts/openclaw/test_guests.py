"""What set-up and the doctor make of settings that let guests in."""

import json

import pytest

ONLY_THE_OWNER = {"dmPolicy": "allowlist", "allowFrom": ["tg:1"], "groupPolicy": "disabled"}
TOOLS_ROUTE = ("setup", "openclaw", "--route", "tools")


@pytest.fixture
def configure(home, managers):
    managers.answer("openclaw", 0)
    (home / ".openclaw").mkdir()

    def write(telegram, **settings):
        config = {
            "commands": {"ownerAllowFrom": ["telegram:1"]},
            "channels": {"telegram": telegram},
        }
        (home / ".openclaw/openclaw.json").write_text(json.dumps(config | settings))

    return write


@pytest.mark.parametrize(
    ("telegram", "settings", "cause"),
    [
        ({}, {}, "dmPolicy"),
        (ONLY_THE_OWNER | {"allowFrom": [1, 2]}, {}, "dmPolicy"),
        (
            ONLY_THE_OWNER | {"allowFrom": ["*"]},
            {"commands": {"ownerAllowFrom": ["*"]}},
            "dmPolicy",
        ),
        (ONLY_THE_OWNER | {"accounts": {"shop": {"dm": {"policy": "open"}}}}, {}, "dmPolicy"),
        (ONLY_THE_OWNER | {"direct": {"2": {"allowFrom": [2]}}}, {}, "dmPolicy"),
        (ONLY_THE_OWNER | {"groupPolicy": "allowlist"}, {}, "groupPolicy"),
        (ONLY_THE_OWNER, {"gateway": {"roles": {}}}, "operator"),
    ],
)
def test_the_tools_route_is_refused_where_a_guest_can_come(
    configure, sentiment, managers, telegram, settings, cause
):
    configure(telegram, **settings)
    assert cause in sentiment(*TOOLS_ROUTE, exit_code=1)
    assert managers.calls == []


@pytest.mark.parametrize("telegram", [ONLY_THE_OWNER, {"enabled": False}])
def test_an_owner_alone_has_the_tools_route_until_a_guest_can_come(configure, sentiment, telegram):
    configure(telegram)
    sentiment(*TOOLS_ROUTE)
    assert "Other people" not in sentiment("doctor", exit_code=1)
    configure({})
    assert "the tools route lets them read" in sentiment("doctor", exit_code=1)


@pytest.mark.parametrize(
    ("telegram", "session", "told"),
    [({}, {}, True), (ONLY_THE_OWNER, {}, False), ({}, {"dmScope": "per-channel-peer"}, False)],
)
def test_the_owner_is_told_why_the_main_session_shows_no_reading(
    configure, sentiment, telegram, session, told
):
    configure(telegram, session=session)
    for printed in (sentiment("setup", "openclaw"), sentiment("doctor", exit_code=1)):
        assert ("can join a main session" in printed) == told
