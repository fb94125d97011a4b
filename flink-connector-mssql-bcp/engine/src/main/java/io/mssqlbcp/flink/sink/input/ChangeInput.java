package io.mssqlbcp.flink.sink.input;

import io.mssqlbcp.flink.ChangeRecord;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.jspecify.annotations.Nullable;

/**
 * Records that each name their table.
 *
 * @param untyped null if all of them have schemas
 * @param truncateRefusal why a truncate must stop the job; null if it has its place in the stream
 */
public record ChangeInput(
        @Nullable TextValues untyped, @Nullable String truncateRefusal, boolean fromOneSubtask)
        implements SinkInput<ChangeRecord> {
    public static ChangeInput of(
            DataStream<?> records, @Nullable TextValues untyped, @Nullable String truncateRefusal) {
        int subtasks =
                records.getParallelism() > 0
                        ? records.getParallelism()
                        : records.getExecutionEnvironment().getParallelism();
        return new ChangeInput(untyped, truncateRefusal, subtasks == 1);
    }
}
