package io.mssqlbcp.flink.sink.work;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import io.mssqlbcp.flink.connection.Session;
import io.mssqlbcp.flink.connection.Sql;
import io.mssqlbcp.flink.connection.TableName;
import io.mssqlbcp.flink.schema.ExactMatch;
import io.mssqlbcp.flink.staging.StagedRows;
import io.mssqlbcp.flink.types.SqlColumn;
import io.mssqlbcp.flink.types.SqlType;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What some changes of history amount to, with a row for each key and time. Of the changes at one
 * time, the last write gives the values, and a delete after it ends the key.
 *
 * <p>A delete often has no time, or only that of the row which it removes. Its end is then
 * <em>provisional</em>: the load's time, until the key's next change brings it forward.
 */
final class Moments {
    /** From 1, among those of its key. */
    static final String PLACE = "flink_bcp_place";

    /** The number of the last write in the work table; NULL if there are only deletes. */
    static final String WRITE = "flink_bcp_write";

    /** 1 if the last change is a delete. */
    static final String DELETES = "flink_bcp_deletes";

    /** 1 if its time is the key's horizon, so that it may repeat what is stored. */
    static final String KNOWN = "flink_bcp_known";

    /** 1 if the key had a current version before it. */
    static final String WAS_LIVE = "flink_bcp_was_live";

    /** 1 if the version before it goes on. */
    static final String SAME = "flink_bcp_same";

    /** When the next moment or its own delete ends it; NULL if neither does. */
    static final String UNTIL = "flink_bcp_until";

    /** 1 for the last of its key. */
    static final String LAST = "flink_bcp_last";

    /** The times of the closed version that goes on, if it is a closed one. */
    static final String KEPT_FROM = "flink_bcp_kept_from";

    static final String KEPT_TO = "flink_bcp_kept_to";

    private static final String CHANGES = "flink_bcp_changes";

    /** How many moments have each effect. {@code closing} ones end a stored version. */
    record Counts(
            long changes,
            long moments,
            long inserted,
            long updated,
            long deleted,
            long closing,
            long beginning,
            long continuing,
            long reopening,
            long touching) {}

    private final HistorySql rule;
    private final Horizons horizons;
    private @Nullable TableName table;
    private @Nullable Counts counts;

    /** Whether some key has several changes. Without any, the queries need not sort. */
    private boolean chained;

    Moments(HistorySql rule, Horizons horizons) {
        this.rule = rule;
        this.horizons = horizons;
    }

    TableName table() {
        return requireNonNull(table);
    }

    Counts counts() {
        return requireNonNull(counts);
    }

    private String key(String prefix) {
        return Sql.names(prefix, rule.changes.key());
    }

    /**
     * Works them out for the rows {@code w} that meet a condition, whose horizons have been read.
     */
    void read(WorkTable work, String where) throws SQLException {
        Session session = rule.target.session();
        chained =
                rule.timed
                        && work.number(
                                        """
                                        SELECT COUNT_BIG(*) FROM (SELECT 1 AS one FROM {work} AS w WHERE {where} \
                                        GROUP BY {key} HAVING COUNT(*) > 1) AS k\
                                        """,
                                        where)
                                > 0;
        List<SqlColumn> columns = new ArrayList<>(rule.changes.key());
        Stream.of(PLACE, WRITE, CHANGES, DELETES, KNOWN, WAS_LIVE, SAME, LAST)
                .forEach(name -> columns.add(SqlColumn.of(name, SqlType.Kind.BIGINT, true)));
        columns.addAll(
                List.of(
                        rule.timeColumn(HistorySql.TIME),
                        rule.timeColumn(UNTIL),
                        rule.endColumn(Horizons.ENDED),
                        rule.timeColumn(KEPT_FROM),
                        rule.endColumn(KEPT_TO)));
        table = rule.target.scratch().emptied(table, columns);
        session.update(
                StagedRows.insertInto(table, columns.subList(0, columns.size() - 2), true)
                        + compared(work, withNeighbours(withEnds(byTime(work, where)))));
        count();
        if (counts().touching() > 0) {
            findClosedVersions(work);
            count();
        }
    }

    private String max(String value) {
        return chained ? "MAX(" + value + ")" : value;
    }

