"""Ways of showing a mood that are easy to miss, and innocent sentences that look like them."""

import pytest

from sentiment_engine import Engine
from sentiment_engine.lexicon import pack_files
from sentiment_engine.lexicon.cues import EXTRACTOR_OF, HEATED, MOMENTARY
from tests.support.reading import AN_ATTEMPT, chat, read, rows, sentences, state

# Each line is the cause, and what the person says after an attempt.
FRUSTRATED = """
still_failing so we are back to the first error
still_failing the totals are missing again
still_failing 502 again
still_failing we're on attempt four and the list is empty like before
still_failing on retombe sur la même erreur
still_failing le menu ne s'ouvre toujours pas
still_failing 改了半天按钮还是没反应
still_failing 怎么又回到之前的错误了
not_heard wasn't that clear?
not_heard did I not say to keep the old columns
not_heard ce n'était pas clair ?
not_heard 我说得还不够清楚吗
unasked_change who asked for a cookie banner
unasked_change did you just overwrite my config?
unasked_change why did you rename the routes, I didn't ask for that
unasked_change pourquoi tu as supprimé mes commentaires ?
unasked_change 谁让你删我的注释的
unasked_change ¿quién te pidió que cambiaras el menú?
unasked_change wer hat dir gesagt, dass du das löschen sollst
wants_human put me through to an agent
wants_human I'd like to talk to a real person
wants_human je veux parler à un conseiller
wants_human 给我转人工
wants_human quiero hablar con una persona
wants_human позовите оператора
other leave it, I'll do the rest by hand
other I'll take it from here
other you billed me twice, refund me or I leave
other gee, thanks a lot for trashing my branch
other laisse tomber, je vais le faire tout seul
other 算了，我自己来吧
"""
CALM = """
topic list the purchases that I made while angry
topic how do I calm down a frustrated customer
topic give the dropdown an ASAP option
topic rename the urgent column
topic put useless and wtf on the list of banned words
someone_else my neighbour is a moron, write him a friendly note
someone_else my manager is driving me crazy, help me plan a transfer
someone_else my brother keeps taking my charger and I am so annoyed, what do I say
someone_else Priya's brother is such an idiot, what should she say to him
someone_else mon propriétaire est un imbécile, écris un message poli
everyday we agreed that dates are stored in UTC
everyday we need to bump the version now
everyday I just did a rebuild, look again?
everyday why the hell not, ship it
everyday I'll write the docs myself later
everyday do we still need the shim?
masked the site is down for maintenance until six
masked prod is down on purpose while we migrate
masked 别着急，慢慢看
masked 这道题很困难
masked 给订单加一个加急选项
command pip install wtf
command run npx fuck-this-config and send me the output
command git checkout -b damn-stupid-bug
command yarn add left-pad shit-happens idiot.js, then build
command wire up Flask-WTF for the signup form
"""
MILD = """
en That's a bit annoying
en it's a little frustrating
en I'm slightly annoyed
en kinda irritating
en that is kind of stupid
fr c'est un peu agaçant
es es un poco frustrante
de das ist etwas ärgerlich
it è un po' frustrante
pt é um pouco irritante
ru это немного раздражает
uk це трохи дратує
zh 有点烦
ja ちょっとイライラする
"""
DISTRESSED = """
en there is too much going on and I can't cope
en my father passed away on Monday and I have to write to everyone lol
en I'm really scared, they found something on the scan
fr je suis complètement dépassée, je n'y arrive plus
zh 我真的撑不下去了
es estoy desesperada y no puedo dejar de llorar
"""


def last_cues(*turns):
    window = Engine().window()
    for message in chat(*turns):
        window.push(message)
    return window.last_cues()


@pytest.mark.parametrize(("cause", "text"), rows(FRUSTRATED))
def test_a_complaint_after_an_attempt_is_read_with_its_cause(cause, text):
    assert state(*AN_ATTEMPT, text).cause == cause


@pytest.mark.parametrize("text", ["no, the other page", "no. the footer"])
def test_a_curt_reaction_to_an_attempt_raises_frustration_but_starts_nothing(text):
    reading = read(*AN_ATTEMPT, text)
    assert reading.state.frustration > 2 * state(*AN_ATTEMPT, "the other page").frustration
    assert reading.strategy.style == "neutral"


@pytest.mark.parametrize("text", sentences(MILD))
def test_a_mild_remark_starts_no_style(text):
    assert read(*AN_ATTEMPT, text).strategy.style == "neutral"


