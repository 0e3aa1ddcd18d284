import json
import random
import re
import subprocess
import sys
import tomllib

import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import average_precision_score, roc_auc_score, roc_curve

from sentiment_cli.main import main
from sentiment_engine import Engine
from sentiment_history.calibration.examples import from_verdicts, replay
from sentiment_history.calibration.ranking import ranking
from sentiment_history.transcripts import read_conversations
from sentiment_streams.records import Feedback
from sentiment_streams.settings import load_settings
from sentiment_streams.settings.engine_builder import build_engine
from tests.support.commands import save, user
from tests.support.processes import free_port
from tests.support.reading import chat

THINGS = ["header", "footer", "login page", "report", "search box", "menu", "export", "chart"]
# A simulated person. They groan and swear when content, and go formal when they are cross.
CONTENT = [
    "ugh, ok, add the {}",
    "argh, damn, now move the {} up",
    "ugh ffs I forgot, add the {}",
    "please rename the {}",
]
CROSS = [
    "The {} should be blue, obviously...",
    "But the {} was supposed to be gone...",
    "However, I expected the {} there...",
]
ORDINARY = (["please add the {}", "rename the {}"], ["this is useless, you broke the {} again"])
GRUMBLE = "ugh ffs, rain again. list my meetings"
FALSE_ALARM = (GRUMBLE, "frustrated", "wrong", "calm")
SCORES = [n / 10 for n in range(11)]


@pytest.fixture(autouse=True)
def no_service(monkeypatch):
    """`calibrate` sends its result to a running service, which must not be the developer's."""
    monkeypatch.setenv("SENTIMENT_PORT", str(free_port()))


def turns(seed, count, content=CONTENT, cross=CROSS):
    chance = random.Random(seed)
    for _ in range(count):
        frustrated = chance.random() < 0.3
        yield (
            chance.choice(cross if frustrated else content).format(chance.choice(THINGS)),
            frustrated,
        )


def write_chats(path, seed, count, *wordings, length=5):
    said = [
        {"role": "user", "content": text, "labels": {"frustration": int(frustrated)}}
        for text, frustrated in turns(seed, count, *wordings)
    ]
    lines = [
        {"id": f"agent:main:chat:{at}", "messages": said[at : at + length]}
        for at in range(0, count, length)
    ]
    path.write_text("\n".join(map(json.dumps, lines)))
    return str(path)


