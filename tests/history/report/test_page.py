"""The page, driven in real Chromium."""

import json
import re
import tomllib

import pytest
from playwright.sync_api import expect

from tests.history.report.sessions import Session
from tests.support.commands import sentiment

pytestmark = pytest.mark.integration

MARKUP = '</script></textarea><img src=x onerror="document.title=1"><!-- {{7*7}} &amp; \ud83d'


def download_marks(page, folder):
    with page.expect_download() as download:
        page.get_by_role("button", name="Download marks").click()
    download.value.save_as(path := folder / download.value.suggested_filename)
    return path


def test_search_and_filters_narrow_every_list(open_report, sample):
    page = open_report(sample)
    moments, conversations = page.locator(".moment"), page.locator(".conversation")
    expect(moments).to_have_count(10)
    page.locator("#moments-more").click()
    expect(moments).to_have_count(16)

    page.get_by_role("searchbox").fill("PNPM")
    expect(page.locator("#matches")).to_have_text("3 moments, 1 group, 3 conversations")
    expect(conversations).to_have_count(3)

    page.get_by_label("Kind of friction").select_option("interrupt")
    expect(page.locator("#moments-empty")).to_have_text("Nothing here matches the filters.")

    page.get_by_role("button", name="Clear filters").click()
    expect(moments).to_have_count(10)
    page.get_by_role("button", name="docs-site", exact=True).click()
    expect(page.locator("#matches")).to_contain_text("11 conversations")
    expect(page.locator("#moments-title")).to_be_in_viewport()


def test_each_kind_of_friction_has_its_own_charts(open_report, sample):
    page = open_report(sample)
    page.get_by_role("radio", name="Interrupts").check()
    expect(page.locator("figcaption h3:visible")).to_have_text("Interrupts, by week")


def test_a_moment_opens_at_its_words_and_a_peak_leads_back_to_them(open_report, sample):
    page = open_report(sample)
    moment = page.locator(".moment", has_text="Same missing row")
    expect(moment.locator("mark").first).to_contain_text("ask for")
    moment.get_by_role("button").click()

    current = page.locator(".turn[aria-current=true]")
    expect(current).to_contain_text("Same missing row")
    page.locator("#viewer .bar").last.click()
    expect(current).not_to_contain_text("Same missing row")
    page.locator("#viewer .bar.rough").click()
    expect(current).to_contain_text("Same missing row")
    expect(current).to_be_in_viewport()


def test_a_rule_is_copied_as_edited(open_report, sample):
    page = open_report(sample)
    group = page.locator(".group").first
    expect(group.get_by_role("textbox")).to_have_value("Always use pnpm, never npm.")
    group.get_by_role("textbox").fill("Always use pnpm.")
    group.get_by_role("button", name="Copy").click()

    expect(group.get_by_role("button", name="Copied")).to_be_visible()
    assert page.evaluate("navigator.clipboard.readText()") == "Always use pnpm."
    group.get_by_text("Where you said it").click()
    expect(group.locator(".sayings li")).to_have_count(3)


def test_marks_download_and_calibrate_the_readings(open_report, tmp_path):
    """For this person swearing is cheerful, and each such turn is misread."""
    for day in range(10):
        Session(f"s{day}", day).chats(f"what the fuck, add table {day}").save(tmp_path / "chats")
    page = open_report(tmp_path / "chats")
    page.locator("#readings-more").click()
    for verdict in page.locator("#readings .verdict").all():
        expect(verdict).to_contain_text("Read as frustrated")
        verdict.get_by_role("button", name="Wrong").click()
        verdict.get_by_role("button", name="calm").click()
    expect(page.locator("#marked")).to_have_text("10 marks: 0 right, 10 wrong.")

    marks = download_marks(page, tmp_path)

    assert "table" not in marks.read_text()
    calibration = tmp_path / "calibration.toml"
    sentiment("calibrate", marks, "--output", calibration)
    assert tomllib.loads(calibration.read_text())["engine"]["weights"]["frustration"]

    mistakes = sentiment("evaluate", marks, "--mistakes").stdout
    page.get_by_role("searchbox").fill(re.search(r"[0-9a-f]{12}-1", mistakes).group())
    page.keyboard.press("Enter")
    wrong = page.get_by_role("dialog").get_by_role("button", name="Wrong")
    expect(wrong).to_have_attribute("aria-pressed", "true")


