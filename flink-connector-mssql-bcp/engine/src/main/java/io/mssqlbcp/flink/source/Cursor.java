package io.mssqlbcp.flink.source;

import io.mssqlbcp.flink.connection.Session;
import io.mssqlbcp.flink.source.query.KeyRange;
import io.mssqlbcp.flink.source.query.Query;
import io.mssqlbcp.flink.source.query.Select;
import io.mssqlbcp.flink.types.ResultRows;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import org.apache.flink.table.data.RowData;
import org.jspecify.annotations.Nullable;

/** A running query's rows, one at a time. To leave it before its end, disconnect its session. */
final class Cursor {
    private final Query query;
    private final Query.Result result;
    private final ResultRows rows;

    Cursor(Reading reading, Query query, Session session, KeyRange range, boolean ordered)
            throws SQLException {
        this.query = query;
        this.result = query.open(session, range, ordered);
        this.rows =
                new ResultRows(
                        result.columns(),
                        result.positions(),
                        reading.rowType(),
                        reading.zone(),
                        reading.guard());
    }

    /** Null at the end. */
    @Nullable RowData next() throws SQLException {
        if (result.rows().next()) {
            return rows.read(result.rows());
        }
        try (Statement statement = result.rows().getStatement()) {
            // A batch may fail after its first result, which only those who read on are told.
            Session.readOn(statement, statement.getMoreResults(), Session::skip);
        }
        return null;
    }

    /** The last row's key; empty unless the rows are ordered by one. */
    List<String> key() throws SQLException {
        return result.keyPositions().isEmpty()
                ? List.of()
                : Select.keyIn(result.rows(), query.key(), result.keyPositions());
    }

    /** About how much memory the rows so far have taken. */
    long bytesRead() {
        return rows.bytesRead();
    }
}
