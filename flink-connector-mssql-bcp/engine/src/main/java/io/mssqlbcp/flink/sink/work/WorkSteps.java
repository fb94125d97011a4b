package io.mssqlbcp.flink.sink.work;

import io.mssqlbcp.flink.connection.PermanentException;
import io.mssqlbcp.flink.connection.TransientException;
import io.mssqlbcp.flink.sink.plan.MergeRule;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import org.apache.flink.util.function.ThrowingRunnable;

/** Runs a step's statements for a work table's due rows, and checks that they met them. */
public record WorkSteps(WorkTable work) {

    private ChangeStatements changes() {
        return work.changes();
    }

    /** With no due row it runs nothing: triggers would. */
    public void applyAll(Step step) throws SQLException {
        if (work.due(step) > 0) {
            during(step, () -> verify(step, apply(step, "", false)));
            // Only these rules look at the states again, and setting them takes a pass over the
            // rows.
            if (work.target().rule() instanceof MergeRule.Versioned
                    || changes().softDeletes().isPresent()) {
                work.done(step);
            } else {
                work.rule().count(step, work.due(step));
            }
        }
    }

    public void during(Step step, ThrowingRunnable<SQLException> statements) throws SQLException {
        work.target()
                .inserting(
                        step == Step.INSERT ? changes().layout().values() : List.of(), statements);
    }

    /**
     * Returns how many of the target's rows it changed; -1 if there is nothing to set. A refusal
     * leaves all as it was.
     */
    public long apply(Step step, long first, long last) throws SQLException {
        return apply(
                step, " AND w." + WorkTable.NUMBER + " BETWEEN " + first + " AND " + last, true);
    }

    private long apply(Step step, String range, boolean undoable) throws SQLException {
        return work.rule().apply(work, step, WorkTable.isDue("w", List.of(step)) + range, undoable);
    }

    /** Hints keep other sessions out only on some servers, so the counts must agree too. */
    public void verify(Step step, long changed) throws SQLException {
        if (changed < 0 || changed == work.due(step) || step == Step.DELETE) {
            return;
        } else if (step != Step.INSERT) {
            throw new TransientException(
                    "Another session added, changed or removed some of the load's keys.");
        } else if (changes().layout().isUpsert()
                && work.target().table().ignoresDuplicates()
                && work.target().rule().writesAnyKey()
                && work.target().settings().range().isEmpty()) {
            // The index has dropped, without an error, any row whose key came in meanwhile.
            Optional<String> update =
                    changes()
                            .statement(
                                    Step.UPDATE,
                                    work.name(),
                                    WorkTable.isDue("w", List.of(step)),
                                    work.standIns());
            if (update.isPresent()) {
                work.session().update(update.get());
            }
        }
    }

    /** Whether a row that was to be new has been inserted by something else. */
    public boolean isInTarget(long row) throws SQLException {
        return changes().layout().isUpsert()
                && !work.target().rule().keepsHistory()
                && work.session()
                        .findsRow(
                                work.sql(
                                        " FROM {stored} AS t JOIN {work} AS w ON {sameKey t w}"
                                                + " WHERE w.{row} = {number}",
                                        row));
    }

    /**
     * No {@code UPDATE} may set a memory-optimized table's primary key, so a row whose key changes
     * is deleted and inserted. With the old spelling, its late delete would take the row.
     */
    public void deleteFixedKeys() throws SQLException {
        Target target = work.target();
        if (!target.table().rules().fixedKey() || work.due(Step.REKEY) == 0) {
            return;
        }
        boolean wholeRows =
                changes().resetsOthers()
                        || target.table().columns().stream()
                                        .filter(column -> !column.generated())
                                        .count()
                                == changes().layout().values().size();
        if (!wholeRows
                || (target.settings().skipsBadRows() && !target.allows(Shortcut.WHOLE_STEPS))) {
            throw new PermanentException(
                    "A key's spelling changes, and a memory-optimized table takes that only as a"
                        + " new row. That needs a load of all of its columns, with no bad row in"
                        + " it. Or delete the old row with T-SQL.");
        }
        work.session()
                .update(
                        "DELETE t"
                                + changes()
                                        .joined(work.name(), work.sql("w.{state} IN ({REKEY})")));
        work.move(Step.REKEY.state(), Step.INSERT.state(), "");
    }
}
