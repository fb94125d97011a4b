package io.mssqlbcp.flink.sink.work;

import io.mssqlbcp.flink.connection.TableName;
import io.mssqlbcp.flink.staging.Heap;
import io.mssqlbcp.flink.staging.StagedRows;
import java.sql.SQLException;
import java.util.List;

/** Hands a work table's bad rows to whoever keeps them, or fails the load. */
public record RefusedRows(WorkTable work) {
    private static final int MAX_SHOWN_ROWS = 10_000;
    private static final int MAX_SHOWN_CHARACTERS = 4_000_000;

    /** Refuses all rows of a table that has the columns of the layout. */
    static void refuseAll(ChangeStatements changes, TableName rows, WorkTable.BadRows refusal)
            throws SQLException {
        WorkTable work = new WorkTable(changes);
        work.gatherNew(new StagedRows(changes.layout(), List.of(new Heap(rows))));
        new RefusedRows(work).refuse(Step.INSERT, refusal);
    }

    public void refuse(Step step, long row, WorkTable.BadRows badRows) throws SQLException {
        badRows.reject(work.changes(), ShownRow.read(work, WorkTable.NUMBER + " = " + row, 1));
        work.move(step.state(), RowState.REFUSED.code(), " AND " + WorkTable.NUMBER + " = " + row);
    }

    /** Refuses all rows that are due for a step. */
    public void refuse(Step step, WorkTable.BadRows badRows) throws SQLException {
        refuse(step.state(), badRows);
    }

    /** Refuses the rows that the sink's own rule forbids. */
    public void refuseAgainstRule(WorkTable.BadRows badRows) throws SQLException {
        refuse(RowState.AGAINST_RULE.code(), badRows);
    }

    /** Refuses, at once, the next best writes {@code w} of refused keys that meet a condition. */
    public void refuseNextBest(String condition, WorkTable.BadRows badRows) throws SQLException {
        work.addNextBest(condition, RowState.REFUSED_ALIKE);
        refuse(RowState.REFUSED_ALIKE.code(), badRows);
    }

    private void refuse(int state, WorkTable.BadRows badRows) throws SQLException {
        // Few at first, as one may end the load; and fewer again if they are large.
        for (int most = 16; work.count(state) > 0; ) {
            List<ShownRow> rows = ShownRow.read(work, WorkTable.STATE + " = " + state, most);
            badRows.reject(work.changes(), rows);
            work.move(
                    state,
                    RowState.REFUSED.code(),
                    " AND " + WorkTable.NUMBER + " <= " + rows.get(rows.size() - 1).number());
            int longest = rows.stream().mapToInt(row -> row.json().length()).max().orElseThrow();
            most = Math.max(1, Math.min(MAX_SHOWN_ROWS, MAX_SHOWN_CHARACTERS / longest));
        }
    }
}