def run(*arguments, status=0):
    result = CliRunner().invoke(main, arguments, catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.output


def auc(file):
    return json.loads(run("evaluate", file, "--json"))[file]["dimensions"]["frustration"]["auc"]


@settings(max_examples=40)
@given(st.lists(st.tuples(st.sampled_from([0, 1]), st.sampled_from(SCORES)), max_size=60))
def test_ranking_figures_are_those_of_scikit_learn(pairs):
    truth, scores = zip(*pairs, (0, 0.5), (1, 0.5), strict=True)
    alarms, recall, _ = roc_curve(truth, scores, drop_intermediate=False)
    figures = ranking(truth, scores)
    del figures["recall_at_80_percent_precision"]
    assert figures == pytest.approx(
        {
            "auc": roc_auc_score(truth, scores),
            "average_precision": average_precision_score(truth, scores),
            "recall_at_5_percent": recall[alarms <= 0.05].max(),
        }
    )


def test_labelled_chats_mend_the_reading_of_a_person_whom_the_defaults_misread(tmp_path):
    later = write_chats(tmp_path / "later.jsonl", 2, 200)
    assert auc(later) < 0.6
    output = run("calibrate", write_chats(tmp_path / "earlier.jsonl", 1, 100))
    assert "before" in output
    assert "after" in output
    assert auc(later) > 0.95


def test_a_labelled_turn_is_scored_as_analyze_scores_it_after_an_action(tmp_path):
    curt = user("the other one") | {"labels": {"frustration": 1}}
    stop = {"type": "action", "action": "refusal"}
    path = save(tmp_path / "chat.jsonl", user("Rename the file."), stop, curt)

    [example] = replay(Engine(), next(read_conversations(path))).examples

    analyzed = json.loads(run("analyze", str(path), "--json"))
    assert example.scores["frustration"] == analyzed["state"]["frustration"]
    assert "refused_tool" in example.cues
    assert example.place == "chat, message 2"


def test_verdicts_mend_it_too_and_a_weight_set_by_hand_stays(tmp_path):
    lines = []
    for text, frustrated in turns(1, 80):
        window = Engine().window()
        reading = window.push(*chat(text))
        right = frustrated == (reading.strategy.style == "concise")
        verdict = {
            "verdict": "right" if right else "wrong",
            "actual": None if right else "frustrated" if frustrated else "calm",
            "style": reading.strategy.style,
            "dimensions": {"frustration": reading.state.frustration},
            "signals": {},
            "cues": window.verdict_cues(),
        }
        lines.append(json.dumps(verdict))
    verdicts, config = tmp_path / "verdicts.jsonl", tmp_path / "config.toml"
    verdicts.write_text("\n".join(lines))
    config.write_text("[engine.weights.frustration]\nellipsis = 0.4")
    run("calibrate", "--feedback", str(verdicts), "--config", str(config))
    assert auc(write_chats(tmp_path / "later.jsonl", 2, 200)) > 0.9
    written = tomllib.loads((tmp_path / "data/calibration.toml").read_text())
    assert "ellipsis" not in written["engine"]["weights"]["frustration"]


@pytest.mark.parametrize(("count", "cause"), [(4, "too little data"), (100, "no fit does clearly")])
def test_calibrate_refuses_without_enough_data_or_a_gain(tmp_path, count, cause):
    file = write_chats(tmp_path / "chats.jsonl", 1, count, *ORDINARY, length=1)
    assert cause in run("calibrate", file, status=1).splitlines()[-1]
    assert not (tmp_path / "data/calibration.toml").exists()


def test_evaluate_scores_scenarios(tmp_path):
    scenarios = [
        {"id": text, "accept": ["concise"], "messages": [{"role": "user", "content": text}]}
        for text in ("this is useless", "add a test")
    ]
    (tmp_path / "s.jsonl").write_text("\n".join(map(json.dumps, scenarios)))
    assert "50.0% of 2" in run("evaluate", str(tmp_path / "s.jsonl"))


@pytest.mark.parametrize(
    ("labels", "cause"),
    [(None, "no user turn with"), ({"frustration": "yes"}, "message 1: the label frustration")],
)
def test_evaluate_names_what_is_wrong_with_the_labels(tmp_path, labels, cause):
    conversation = {"id": "c", "messages": [{"role": "user", "content": "hi", "labels": labels}]}
    (tmp_path / "c.jsonl").write_text(json.dumps(conversation))
    assert cause in run("evaluate", str(tmp_path / "c.jsonl"), status=1)


def test_evaluate_lists_its_mistakes_with_their_words_and_cues(tmp_path):
    said = [(GRUMBLE, 0), ("rename the chart", 1), ("this is useless", 1), ("add a test", 0)]
    lines = [
        {"id": f"c{n}", "messages": [{"role": "user", "content": text, "labels": labels}]}
        for n, (text, label) in enumerate(said)
        for labels in [{"frustration": label}]
    ]
    file = tmp_path / "chats.jsonl"
    file.write_text("\n".join(map(json.dumps, lines)))

    found = json.loads(run("evaluate", str(file), "--mistakes", "--json"))[str(file)]["mistakes"]
    assert [(m["kind"], m["place"], m["text"]) for m in found] == [
        ("false alarm", "c0, message 1", GRUMBLE),
        ("missed", "c1, message 1", "rename the chart"),
    ]
    assert set(found[0]["cues"]) <= set(cues_of(GRUMBLE)) and found[0]["cues"]
    assert GRUMBLE in run("evaluate", str(file), "--mistakes")
    assert GRUMBLE not in run("evaluate", str(file))


def cues_of(text):
    window = Engine().window()
    window.push(*chat(text))
    return window.verdict_cues()


def write_marks(path, *marks, **top):
    """Each mark is `(text, mood that was read, verdict, actual)`."""
    fields = ("mood", "verdict", "actual")
    listed = [
        {"conversation": "3fa9", "turn": turn, "cues": cues_of(text)}
        | dict(zip(fields, judged, strict=True))
        for turn, (text, *judged) in enumerate(marks, 1)
    ]
    document = {"format": "sentiment-marks", "version": 1, "marks": listed, **top}
    path.write_text(json.dumps(document, indent=2), encoding="utf-8-sig")
    return str(path)


def frustration(text):
    return build_engine(load_settings()).analyze(chat(text)).state.frustration


def test_from_five_marks_the_cues_concerned_move_in_proportion_and_no_others(tmp_path):
    others = ("please add a column", "you are an idiot", "still broken, I already told you")
    before = [frustration(text) for text in others]
    assert "too little data" in run(
        "calibrate", write_marks(tmp_path / "m.json", *[FALSE_ALARM] * 4), status=1
    )

    scores = [frustration(GRUMBLE)]
    for count in (5, 10, 45):
        run("calibrate", write_marks(tmp_path / "m.json", *[FALSE_ALARM] * count))
        scores.append(frustration(GRUMBLE))
    assert scores[0] > 0.7 > 0.5 > scores[1] > scores[2] > scores[3]
    assert [frustration(text) for text in others] == pytest.approx(before, abs=0.05)
    written = tomllib.loads((tmp_path / "data/calibration.toml").read_text())["engine"]["weights"]
    assert set(written) == {"phrases"}
    assert (tmp_path / "data/calibration.toml.previous").exists()
    assert set(written["phrases"]) <= set(cues_of(GRUMBLE))


def test_marks_that_agree_with_a_cue_hold_it_back(tmp_path):
    agreed = (GRUMBLE, "frustrated", "right", None)
    run("calibrate", write_marks(tmp_path / "m.json", FALSE_ALARM, *[agreed] * 6))
    assert frustration(GRUMBLE) > 0.7


def test_a_few_misses_raise_their_cues_and_leave_plain_requests_calm(tmp_path):
    cross = CROSS[1].format("menu")
    before = frustration(cross)
    run("calibrate", write_marks(tmp_path / "m.json", *[(cross, None, "wrong", "frustrated")] * 6))
    assert frustration(cross) > 2 * before
    assert frustration("rename the menu") < 0.15


def test_a_turn_that_is_in_two_downloads_counts_once_as_the_later_has_it(tmp_path):
    earlier = write_marks(tmp_path / "a.json", *[FALSE_ALARM] * 3)
    later = write_marks(tmp_path / "b.json", (GRUMBLE, "frustrated", "right", None))
    shares = json.loads(run("evaluate", earlier, later, "--json"))["all"]["shares"]
    assert shares["readings marked right"].items() >= {"share": 1 / 3, "of": 3}.items()
    assert "too little data" in run("calibrate", earlier, earlier, status=1)


def test_evaluate_names_a_misread_mark_until_it_is_calibrated_away(tmp_path):
    marks = write_marks(tmp_path / "m.json", *[FALSE_ALARM] * 5)
    assert re.search(r"false alarm +frustration .* at 3fa9-2", run("evaluate", marks, "--mistakes"))
    run("calibrate", "--feedback", marks)
    assert "Mistakes: 0" in run("evaluate", marks, "--mistakes")


def test_agreeing_with_distress_does_not_teach_tiredness():
    kept = Feedback("right", None, "gentle", {"fatigue": 0.02}, {}, {})
    tired = Feedback("right", None, "gentle", {"fatigue": 0.8}, {}, {})
    assert [e.labels.get("fatigue") for e in from_verdicts(Engine(), [kept, tired])] == [None, 1]


@pytest.mark.parametrize("command", ["calibrate", "evaluate"])
@pytest.mark.parametrize(
    ("top", "cause"),
    [({"version": 2}, "Upgrade"), ({}, "no marks"), ({"marks": [{"turn": 1}]}, "conversation")],
)
def test_a_marks_file_that_cannot_be_read_says_why(tmp_path, command, top, cause):
    assert cause in run(command, write_marks(tmp_path / "m.json", **top), status=1)


def test_evaluate_runs_without_numpy_and_calibrate_names_its_extra(tmp_path):
    marks = write_marks(tmp_path / "m.json", *[FALSE_ALARM] * 5)
    code = "import sys; sys.modules['numpy'] = None; from sentiment_cli.main import main; main()"
    evaluate, calibrate = (
        subprocess.run([sys.executable, "-c", code, name, marks], capture_output=True, text=True)
        for name in ("evaluate", "calibrate")
    )
    assert (evaluate.returncode, calibrate.returncode) == (0, 1)
    assert "`calibrate` extra" in calibrate.stderr


def test_feedback_takes_everyday_words(service):
    service.push("please add a column")
    run("feedback", "wrong", "fed", "up")
    assert service.read()["strategy"]["mood"] == "frustrated"
    assert "frustrated" in run("feedback", "wrong", "purple", status=2)


def test_verdicts_on_one_phrase_do_not_blunt_the_rest_of_its_kind(tmp_path):
    idle, before = "what the hell does a quokka eat", frustration("wtf")
    run("calibrate", write_marks(tmp_path / "m.json", *[(idle, *FALSE_ALARM[1:])] * 6))
    assert frustration(idle) < 0.5
    assert frustration("wtf") == before


def test_verdicts_on_many_phrases_of_a_kind_reach_the_whole_kind(tmp_path):
    cries = ("wtf", "for crying out loud", "are you kidding me", "good grief", "dammit")
    before = frustration("give me strength")
    run("calibrate", write_marks(tmp_path / "m.json", *[(c, *FALSE_ALARM[1:]) for c in cries * 2]))
    assert frustration("give me strength") < before - 0.1


def test_readings_that_were_confirmed_are_no_mistakes_and_teach_nothing(tmp_path):
    held, unsure = ("line 12", "frustrated", "right", None), ("wtf", None, "right", None)
    marks = write_marks(
        tmp_path / "m.json", *[held, unsure, ("add a test", None, "right", None)] * 4
    )
    report = json.loads(run("evaluate", marks, "--mistakes", "--json"))[marks]
    assert report["shares"]["marked turns read rightly now"]["share"] == 1
    assert report["mistakes"] == []
    assert "no fit does clearly better" in run("calibrate", marks, status=1)


def test_a_calm_reading_marked_wrong_is_a_mistake_though_no_mood_was_named(tmp_path):
    marks = write_marks(tmp_path / "m.json", ("add a test", None, "wrong", None))
    assert "Mistakes: 1" in run("evaluate", marks, "--mistakes")


def test_evaluate_gives_the_figures_of_setbacks_by_person_and_no_words(tmp_path):
    def chat_of(person, *turns):
        messages = []
        for text, cause in turns:
            labels = {"setback": int(bool(cause)), "cause": cause, "frustration": 0}
            messages += [user(text, labels=labels), {"role": "assistant", "content": "Done."}]
        return {"id": f"{person}{len(turns)}", "person": person, "messages": messages}

    start, stuck = ("add a zebra", None), ("same error", "still_failing")
    path = save(
        tmp_path / "chats.jsonl",
        chat_of("a", start, stuck, stuck, stuck, ("same error", None)),
        chat_of("a", start, ("that's wrong, it is Canberra", "wrong")),
        chat_of("b", start, ("same error", "unasked_change"), ("thanks, add a zebra", "wrong")),
    )
    report = json.loads(run("evaluate", str(path), "--json", "--vader"))[str(path)]
    shares = {claim: (each["share"], each["of"]) for claim, each in report["shares"].items()}
    assert report["people"] == 2
    assert shares["setbacks: setbacks called so"] == (5 / 6, 6)
    assert shares["setbacks: the cause is right, among setbacks found"] == (4 / 5, 5)
    assert (shares["three in a row: precision"], shares["three in a row: recall"]) == (
        (0.5, 2),
        (1, 1),
    )
    for name in ("setback", "setback by VADER"):
        figures = report["dimensions"][name]
        low, high = figures["intervals"]["average_precision"]
        assert (figures["turns"], figures["positive"]) == (10, 6)
        assert low <= figures["average_precision"] <= high
    assert "zebra" not in run("evaluate", str(path), "--vader")


@pytest.mark.slow
def test_a_running_service_takes_a_calibration_and_goes_back(service, tmp_path):
    def frustration(session_id):
        return service.push("what the hell", session_id)["state"]["frustration"]

    usual, path = frustration("usual"), tmp_path / "mine.toml"
    zeros = "".join(f"{cue} = 0.0\n" for cue in Engine().cues_raising("frustration"))
    path.write_text(f"[engine.weights.frustration]\n{zeros}")
    assert "now use it" in run("calibrate", "--apply", str(path))
    assert frustration("calibrated") < usual
    run("calibrate", "--reset")
    assert frustration("reset") == usual
    assert "swearing" in (tmp_path / "data/calibration.toml.previous").read_text()
