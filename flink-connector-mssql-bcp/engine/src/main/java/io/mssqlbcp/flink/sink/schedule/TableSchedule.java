package io.mssqlbcp.flink.sink.schedule;

import io.mssqlbcp.flink.connection.DatabaseException;
import io.mssqlbcp.flink.connection.PermanentException;
import io.mssqlbcp.flink.sink.schedule.Obstacles.Kind;
import io.mssqlbcp.flink.sink.schedule.Obstacles.Obstacle;
import io.mssqlbcp.flink.sink.work.Chains;
import io.mssqlbcp.flink.sink.work.Shortcut;
import io.mssqlbcp.flink.sink.work.Step;
import io.mssqlbcp.flink.sink.work.Target;
import io.mssqlbcp.flink.sink.work.WorkTable;
import io.mssqlbcp.flink.staging.StagedRows;
import java.sql.SQLException;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** What a {@link RowScheduler} can do with one work table. Each move returns whether it got on. */
final class TableSchedule {
    /** Which rows a step is run for, and what becomes of one that the server refuses. */
    enum Mode {
        /** Only rows with no obstacle. One that is refused for another row's sake is held back. */
        GUIDED,
        /** The same for all rows, in case an obstacle was none. */
        BLIND,
        /**
         * Only a duplicate is held back: it may be half of a swap that a bad row has kept apart.
         */
        STRICT,
        /** A row that is refused is rejected, unless it may wait. */
        FINAL
    }

    /** The server would not refuse the rows that have these. */
    private static final Set<Kind> CASCADES =
            Set.of(Kind.CASCADE, Kind.EARLY_CASCADE, Kind.PARENT_REPLACED);

    private static final int MAX_JUDGED_ROWS = 20;

    /** An obstacle that has been met this often is followed down whole chains at once. */
    private static final int MEETINGS_BEFORE_CHAINS = 2;

    final WorkTable work;
    final Obstacles obstacles;

    private final Target target;
    private final RowScheduler.Rows rows;
    private final Chains chains;
    private final Map<Obstacle, Integer> meetings = new HashMap<>();
    private @Nullable StagedRows retracted;
    private ForeignKeyWait foreignKeyWait;
    private boolean outdated;

    /** Whether rows lack their references for now, so that none may be left out. */
    boolean unlinked;

    /** Whether the last round had a refusal that deleting some row could cure. */
    boolean metOtherRow;

    /** The keys over which the rows that are left wait for each other. */
    Set<String> cycle = Set.of();

    TableSchedule(RowScheduler.Rows rows, List<WorkTable> works) throws SQLException {
        this.rows = rows;
        this.foreignKeyWait = rows.foreignKeyWait();
        this.work = rows.work();
        this.target = work.target();

        this.obstacles = new Obstacles(work, works, foreignKeyWait);
        this.chains = new Chains(work);
        work.index();
        for (String condition : obstacles.replacedParents()) {
            work.rewrite(condition);
        }
        work.advance();
    }

    boolean rejectAgainstRule() throws SQLException {
        if (!work.breaksRule()) {
            return false;
        }
        String reason = work.rule().whyAgainstRule();
        work.refused()
                .refuseAgainstRule(
                        target.settings().range().isPresent()
                                ? rows.rejections().outsideRange(reason)
                                : rows.rejections().because(reason));
        return work.advance();
    }

    Target target() {
        return target;
    }

    ForeignKeyWait foreignKeyWait() {
        return foreignKeyWait;
    }

    void doubleWait() {
        foreignKeyWait = foreignKeyWait.doubled();
    }

    boolean apply(List<Step> steps, Mode mode) throws SQLException {
        boolean moved = false;
        for (Step step : steps) {
            // A row that is held back may hold back others of the same statement.
            while (holdBack(
                    List.of(step), mode == Mode.GUIDED ? EnumSet.allOf(Kind.class) : CASCADES)) {}
            work.held().holdBackFollowers();
            moved |= apply(step, mode);
        }
        return release() || moved;
    }

    private boolean release() throws SQLException {
        work.held().release();
        boolean restated = outdated && work.restate();
        outdated = false;
        return work.advance() || restated;
    }

