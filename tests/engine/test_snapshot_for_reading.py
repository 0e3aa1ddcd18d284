import random

from sentiment_engine import Config, Engine, Message, Signal
from sentiment_engine.snapshot import for_reading

TEXTS = (
    "still broken, this is the third time. wtf",
    "Please add a test for the parser.",
    "haha nice 😂",
    "I am so tired, it has been a long day",
    "urgent, production is down!",
    "ok",
)


class Length:
    name, dimension, weight = "length", "urgency", 0.5

    def observe(self, turn):
        return {"length": len(turn.prose) / 100}

    def signal(self, observed):
        return Signal(self.name, sum(w * each.get("length", 0) for w, each in observed), 1.0, ())


def test_it_reads_like_the_whole_snapshot_at_any_time_and_under_other_settings():
    plain = Engine()
    extended = plain.with_extractors([Length()])
    reweighted = Engine(Config(weights={"frustration": {"swearing": 0.1}}))
    chance = random.Random(0)
    for writer in (plain, extended):
        window, now = writer.window(), 1767225600000
        for _ in range(60):
            now += chance.choice([2_000, 60_000, 1_800_000])
            role = chance.choice(["user", "user", "assistant"])
            window.push(Message(role, chance.choice(TEXTS)), now)
            if chance.random() < 0.1:
                window.correct("tired", now)
            ours = window.snapshot()
            from_another_release = ours | {"alive": {"unknown_cue": 1.0}, "scoring": 0}
            for whole in (ours, from_another_release):
                for reader in (plain, extended, reweighted):
                    for later in (now, now + 600_000, now + 12_000_000):
                        expected = reader.window(whole).read(later)
                        assert reader.window(for_reading(whole)).read(later) == expected
        assert len(repr(for_reading(ours))) < len(repr(ours))
