package io.mssqlbcp.flink.connection;

import io.mssqlbcp.flink.common.Lists;
import java.sql.SQLException;
import java.util.List;

/** A statement that should change one row, and shares a round trip with others. */
public record BatchedUpdate(String sql, List<?> parameters) {
    /** A request takes 2,100 parameters, and the confirmation of a load has twelve. */
    private static final int MAX_TOGETHER = 100;

    /** Returns whether each has changed one row. */
    public static boolean runTogether(Session session, List<BatchedUpdate> updates)
            throws SQLException {
        for (List<BatchedUpdate> some : Lists.chunks(updates, MAX_TOGETHER)) {
            List<Long> counts =
                    session.changeEach(
                            some.stream().map(BatchedUpdate::sql).toList(),
                            some.stream().flatMap(update -> update.parameters.stream()).toArray());
            if (counts.stream().anyMatch(count -> count != 1)) {
                return false;
            }
        }
        return true;
    }
}