    private boolean apply(Step step, Mode mode) throws SQLException {
        long waiting = work.held().waiting();
        return BadRowSearch.apply(work, step, (row, refusal) -> refused(step, mode, row, refusal))
                || work.held().waiting() > waiting;
    }

    private void refused(Step step, Mode mode, long row, PermanentException refusal)
            throws SQLException {
        boolean duplicate = refusal.is(DatabaseException.Kind.DUPLICATE_KEY);
        boolean reference = refusal.isForeignKeyConflict();
        if (duplicate && step == Step.INSERT && work.steps().isInTarget(row)) {
            // Another session, or a cascade, has added its key.
            outdated = true;
            work.held().holdBack(step, row);
        } else if (mode != Mode.FINAL && (duplicate || (reference && mode != Mode.STRICT))) {
            metOtherRow |= duplicate || step == Step.DELETE;
            work.held().holdBack(step, row);
        } else if (unlinked) {
            throw target.giveUp(Shortcut.UNLINKING, refusal);
        } else if (!((reference || (duplicate && valuesMayComeFree()))
                && leaveWaiting(List.of(step), "w." + WorkTable.NUMBER + " = " + row))) {
            String reason = Rejections.reason(step, refusal, cycle);
            boolean keyIsOutside =
                    duplicate
                            && target.settings().range().isPresent()
                            && work.changes().layout().isUpsert();
            work.refused()
                    .refuse(
                            step,
                            row,
                            keyIsOutside
                                    ? rows.rejections().outsideRange(reason)
                                    : rows.rejections().because(reason));
        }
    }

    private boolean leaveWaiting(List<Step> steps, String condition) throws SQLException {
        boolean any =
                foreignKeyWait.allowed()
                        && work.held()
                                .leaveWaiting(
                                        steps, foreignKeyWait.hasTime() + " AND " + condition);
        if (any && unlinked) {
            throw target.giveUp(
                    Shortcut.UNLINKING, new PermanentException("A row of a cycle is early."));
        }
        return any;
    }

    /**
     * Leaves to a later load the rows that have such an obstacle even if all others are applied.
     */
    boolean leaveWaiting(Kind kind) throws SQLException {
        Obstacle met =
                kind != Kind.TAKEN || valuesMayComeFree()
                        ? firstMet(Step.ALL, Set.of(kind), this::leaveWaiting).orElse(null)
                        : null;
        if (met == null) {
            return false;
        } else if (concernsEachRowAlone(met)) {
            work.held()
                    .leaveNextBestWaiting(
                            foreignKeyWait.hasTime() + " AND " + met.condition().apply(Step.ALL));
        }
        work.advance();
        return true;
    }

    /**
     * A unique value comes free only if a waiting row holds it, or through rows that another sink
     * has yet to load.
     */
    private boolean valuesMayComeFree() {
        return work.held().waiting() > 0 || foreignKeyWait.isEndless();
    }

    /**
     * For such an obstacle, the changes of a key that keeps changing need not come in one by one.
     */
    private static boolean concernsEachRowAlone(Obstacle obstacle) {
        return obstacle.links() == null
                && (obstacle.kind() == Kind.NO_PARENT || obstacle.kind() == Kind.CHECK);
    }

    /**
     * Rejects, or lets the server judge, the rows that have such an obstacle even if all others are
     * applied.
     */
    boolean rejectBlockedRows(Kind kind) throws SQLException {
        boolean any = false;
        long numbered = work.lastNumber();
        // Down a chain of such rows, unless an earlier change has come in that may end it.
        while (work.lastNumber() == numbered) {
            Obstacle met = firstMet(Step.ALL, Set.of(kind), work.held()::holdBack).orElse(null);
            if (met == null) {
                break;
            }
            work.held().invert();
            boolean atOnce =
                    canRejectWithoutTrying(met, Step.ALL.stream().mapToLong(work::due).sum());
            for (Step step : Step.ALL) {
                if (atOnce) {
                    work.refused().refuse(step, rows.rejections().because(Rejections.reason(met)));
                } else {
                    apply(step, Mode.FINAL);
                }
            }
            if (concernsEachRowAlone(met) && canRejectWithoutTrying(met, work.outrankedChanges())) {
                work.held().release();
                work.refused()
                        .refuseNextBest(
                                mayNotWait(met) + met.condition().apply(Step.ALL),
                                rows.rejections().because(Rejections.reason(met)));
            }
            release();
            any = true;
        }
        return any;
    }

