package io.mssqlbcp.flink.sink.work;

import io.mssqlbcp.flink.bcp.Layout;
import io.mssqlbcp.flink.common.SqlVocabulary;
import io.mssqlbcp.flink.connection.PermanentException;
import io.mssqlbcp.flink.connection.ServerErrors;
import io.mssqlbcp.flink.connection.Sql;
import io.mssqlbcp.flink.schema.ExactMatch;
import io.mssqlbcp.flink.sink.plan.MergeRule;
import io.mssqlbcp.flink.sink.plan.OpenEnd;
import io.mssqlbcp.flink.types.SqlColumn;
import java.sql.SQLException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Type 2 history. Writes and deletes are all due for one step, so that any range of a work table's
 * rows can be applied at once and in order. {@link Horizons} tells which changes are late, {@link
 * Moments} what the others amount to, and {@link HistoryWriter} writes that.
 */
final class HistorySql extends RuleSql {
    /** When a change takes effect. */
    static final String TIME = "flink_bcp_time";

    private static final String SAVEPOINT = "flink_bcp_step";

    final MergeRule.History history;
    final OpenEnd openEnd;
    final String validFrom;
    final String validTo;

    /**
     * Whether the input has its own times. Without them, only a key's last change of a load counts.
     */
    final boolean timed;

    private final Horizons horizons = new Horizons(this);
    private final Moments moments = new Moments(this, horizons);
    private boolean horizonsAreCurrent;

    HistorySql(ChangeStatements changes, MergeRule.History history) {
        super(changes);
        this.history = history;
        this.openEnd = new OpenEnd(history, target.table());
        this.validFrom = Sql.quote(history.validFrom());
        this.validTo = Sql.quote(history.validTo());
        this.timed = history.sequenceIn(changes.layout()) >= 0;
    }

    /**
     * It also knows the two time columns, the type of the first as {@code {timeType}}, the load's
     * time as {@code {now}}, the condition {@code {isOpen}} that version {@code t} is current, and
     * {@code {sameValues}}, that it has the values of change {@code w}.
     */
    @Override
    public SqlVocabulary words() {
        return changes.words()
                .with(
                        name ->
                                switch (name) {
                                    case "validFrom" -> validFrom;
                                    case "validTo" -> validTo;
                                    case "timeType" -> timeColumn(TIME).type();
                                    case "now" -> now();
                                    case "isOpen" -> openEnd.isOpen("t.");
                                    case "sameValues" -> ExactMatch.of("t", "w", tracked());
                                    default -> null;
                                });
    }

    /** A column with the type of the valid-from column. */
    SqlColumn timeColumn(String name) {
        return new SqlColumn(name, target.table().readable(history.validFrom()).type(), true);
    }

    /** A column with the type of the valid-to column. */
    SqlColumn endColumn(String name) {
        return new SqlColumn(name, target.table().readable(history.validTo()).type(), true);
    }

    String now() {
        return target.nowAs(history.validFrom());
    }

    /** The columns in which one version differs from the next. */
    List<SqlColumn> tracked() {
        return changes.layout().values().stream()
                .filter(
                        column ->
                                !column.name().equals(history.validFrom())
                                        && !history.overwritten().contains(column.name()))
                .toList();
    }

    List<SqlColumn> overwritten() {
        return changes.layout().values().stream()
                .filter(column -> history.overwritten().contains(column.name()))
                .toList();
    }

    /** A delete without a time follows the changes that came before it. */
    @Override
    Optional<String> context(boolean deletes) {
        return timed
                ? Optional.of(
                        sql(
                                """
                                COALESCE({validFrom}, MAX({validFrom}) \
                                OVER (PARTITION BY {key} ORDER BY {order} {soFar}))\
                                """))
                : Optional.empty();
    }

    @Override
    String rank() {
        return timed ? CONTEXT + ", " + ORDER : super.rank();
    }

