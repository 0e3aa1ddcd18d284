"""What the command hook does with each event of a coding host.

It runs before every prompt, so it imports as little as it can, and only when it needs to. That
rules out pathlib, and all of the engine but its lightest modules.
"""