def test_the_keyboard_does_everything(open_report, sample, tmp_path):
    page = open_report(sample)
    focused = page.locator(":focus")

    def tab_to(name, key="Tab"):
        for _ in range(40):
            page.keyboard.press(key)
            if page.evaluate("document.activeElement.textContent") == name:
                return page.keyboard.press("Enter")
        pytest.fail(f"{name} cannot be reached")

    page.keyboard.type("/rewrite")
    expect(page.locator(".moment")).to_have_count(1)
    tab_to("Open in the conversation")
    expect(focused).to_contain_text("Turn 2")
    tab_to("Wrong")
    tab_to("Right", "Shift+Tab")
    for _ in range(3):
        page.keyboard.press("Shift+Tab")
    page.keyboard.press("ArrowRight")
    expect(page.locator(".turn[aria-current=true]")).to_contain_text("Turn 3")
    page.keyboard.press("Escape")
    expect(focused).to_have_text("Open in the conversation")
    with page.expect_download() as download:
        tab_to("Download marks")

    [mark] = json.loads(download.value.path().read_text())["marks"]
    assert (mark["turn"], mark["mood"], mark["verdict"]) == (2, "frustrated", "right")


def test_transcript_text_stays_text(open_report, tmp_path):
    name = MARKUP.replace("/", "")
    for day in range(2):
        session = Session(f"<b>{day}", day, f"/w/{name}", name).says(f"Show {MARKUP}")
        session.answers(MARKUP).is_refused(
            MARKUP, f"😀😀 still broken!!\nNever print `{MARKUP[:-2]}`"
        )
        session.answers(f"Sorry. {MARKUP}").save(tmp_path / "chats")
    page = open_report(tmp_path / "chats")
    page.locator(".moment button").first.click()

    expect(page.get_by_role("dialog")).to_contain_text(f"Show {MARKUP[:-2]}")
    expect(page.locator("#viewer mark").first).to_have_text("still broken")
    expect(page.locator("img")).to_have_count(0)
    assert page.title().startswith("Where the assistant")


def test_the_page_is_not_allowed_a_request(open_report, sample):
    page = open_report(sample)
    address = page.evaluate("URL.createObjectURL(new Blob(['own data']))")
    assert (
        page.evaluate("address => fetch(address).then(() => 'sent', () => 'no')", address) == "no"
    )
    assert "default-src 'none'" in open_report.faults[0]
    open_report.faults.clear()


def test_nothing_overflows_a_phone(open_report, tmp_path):
    long = "x" * 300
    for day in (0, 30):
        session = Session(f"s{day}", day, f"/w/{day}{long}", long).says(long)
        session.is_refused(long, f"never {long[:150]}").answers().save(tmp_path / "chats")
    page = open_report(tmp_path / "chats")
    page.set_viewport_size({"width": 340, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") == 340
    page.locator(".moment button").first.click()
    assert page.locator("#viewer-scroll").evaluate("box => box.scrollWidth") <= 340


def test_a_long_conversation_opens_in_parts(open_report, tmp_path):
    session = Session("long").chats(*(f"Add step {step}." for step in range(1, 205)))
    page = open_report(session.is_refused("make", "Stop there.").save(tmp_path))
    page.locator(".moment button").click()
    expect(page.locator("#viewer .turn")).to_have_count(5)
    page.get_by_role("button", name="Earlier turns").click()
    expect(page.locator(".turn[aria-current=true]")).to_contain_text("Add step 200.")


def test_the_page_for_sharing_works_without_words(open_report, sample):
    page = open_report(sample, "--no-words")
    expect(page.locator(".group").first).to_contain_text("3 times in 3 conversations")
    page.locator(".moment button").first.click()
    expect(page.get_by_role("dialog")).to_contain_text("Frustrated")
    expect(page.locator(".verdict, textarea")).to_have_count(0)
