package io.mssqlbcp.flink.sink.commit;

import io.mssqlbcp.flink.sink.state.Load;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ConcurrentNavigableMap;
import java.util.concurrent.ConcurrentSkipListMap;
import org.apache.flink.metrics.MetricGroup;

/**
 * The age of an operator's oldest load. A collector has a load until its checkpoint completes, and
 * the committer from then on. The age goes on across restarts, as a load's id has its time.
 */
final class UnpublishedLoads {
    private static final int TIME_ORDERED = 7;
    private static final int TIME_SHIFT = 16;

    /**
     * When the first load of each checkpoint was made. Reporters read it from their own threads.
     */
    private final ConcurrentNavigableMap<Long, Long> made = new ConcurrentSkipListMap<>();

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
        metrics.gauge(
                "oldestUnpublishedLoadAgeMs",
                () -> {
                    Map.Entry<Long, Long> oldest = made.firstEntry();
                    return oldest == null
                            ? 0
                            : Math.max(0, System.currentTimeMillis() - oldest.getValue());
                });
    }

    void add(List<Load> loads) {
        for (Load load : loads) {
            if (!load.isEmpty()) {
                // An earlier release's id has no time.
                made.merge(
                        load.checkpointId(),
                        load.id().version() == TIME_ORDERED
                                ? load.id().getMostSignificantBits() >>> TIME_SHIFT
                                : System.currentTimeMillis(),
                        Math::min);
            }
        }
    }

    void removeUpTo(long checkpointId) {
        made.headMap(checkpointId, true).clear();
    }
}