    /**
     * A delete without a time takes that of the last change before it which is applied, or else the
     * horizon.
     */
    private String byTime(WorkTable work, String where) {
        String time =
                !rule.timed
                        ? HistorySql.TIME
                        : !chained
                                ? rule.validFrom
                                : rule.sql(
                                        "MAX({validFrom}) OVER (PARTITION BY {key} ORDER BY {row}"
                                                + " {soFar})");
        String changes =
                work.sql(
                        """
                        SELECT {key}, flink_bcp_row, flink_bcp_deleted, {time} AS flink_bcp_time \
                        FROM {work} AS w WHERE {where}\
                        """,
                        time,
                        where);
        String timed =
                rule.sql(
                        """
                        SELECT {key w}, w.flink_bcp_row, w.flink_bcp_deleted, h.flink_bcp_horizon, h.flink_bcp_ended, COALESCE(h.flink_bcp_live, 0) AS flink_bcp_live,
                        CASE WHEN w.flink_bcp_time < h.flink_bcp_horizon THEN h.flink_bcp_horizon ELSE COALESCE(w.flink_bcp_time, h.flink_bcp_horizon, CASE WHEN h.flink_bcp_live = 1 THEN {now} END) END AS flink_bcp_time
                        FROM ({changes}) AS w LEFT JOIN {horizons} AS h ON {sameKey h w}\
                        """,
                        changes,
                        horizons.table());
        return rule.sql(
                """
                SELECT {key}, flink_bcp_time, {lastWrite} AS flink_bcp_write, {lastRow} AS flink_bcp_row, {changeCount} AS flink_bcp_changes,
                {horizon} AS flink_bcp_horizon, {ended} AS flink_bcp_ended, {live} AS flink_bcp_live
                FROM ({timed}) AS c{grouping}\
                """,
                max("CASE WHEN flink_bcp_deleted = 0 THEN flink_bcp_row END"),
                max(WorkTable.NUMBER),
                chained ? "COUNT_BIG(*)" : "1",
                max(Horizons.HORIZON),
                max(Horizons.ENDED),
                max(Horizons.LIVE),
                timed,
                chained ? " GROUP BY " + key("") + ", flink_bcp_time" : "");
    }

    /**
     * Adds when a delete ends the key, and leaves out the deletes that find it ended. A repeated
     * one keeps the provisional end that it gave before.
     */
    private String withEnds(String moments) {
        return rule.sql(
                """
                SELECT {key}, flink_bcp_time, flink_bcp_write, flink_bcp_changes, flink_bcp_live, flink_bcp_ended,
                CASE WHEN flink_bcp_write = flink_bcp_row THEN 0 ELSE 1 END AS flink_bcp_deletes,
                CASE WHEN flink_bcp_time = flink_bcp_horizon THEN 1 ELSE 0 END AS flink_bcp_known,
                CASE WHEN flink_bcp_write = flink_bcp_row THEN NULL
                WHEN flink_bcp_write IS NULL AND (flink_bcp_horizon IS NULL OR flink_bcp_time > flink_bcp_horizon) THEN flink_bcp_time
                WHEN flink_bcp_time = flink_bcp_horizon AND flink_bcp_live = 0 AND flink_bcp_ended > flink_bcp_time THEN CAST(flink_bcp_ended AS {timeType})
                WHEN {now} > flink_bcp_time THEN {now} ELSE flink_bcp_time END AS flink_bcp_gone
                FROM ({moments}) AS g WHERE flink_bcp_write IS NOT NULL OR flink_bcp_live = 1 OR flink_bcp_time > flink_bcp_horizon OR (flink_bcp_time IS NOT NULL AND flink_bcp_horizon IS NULL)\
                """,
                moments);
    }

