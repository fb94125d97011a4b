package io.mssqlbcp.flink.sink.work;

import static java.util.stream.Collectors.joining;

import io.mssqlbcp.flink.bcp.Layout;
import io.mssqlbcp.flink.connection.PermanentException;
import io.mssqlbcp.flink.connection.Sql;
import io.mssqlbcp.flink.connection.TableName;
import io.mssqlbcp.flink.sink.plan.MergeRule;
import io.mssqlbcp.flink.sink.state.Batch;
import io.mssqlbcp.flink.types.SqlColumn;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/**
 * How rows that wait, or have waited, yield to the later changes of their keys that other work
 * tables have applied.
 *
 * @param among the condition for those of the rows {@code w} that yield at all
 */
public record Yielding(ChangeStatements waiting, List<WorkTable> others, String among) {
    /**
     * Drops the waiting rows that such a change has made needless. A write that leaves out some of
     * a waiting row's columns does not do that, and its values replace that row's in the other
     * columns.
     *
     * @param query for the rows, with the columns of an ordered layout
     * @return a copy of those that are left
     */
    public Batch.Staged standing(String query) throws SQLException {
        Target target = waiting.target();
        Layout layout = waiting.layout().withOrder();
        Batch.Staged copy = target.scratch().batchOf(target.name(), layout, query);
        TableName rows = copy.heap();
        long count = copy.rowCount() - dropNeedless(rows);
        for (WorkTable other : others) {
            takeValues(rows, other);
        }
        return new Batch.Staged(target.name(), layout, count, rows);
    }

    private long dropNeedless(TableName rows) throws SQLException {
        List<String> needless = new ArrayList<>();
        for (WorkTable other : others) {
            for (String same : sameRow(other)) {
                needless.add(
                        waiting.sql(
                                """
                                EXISTS (SELECT 1 FROM {other} AS c{same} AND {hasApplied} AND {isLater} \
                                AND NOT ({leavesWork}))\
                                """,
                                other.name(),
                                same,
                                other.hasApplied("c"),
                                isLater(other),
                                leavesWork(other)));
            }
        }
        if (!needless.isEmpty()
                && waiting.layout().isUpsert()
                && !waiting.hasUniqueKey()
                && others.stream().anyMatch(this::hasAnotherKey)) {
            refuseHalfReplaced(rows, "(" + String.join(" OR ", needless) + ")");
        }
        long dropped = 0;
        // Joined by OR, they would run as nested loops.
        for (String condition : needless) {
            dropped +=
                    waiting.change("DELETE w FROM {rows} AS w WHERE {condition}", rows, condition);
        }
        return dropped;
    }

    private String isLater(WorkTable other) {
        return waiting.sql(
                "{among} AND c.{origin} > w.{order} AND {supersedes}",
                among,
                waiting.rule().supersedes(other.changes().layout()));
    }

    /** The condition that the waiting row {@code w} still has an effect after change {@code c}. */
    private String leavesWork(WorkTable other) {
        if (!waiting.layout().isUpsert() || !waiting.target().rule().updatesRows()) {
            return "1 = 0";
        }
        // An UPDATE statement would not have found a row that was deleted in time.
        boolean sparesDeletes = other.target().rule() instanceof MergeRule.StoredKeys;
        return waiting.sql(
                """
                {hasWritten} AND CASE WHEN w.{deleted} = 1 THEN {sparesDeletes} \
                ELSE {lacksColumns} END = 1\
                """,
                other.hasWritten("c"),
                sparesDeletes ? 1 : 0,
                lacksColumns(other) ? 1 : 0);
    }

    private boolean lacksColumns(WorkTable other) {
        // A later write of the soft delete's flag must not be undone by the waiting one.
        return !other.changes().loads(waiting.layout().names())
                && waiting.softDeletes()
                        .filter(soft -> other.changes().loads(List.of(soft.flag())))
                        .isEmpty();
    }

    private void takeValues(TableName rows, WorkTable other) throws SQLException {
        String assignments =
                waiting.layout().names().stream()
                        .filter(
                                name ->
                                        other.changes().loads(List.of(name))
                                                && !waiting.keyNames().contains(name))
                        .map(name -> Sql.quote(name) + " = c." + Sql.quote(name))
                        .collect(joining(", "));
        if (waiting.layout().isUpsert() && lacksColumns(other) && !assignments.isEmpty()) {
            for (String same : sameRow(other)) {
                waiting.execute(
                        """
                        UPDATE w SET {assignments} FROM {rows} AS w CROSS JOIN {other} AS c{same} \
                        AND {hasWritten} AND {isLater} AND w.{deleted} = 0\
                        """,
                        assignments,
                        rows,
                        other.name(),
                        same,
                        other.hasWritten("c"),
                        isLater(other));
            }
        }
    }

    private boolean hasAnotherKey(WorkTable other) {
        List<SqlColumn> key = other.changes().key();
        return !key.isEmpty() && !Set.copyOf(key).equals(Set.copyOf(waiting.key()));
    }

    /**
     * The ways to tell that change {@code c} concerns the row of {@code w}, each with its joins and
     * {@code WHERE}.
     */
    private List<String> sameRow(WorkTable other) {
        ChangeStatements later = other.changes();
        ChangeStatements keyed = later.key().isEmpty() ? waiting : later;
        List<String> key = keyed.keyNames();
        List<String> ways = new ArrayList<>();
        if (!key.isEmpty() && waiting.loads(key) && later.loads(key)) {
            ways.add(" WHERE " + keyed.sameKey("c", "w"));
        }
        if (waiting.layout().isUpsert() && hasAnotherKey(other)) {
            ways.add(
                    waiting.sql(
                            " JOIN {target} AS t ON {sameLaterKey} WHERE {sameKey t w}",
                            later.sameKey("t", "c")));
        }
        return ways;
    }

    /**
     * A delete by an old key cannot take the old row and spare a new one that has the same values
     * in that key.
     */
    private void refuseHalfReplaced(TableName rows, String isNeedless) throws SQLException {
        String untouched =
                others.stream()
                        .filter(this::hasAnotherKey)
                        .map(other -> " AND NOT " + other.has("s", other.hasApplied("x")))
                        .collect(joining());
        if (waiting.number(
                        """
                        SELECT COUNT_BIG(*) FROM {rows} AS w JOIN {stored} AS s ON {sameKey s w} \
                        WHERE w.{deleted} = 1 AND {isNeedless}{untouched}\
                        """,
                        rows,
                        isNeedless,
                        untouched)
                > 0) {
            throw new PermanentException(
                    "A row's delete waits for its children, and a later change has added another row with its %s, which is no longer the key. Delete those children with T-SQL."
                            .formatted(Sql.names("", waiting.key())));
        }
    }
}
