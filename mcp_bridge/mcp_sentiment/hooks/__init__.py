"""The prompt hooks of coding assistants."""
