"""The language packs, and how their phrases are found in tokens."""
