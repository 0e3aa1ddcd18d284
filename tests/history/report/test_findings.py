"""What a report finds: the summary, the worst moments and the repeated instructions."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sentiment_history.report import excerpts
from sentiment_history.report.chats import Span
from tests.history.report.sample import lost_row
from tests.history.report.sessions import ANGRY, CALM, FAILED, Session, findings_of, one_each
from tests.support.commands import START, save, user


def counts(findings):
    return {name: rate["count"] for name, rate in findings["summary"]["overall"]["rates"].items()}


def test_each_setback_counts_once_so_the_kinds_add_up(tmp_path):
    session = Session("a").says(CALM[0]).is_refused("rm -r old", FAILED).answers().chats(*CALM)
    session.runs("ls").is_interrupted().says(ANGRY).answers()

    findings = findings_of(tmp_path, session, Session("b", 1).chats(CALM[0], FAILED))

    assert (findings["version"], findings["summary"]["overall"]["turns"]) == (2, 8)
    found = counts(findings)
    assert found.pop("setbacks") == sum(found.values()) == 3
    assert found["frustrated"] >= 1 and found["interrupt"] == 0


def test_an_opening_complaint_is_no_setback(tmp_path):
    assert findings_of(tmp_path, Session("a").chats(ANGRY))["moments"] == []


def test_a_resend_after_an_api_error_and_ones_own_slip_are_no_setbacks(tmp_path):
    resent = Session("a").chats(CALM[0]).says(CALM[1]).answers("API Error: 529")
    resent.lines[-1]["isApiErrorMessage"] = True
    slip = Session("b").chats(CALM[0], "Oops, my mistake, I forgot to save the file.")
    assert findings_of(tmp_path, resent.says("That failed, try again."), slip)["moments"] == []


def test_a_moment_tells_what_was_asked_done_said_and_how_it_ended(tmp_path):
    [moment] = findings_of(tmp_path, lost_row(Session("a")))["moments"]

    [peak] = moment["turns"]
    assert moment["asked"]["text"].startswith("The invoice export drops")
    assert peak["assistant_said"].startswith("Fixed. I also moved")
    assert peak["assistant_answered"].startswith("You're right")
    assert peak["marked"] and moment["cause"] in ("unasked_change", "still_failing")
    assert moment["turns_to_recover"] == 1


@pytest.mark.parametrize("request_", ["Go on.", "Add a page for each of the shops. " * 20])
def test_the_request_is_the_one_that_was_answered_whatever_its_length(tmp_path, request_):
    [moment] = findings_of(tmp_path, Session("a").chats(*CALM, request_, FAILED))["moments"]
    assert moment["asked"]["text"] == request_


@pytest.mark.parametrize(
    "prompt",
    [
        "<command-name>/review</command-name>\n<command-args></command-args>",
        "<task-notification>The build has ended.</task-notification>",
        [{"type": "image", "source": {}}],
    ],
    ids=["command", "notice", "image"],
)
def test_no_request_is_shown_for_a_reply_to_a_prompt_without_words(tmp_path, prompt):
    session = Session("a").chats(CALM[0], prompt, FAILED)
    [moment] = findings_of(tmp_path, session)["moments"]
    assert moment["asked"] is None


def test_a_hosts_text_during_the_work_or_after_the_reply_keeps_the_request(tmp_path):
    note = "<system-reminder>Plan mode is on.</system-reminder>"
    session = Session("a").says(CALM[0]).says(note).runs("ls").says(note).answers()
    [moment] = findings_of(tmp_path, session.says("/cost").chats(FAILED))["moments"]
    assert moment["asked"]["text"] == CALM[0]


def test_a_chat_without_id_or_time_does_not_take_over_the_key_of_another(tmp_path):
    def keys(*openings):
        chats = [{"messages": [{"role": "user", "content": each}]} for each in openings]
        save(tmp_path / "chats.jsonl", *chats)
        return {each["title"]: each["key"] for each in findings_of(tmp_path)["conversations"]}

    before = keys(ANGRY)
    assert keys(CALM[0], ANGRY)[CALM[0]] != before[ANGRY] == keys(ANGRY, CALM[0])[ANGRY]


def test_a_complaint_sent_after_another_message_is_about_the_reply_before_both(tmp_path):
    session = Session("a").says(CALM[0]).answers("The page is up.").says("Let me see.").says(ANGRY)
    [moment] = findings_of(tmp_path, session)["moments"]
    assert moment["asked"]["text"] == CALM[0]
    assert moment["turns"][0]["assistant_said"] == "The page is up."


def test_one_good_turn_does_not_end_a_moment_and_an_ending_is_no_recovery(tmp_path):
    session = Session("a").chats(CALM[0], FAILED, "Thanks, great.", FAILED, "Thanks, great.", *CALM)

    moments = findings_of(tmp_path, session.says(FAILED))["moments"]

    assert [([t["turn"] for t in m["turns"]], m["turns_to_recover"]) for m in moments] == [
        ([2, 4], 3),
        ([9], None),
    ]


def test_being_stuck_outranks_one_outburst(tmp_path):
    outburst = Session("outburst", 1).chats(CALM[0]).says(ANGRY).answers("I apologise.")
    stuck = Session("stuck").chats(CALM[1], FAILED, FAILED, FAILED)
    moments = findings_of(tmp_path, outburst, stuck)["moments"]
    assert [(each["title"], each["stuck"]) for each in moments] == [
        (CALM[1], True),
        (CALM[0], False),
    ]


@pytest.mark.parametrize(
    "said",
    [
        ("Always use pnpm.", "no, use pnpm", "Add a page. Can you use pnpm, please?"),
        ("Never push to main.", "Don't push to main!", "I told you, do not push to main"),
        ("Run the linter first.", "- run linter first", "Also, run the linter first."),
        ("Nunca añadas comentarios.", "nunca añadas los comentarios", "Nunca añadas comentarios"),
        ("Не трогай миграции.", "нет, не трогай миграции", "Пожалуйста, не трогай миграции"),
        ("不要写注释。", "不要写注释", "不对，不要写注释。"),
    ],
)
def test_an_instruction_in_almost_the_same_words_in_three_conversations_is_found(tmp_path, said):
    [group] = findings_of(tmp_path, *one_each(*said))["groups"]
    assert (group["count"], group["conversations"]) == (3, 3)
    assert any(group["rule"] in each for each in said)


@pytest.mark.parametrize(
    "said",
    [
        ("Use pnpm.", "Use pnpm."),
        ("Always use mocks.", "Use mocks.", "Don't use mocks."),
        ("Always push to main.", "Push to main.", "Never push to main."),
        ("Use tabs, not spaces.", "Use tabs, not spaces.", "Use spaces, not tabs."),
        ("Add a test for carts.", "Add a test for logins.", "Add a test for prices."),
        ("Always use C++.", "Always use C#.", "Always use C."),
        ("Always compare with ===.", "Always compare with ==.", "Always compare with !=."),
        ("Keep coverage > 80%.", "Keep coverage < 80%.", "Keep coverage = 80%."),
        ("Use ' for strings.", 'Use " for strings.', "Use ` for strings."),
        ["Fix it."] * 3,
        ["It's still broken."] * 3,
        ["Should we use a queue?"] * 3,
        ["See:\n```\nAlways use the force flag.\n```"] * 3,
    ],
)
def test_nothing_else_counts_as_a_repeated_instruction(tmp_path, said):
    again = Session("s0").chats(said[0], said[0])
    assert findings_of(tmp_path, *one_each(*said), again)["groups"] == []


@given(st.integers(0, 4000), st.lists(st.tuples(st.integers(0, 4000), st.integers(1, 30))))
def test_a_cut_message_keeps_each_mark_on_its_words(length, places):
    text = "".join(map(chr, range(0x4E00, 0x4E00 + length)))
    spans = [
        Span(at, at + size, text[at : at + size]) for at, size in places if at + size <= length
    ]
    cut, kept = excerpts.of_message(text, spans)
    assert all(cut[span.start : span.end] == span.kind for span in kept)


def two_weeks(sessions_a_week):
    for number in range(sessions_a_week):
        yield Session(f"calm{number}", number / 100, "/w/calm", "model-a").chats(*CALM)
        rough = Session(f"rough{number}", 21 + number / 100, "/w/rough", "model-b")
        yield rough.chats(CALM[0], FAILED, FAILED)


def test_a_difference_is_named_when_there_is_enough_behind_it(tmp_path):
    summary = findings_of(tmp_path, *two_weeks(12))["summary"]

    assert (summary["trend"]["unit"], len(summary["trend"]["periods"])) == ("week", 2)
    assert summary["trend"]["direction"]["setbacks"] == "up"
    assert summary["trend"]["direction"]["interrupt"] == "unclear"
    for facet, names in {"project": ("calm", "rough"), "model": ("model-a", "model-b")}.items():
        found = [
            (each["name"], "setbacks" in each["above_the_rest"]) for each in summary["by"][facet]
        ]
        assert found == [(names[0], False), (names[1], True)]


def test_a_dozen_turns_are_too_few_to_tell(tmp_path):
    summary = findings_of(tmp_path, *two_weeks(2))["summary"]

    assert set(summary["trend"]["direction"].values()) == {"too_few"}
    groups = [*summary["trend"]["periods"], *summary["by"]["project"]]
    assert all(each["too_few"] and not each["above_the_rest"] for each in groups)


def test_a_few_old_chats_do_not_hide_a_fall(tmp_path):
    old = [Session(f"old{day}", day).chats(CALM[0]) for day in (0, 35, 70)]
    rough = [Session(f"rough{n}", 100).chats(CALM[0], FAILED, FAILED) for n in range(15)]
    calm = [Session(f"calm{n}", 130).chats(*CALM) for n in range(15)]

    trend = findings_of(tmp_path, *old, *rough, *calm)["summary"]["trend"]

    assert trend["direction"]["setbacks"] == "down"
    assert [half["turns"] for half in trend["halves"]] == [48, 45]


@pytest.mark.parametrize(
    ("days", "unit"), [((0, 1, 5), "day"), ((0, 7, 14), "week"), ((0, 35, 70), "month")]
)
def test_thin_periods_are_joined_while_three_are_left(tmp_path, days, unit):
    sessions = [Session(f"s{day}", day).chats(*CALM) for day in days]
    assert findings_of(tmp_path, *sessions)["summary"]["trend"]["unit"] == unit


def test_worktrees_are_one_project_and_namesakes_are_two(tmp_path):
    paths = ("/w/shop", "/w/shop/.claude/worktrees/x", "shop", "/a/api", "C:\\b\\api")
    sessions = [Session(f"s{day}", day, path).chats("Hello.") for day, path in enumerate(paths)]
    projects = findings_of(tmp_path, *sessions)["summary"]["by"]["project"]
    assert {each["name"]: each["turns"] for each in projects} == {"shop": 3, "a/api": 1, "b/api": 1}


def test_the_turns_that_a_fork_copies_count_once(tmp_path):
    first, fork = (Session("b").says(CALM[0]).is_refused("a", "use pnpm") for _ in range(2))
    fork.name = "a"

    findings = findings_of(tmp_path, first, fork.answers().chats(CALM[1]))

    assert findings["summary"]["overall"]["turns"] == 3
    assert findings["coverage"]["copied_turns"] == 2


def test_two_sessions_given_one_prompt_at_once_both_count(tmp_path):
    twins = (Session(name).chats(CALM[0]) for name in "ab")
    assert findings_of(tmp_path, *twins)["summary"]["overall"]["turns"] == 2


def test_two_customers_who_write_the_same_at_once_both_count(tmp_path):
    chats = ({"id": name, "messages": [user("Where is my parcel?", START)]} for name in "ab")
    save(tmp_path / "desk.jsonl", *chats)
    assert findings_of(tmp_path)["summary"]["overall"]["conversations"] == 2


def test_the_readings_nearest_a_threshold_are_offered_first(tmp_path):
    sessions = one_each(CALM[0], "ugh, hmm", "You useless idiot, I TOLD you, it is STILL broken!!!")
    assert findings_of(tmp_path, *sessions)["uncertain"][0]["text"] == "ugh, hmm"
