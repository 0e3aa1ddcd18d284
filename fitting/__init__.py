"""Fits the engine's shipped weights to labelled conversations, and measures its accuracy."""
