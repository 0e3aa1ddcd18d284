"""From cues to a state, a strategy and their reasons."""
