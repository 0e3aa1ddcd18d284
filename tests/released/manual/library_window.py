from sentiment_engine import Engine, Message, explain

engine = Engine()
window = engine.window()
reading = window.push(Message(role="user", content="this is useless", timestamp=1767225600000))
assert reading.state.frustration > 0.7
assert reading.strategy.style == "concise"
print(explain(reading))

two_hours_on = window.read(1767225600000 + 7_200_000)
assert two_hours_on.strategy.style == "neutral"

restored = engine.window(window.snapshot())  # Plain JSON data, with no text in it.
assert restored.read() == window.read()
