from sentiment_engine import Engine, Message, Scores


def only_insults(signals, cues):
    return Scores(frustration=cues.get("insult", 0.0))


engine = Engine(scorer=only_insults)
assert engine.analyze([Message("user", "this is useless")]).strategy.style == "neutral"
