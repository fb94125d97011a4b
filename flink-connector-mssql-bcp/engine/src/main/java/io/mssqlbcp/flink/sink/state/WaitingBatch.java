package io.mssqlbcp.flink.sink.state;

import io.mssqlbcp.flink.connection.TableName;
import io.mssqlbcp.flink.staging.WaitingRows;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * Rows that wait for a parent or a child.
 *
 * @param owner the id of the sink that they came through
 * @param terms null if a release stored them that recorded none, so that only their owner can load
 *     them
 */
public record WaitingBatch(UUID owner, Batch.Staged rows, @Nullable Terms terms) {
    /**
     * What someone else must know to load them.
     *
     * @param options as {@link RetryOptions} stores them
     * @param since when the oldest began to wait
     */
    public record Terms(@Nullable String options, Duration longestWait, Instant since) {}

    public static WaitingBatch of(WaitingRows.Entry entry) throws SQLException {
        byte[] bytes = entry.batch().array();
        WaitingBatch stored =
                entry.format() == 1
                        ? new WaitingBatch(
                                entry.listedUnder(),
                                (Batch.Staged) StateFormat.MESSAGE.stored(bytes),
                                null)
                        : StateFormat.WAITING.stored(bytes);
        // The table may have been renamed since.
        return stored.with(entry.target(), stored.rows.rowCount());
    }

    /** The same entry, for another table or with fewer rows in its heap. */
    public WaitingBatch with(TableName table, long rowCount) {
        return new WaitingBatch(
                owner, new Batch.Staged(table, rows.layout(), rowCount, rows.heap()), terms);
    }

    public void addTo(WaitingRows listed) throws SQLException {
        listed.add(rows.heap(), rows.table(), rows.rowCount(), StateFormat.WAITING.store(this));
    }
}