    /**
     * The start of a condition that leaves out the rows {@code w} which may wait for that obstacle
     * to go.
     */
    private String mayNotWait(Obstacle met) {
        return met.kind() == Kind.NO_PARENT && foreignKeyWait.allowed()
                ? "NOT (" + foreignKeyWait.hasTime() + ") AND "
                : "";
    }

    /** The server's own words are better, but take it some statements for each row. */
    private boolean canRejectWithoutTrying(Obstacle met, long count) throws SQLException {
        return met.sure()
                && !unlinked
                && target.settings().skipsBadRows()
                && count > MAX_JUDGED_ROWS
                && (met.kind() != Kind.NO_PARENT || obstacles.seesAllParents());
    }

    /** Lets the deletes cascade whose children no row of the load deletes or moves. */
    boolean cascade(Kind kind) throws SQLException {
        if (!holdBack(Step.ALL, Set.of(kind))) {
            return false;
        }
        work.held().invert();
        boolean moved = apply(Step.DELETE, Mode.BLIND);
        return release() || moved;
    }

    boolean deleteRegardless() throws SQLException {
        boolean moved = apply(Step.DELETE, Mode.FINAL);
        return release() || moved;
    }

    /** The keys that hold rows back now. */
    Set<String> keysInTheWay() throws SQLException {
        Set<String> keys = new LinkedHashSet<>();
        for (Step step : Step.ALL) {
            Optional<Obstacle> met;
            do {
                met = firstMet(List.of(step), EnumSet.allOf(Kind.class), work.held()::holdBack);
                met.ifPresent(obstacle -> keys.add(obstacle.key()));
            } while (met.isPresent());
        }
        work.held().release();
        return keys;
    }

    private boolean holdBack(List<Step> steps, Set<Kind> kinds) throws SQLException {
        return firstMet(steps, kinds, work.held()::holdBack).isPresent();
    }

    private interface Marking {
        boolean mark(List<Step> steps, String condition) throws SQLException;
    }

    /** Takes {@code steps} to be applied together. Returns once one obstacle has marked rows. */
    private Optional<Obstacle> firstMet(List<Step> steps, Set<Kind> kinds, Marking marking)
            throws SQLException {
        for (Obstacle obstacle : List.copyOf(obstacles.all())) {
            List<Step> affected = obstacle.steps().stream().filter(steps::contains).toList();
            try {
                if (kinds.contains(obstacle.kind())
                        && affected.stream().anyMatch(step -> work.due(step) > 0)
                        && marking.mark(affected, condition(obstacle, affected, steps))) {
                    meetings.merge(obstacle, 1, Integer::sum);
                    return Optional.of(obstacle);
                }
            } catch (PermanentException e) {
                // Such as a parent that the login may not read.
                if (!target.session().isInTransaction()) {
                    throw target.giveUp(Shortcut.FORESIGHT, e);
                }
                obstacles.all().remove(obstacle);
            }
        }
        return Optional.empty();
    }

    private String condition(Obstacle obstacle, List<Step> affected, List<Step> together)
            throws SQLException {
        String condition = obstacle.condition().apply(together);
        Function<List<Step>, String> links = obstacle.links();
        return links == null
                        || unlinked
                        || meetings.getOrDefault(obstacle, 0) < MEETINGS_BEFORE_CHAINS
                ? condition
                : chains.reaching(
                        WorkTable.isDue("w", affected) + " AND " + condition,
                        links.apply(together));
    }

    /** A retracted row that is in another's way has no new row coming: its key has changed. */
    boolean deleteRetracted(boolean onlyIfInTheWay) throws SQLException {
        if (rows.retractions().isEmpty() || unlinked || !target.rule().removesRows()) {
            return false;
        } else if (retracted == null) {
            retracted = target.scratch().stage(rows.retractions());
        }
        boolean any = false;
        for (String condition : onlyIfInTheWay ? obstacles.inTheWay() : List.of("1 = 1")) {
            any |= work.addDeletes(retracted, condition);
        }
        return any;
    }
}
