"""Connects assistants to the service, and checks that they still are."""
