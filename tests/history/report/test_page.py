"""The page, driven in real Chromium and Firefox."""

import json
import re

import pytest
from selenium.webdriver import ActionChains, Keys

from tests.history.report.browsers import PROBE_URL
from tests.history.report.sessions import ANGRY, CALM, FAILED, Session, one_each
from tests.support.commands import save, sentiment, user

pytestmark = pytest.mark.integration

MARKUP = '</script></textarea><img src=x onerror="document.title=1"><!-- {{7*7}} &amp; \ud83d'
CURRENT = ".turn[aria-current=true]"


@pytest.fixture
def chats(tmp_path):
    def saved(*sessions):
        for session in sessions:
            session.save(tmp_path / "chats")
        return tmp_path / "chats"

    return saved


@pytest.fixture
def download(downloads, tmp_path):
    def downloaded(page):
        file = downloads / "sentiment-marks.json"
        page.until(lambda: file.exists() and file.read_text().endswith("}"), "no download")
        return file.rename(tmp_path / file.name)

    return downloaded


def test_filters_stay_in_sight_and_summary_links_lead_to_what_they_name(open_report, sample):
    page = open_report(sample)
    page.count(".moment", 10)
    page.click("#moments-more")
    page.until(lambda: len(page.all(".moment")) > 10)

    page.click("#conversations-more")
    page.choose("project", "docs-site")
    page.find("#matches", "11 conversations")
    page.in_sight("button.conversation", "docs-site")
    page.in_sight("#chosen button", "docs-site")

    page.search("no such words")
    page.find("#moments-empty", "Nothing here matches")
    page.click(".takeaways button", "linter")
    page.in_sight(".group h3", "linter")
    assert not page.all("#chosen button")

    page.click("[data-filter=model]", "model-a")
    page.in_sight("#moments-title")
    assert all("model-a" in each.text for each in page.all(".moment header"))
    page.click("#chosen button")
    page.count(".moment", 10)


def test_each_kind_has_its_chart_and_its_figures_in_a_table(open_report, sample):
    page = open_report(sample)
    page.click("label.measure", "With frustration")
    page.find("figcaption h3", "With frustration, by week")
    page.click("figure summary")
    page.find("figure tr", "5 Jan")


def test_search_leads_to_the_persons_own_word_and_on_to_the_next_hit(open_report, chats):
    log = "\n".join(f"    step {number} passed" for number in range(60))
    first = Session("a", 1).says("Café menus, to start.").answers("The café's menu is up.")
    first.chats(*CALM, f"Here:\n{log}\nThe CAFÉ’S  menu goes last.", *CALM)
    page = open_report(chats(first, Session("b").chats("Print the cafe's menu.", *CALM)))

    page.search('"cafe\'s menu"')
    page.find("#matches", "2 conversations")
    page.click(".snippet", "You: … ")

    page.in_sight(f"{CURRENT} .hit", "CAFÉ’S  menu")
    assert "\n    step 1 passed" in page.run(
        f"return document.querySelector('{CURRENT}').innerText"
    )
    page.find("#viewer-hit", "Hit 2 of 3")
    page.click("#next-hit")
    page.in_sight(f"{CURRENT} .hit", "cafe's menu")
    page.find("#viewer-title", "Print")


def test_back_closes_a_conversation_and_a_text_selection_does_not(open_report, sample):
    page = open_report(sample)
    address = page.driver.current_url
    page.click(".moment button")
    words = page.find(f"{CURRENT} .person .words")
    drag = ActionChains(page.driver, duration=0).click_and_hold(words)
    drag.move_by_offset(-570, 0).release().perform()
    assert page.all("dialog[open]")

    page.driver.back()
    page.count("dialog[open]", 0)
    assert page.driver.current_url == address
    page.driver.forward()
    page.click("dialog button", "Close")
    page.until(lambda: page.driver.current_url == address)


def test_the_timeline_follows_clicks_arrow_keys_and_scrolling(open_report, chats):
    session = Session("long").chats(*(f"Add step {step}." for step in range(1, 220)))
    page = open_report(chats(session.says(FAILED).answers("The last word.")))
    page.click(".moment button")
    page.count("#viewer .turn", 20)
    page.find(CURRENT, "The last word.")

    page.click("#viewer .bar")
    page.press(Keys.ARROW_RIGHT * 2)
    page.in_sight(f"{CURRENT} .person", "Add step 203.")
    page.run("document.getElementById('viewer-scroll').scrollTop = 1e6")
    page.find("#viewer .bar.setback[aria-current=true]")
    page.click("#viewer-earlier")
    page.find(CURRENT, "Add step 200.")


def test_a_rule_shows_its_change_and_its_turns_and_a_repeat_is_copied(open_report, sample):
    sentiment("rules", "add", "Lint first.", "--pattern", "linter", "--date", "2026-02-05")
    page = open_report(sample)
    page.find(".rule .change", "Fell")
    page.click(".rule summary", "15 matching turns")
    page.click(".rule .quotations button", "Before")
    page.find(CURRENT, "linter")
    page.press(Keys.ESCAPE)

    page.click(".group .copy")
    page.find(".copy", "Copied")
    page.press("/")
    page.press("v", holding=Keys.CONTROL)
    pasted = "Always run the linter before you commit."
    page.until(lambda: page.find("[type=search]").get_property("value") == pasted)


