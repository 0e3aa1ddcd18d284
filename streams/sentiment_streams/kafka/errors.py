"""The errors that stop start-up."""


class KafkaSetupError(Exception):
    """Kafka cannot be started or used as it is set up. The message names the fix."""


class KafkaUnreachable(KafkaSetupError):
    """No broker answered. Unlike the other set-up errors, this may pass by itself."""