    private String withNeighbours(String moments) {
        String window = rule.sql(" OVER ({byKey} ORDER BY flink_bcp_time)", rule.byKey());
        return rule.sql(
                "SELECT e.*, {neighbours} FROM ({moments}) AS e",
                chained
                        ? rule.sql(
                                """
                                ROW_NUMBER(){window} AS flink_bcp_place, LEAD(flink_bcp_time){window} AS flink_bcp_next,
                                LAG(flink_bcp_write){window} AS flink_bcp_write_before, LAG(flink_bcp_gone){window} AS flink_bcp_gone_before,
                                LAG(CASE WHEN flink_bcp_write IS NULL THEN flink_bcp_known ELSE 0 END, 1, 1){window} AS flink_bcp_follows_stored\
                                """,
                                window)
                        : rule.sql(
                                """
                                1 AS flink_bcp_place, CAST(NULL AS {timeType}) AS flink_bcp_next, CAST(NULL AS \
                                {timeType}) AS flink_bcp_gone_before, 1 AS flink_bcp_follows_stored\
                                """),
                moments);
    }

    /**
     * Compares each write with the one before it, or with the current version. It does so in joins,
     * where masks do not apply.
     */
    private String compared(WorkTable work, String moments) {
        return work.sql(
                """
                SELECT {key m}, m.flink_bcp_place, m.flink_bcp_write, m.flink_bcp_changes, m.flink_bcp_deletes, m.flink_bcp_known,
                CASE WHEN m.flink_bcp_place = 1 THEN m.flink_bcp_live WHEN m.flink_bcp_gone_before IS NULL THEN 1 ELSE 0 END,
                CASE WHEN m.flink_bcp_write IS NULL THEN m.flink_bcp_known WHEN m.flink_bcp_gone_before < m.flink_bcp_time THEN 0 WHEN t.flink_bcp_found = 1{orSameAsBefore} THEN 1 ELSE 0 END,
                CASE WHEN m.flink_bcp_next IS NULL THEN 1 ELSE 0 END, m.flink_bcp_time,
                CASE WHEN m.flink_bcp_gone IS NULL OR m.flink_bcp_next < m.flink_bcp_gone THEN m.flink_bcp_next ELSE m.flink_bcp_gone END, m.flink_bcp_ended
                FROM ({moments}) AS m LEFT JOIN {work} AS w ON w.flink_bcp_row = m.flink_bcp_write
                LEFT JOIN ({storedRows}) AS t ON {sameKey t w} AND m.flink_bcp_follows_stored = 1 AND {hasValuesOf}{joinBefore}\
                """,
                chained ? " OR b.flink_bcp_row IS NOT NULL" : "",
                moments,
                rule.changes.storedRows(""),
                hasValuesOf("t"),
                chained
                        ? rule.sql(
                                "\n"
                                        + "LEFT JOIN {work} AS b ON b.flink_bcp_row ="
                                        + " m.flink_bcp_write_before AND {hasValuesOf}",
                                work.name(),
                                hasValuesOf("b"))
                        : "");
    }

    /**
     * A vector's text has too few digits to tell all of its numbers apart, so it is trusted only
     * with a repeat.
     */
    private String hasValuesOf(String alias) {
        return ExactMatch.of(alias, "w", rule.tracked())
                + (ChangeStatements.hasVector(rule.tracked()) ? " AND m.flink_bcp_known = 1" : "");
    }

    /**
     * A closed version goes on if a write has its values, and leaves no gap after it. So changes
     * that are repeated add no versions, wherever a load ends between them.
     */
    private void findClosedVersions(WorkTable work) throws SQLException {
        rule.execute(
                """
                UPDATE u SET flink_bcp_same = 1, flink_bcp_kept_from = k.flink_bcp_from, flink_bcp_kept_to = k.flink_bcp_to FROM {table} AS u
                JOIN (SELECT m.flink_bcp_write, t.{validFrom} AS flink_bcp_from, t.{validTo} AS flink_bcp_to,
                ROW_NUMBER() OVER (PARTITION BY m.flink_bcp_write ORDER BY t.{validTo} DESC, t.{validFrom}) AS flink_bcp_rank,
                COUNT(*) OVER (PARTITION BY m.flink_bcp_write, t.{validFrom}, t.{validTo}) AS flink_bcp_twins
                FROM {table} AS m JOIN {work} AS w ON w.flink_bcp_row = m.flink_bcp_write JOIN {target} AS t ON {sameKey t w}
                WHERE {touchesClosed} AND t.{validFrom} <= m.flink_bcp_time AND t.{validTo} >= m.flink_bcp_time AND NOT ({isOpen}) AND {hasValuesOf}) AS k
                ON k.flink_bcp_write = u.flink_bcp_write WHERE k.flink_bcp_rank = 1 AND k.flink_bcp_twins = 1\
                """,
                table(),
                work.name(),
                touchesClosed(),
                hasValuesOf("t"));
    }

