package io.mssqlbcp.flink.sink.schedule;

import io.mssqlbcp.flink.connection.PermanentException;
import io.mssqlbcp.flink.sink.work.Step;
import io.mssqlbcp.flink.sink.work.WorkTable;
import java.sql.SQLException;
import java.util.List;

/**
 * Applies a step to every due row that the server takes, by halving each range that it refuses. A
 * refused statement undoes only itself, so each good row is written once; with k bad rows among n,
 * it takes about 2k log n statements.
 */
final class BadRowSearch {
    /** Must leave the row no longer due. */
    interface Refusals {
        void refused(long row, PermanentException refusal) throws SQLException;
    }

    private final WorkTable work;
    private final Step step;
    private final Refusals refusals;
    private long changed;

    private BadRowSearch(WorkTable work, Step step, Refusals refusals) {
        this.work = work;
        this.step = step;
        this.refusals = refusals;
    }

    /** Returns whether any row was applied. */
    static boolean apply(WorkTable work, Step step, Refusals refusals) throws SQLException {
        if (work.due(step) == 0) {
            return false;
        }
        BadRowSearch search = new BadRowSearch(work, step, refusals);
        work.steps().during(step, () -> search.apply(1, work.lastNumber()));
        if (work.due(step) == 0) {
            return false;
        }
        work.steps().verify(step, search.changed);
        work.done(step);
        return true;
    }

    private void apply(long from, long to) throws SQLException {
        List<Long> range = work.dueRange(step, from, to);
        if (range.isEmpty()) {
            return;
        }
        long first = range.get(0);
        long last = range.get(1);
        try {
            changed += work.steps().apply(step, first, last);
        } catch (PermanentException e) {
            if (!e.refusesRow() || !work.target().session().isInTransaction()) {
                throw e;
            } else if (first < last) {
                long middle = (first + last) >>> 1;
                apply(first, middle);
                apply(middle + 1, last);
            } else {
                refusals.refused(first, e);
            }
        }
    }
}
