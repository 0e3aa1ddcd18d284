"""A single-node Apache Kafka for one account on this machine."""
