package io.mssqlbcp.flink.sink.work;

import io.mssqlbcp.flink.bcp.Layout;
import io.mssqlbcp.flink.common.SqlVocabulary;
import io.mssqlbcp.flink.connection.Sql;
import io.mssqlbcp.flink.connection.TableName;
import io.mssqlbcp.flink.sink.plan.MergeRule;
import io.mssqlbcp.flink.staging.Marks;
import io.mssqlbcp.flink.staging.StagedRows;
import io.mssqlbcp.flink.types.SqlColumn;
import io.mssqlbcp.flink.types.SqlType;
import java.sql.SQLException;
import java.util.Map;
import java.util.Optional;

/**
 * The highest version of a key wins, and of two equal ones the later. A hard delete takes the
 * stored version with it, so it leaves a {@linkplain Marks mark}; so does a soft delete that finds
 * no row. A hard delete without a version always applies, and the key's versions start again.
 */
final class VersionSql extends RuleSql {
    /** Whether a change counts whatever is stored, because of a delete without a version. */
    private static final SqlColumn FORCED =
            SqlColumn.of("flink_bcp_forced", SqlType.Kind.BIT, true);

    private final String version;

    VersionSql(ChangeStatements changes, MergeRule.Versioned rule) {
        super(changes);
        this.version = Sql.quote(rule.version());
    }

    @Override
    public SqlVocabulary words() {
        return changes.words().with("version", version).with("forced", FORCED.name());
    }

    /**
     * The order number of the last delete without a version or, while soft deletes are left out, of
     * the first delete with a higher one.
     */
    @Override
    Optional<String> context(boolean deletes) {
        return Optional.of(
                deletes
                        ? sql(
                                """
                                MAX(CASE WHEN {deleted} = 1 AND {version} IS NULL THEN {order} END) \
                                OVER (PARTITION BY {key})\
                                """)
                        : sql(
                                """
                                MIN(CASE WHEN {deleted} = 1 AND {version} IS NOT NULL THEN {order} END) \
                                OVER (PARTITION BY {key} ORDER BY {version} DESC, {order} DESC {soFar})\
                                """));
    }

    @Override
    String competes(boolean deletes) {
        return deletes
                ? "1 = 1"
                : sql("({deleted} = 1 OR {context} IS NULL OR {context} > {order})");
    }

    @Override
    String rank() {
        return sql(
                "{precedence}, {version} DESC, {order} DESC",
                deletesSoftly()
                        ? DELETED
                        : sql(
                                """
                                CASE WHEN {order} < {context} THEN 2 WHEN {order} = {context} THEN 1 ELSE 0 END\
                                """));
    }

    @Override
    Map<SqlColumn, String> workColumns(boolean deletes) {
        String forced =
                !deletes
                        ? "1 = 0"
                        : deletesSoftly()
                                ? "w." + CONTEXT + " IS NOT NULL"
                                : "w.%s >= w.%s".formatted(ORDER, CONTEXT);
        return Map.of(FORCED, "CASE WHEN " + forced + " THEN 1 ELSE 0 END");
    }

    @Override
    Optional<String> isStale() {
        return Optional.of(sql("w.{version} < t.{version} AND w.{forced} = 0"));
    }

    @Override
    Optional<String> notOutranked(TableName rows) {
        String columns = Sql.names("", changes.key()) + ", " + ORDER + ", " + DELETED;
        String lives =
                sql(
                        """
                        SELECT {columns}, {version}, MAX(CASE WHEN {deleted} = 1 \
                        AND {version} IS NULL THEN {order} END) \
                        OVER (PARTITION BY {key} ORDER BY {order} {soFar}) AS flink_bcp_life FROM {rows}\
                        """,
                        columns,
                        rows);
        return Optional.of(
                sql(
                        """
                        SELECT {columns} FROM (SELECT l.*, MIN(CASE WHEN {deleted} = 0 THEN {order} END) OVER (PARTITION BY {key}, flink_bcp_life
                          ORDER BY {version} DESC, {order} DESC {soFar}) AS flink_bcp_first_higher FROM ({lives}) AS l) AS w
                        WHERE {deleted} = 1 OR (flink_bcp_first_higher >= {order} AND (flink_bcp_life IS NOT NULL
                          OR NOT EXISTS (SELECT 1 FROM {stored} AS t WHERE {sameKey t w} AND t.{version} > w.{version})))\
                        """,
                        columns,
                        lives));
    }

