"""A bridge's side of Kafka: it writes records, and follows what the workers make of them."""
