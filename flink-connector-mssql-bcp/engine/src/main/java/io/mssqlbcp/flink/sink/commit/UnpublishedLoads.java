package io.mssqlbcp.flink.sink.commit;

import io.mssqlbcp.flink.sink.state.Load;
import java.util.List;
import java.util.Queue;
import java.util.UUID;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.apache.flink.metrics.MetricGroup;

/**
 * An operator's loads, and the age of the oldest. A collector has a load until its checkpoint
 * completes, and the committer from then on. The age goes on across restarts, as a load's id has
 * its time.
 */
final class UnpublishedLoads {
    private static final int TIME_ORDERED = 7;
    private static final int TIME_SHIFT = 16;

    private record Pending(long checkpointId, long madeMillis, long carriedBytes) {}

    /** Reporters read it from their own threads. */
    private final Queue<Pending> pending = new ConcurrentLinkedQueue<>();

    /** A UUID of version 7, which starts with the time. */
    static UUID newLoadId() {
        UUID random = UUID.randomUUID();
        return new UUID(
                System.currentTimeMillis() << TIME_SHIFT
                        | TIME_ORDERED << 12
                        | (random.getMostSignificantBits() & 0xFFF),
                random.getLeastSignificantBits());
    }

    void reportTo(MetricGroup metrics) {
        metrics.gauge("oldestUnpublishedLoadAgeMs", this::oldestAgeMillis);
    }

    private long oldestAgeMillis() {
        long now = System.currentTimeMillis();
        return now - pending.stream().mapToLong(Pending::madeMillis).reduce(now, Math::min);
    }

    /** {@code checkpointId} is the one whose completion publishes them. */
    void add(List<Load> loads, long checkpointId) {
        for (Load load : loads) {
            if (!load.isEmpty()) {
                pending.add(new Pending(checkpointId, madeMillis(load.id()), load.carriedBytes()));
            }
        }
    }

    /** An earlier release's id has no time. */
    private static long madeMillis(UUID id) {
        return id.version() == TIME_ORDERED
                ? id.getMostSignificantBits() >>> TIME_SHIFT
                : System.currentTimeMillis();
    }

    long carriedBytes() {
        return pending.stream().mapToLong(Pending::carriedBytes).sum();
    }

    int checkpoints() {
        return (int) pending.stream().mapToLong(Pending::checkpointId).distinct().count();
    }

    void removeUpTo(long checkpointId) {
        pending.removeIf(load -> load.checkpointId() <= checkpointId);
    }
}