    @Override
    void classify(WorkTable work, String cameIn) throws SQLException {
        if (work.due(Step.INSERT) + work.count(RowState.NO_ROW) > 0 && marks().any()) {
            work.setState(
                    deletesSoftly() ? RowState.STALE : RowState.BELOW_MARK,
                    sql(
                            """
                             JOIN {mark} WHERE {cameIn} AND w.{state} IN ({INSERT}, {NO_ROW}){unlessForced} \
                            AND w.{version} < {markedVersion}\
                            """,
                            marks().joinedTo("w"),
                            cameIn,
                            deletesSoftly() ? "" : " AND w." + FORCED.name() + " = 0",
                            marks().value()));
        }
    }

    @Override
    public String whyAgainstRule() throws SQLException {
        return "Its version is lower than that of its key's delete. It is either late, or a new row"
                + " whose counter has started again. To take such rows as new, run: "
                + marks().statementToForget();
    }

    @Override
    Optional<String> waitsBehind() {
        return super.waitsBehind()
                .or(
                        () ->
                                Optional.of(
                                        sql(
                                                """
                                                x.{state} IN ({WAITING_DELETE}) AND c.{deleted} = 0 AND c.{order} > x.{origin}\
                                                """)));
    }

    @Override
    public String supersedes(Layout later) {
        return target.rule().sequenceIn(later) < 0
                ? "1 = 1"
                : sql(
                        """
                        (c.{version} IS NULL OR w.{version} IS NULL OR c.{version} >= w.{version})\
                        """);
    }

    @Override
    String wouldDelete(StagedRows input) {
        return sql(
                """
                CASE WHEN c.{version} < t.{version} THEN 1 ELSE 0 END = 0 AND NOT EXISTS (SELECT 1 \
                FROM ({input}) AS e WHERE {sameKey e c} AND e.{order} < c.{order} \
                AND e.{version} > c.{version})\
                """,
                input.query());
    }

    /** The writes that came after a hard delete with a higher version, which are bad rows. */
    @Override
    Optional<WorkTable> laterRows(WorkTable work, WorkInput input) throws SQLException {
        if (deletesSoftly()) {
            return super.laterRows(work, input);
        }
        long deletes = work.count(RowState.DELETED) + work.count(RowState.NO_ROW);
        if (work.count(RowState.BELOW_MARK) == 0 && (deletes == 0 || !work.hasOutrankedChanges())) {
            return Optional.empty();
        }
        String belowMark = WorkSql.of("x.{state} IN ({BELOW_MARK})");
        String afterDelete =
                sql(
                        """
                        x.{state} IN ({DELETED}, {NO_ROW}) AND x.{origin} <> {noOrigin} \
                        AND x.{origin} < c.{order}\
                        """);
        WorkTable late = new WorkTable(changes);
        late.gatherAgainstRule(
                input.rows(),
                sql(
                        "c.{deleted} = 0 AND {isLate} AND NOT {isApplied}",
                        work.has(
                                "c", sql("({belowMark} OR {afterDelete})", belowMark, afterDelete)),
                        work.has(
                                "c",
                                sql("x.{origin} = c.{order} AND NOT {belowMark}", belowMark))));
        // Those that are deletes have changed nothing.
        target.tally()
                .addUnchanged(
                        () -> Math.max(0, work.count(RowState.BELOW_MARK) - late.lastNumber()));
        return Optional.of(late);
    }

    /** A delete that follows a waiting write would raise the version above that write's. */
    @Override
    String isLastingDelete(WorkTable writes) {
        return sql(
                "{isLastingDelete} AND NOT {followsWaitingWrite}",
                super.isLastingDelete(writes),
                writes.has(
                        "c",
                        WorkSql.of("x.{state} IN ({WAITING})")
                                + " AND "
                                + waitsBehind().orElseThrow()));
    }

    @Override
    String undoesDelete() {
        return sql("(c.{version} IS NULL OR x.{version} >= c.{version})");
    }

    @Override
    void leaveMarks(WorkTable work) throws SQLException {
        long deletes =
                work.count(RowState.NO_ROW) + (deletesSoftly() ? 0 : work.count(RowState.DELETED));
        String from = " FROM " + work.name() + " AS w WHERE ";
        String deleted =
                deletesSoftly()
                        ? WorkSql.of("w.{state} IN ({NO_ROW})")
                        : WorkSql.of("w.{state} IN ({NO_ROW}, {DELETED})");
        String marked = deleted + " AND w." + version + " IS NOT NULL";
        if (!deletesSoftly() && (deletes > 0 || work.hasOutrankedChanges())) {
            marks().remove(
                            from
                                    + sql(
                                            "{isDeleted} OR (w.{forced} = 1 AND w.{state} IN"
                                                    + " ({DONE}, {UNCHANGED}))",
                                            deleted));
        } else if (deletes > 0) {
            marks().remove(from + marked);
        }
        if (deletes > 0) {
            marks().add(from + marked, "w." + version, true);
        }
    }
}
