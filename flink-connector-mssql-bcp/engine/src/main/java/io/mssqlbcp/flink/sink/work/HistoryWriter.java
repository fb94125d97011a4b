package io.mssqlbcp.flink.sink.work;

import io.mssqlbcp.flink.connection.Sql;
import io.mssqlbcp.flink.connection.TransientException;
import io.mssqlbcp.flink.schema.ExactMatch;
import io.mssqlbcp.flink.types.SqlColumn;
import java.sql.SQLException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * Writes the {@link Moments} of some rows {@code w} to a history table. It runs no statement that
 * would meet no row, since triggers would fire.
 */
final class HistoryWriter {
    private final HistorySql rule;
    private final ChangeStatements changes;
    private final Target target;
    private final WorkTable work;
    private final String where;
    private final Moments moments;

    private boolean written;

    HistoryWriter(HistorySql rule, WorkTable work, String where, Moments moments) {
        this.rule = rule;
        this.changes = rule.changes;
        this.target = rule.target;
        this.work = work;
        this.where = where;
        this.moments = moments;
    }

    boolean hasWritten() {
        return written;
    }

    /** Versions are closed before others are opened, for a unique index on the current ones. */
    void write() throws SQLException {
        Moments.Counts counts = moments.counts();
        if (counts.closing() > 0 && closeStored() < counts.closing()) {
            throw new TransientException(
                    "Another session has changed the history of some of the load's keys.");
        }
        if (counts.continuing() > 0) {
            endContinued(
                    "",
                    "r.flink_bcp_kept_to IS NULL AND r.flink_bcp_until IS NOT NULL AND "
                            + rule.openEnd.isOpen("t."));
        }
        if (counts.reopening() > 0) {
            endContinued(
                    rule.sql(
                            " JOIN {work} AS w ON w.flink_bcp_row = r.flink_bcp_write",
                            work.name()),
                    rule.sql(
                            """
                            t.{validFrom} = r.flink_bcp_kept_from AND t.{validTo} = r.flink_bcp_kept_to \
                            AND (r.flink_bcp_until IS NULL OR r.flink_bcp_until <> r.flink_bcp_kept_to) \
                            AND {sameValues}\
                            """));
        }
        if (counts.beginning() > 0) {
            insert(
                    "r.flink_bcp_time",
                    "r.flink_bcp_until",
                    rule.sql(
                            "({runs}) AS r JOIN {work} AS w ON w.flink_bcp_row = r.flink_bcp_write"
                                    + " WHERE r.flink_bcp_run > 0",
                            moments.runs(),
                            work.name()));
        }
        long overtaken = counts.changes() > counts.moments() ? insertOvertaken() : 0;
        long idle =
                counts.changes()
                        - counts.inserted()
                        - counts.updated()
                        - counts.deleted()
                        - overtaken;
        long overwriting = Math.min(idle, overwriteColumns());
        if (rule.timed) {
            leaveMarks();
        }
        target.tally().add(Step.INSERT, counts.inserted());
        target.tally().add(Step.UPDATE, counts.updated() + overtaken + overwriting);
        target.tally().add(Step.DELETE, counts.deleted());
        target.tally().addUnchanged(() -> idle - overwriting);
    }

    private long write(String statement) throws SQLException {
        long changed = target.session().change(statement);
        written |= changed > 0;
        return changed;
    }

    /** The values of a version that ends at {@code until}, or is current if that is NULL. */
    private Map<String, String> ending(String until) {
        Map<String, String> values = new LinkedHashMap<>();
        values.put(
                rule.history.validTo(),
                rule.history.openEnd() == null
                        ? until
                        : rule.sql(
                                "COALESCE(CAST({until} AS {endType}), {openEnd})",
                                until,
                                rule.endColumn(Moments.UNTIL).type(),
                                rule.openEnd.value()));
        if (rule.history.current() != null) {
            values.put(rule.history.current(), "CASE WHEN " + until + " IS NULL THEN 1 ELSE 0 END");
        }
        return values;
    }

    private long closeStored() throws SQLException {
        return write(
                ChangeStatements.update(
                        ending("m.flink_bcp_time"),
                        rule.sql(
                                """
                                 FROM {target} AS t JOIN {moments} AS m ON {sameKey t m} WHERE {closesStored} \
                                AND ({isOpen} OR t.{validTo} > m.flink_bcp_time)\
                                """,
                                moments.table(),
                                Moments.closesStored())));
    }

