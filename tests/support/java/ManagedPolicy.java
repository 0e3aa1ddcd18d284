import java.util.Map;
import java.util.Set;
import org.apache.kafka.common.errors.PolicyViolationException;
import org.apache.kafka.server.policy.AlterConfigPolicy;
import org.apache.kafka.server.policy.CreateTopicPolicy;

/** Refuses topic settings as managed services do. The start of a topic's name picks the service. */
public class ManagedPolicy implements CreateTopicPolicy, AlterConfigPolicy {
    private static final Set<String> FEW_SETTINGS = Set.of(
        "cleanup.policy", "compression.type", "max.message.bytes", "message.timestamp.type",
        "message.timestamp.difference.max.ms", "retention.bytes", "retention.ms");
    private static final Map<String, Long> FLOORS =
        Map.of("segment.ms", 660_000L, "max.compaction.lag.ms", 21_600_000L);

    private static void check(String topic, Map<String, String> settings) {
        settings.forEach((key, value) -> {
            if (topic.startsWith("few-") && !FEW_SETTINGS.contains(key)) {
                throw new PolicyViolationException("A setting is not supported.");
            }
            if (topic.startsWith("floors-") && key.equals("file.delete.delay.ms")) {
                throw new PolicyViolationException(key + " cannot be edited.");
            }
            if (topic.startsWith("floors-") && FLOORS.containsKey(key)
                    && Long.parseLong(value) < FLOORS.get(key)) {
                throw new PolicyViolationException(key + " must be at least " + FLOORS.get(key));
            }
            if (topic.startsWith("bounded-") && key.equals("retention.ms") && value.equals("-1")) {
                throw new PolicyViolationException("Retention must have a limit.");
            }
        });
    }

    @Override
    public void validate(CreateTopicPolicy.RequestMetadata request) {
        check(request.topic(), request.configs());
    }

    @Override
    public void validate(AlterConfigPolicy.RequestMetadata request) {
        check(request.resource().name(), request.configs());
    }

    @Override
    public void configure(Map<String, ?> configs) {}

    @Override
    public void close() {}
}