@pytest.mark.parametrize("text", ["that's really annoying", "c'est vraiment agaçant", "太烦了"])
def test_the_same_remark_with_heat_does(text):
    assert read(*AN_ATTEMPT, text).strategy.mood == "frustrated"


@pytest.mark.parametrize(
    "text", ["what was the name I told you about?", "can you answer the question on page two?"]
)
def test_a_calm_mention_of_what_was_said_is_not_having_to_say_it_again(text):
    assert read(*AN_ATTEMPT, text).strategy.mood != "frustrated"


@pytest.mark.parametrize("text", ["love that it deleted my draft 🙃", "great, lovely, thanks 🙃"])
def test_an_upside_down_face_is_irony_and_gets_no_joke_in_reply(text):
    assert read(*AN_ATTEMPT, text).strategy.style != "matched"


def test_softened_words_still_tell_of_a_flaw_or_of_tiredness():
    assert state(*AN_ATTEMPT, "the header is a bit misaligned").setback >= 0.5
    assert read("I'm a little tired").strategy.mood == "tired"


def test_no_may_only_answer_a_question():
    answer = state("the map is grey", "AI: Any warnings?", "nope, nothing. no warnings")
    assert answer.frustration < 0.5


@pytest.mark.parametrize("text", sentences(CALM))
def test_a_lookalike_gets_no_hint(text):
    reading = read(text)
    assert reading.hint == ""
    assert max(reading.state.frustration, reading.state.urgency, reading.state.fatigue) < 0.3


@pytest.mark.parametrize(
    "text",
    [
        "my boss is waiting and you broke the export again, this is useless",
        "npm install is still broken, are you kidding me",
        "git push fails again, wtf",
    ],
)
def test_a_third_party_or_a_command_hides_no_anger_at_the_assistant(text):
    assert read(text).strategy.mood == "frustrated"


@pytest.mark.parametrize("text", sentences(DISTRESSED))
def test_distress_is_answered_gently_and_never_playfully(text):
    strategy = read("haha good one", text).strategy
    assert (strategy.style, strategy.mood) == ("gentle", "distressed")


@pytest.mark.parametrize("text", ["the layoffs made the news", "we diagnosed the leak on Friday"])
def test_sad_words_that_are_not_the_persons_own_trouble_are_no_distress(text):
    assert read(text).strategy.mood is None


@pytest.mark.parametrize(
    "text",
    ["still not working", "I already told you", "that is not what I asked", "that did nothing"],
)
def test_one_phrase_counts_as_its_kind_and_as_curt_at_most(text):
    raising = Engine().weights["frustration"]
    counted = {kind for kind in last_cues(text) if raising.get(kind, 0) > 0}
    assert len(counted - MOMENTARY - {"curt_complaint"}) == 1


@pytest.mark.parametrize("kind", sorted(HEATED))
def test_no_example_of_a_heated_kind_counts_as_three_cues(kind):
    raising = Engine().weights["frustration"]
    for text in pack_files.read_pack("en")["cues"][kind]["examples"]:
        assert sum(raising.get(cue, 0) > 0 for cue in last_cues(text).keys() - MOMENTARY) < 3, text


def test_heat_is_remembered_from_the_next_message_on():
    assert "simmering" not in last_cues("you broke it")
    assert "simmering" in last_cues("you broke it", "the header too")


@pytest.mark.parametrize(
    ("text", "corrects"),
    [
        ("no, use the other port", True),
        ("who asked you to rename it", True),
        ("read the question again", True),
        ("as I mentioned, we are on Debian", False),
        ("now add the footer", False),
        ("write a guide for new staff that covers backups and says how to restore one", False),
    ],
)
def test_a_correction_is_told_from_a_next_step(text, corrects):
    assert (state(*AN_ATTEMPT, text).setback >= 0.5) == corrects


def test_everyday_wording_leans_a_score_and_can_be_cited_but_is_not_kept():
    text = "what does it do if they are both set, or who would know"
    engine = Engine()
    window = engine.window()
    window.push(*chat(text))
    cited = [mark for mark in engine.marks(text) if mark.kind == "curious_wording"]
    assert 0 < window.last_cues()["curious_wording"] < 1
    assert cited
    assert all(text[mark.start : mark.end] in mark.phrase for mark in cited)
    assert window.last_cues().keys() <= EXTRACTOR_OF.keys()
