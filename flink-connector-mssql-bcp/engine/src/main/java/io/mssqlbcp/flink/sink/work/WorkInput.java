package io.mssqlbcp.flink.sink.work;

import static io.mssqlbcp.flink.sink.work.RuleSql.ORDER;

import io.mssqlbcp.flink.bcp.Layout;
import io.mssqlbcp.flink.connection.Sql;
import io.mssqlbcp.flink.connection.TableName;
import io.mssqlbcp.flink.schema.ExactMatch;
import io.mssqlbcp.flink.staging.StagedRows;
import io.mssqlbcp.flink.types.SqlColumn;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;

/**
 * The changes that a work table was filled from. The work table has only the best of each key. If
 * that one is refused or must wait, the next best comes in, so that the key ends up as its other
 * changes would leave it.
 *
 * @param count how many changes there are
 * @param among a condition on the changes {@code c} that are this work table's
 * @param deletesAreLeftOut whether soft deletes are left to another work table
 */
record WorkInput(
        WorkTable work, StagedRows rows, long count, String among, boolean deletesAreLeftOut) {
    private static final String WAITS = WorkSql.of("x.{state} IN ({WAITING}, {WAITING_DELETE})");

    boolean takesDeletes() {
        return !deletesAreLeftOut;
    }

    private WorkQueries queries() {
        return new WorkQueries(work.rule(), work.lastNumber());
    }

    /** A query for the best change of each key. */
    String best(boolean tellSpellings) {
        return queries().keyedRows(this, among, tellSpellings);
    }

    /** A query for the next best change of each key that has none in force. */
    String next() {
        return queries().keyedRows(this, isCandidate(), false);
    }

    /**
     * Like {@link #next}, but for all of the next best in a row that are writes {@code w} and meet
     * a condition.
     */
    String nextWhile(String condition, RowState state) {
        return queries().leadingWrites(this, isCandidate(), condition, state);
    }

    private String isCandidate() {
        String blocked = work.sql("x.{state} IN ({REFUSED}, {WAITING}, {WAITING_DELETE})");
        String inForce =
                work.sql("NOT x.{state} IN ({REFUSED}, {REJECTED}, {WAITING}, {WAITING_DELETE})");
        return String.join(
                        " AND ",
                        among,
                        work.has("c", blocked),
                        "NOT " + work.has("c", inForce),
                        isUntried())
                + isFollower().map(" AND NOT "::concat).orElse("");
    }

    private String isUntried() {
        return "NOT " + work.has("c", "x.%s = c.%s".formatted(WorkTable.ORIGIN, ORDER));
    }

    private Optional<String> isFollower() {
        return work.rule().waitsBehind().map(behind -> work.has("c", WAITS + " AND " + behind));
    }

    /**
     * A query for the changes that must wait with another of their key, with the columns of an
     * ordered layout.
     */
    Optional<String> followers() {
        return isFollower()
                .map(
                        follows ->
                                work.sql(
                                        """
                                        SELECT {values}, {order}, {deleted} FROM ({rows}) AS c WHERE c.{order} <> {noOrigin} \
                                        AND {follows} AND {isUntried}\
                                        """,
                                        Sql.names("c.", rows.layout().values()),
                                        rows.query(),
                                        follows,
                                        isUntried()));
    }

    /**
     * The condition that the key of work row {@code alias} has a write with other values in these
     * columns.
     */
    String hasOtherWrite(String alias, List<SqlColumn> columns) {
        return WorkSql.of(
                """
                EXISTS (SELECT 1 FROM ({rows}) AS c WHERE {sameKey} AND c.{deleted} = 0 AND CASE \
                WHEN {sameValues} THEN 1 ELSE 0 END = 0)\
                """,
                rows.query(),
                work.changes().sameKey("c", alias),
                ExactMatch.of("c", alias, columns));
    }

    /**
     * A table of the stored keys that are deleted, and then written again under the same spelling.
     */
    Optional<TableName> createdAgain() throws SQLException {
        ChangeStatements changes = work.changes();
        String isLaterWrite =
                work.sql(
                        "{isWrite} AND x.{origin} > c.{order} AND {sameText}",
                        WorkTable.isWrite("x"),
                        ExactMatch.of("x", "c", changes.textKey()));
        String query =
                work.sql(
                        """
                        SELECT {key c}, MAX(c.{order}) FROM ({rows}) AS c JOIN {stored} AS t ON {sameKey c t} \
                        WHERE c.{deleted} = 1 AND c.{order} <> {noOrigin} AND {wouldDelete} AND {writtenLater} \
                        GROUP BY {key c}\
                        """,
                        rows.query(),
                        work.rule().wouldDelete(rows),
                        work.has("c", isLaterWrite));
        ScratchTables.Filled keys =
                work.target().scratch().fill(changes.keyWith(Layout.ORDER), query);
        return keys.rows() > 0 ? Optional.of(keys.table()) : Optional.empty();
    }
}
