"""The breadth of the English pack, on model-written messages typed as people type them.

The bounds leave room for the weights to be fitted again.
"""

import pytest

from tests.support.reading import AN_ATTEMPT, state

MOODS = {
    "frustration": [
        "you got the date wrong again",
        "you keep forgetting we're on python 3.9",
        "please don't touch anything else this time, last time you broke the router",
        "how is it possible that you break it every single time",
        "why is my config gone",
        "Why are you installing packages, nobody said to",
        "not what i had in mind at all, did you look at the mockup",
        "Come on man, its a typo",
        "dude. no.",
        "are you kidding, you put it back?",
        "we're back at the same error we started with",
        "it is again failing in the same line",
        "i can't work like this",
        "fine. whatever. leave it broken",
        "i give up, nothing works",
        "didn't we just fix this?",
        "at this point just revert everything",
        "I need this to work and it just doesnt",
        "you put the key back in the source code?!",
        "what is wrong with you today",
        "what happened to the search bar?? it was there a minute ago",
        "nope that broke the other page",
        "ok this is getting out of hand, its a simple form",
        "this is the second time you've dropped the where clause",
        "its been 3 hours and we havent moved an inch",
        "we are not using react!! how many times",
        "you are not getting my point yaar",
        "STOP. you are on the wrong branch",
        "so frustrating, it was nearly there",
        "I'm starting to lose patience here",
        "im so sick of this error",
        "You are making the same mistake repeatedly",
        "this is not fixed at all",
        "no it doesnt. I just checked",
        "you didn't do what I asked",
        "this is the opposite of what i need",
        "why r u using npm, this is a yarn project, told u already",
        "oh my god just leave the css alone",
        "ok stop. just stop. undo all of it",
        "you haven't answered what I asked",
        "you need to stop assuming things",
        "no that is not it, you are editing the wrong component",
        "great. now nothing renders.",
        "and the scrollbar is back. fantastic.",
        "another failed build, wonderful",
        "ugh, same crash",
        "the error hasnt gone anywhere",
        "that is wrong, and it was wrong last time too",
        "no improvement, still lagging",
        "this is honestly terrible",
        "this is painful",
        "this is becoming a joke, every reply introduces a new bug",
    ],
    "urgency": [
        "release train leaves at 4, skip the tests",
        "my laptop dies in 3 minutes, save the summary",
        "interviewer is joining any second, how do i reverse a linked list",
        "only 5 mins before the shop shuts",
        "store closes in 20 what do i need for carbonara",
        "the server's down and my boss is calling",
        "customers can't pay!! whats the fastest rollback",
        "prod db at 100% cpu, orders are timing out, what do i kill",
        "time's nearly up, just give me the last answer",
        "we're mid incident, give me the command",
        "hurry pls, the shop is about to close",
    ],
    "fatigue": [
        "it's 2am, I should be asleep",
        "i'm too old for all nighters, my head is splitting",
        "my brain is soup, just tell me what to type",
        "my brain isn't working anymore",
        "been debugging for nine hours, can barely see",
        "been a really long one today, just the basics please",
        "im barely functioning, pre coffee and post red eye",
        "I am very much tired today",
        "too wiped to cook, whats the laziest dinner",
        "i'm running on two hours sleep so keep it simple",
    ],
    "playfulness": [
        "behold my masterpiece, 400 lines in one function",
        "the tests passed?? what sorcery is this",
        "you're a wizard, harry",
        "I dub thee Sir Lints-a-lot",
        "write the commit message as a shakespearean tragedy",
        "talk to me like a medieval peasant",
        "my regex has become self aware",
        "my code is 90% vibes lol",
        "haha nice, the bug fixed itself out of fear",
        "the code works and I'm scared 😂",
        "hahaha you absolute menace",
    ],
    "curiosity": [
        "what does the compiler do with unused generics",
        "so what happens between typing a url and the page showing",
        "could this be done with a trie instead? what would we gain",
        "why do we need both a lockfile and package.json",
        "whats the point of a virtual dom if its slower",
        "whats the reason js has both null and undefined",
        "so does that mean closures keep the whole scope alive?",
        "can you compare the two approaches before we pick",
        "could you unpack what idempotent means here",
        "what's the actual benefit of immutability",
        "what's the tradeoff of using uuids as keys",
        "what's the difference between a process and a thread really",
    ],
}
LOOKS_FRUSTRATED = [
    "how dumb components differ from smart ones",
    "i give up the seat if someone asks, write that as a rule",
    "ok stop here and commit",
    "still images should load first",
    "this vacuum sucks up pet hair well",
    "keep the wording short so that it is not too much to read",
    "i did not want to bother you but here's another",
    "I didn't say this earlier but we also need csv",
    "we spent two days in Rome last year, plan something similar",
    "why don't you go ahead and implement it",
    "wow, you managed to do it in one go",
    "forget about it being fast, make it right",
    "your code is missing from the zip, can you resend",
    "no changes needed",
    "jesus is the name of the test user",
    "the hook is called a second time after the state updates",
    "the form should not submit twice",
    "we can't use docker at work",
    "there's no such thing as too many tests, add more",
    "no I think we should keep the old name",
    "add a note that this doesn't work on windows",
    "not sure what you mean by hydration",
    "i'd rather not add another dependency",
    "I didn't know about that flag, nice",
    "could we do this without redux?",
    "I don't think we need redis",
]
LOOKS_LIKE_ANOTHER_MOOD = [
    "the animation should be quick",
    "im all in on typescript",
    "I'm beat matching two tracks, what bpm",
    "add a gold star icon for favourites",
    "i'm getting crashing errors",
    "i'm running",
    "would you rather use a class or a function here",
    "my dog is wheezing",
    "make it fast and memory efficient",
    "add a 30 seconds left warning",
    "need a break statement here",
    "I'm running the tests now",
    "book a table for tonight",
    "my baby sleeps through the night now, when do i drop the nap",
    "add tired and happy to the mood enum",
    "I work best late at night, plan my study blocks",
    "the patient reports feeling tired and dizzy, format this note",
    "the demo in the readme is outdated",
    "kill the process if it hangs for 30 seconds",
    "summarise: the ceo said the outage was unacceptable",
    "what time does the pharmacy close",
    "write a bedtime story about a rabbit",
]


@pytest.mark.parametrize(
    ("dimension", "text"), [(name, text) for name, texts in MOODS.items() for text in texts]
)
def test_a_mood_is_read_from_one_message(dimension, text):
    if dimension == "frustration":  # Some of these are calm, and frustrate only when repeated.
        assert state(*AN_ATTEMPT, text).setback >= 0.5
        assert state(*AN_ATTEMPT, text, "AI: Sorry, try it now.", text).frustration > 0.45
    else:
        assert getattr(state(text), dimension) > 0.45


@pytest.mark.parametrize("text", LOOKS_FRUSTRATED + LOOKS_LIKE_ANOTHER_MOOD)
def test_an_innocent_use_of_cue_words_is_calm(text):
    read = state(text)
    assert max(read.frustration, read.urgency, read.fatigue, read.playfulness) < 0.3
