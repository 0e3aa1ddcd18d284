"""Which words of a conversation are the person's, and when they were said."""