    private void endContinued(String joins, String isContinued) throws SQLException {
        String from =
                changes.sql(
                        """
                         FROM {target} AS t JOIN ({runs}) AS r ON {sameKey t r}{joins} \
                        WHERE r.flink_bcp_run = 0 AND {isContinued}\
                        """,
                        moments.runs(),
                        joins,
                        isContinued);
        if (target.session().hasRows(from)) {
            write(ChangeStatements.update(ending("r.flink_bcp_until"), from));
        }
    }

    private long insert(String since, String until, String from) throws SQLException {
        Map<String, String> values = changes.values(Map.of());
        values.put(rule.history.validFrom(), since);
        values.putAll(ending(until));
        return write(changes.insert(values, from));
    }

    /**
     * A write that another of the same time follows is kept as a version of no length, unless one
     * with its values touches that time.
     */
    private long insertOvertaken() throws SQLException {
        String from =
                rule.sql(
                        """
                        {work} AS w JOIN {moments} AS m ON {sameKey m w} AND m.flink_bcp_time = w.flink_bcp_time
                        WHERE {where} AND w.flink_bcp_deleted = 0 AND w.flink_bcp_row < m.flink_bcp_write
                        AND NOT EXISTS (SELECT 1 FROM {target} AS t WHERE {sameKey t w} AND t.{validFrom} <= w.flink_bcp_time AND ({isOpen} OR t.{validTo} >= w.flink_bcp_time) AND {sameValues})
                        AND NOT {hasEqualBefore}\
                        """,
                        work.name(),
                        moments.table(),
                        where,
                        work.has(
                                "w",
                                rule.sql(
                                        "x.{state} IN ({INSERT}) AND x.flink_bcp_time ="
                                            + " w.flink_bcp_time AND x.flink_bcp_deleted = 0 AND"
                                            + " x.flink_bcp_row < w.flink_bcp_row AND"
                                            + " {sameContent}",
                                        ExactMatch.of("x", "w", rule.tracked()))));
        return target.session().hasRows(" FROM " + from)
                ? insert("w.flink_bcp_time", "w.flink_bcp_time", from)
                : 0;
    }

    /** Gives all of a key's versions the type 1 values of its newest write. */
    private long overwriteColumns() throws SQLException {
        List<SqlColumn> columns = rule.overwritten();
        if (columns.isEmpty()) {
            return 0;
        }
        String from =
                work.sql(
                        """
                         FROM {target} AS t JOIN {work} AS w ON {sameKey t w} \
                        WHERE w.flink_bcp_row IN (SELECT MAX(flink_bcp_write) FROM {moments} \
                        GROUP BY {key}){differs}\
                        """,
                        moments.table(),
                        ChangeStatements.hasVector(columns)
                                ? ""
                                : " AND " + Sql.isNotTrue(ExactMatch.of("t", "w", columns)));
        Map<String, String> values = changes.values(Map.of());
        values.keySet().retainAll(SqlColumn.names(columns));
        return target.session().hasRows(from) ? write(ChangeStatements.update(values, from)) : 0;
    }

    /**
     * A key's last moment is its new horizon. The table shows that only if a version began then, or
     * a delete with its own time ended one.
     */
    private void leaveMarks() throws SQLException {
        String moved =
                rule.sql(
                        " FROM {moments} AS w WHERE w.flink_bcp_last = 1 AND NOT (w.flink_bcp_known"
                                + " = 1 AND w.flink_bcp_same = 1 AND w.flink_bcp_deletes = 0 AND"
                                + " w.flink_bcp_kept_to IS NULL)",
                        moments.table());
        rule.marks().remove(moved);
        String hidden =
                moved
                        + " AND (w.flink_bcp_same = 1 OR (w.flink_bcp_deletes = 1 AND"
                        + " (w.flink_bcp_write IS NOT NULL OR w.flink_bcp_was_live = 0))) AND ";
        String hasVersions = rule.sql("EXISTS (SELECT 1 FROM {target} AS t WHERE {sameKey t w})");
        rule.marks().add(hidden + hasVersions, "w.flink_bcp_time", false);
        if (moments.counts().moments() > moments.counts().beginning()) {
            rule.marks().add(hidden + "NOT " + hasVersions, "w.flink_bcp_time", true);
        }
    }
}