    @Override
    boolean keepsEveryChange() {
        return timed;
    }

    @Override
    Map<SqlColumn, String> workColumns(boolean deletes) {
        Map<SqlColumn, String> columns = new LinkedHashMap<>();
        columns.put(timeColumn(TIME), timed ? "w." + CONTEXT : now());
        columns.put(Layout.DELETED, "w." + DELETED);
        return columns;
    }

    @Override
    Optional<String> isCurrent(String prefix) {
        return Optional.of(openEnd.isOpen(prefix));
    }

    @Override
    String storedKeyState() {
        return choice(
                changes
                        .changesNothing()
                        .filter(any -> !timed)
                        .map(same -> same + " THEN " + RowState.UNCHANGED)
                        .stream()
                        .toList(),
                Step.INSERT.state());
    }

    @Override
    String deleteState() {
        return String.valueOf(Step.INSERT.state());
    }

    @Override
    void classify(WorkTable work, String cameIn) throws SQLException {
        if (timed) {
            String due = cameIn + " AND " + work.sql("w.{state} IN ({INSERT})");
            horizons.read(work, due);
            horizonsAreCurrent = true;
            if (horizons.refuseLate(work, due)) {
                horizons.forgiveRepeats(work);
            }
        }
    }

    @Override
    boolean restate(WorkTable work) {
        horizonsAreCurrent = false;
        return false;
    }

    @Override
    String isDelete() {
        return "w." + DELETED + " = 1";
    }

    @Override
    public String whyAgainstRule() throws SQLException {
        return "The change is older than its key's newest, and the history does not have it."
                + horizons.adviceOnMarks();
    }

    @Override
    long apply(WorkTable work, Step step, String where, boolean undoable) throws SQLException {
        if (undoable || !horizonsAreCurrent) {
            horizons.read(work, where);
            // Another sink, or a row that was tried out of turn, may have moved a horizon.
            if (timed) {
                horizons.refuseLate(work, where);
            }
        }
        horizonsAreCurrent = false;
        if (!undoable) {
            writer(work, where).write();
        } else if (!target.table().rules().fixedKey()) {
            writeOrUndo(writer(work, where));
        } else {
            // A memory-optimized table allows no savepoint, so the keys that close nothing go
            // first.
            writeWithoutUndo(writer(work, where + " AND NOT " + horizons.has("w")), false);
            writeWithoutUndo(writer(work, where + " AND " + horizons.has("w")), true);
        }
        return -1;
    }

    private HistoryWriter writer(WorkTable work, String where) throws SQLException {
        moments.read(work, where);
        return new HistoryWriter(this, work, where, moments);
    }

    private void writeOrUndo(HistoryWriter writer) throws SQLException {
        target.session().update("SAVE TRANSACTION " + SAVEPOINT);
        try {
            writer.write();
        } catch (PermanentException e) {
            if (e.refusesRow() && target.session().isInTransaction()) {
                target.session().update("ROLLBACK TRANSACTION " + SAVEPOINT);
            }
            throw e;
        }
    }

    private void writeWithoutUndo(HistoryWriter writer, boolean followsOthers) throws SQLException {
        try {
            writer.write();
        } catch (PermanentException e) {
            if (e.refusesRow() && (followsOthers || writer.hasWritten())) {
                throw new PermanentException(
                        ServerErrors.text(e)
                                + " Other versions have been written or closed by then, which a"
                                + " memory-optimized table cannot undo. Fix the row, or what"
                                + " refuses it.");
            }
            throw e;
        }
    }

    /** The writer has counted what each row came to. */
    @Override
    void count(Step step, long rows) {}

    /**
     * With times, a waiting change keeps its place, unless a delete without a time has taken the
     * key.
     */
    @Override
    public String supersedes(Layout later) {
        return timed && history.sequenceIn(later) >= 0 ? "c." + validFrom + " IS NULL" : "1 = 1";
    }
}
