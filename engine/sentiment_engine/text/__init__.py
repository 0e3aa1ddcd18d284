"""From a message to the person's own words, and from those to tokens."""
