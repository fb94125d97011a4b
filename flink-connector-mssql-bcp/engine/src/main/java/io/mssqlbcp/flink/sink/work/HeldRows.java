package io.mssqlbcp.flink.sink.work;

import static io.mssqlbcp.flink.sink.work.WorkTable.HELD;
import static io.mssqlbcp.flink.sink.work.WorkTable.NUMBER;
import static io.mssqlbcp.flink.sink.work.WorkTable.STATE;

import io.mssqlbcp.flink.bcp.Layout;
import io.mssqlbcp.flink.connection.Sql;
import java.sql.SQLException;
import java.util.Collection;
import java.util.Optional;

/**
 * Keeps some of a work table's due rows from being applied: held back for a round, or left waiting
 * for a later load. Each method that selects rows returns whether there were any.
 */
public record HeldRows(WorkTable work) {
    /** Holds back the due rows {@code w} that meet a condition. */
    public boolean holdBack(Collection<Step> steps, String condition) throws SQLException {
        return work.mark(steps, obstructed(condition), STATE + " + " + HELD);
    }

    public void holdBack(Step step, long row) throws SQLException {
        work.move(step.state(), step.state() + HELD, " AND " + NUMBER + " = " + row);
        holdBackFollowers();
    }

    /**
     * In history a delete is due with the writes, but has no values that could meet an obstacle.
     */
    private String obstructed(String condition) {
        return work.target().rule().keepsHistory()
                ? "NOT (" + work.rule().isDelete() + ") AND " + condition
                : condition;
    }

    /** Where every change is kept, none may pass an earlier one of its key. */
    public void holdBackFollowers() throws SQLException {
        int held = Step.INSERT.state() + HELD;
        if (work.count(held) > 0) {
            setFollowers(held);
        }
    }

    private void setFollowers(int state) throws SQLException {
        if (work.rule().keepsEveryChange()) {

            work.setState(
                    state,
                    work.sql(
                            """
                             JOIN (SELECT {key}, MIN({row}) AS {row} FROM {work} WHERE {state} = {firstState} \
                            GROUP BY {key}) AS x ON {sameKey x w} WHERE w.{row} > x.{row} \
                            AND w.{state} < {firstDone} AND w.{state} <> {firstState}\
                            """,
                            state));
        }
    }

    /** Makes the rows that were held back due again. */
    public void release() throws SQLException {
        if (Step.ALL.stream().anyMatch(step -> work.count(step.state() + HELD) > 0)) {
            work.recount(
                    work.sql(
                            """
                            UPDATE {work} SET {state} = {state} - {held} WHERE {state} > {held} \
                            AND {state} < {firstDone}\
                            """));
        }
    }

    /** Makes the rows that were held back due, and holds the others back. */
    public void invert() throws SQLException {
        work.recount(
                work.sql(
                        """
                        UPDATE {work} SET {state} = {state} + CASE WHEN {state} > {held} THEN -{held} \
                        ELSE {held} END WHERE {state} < {firstDone}\
                        """));
    }

    /** Leaves the due rows {@code w} that meet a condition to a later load. */
    public boolean leaveWaiting(Collection<Step> steps, String condition) throws SQLException {
        boolean any =
                work.mark(
                        steps,
                        obstructed(condition),
                        work.sql(
                                "CASE WHEN {state} = {DELETE} THEN {WAITING_DELETE} ELSE {WAITING}"
                                        + " END"));
        if (any) {
            setFollowers(RowState.WAITING.code());
        }
        return any;
    }

    /**
     * Lets the next best writes {@code w} of waiting keys that meet a condition wait too, at once.
     */
    public void leaveNextBestWaiting(String condition) throws SQLException {
        work.addNextBest(condition, RowState.WAITING);
    }

    public long waiting() {
        return work.count(RowState.WAITING) + work.count(RowState.WAITING_DELETE);
    }

    /** The condition that the delete of the stored row {@code t} waits; empty if none does. */
    public Optional<String> deleteWaits() {
        return work.count(RowState.WAITING_DELETE) == 0
                ? Optional.empty()
                : Optional.of(work.has("t", WorkSql.of("x.{state} IN ({WAITING_DELETE})")));
    }

    /** A query for the rows that wait, with the columns of an ordered layout. */
    public String waitingRows() {
        Layout layout = work.changes().layout();
        return work.sql(
                """
                SELECT {values}, {origin} AS {order}{deletedFlag} FROM {work} AS w \
                WHERE w.{state} IN ({WAITING}, {WAITING_DELETE}){followers}\
                """,
                Sql.names("w.", layout.values()),
                layout.isUpsert()
                        ? work.sql(
                                ", CASE WHEN {isDelete} THEN 1 ELSE 0 END AS {deleted}",
                                work.rule().isDelete())
                        : "",
                work.input().flatMap(WorkInput::followers).map(" UNION ALL "::concat).orElse(""));
    }
}
