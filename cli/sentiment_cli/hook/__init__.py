"""The command that a coding host runs for each event: `python -m sentiment_cli.hook RECEIPT`.

It runs before every prompt, so it imports as little as it can, and only when it needs to.
"""