def test_marks_warn_until_they_are_saved_and_can_be_loaded_again(open_report, chats, download):
    folder = chats(*one_each(ANGRY, CALM[0]))
    page = open_report(folder)
    wrong = page.find("#readings .verdict", "Read as calm").find_element(
        "css selector", "[value=wrong]"
    )
    place = wrong.rect
    page.run("arguments[0].scrollIntoView({block: 'center'})", wrong)
    wrong.click()
    assert wrong.rect == pytest.approx(place, abs=1)
    page.click("#readings [value=frustrated]")
    page.click("#readings [aria-label$=frustrated] [value=right]")

    page.click("#download")
    marks = download(page)
    assert page.warns_on_leaving and "useless" not in marks.read_text()
    page.click("#saved")
    assert not page.warns_on_leaving

    page = open_report(folder)
    page.all("#marks-file")[0].send_keys(str(save(folder.parent / "other.json", [])))
    page.find("#marks-notice", "not a marks file")
    page.all("#marks-file")[0].send_keys(str(marks))
    page.find("#marked", "2 marks: 1 right, 1 wrong.")
    assert not page.warns_on_leaving

    mistakes = sentiment("evaluate", marks, "--mistakes").stdout
    [address] = re.findall(r"[0-9a-f]{12}-1", mistakes)
    page.search(address)
    page.click(".snippet", CALM[0])
    page.find("dialog [value=wrong][aria-pressed=true]")


def test_the_keyboard_does_everything(open_report, sample, download):
    page = open_report(sample)

    def tab_to(name, holding=None):
        for _ in range(40):
            page.press(Keys.TAB, holding)
            if page.run("return document.activeElement.textContent") == name:
                return page.press(Keys.ENTER)
        pytest.fail(f"{name} cannot be reached")

    page.press("/rewrite")
    page.count(".moment", 1)
    tab_to("Open in the conversation")
    page.find(":focus", "Turn 2")
    tab_to("Wrong")
    tab_to("Right", Keys.SHIFT)
    page.press(Keys.ARROW_RIGHT)
    page.find(CURRENT, "Turn 3")
    page.press(Keys.ESCAPE)
    page.find("button:focus", "Open in the conversation")
    tab_to("Download marks")

    [mark] = json.loads(download(page).read_text())["marks"]
    assert (mark["turn"], mark["verdict"]) == (2, "right")


def test_transcript_text_stays_text_and_the_page_may_fetch_nothing(open_report, chats):
    name = MARKUP.replace("/", "")
    sentiment("rules", "add", MARKUP[:-2], "--pattern", "</script>|broken")
    sessions = [Session(f"<b>{day}", day, f"/w/{day}{name}", name) for day in range(2)]
    for session in sessions:
        session.says(f"Show {MARKUP}").answers(MARKUP).runs(MARKUP)
        session.says(f"😀😀 still broken!!\nNever print `{MARKUP[:-2]}`").answers(
            f"Sorry. {MARKUP}"
        )
    page = open_report(chats(*sessions))
    page.click(".moment button")

    page.find("dialog", f"Show {MARKUP[:-2]}")
    assert page.find("#viewer mark").text.startswith("still")
    assert not page.all("img") and page.driver.title.startswith("Where the assistant")
    fetch = f"return fetch('{PROBE_URL}').then(() => 'sent', () => 'refused')"
    assert page.run(fetch) == "refused"


def test_on_a_phone_nothing_overflows_and_a_conversation_opens_at_the_complaint(open_report, chats):
    long = "x" * 300
    sentiment("rules", "add", long, "--pattern", long[:99], "--date", "2026-01-10")
    sessions = [Session(f"s{day}", day, f"/w/{day}{long}", long) for day in (0, 30)]
    for session in sessions:
        session.says(long).answers(long).runs(long).says(f"{ANGRY} {long * 4}").answers()
    page = open_report(chats(*sessions), width=340, height=640)
    page.choose("project", f"0{long}")
    page.in_sight("#chosen button")
    assert page.run("return document.documentElement.scrollWidth") <= 340

    page.click(".moment button")
    page.in_sight(f"{CURRENT} mark")
    assert page.find("#viewer-scroll").get_property("scrollWidth") <= 340
    assert page.find("dialog > header").rect["height"] < 640 / 5


def test_a_small_undated_report_offers_no_control_that_does_nothing(open_report, tmp_path):
    reply = {"role": "assistant", "content": "Done."}
    page = open_report(save(tmp_path / "chat.jsonl", user(CALM[0]), reply, user(FAILED)))
    page.find(".measure", "All setbacks")
    assert not page.all("[type=radio], figure, .takeaways *, [name=project], #order:not([hidden])")


def test_the_page_for_sharing_works_without_words(open_report, sample):
    page = open_report(sample, "--no-words")
    page.find(".group", "15 times in 15 conversations")
    page.click(".moment button")
    page.find("dialog .chip", "Setback")
    assert not page.all(".verdict, .copy")
