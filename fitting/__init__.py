"""Fits the engine's shipped weights to labelled conversations."""