    private static String touchesClosed() {
        return "m.flink_bcp_place = 1 AND m.flink_bcp_write IS NOT NULL AND m.flink_bcp_same = 0"
                + " AND m.flink_bcp_ended >= m.flink_bcp_time";
    }

    /** The condition that moment {@code m} ends the stored version which lasts beyond its time. */
    static String closesStored() {
        return "m.flink_bcp_place = 1 AND (m.flink_bcp_was_live = 1 OR m.flink_bcp_ended >"
                + " m.flink_bcp_time) AND (m.flink_bcp_same = 0 OR m.flink_bcp_kept_to <="
                + " m.flink_bcp_time)";
    }

    private void count() throws SQLException {
        String writes = "m.flink_bcp_write IS NOT NULL";
        String repeats =
                "(m.flink_bcp_place = 1 AND m.flink_bcp_same = 1 AND m.flink_bcp_deletes = 1 AND"
                        + " m.flink_bcp_was_live = 0)";
        String effects =
                Stream.of(
                                writes + " AND m.flink_bcp_was_live = 0 AND NOT " + repeats,
                                writes
                                        + " AND m.flink_bcp_was_live = 1 AND (m.flink_bcp_same = 0"
                                        + " OR m.flink_bcp_kept_to IS NOT NULL)",
                                rule.sql(
                                        "m.flink_bcp_deletes = 1 AND (m.flink_bcp_was_live = 1 OR"
                                                + " {writes}) AND NOT {repeats}",
                                        writes,
                                        repeats),
                                closesStored(),
                                writes + " AND m.flink_bcp_same = 0",
                                "m.flink_bcp_place = 1 AND m.flink_bcp_same = 1 AND"
                                    + " m.flink_bcp_kept_to IS NULL AND m.flink_bcp_until IS NOT"
                                    + " NULL",
                                "m.flink_bcp_kept_to IS NOT NULL",
                                touchesClosed())
                        .map("SUM(CASE WHEN %s THEN 1 ELSE 0 END)"::formatted)
                        .collect(joining(",\n"));
        counts =
                rule.target
                        .session()
                        .query(
                                rule.sql(
                                        "SELECT SUM(m.flink_bcp_changes), COUNT_BIG(*),\n"
                                                + "{effects} FROM {table} AS m",
                                        effects,
                                        table()),
                                row ->
                                        new Counts(
                                                row.getLong(1),
                                                row.getLong(2),
                                                row.getLong(3),
                                                row.getLong(4),
                                                row.getLong(5),
                                                row.getLong(6),
                                                row.getLong(7),
                                                row.getLong(8),
                                                row.getLong(9),
                                                row.getLong(10)))
                        .get(0);
    }

    /**
     * A query with a row for each version that the moments make: its first write, and its times.
     * Run 0 of a key continues a stored version, and one without a write is a gap.
     */
    String runs() {
        if (!chained) {
            return rule.sql(
                    "SELECT {key}, 1 - flink_bcp_same AS flink_bcp_run, flink_bcp_write,"
                        + " flink_bcp_time, flink_bcp_until, flink_bcp_kept_from, flink_bcp_kept_to"
                        + " FROM {table}",
                    table());
        }
        return rule.sql(
                """
                SELECT {key}, flink_bcp_run, MIN(flink_bcp_write) AS flink_bcp_write, MIN(flink_bcp_time) AS flink_bcp_time,
                CASE WHEN MAX(CASE WHEN flink_bcp_until IS NULL THEN 1 ELSE 0 END) = 0 THEN MAX(flink_bcp_until) END AS flink_bcp_until,
                MAX(flink_bcp_kept_from) AS flink_bcp_kept_from, MAX(flink_bcp_kept_to) AS flink_bcp_kept_to
                FROM (SELECT m.*, SUM(1 - flink_bcp_same) OVER (PARTITION BY {key} ORDER BY flink_bcp_place {soFar}) AS flink_bcp_run FROM {table} AS m) AS m GROUP BY {key}, flink_bcp_run\
                """,
                table());
    }
}
