package io.mssqlbcp.flink.source;

import io.mssqlbcp.flink.connection.ServerErrors;
import io.mssqlbcp.flink.connection.Session;
import io.mssqlbcp.flink.connection.TransientException;
import io.mssqlbcp.flink.source.query.KeyRange;
import io.mssqlbcp.flink.source.query.Query;
import java.io.IOException;
import java.sql.SQLDataException;
import java.sql.SQLException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.function.BooleanSupplier;
import org.apache.flink.connector.base.source.reader.RecordsBySplits;
import org.apache.flink.connector.base.source.reader.RecordsWithSplitIds;
import org.apache.flink.connector.base.source.reader.splitreader.SplitReader;
import org.apache.flink.connector.base.source.reader.splitreader.SplitsChange;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.data.RowData;
import org.jspecify.annotations.Nullable;

/** Reads splits, one after another, a bounded batch of rows at a time. */
final class Fetcher implements SplitReader<Fetcher.Fetched, Split> {
    private static final long BATCH_BYTES = 512 * 1024;

    /** A row and its key, which is empty if the scan keeps none. */
    record Fetched(RowData row, List<String> key) {}

    private final MssqlSource scan;
    private final Query query;
    private final Session session;
    private final BooleanSupplier closing;
    private final Queue<Split> splits = new ArrayDeque<>();

    private @Nullable Cursor cursor;

    /** The session is the reader's, and serves all the fetchers that it starts. */
    Fetcher(MssqlSource scan, Session session, BooleanSupplier closing) {
        this.scan = scan;
        this.query = scan.reading().query();
        this.session = session;
        this.closing = closing;
    }

    @Override
    public RecordsWithSplitIds<Fetched> fetch() throws IOException {
        try {
            return batchOf(splits.element());
        } catch (SQLException | ValidationException e) {
            if (closing.getAsBoolean()) {
                return new RecordsBySplits<>(Map.of(), Set.of());
            }
            throw scan.reading().failure(e, !mayPass(e));
        }
    }

    private boolean mayPass(Exception e) {
        return e instanceof SQLException server
                && !(server instanceof SQLDataException)
                && ServerErrors.classify(session.resetAfter(server)) instanceof TransientException;
    }

    private RecordsWithSplitIds<Fetched> batchOf(Split split) throws SQLException, IOException {
        Cursor rows = cursor;
        if (rows == null) {
            checkResumable(split);
            session.ensureConnected();

            rows = new Cursor(scan.reading(), query, session, split.range(), scan.keepsKeys());
            cursor = rows;
        }
        List<Fetched> batch = new ArrayList<>();
        long full = rows.bytesRead() + BATCH_BYTES;
        while (rows.bytesRead() < full) {
            RowData row = rows.next();
            if (row == null) {
                cursor = null;
                splits.remove();
                return new RecordsBySplits<>(
                        Map.of(split.splitId(), batch), Set.of(split.splitId()));
            }
            batch.add(new Fetched(row, rows.key()));
        }
        return new RecordsBySplits<>(Map.of(split.splitId(), batch), Set.of());
    }

    private void checkResumable(Split split) throws IOException {
        String reason;
        if (!split.resumable()) {
            reason =
                    query.key().isEmpty()
                            ? "it has no key to resume from"
                            : "its last key is unknown, since the job took no periodic checkpoints"
                                    + " or the key is not valid text";
        } else if (!split.range().equals(KeyRange.ALL) && !split.key().equals(scan.key())) {
            reason = "its key has changed since, from " + split.key();
        } else {
            return;
        }
        throw scan.reading()
                .failure(
                        "the scan was interrupted part-way, and "
                                + reason
                                + ". Reading on would lose or repeat rows. Run the job with"
                                + " 'execution.runtime-mode' = 'batch', which starts a failed scan"
                                + " over, or read a table that has a primary key.",
                        true);
    }

    @Override
    public void handleSplitsChanges(SplitsChange<Split> change) {
        splits.addAll(change.splits());
    }

    /** A fetch ends with its batch, or when the reader closes the session. */
    @Override
    public void wakeUp() {}

    @Override
    public void close() {}
}
