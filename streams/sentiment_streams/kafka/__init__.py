"""Everything that speaks to Apache Kafka."""
