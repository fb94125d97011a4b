package io.mssqlbcp.flink.sink.work;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import io.mssqlbcp.flink.bcp.Layout;
import io.mssqlbcp.flink.common.SqlVocabulary;
import io.mssqlbcp.flink.connection.Session;
import io.mssqlbcp.flink.connection.Sql;
import io.mssqlbcp.flink.connection.Statements;
import io.mssqlbcp.flink.connection.TableName;
import io.mssqlbcp.flink.sink.plan.MergeRule;
import io.mssqlbcp.flink.staging.Marks;
import io.mssqlbcp.flink.staging.StagedRows;
import io.mssqlbcp.flink.types.SqlColumn;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A {@link MergeRule} as T-SQL. Its methods are the stages that a load goes through: <em>rank</em>
 * a key's changes {@code c}, <em>classify</em> the best one {@code w} against the stored row {@code
 * t}, <em>apply</em> it, and see to those that wait or remain. This class has the stages of "the
 * last change wins", and each other rule overrides those in which it differs.
 */
public sealed class RuleSql implements Statements
        permits RuleSql.InsertMissing, RuleSql.StoredKeys, VersionSql, HistorySql {
    static final String ORDER = Sql.quote(Layout.ORDER.name());
    static final String DELETED = Sql.quote(Layout.DELETED.name());

    /** The column of a ranked change that holds the rule's {@link #context}. */
    static final String CONTEXT = "flink_bcp_context";

    final ChangeStatements changes;
    final Target target;
    private @Nullable Marks marks;

    RuleSql(ChangeStatements changes) {
        this.changes = changes;
        this.target = changes.target();
    }

    static RuleSql of(ChangeStatements changes) {
        MergeRule rule = changes.target().rule();
        if (rule instanceof MergeRule.Versioned versioned) {
            return new VersionSql(changes, versioned);
        } else if (rule instanceof MergeRule.History history) {
            return new HistorySql(changes, history);
        } else if (rule instanceof MergeRule.InsertMissing) {
            return new InsertMissing(changes);
        }
        return rule instanceof MergeRule.StoredKeys
                ? new StoredKeys(changes)
                : new RuleSql(changes);
    }

    @Override
    public Session session() {
        return target.session();
    }

    @Override
    public SqlVocabulary words() {
        return changes.words();
    }

    /** The versions or times of the changes that the table does not show. */
    final Marks marks() throws SQLException {
        if (marks == null) {
            marks = target.marks(changes.key(), requireNonNull(target.rule().sequence()));
        }
        return marks;
    }

    final boolean deletesSoftly() {
        return target.rule().softDelete() != null;
    }

    final String byKey() {
        return "PARTITION BY " + Sql.names("", changes.key());
    }

    /**
     * What a change must know of its key's other changes to be ranked, as a window function.
     *
     * @param deletes false while soft deletes are left to another work table
     */
    Optional<String> context(boolean deletes) {
        return Optional.empty();
    }

    /** The condition that a change, with its context, has any chance to count. */
    String competes(boolean deletes) {
        return "1 = 1";
    }

    /** What to sort a key's changes by, so that the one to apply comes first. */
    String rank() {
        // A row gets its values before a soft delete marks it.
        return (deletesSoftly() ? DELETED + ", " : "") + ORDER + " DESC";
    }

    /** Whether the work table has all changes, in their key's order, and not just the best. */
    boolean keepsEveryChange() {
        return false;
    }

    /** The columns that the rule adds to a work table, with their values for a ranked change. */
    Map<SqlColumn, String> workColumns(boolean deletes) {
        return Map.of();
    }

    /** The condition for those of the target's rows that changes are matched with. */
    Optional<String> isCurrent(String prefix) {
        return Optional.empty();
    }

    /** The state of a write whose key the target lacks. */
    Object newKeyState() {
        return Step.INSERT.state();
    }

    /** The state of a write whose key the target has. */
    String storedKeyState() {
        List<String> cases = new ArrayList<>();
        isStale().ifPresent(stale -> cases.add(stale + " THEN " + RowState.STALE));
        if (!changes.rekeyed().isEmpty()) {
            cases.add(changes.differs(changes.rekeyed()) + " THEN " + Step.REKEY.state());
        }
        changes.changesNothing().ifPresent(same -> cases.add(same + " THEN " + RowState.UNCHANGED));
        return choice(cases, Step.UPDATE.state());
    }

    /** The state of a delete, whether or not the target has its key. */
    String deleteState() {
        List<String> cases =
                new ArrayList<>(List.of(WorkQueries.MISSING + " THEN " + RowState.NO_ROW));
        isStale().ifPresent(stale -> cases.add(stale + " THEN " + RowState.STALE));
        changes.softDeletes()
                .ifPresent(
                        soft -> cases.add(soft.changesNothing() + " THEN " + RowState.UNCHANGED));
        return choice(cases, Step.DELETE.state());
    }

    static String choice(List<String> cases, Object otherwise) {
        return cases.isEmpty()
                ? otherwise.toString()
                : cases.stream()
                        .collect(joining(" WHEN ", "CASE WHEN ", " ELSE " + otherwise + " END"));
    }

    /**
     * A query for those of a table's changes that would not be outranked on arrival; empty if that
     * is all.
     */
    Optional<String> notOutranked(TableName rows) {
        return Optional.empty();
    }

    /** The condition that the stored row outranks the change. */
    Optional<String> isStale() {
        return Optional.empty();
    }

    /**
     * Corrects the states of the rows {@code w} that have just come in, by what the stored row does
     * not show.
     */
    void classify(WorkTable work, String cameIn) throws SQLException {}

    /** Tells anew which step each write needs, and returns whether any differs. */
    boolean restate(WorkTable work) throws SQLException {
        String state =
                changes.sql(
                        """
                        COALESCE((SELECT {storedKeyState} FROM {stored} AS t \
                        WHERE {sameKey t w}), {newKeyState})\
                        """,
                        storedKeyState(),
                        newKeyState());
        return work.mark(Step.WRITES, state + " <> " + WorkTable.STATE, state);
    }

    /** The condition that a work table's row {@code w} is a delete. */
    String isDelete() {
        return sql("w.{state} IN ({DELETE}, {WAITING_DELETE})");
    }

    /** The bad rows that the rule itself finds. */
    public String whyAgainstRule() throws SQLException {
        return "The row is outside 'sink.replace-where'.";
    }

    /**
     * Applies the rows {@code w} that meet a condition, and returns how many of the target's rows
     * that changed; -1 if there is no count to check.
     *
     * @param undoable whether a refusal must leave all as it was
     */
    long apply(WorkTable work, Step step, String where, boolean undoable) throws SQLException {
        Optional<String> statement = changes.statement(step, work.name(), where, work.standIns());
        return statement.isEmpty() ? -1 : target.session().change(statement.get());
    }

    /** Counts rows that have been applied. */
    void count(Step step, long rows) {
        target.tally().add(step, rows);
    }

    /**
     * The condition that a change must wait with the waiting row {@code x} of its key, as it would
     * have another effect if it went first.
     */
    Optional<String> waitsBehind() {
        return deletesSoftly()
                ? Optional.of(sql("c.{deleted} = 1 AND c.{order} > x.{origin}"))
                : Optional.empty();
    }

    /**
     * The condition that a later change {@code c} from another load makes the waiting row {@code w}
     * needless.
     */
    public String supersedes(Layout later) {
        return "1 = 1";
    }

    /** The condition that delete {@code c} would have removed the stored row {@code t}. */
    String wouldDelete(StagedRows input) {
        return "1 = 1";
    }

    /** Once a work table has been applied: one with the changes that must follow it. */
    Optional<WorkTable> laterRows(WorkTable work, WorkInput input) throws SQLException {
        // With one change for each key, the work table has seen every delete.
        if (!deletesSoftly()
                || !input.deletesAreLeftOut()
                || (work.count(RowState.LEFT_OUT) == 0 && !work.hasOutrankedChanges())) {
            return Optional.empty();
        }
        WorkTable deletes = new WorkTable(changes);
        deletes.gather(
                new WorkInput(deletes, input.rows(), input.count(), isLastingDelete(work), false),
                false);
        return Optional.of(deletes);
    }

    /** The condition that a change {@code c} is a soft delete that no applied write undoes. */
    String isLastingDelete(WorkTable writes) {
        return sql(
                "c.{deleted} = 1 AND NOT {isUndone}",
                writes.has(
                        "c",
                        sql(
                                """
                                x.{state} IN ({DONE}, {UNCHANGED}) AND x.{origin} > c.{order} AND {undoesDelete}\
                                """,
                                undoesDelete())));
    }

    /** The condition that the later write {@code x} outranks the soft delete {@code c}. */
    String undoesDelete() {
        return "1 = 1";
    }

    /** Once a work table has been applied: records what the target does not show. */
    void leaveMarks(WorkTable work) throws SQLException {}

    /** A key's first row is inserted, and nothing else happens. */
    static final class InsertMissing extends RuleSql {
        InsertMissing(ChangeStatements changes) {
            super(changes);
        }

        @Override
        String rank() {
            return ORDER;
        }

        @Override
        String storedKeyState() {
            return RowState.UNCHANGED.toString();
        }

        @Override
        Optional<String> waitsBehind() {
            return Optional.of("1 = 1");
        }
    }

    /** No key is added. */
    static final class StoredKeys extends RuleSql {
        StoredKeys(ChangeStatements changes) {
            super(changes);
        }

        @Override
        Object newKeyState() {
            return RowState.UNCHANGED;
        }
    }
}
