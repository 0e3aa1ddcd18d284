"""What a report finds: the summary, the worst moments and the repeated corrections."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sentiment_history.report import excerpts
from sentiment_history.report.dialogues import Span, Words
from sentiment_history.report.sentences import sentences
from tests.history.report.sample import lost_row
from tests.history.report.sessions import Session, findings_of
from tests.support.commands import START, save, sentiment, user

CALM = ("Add a page for returns.", "Link it from the footer.", "Give it a title.")


def counts(findings):
    return {name: rate["count"] for name, rate in findings["summary"]["overall"]["rates"].items()}


def refusing(*words):
    """One conversation for each, in which a command is refused with these words."""
    return [
        Session(f"s{day}", day).says("Carry on with the plan.").is_refused("make", said).answers()
        for day, said in enumerate(words)
    ]


def test_an_action_and_the_words_that_follow_it_are_one_turn(tmp_path):
    session = Session("a").says("Tidy the imports.").is_refused("rm -r old", "Keep that folder.")
    session.answers().runs("ls").is_interrupted().says("Open the readme.").answers()
    session.is_refused("git push").runs("git status")

    findings = findings_of(tmp_path, session)

    assert findings["summary"]["overall"]["turns"] == 4
    found = counts(findings)
    assert (found["friction"], found["refusal"], found["interrupt"]) == (3, 2, 1)
    friction, turns, *_ = sentiment("analyze", tmp_path).stdout.splitlines()[1].split()
    assert (friction, turns) == ("3", "4")


def test_a_moment_tells_what_was_asked_done_said_and_how_it_ended(tmp_path):
    [moment] = findings_of(tmp_path, lost_row(Session("a")))["moments"]

    peak = moment["turns"][0]
    assert moment["asked"]["text"].startswith("The invoice export drops")
    assert peak["assistant_said"].startswith("Fixed. I also moved")
    assert peak["assistant_answered"].startswith("You're right")
    assert any("ask for" in peak["text"][start:end] for start, end, _ in peak["marked"])
    assert moment["cause"] in ("unasked_change", "still_failing")
    assert moment["turns_to_recover"] == 1


def test_one_calm_turn_does_not_end_an_episode_and_an_ending_is_no_recovery(tmp_path):
    session = Session("a").says(CALM[0]).is_refused("a").answers().chats(CALM[1]).is_refused("b")
    session.answers().chats(*CALM).is_refused("c")

    moments = findings_of(tmp_path, session)["moments"]

    assert [([t["turn"] for t in m["turns"]], m["turns_to_recover"]) for m in moments] == [
        ([2, 4], 3),
        ([8], None),
    ]


def test_an_admitted_mistake_outranks_a_long_review_of_a_plan(tmp_path):
    review = Session("review").says("Plan the move to the new queue.")
    for step in range(8):
        review.is_refused("plan", f"Add a step for region {step}.", tool="ExitPlanMode")
    mistake = Session("mistake", 1).says("Drop the unused column.")
    mistake.is_refused("drop table orders", "Only the column.").answers("My mistake, sorry.")

    moments = findings_of(tmp_path, review, mistake)["moments"]

    assert [moment["title"] for moment in moments] == [
        "Drop the unused column.",
        "Plan the move to the new queue.",
    ]


@pytest.mark.parametrize(
    ("said", "shared", "rule"),
    [
        (("no, pnpm", "Hmm. Always use pnpm for installs.", "why not pnpm?"), "pnpm", 1),
        (("Quita los comentarios.", "Nunca añadas comentarios."), "comentarios", 1),
        (("Никогда не трогай миграции.", "Верни миграцию."), "миграции", 0),
        (("以后不要写注释。", "删掉注释"), "注释", 0),
    ],
)
def test_shared_wording_joins_corrections_and_the_clearest_is_offered(tmp_path, said, shared, rule):
    group = findings_of(tmp_path, *refusing(*said, "Put the logo on the left."))["groups"][0]

    assert (group["joined_by"], group["count"]) == ("wording", len(said))
    assert group["shared_words"] == [shared]
    assert group["rule"] == said[rule].removeprefix("Hmm. ")


def test_objections_to_one_thing_meet_in_any_words_and_the_general_one_is_offered(tmp_path):
    said = ("who told you to deploy the staging cluster?", "I never asked for a deploy of billing")
    calm = Session("calm", 5).chats("Rename the worker's retry queue, don't deploy.")
    welcome = Session("welcome", 6).chats("Deploy it.", "I don't know how deploys work here.")

    [group] = findings_of(tmp_path, calm, welcome, *refusing(*said))["groups"]

    assert (group["rule"], group["count"], group["reads_as_rule"]) == ("don't deploy.", 3, True)


@pytest.mark.parametrize(
    ("said", "counts"),
    [
        (("no more docstrings", "don't write comments on getters and setters"), [2]),
        (("run the formatter", "Run the formatter on the handlers."), [2]),
        (("don't touch the schema", "don't touch the colours of the header"), [1, 1]),
        (("Nunca cambies el esquema de pagos", "Nunca cambies los colores del menú"), [1, 1]),
        (("the formatter is slow", "which formatter?"), []),
    ],
)
def test_an_instruction_makes_a_group_and_a_shared_verb_or_subject_does_not(tmp_path, said, counts):
    assert [each["count"] for each in findings_of(tmp_path, *refusing(*said))["groups"]] == counts


def test_what_holds_for_one_task_is_not_offered_as_a_rule(tmp_path):
    calm = Session("calm", 5).chats("Don't round the totals in the footer.")
    particular = refusing(
        "do not call ledger.Flush from the exporter",
        "Those should always be sorted by date",
        "could we just keep the totals in the sidebar?",
        "use @cart.py for the discounts",
    )
    assert findings_of(tmp_path, calm, *particular)["groups"] == []


def test_the_most_frequent_group_is_first_and_one_conversation_makes_none(tmp_path):
    alone = Session("alone", 9).says("Carry on.")
    for _ in range(5):
        alone.is_refused("make", "use tabs").answers()
    sessions = refusing(*["rebase first"] * 2, *["use pnpm"] * 3)

    groups = findings_of(tmp_path, alone, *sessions)["groups"]

    assert [(group["rule"], group["joined_by"]) for group in groups] == [
        ("use pnpm", "wording"),
        ("rebase first", "wording"),
        ("use tabs", "nothing"),
    ]


def test_a_long_instruction_and_a_calm_one_are_found_too(tmp_path):
    long = "Keep the schema, seed data, fixtures, docs, changelog, client and server types in step."
    calm = Session("calm", 5).chats(CALM[0], "Never commit to main.", "The hook is never called.")
    told = "I told you to k" + long[1:]

    groups = findings_of(tmp_path, calm, *refusing(long, told))["groups"]

    assert [(group["rule"].lower(), group["count"]) for group in groups] == [
        (long.lower(), 2),
        ("never commit to main.", 1),
    ]


def test_editing_ones_own_message_ranks_below_stopping_the_assistant(tmp_path):
    edit = Session("edit", 1).says("Add a page.").is_interrupted().says("Add a returns page.")
    stop = Session("stop").says("Add a page.").runs("ls").is_interrupted().says("Add a help page.")
    moments = findings_of(tmp_path, edit, stop)["moments"]
    assert [each["turns"][0]["text"] for each in moments] == [
        "Add a help page.",
        "Add a returns page.",
    ]


def test_complaints_are_grouped_by_cause_and_not_passed_off_as_rules(tmp_path):
    complaints = ("ugh, it's still broken!!", "Still broken. Same error, for the third time.")
    [group] = findings_of(tmp_path, *refusing(*complaints))["groups"]
    assert (group["joined_by"], group["cause"]) == ("cause", "still_failing")
    assert not group["reads_as_rule"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("no, ok so use `uv run` here. Thanks", ["use `uv run` here.", "Thanks"]),
        ("no mocks in the tests", ["no mocks in the tests"]),
        ("No, never push to main", ["never push to main"]),
        (
            "Look at the log first, but keep v1.2 as it is",
            ["Look at the log first, but keep v1.2 as it is"],
        ),
        ("Stop.\n```\nalways use force\n```\n> never ask first", ["Stop."]),
        ("never\u202e push\x1b[2J", []),
    ],
)
def test_a_sentence_is_the_persons_own_and_keeps_its_meaning(text, expected):
    assert [sentence.text for sentence in sentences(Words(text))] == expected


@given(st.text("ab no,.!?\n`>é😀。", max_size=80))
def test_no_sentence_is_invented(text):
    assert all(sentence.text in text for sentence in sentences(Words(text)))


@given(st.integers(0, 4000), st.lists(st.tuples(st.integers(0, 4000), st.integers(1, 30))))
def test_a_cut_message_keeps_each_mark_on_its_words(length, places):
    text = "".join(map(chr, range(0x4E00, 0x4E00 + length)))
    spans = [
        Span(at, at + size, text[at : at + size]) for at, size in places if at + size <= length
    ]
    cut, kept = excerpts.of_person(text, spans)
    assert all(cut[span.start : span.end] == span.kind for span in kept)


def two_weeks(sessions_a_week):
    for number in range(sessions_a_week):
        yield Session(f"calm{number}", number / 100, "/w/calm", "model-a").chats(*CALM)
        rough = Session(f"rough{number}", 21 + number / 100, "/w/rough", "model-b").says(CALM[0])
        yield rough.is_refused("a").answers().is_refused("b")


def test_a_difference_is_named_when_there_is_enough_behind_it(tmp_path):
    summary = findings_of(tmp_path, *two_weeks(12))["summary"]

    assert (summary["trend"]["unit"], len(summary["trend"]["periods"])) == ("week", 2)
    assert summary["trend"]["direction"]["refusal"] == "up"
    assert summary["trend"]["direction"]["interrupt"] == "unclear"
    for facet, names in {"project": ("calm", "rough"), "model": ("model-a", "model-b")}.items():
        found = [(each["name"], each["above_the_rest"]) for each in summary["by"][facet]]
        assert found == [(names[0], []), (names[1], ["friction", "refusal"])]


def test_a_dozen_turns_are_no_trend(tmp_path):
    summary = findings_of(tmp_path, *two_weeks(2))["summary"]

    assert set(summary["trend"]["direction"].values()) == {"unclear"}
    slices = [*summary["trend"]["periods"], *summary["by"]["project"]]
    assert all(each["too_few"] and not each["above_the_rest"] for each in slices)


@pytest.mark.parametrize(
    ("days", "unit"), [((0, 1, 5), "day"), ((0, 7, 14), "week"), ((0, 35, 70), "month")]
)
def test_thin_periods_are_joined_while_three_are_left(tmp_path, days, unit):
    sessions = [Session(f"s{day}", day).chats(*CALM) for day in days]
    assert findings_of(tmp_path, *sessions)["summary"]["trend"]["unit"] == unit


def test_worktrees_are_one_project_and_namesakes_are_two(tmp_path):
    paths = ("/w/shop", "/w/shop/.claude/worktrees/x", "/a/api", "C:\\b\\api")
    sessions = [Session(f"s{day}", day, path).chats("Hello.") for day, path in enumerate(paths)]
    projects = findings_of(tmp_path, *sessions)["summary"]["by"]["project"]
    assert {each["name"]: each["turns"] for each in projects} == {"shop": 2, "a/api": 1, "b/api": 1}


def test_a_forked_session_does_not_make_one_correction_a_habit(tmp_path):
    first, fork = (Session("b").says(CALM[0]).is_refused("a", "use pnpm") for _ in range(2))
    fork.name = "a"

    findings = findings_of(tmp_path, first, fork.answers().chats(CALM[1]))

    assert findings["summary"]["overall"]["turns"] == 3
    assert findings["coverage"]["copied_turns"] == 2
    assert [group["count"] for group in findings["groups"]] == [1]


def test_two_sessions_given_one_prompt_at_once_both_count(tmp_path):
    twins = (Session(name).chats(CALM[0]) for name in "ab")
    assert findings_of(tmp_path, *twins)["summary"]["overall"]["turns"] == 2


def test_two_customers_who_write_the_same_at_once_both_count(tmp_path):
    chats = ({"id": name, "messages": [user("Where is my parcel?", START)]} for name in "ab")
    save(tmp_path / "desk.jsonl", *chats)
    assert findings_of(tmp_path)["summary"]["overall"]["conversations"] == 2


def test_the_readings_nearest_a_threshold_are_offered_first(tmp_path):
    texts = (CALM[0], "That doesn't work.", "You useless idiot, I TOLD you, it is STILL broken!!!")
    sessions = [Session(f"s{day}", day).chats(text) for day, text in enumerate(texts)]
    assert findings_of(tmp_path, *sessions)["uncertain"][0]["text"] == texts[1]
