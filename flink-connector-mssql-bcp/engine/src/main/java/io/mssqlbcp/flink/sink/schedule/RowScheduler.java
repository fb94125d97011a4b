package io.mssqlbcp.flink.sink.schedule;

import io.mssqlbcp.flink.connection.DatabaseException;
import io.mssqlbcp.flink.connection.PermanentException;
import io.mssqlbcp.flink.connection.TableName;
import io.mssqlbcp.flink.schema.KeyOrder;
import io.mssqlbcp.flink.sink.schedule.Obstacles.Kind;
import io.mssqlbcp.flink.sink.schedule.TableSchedule.Mode;
import io.mssqlbcp.flink.sink.state.Batch;
import io.mssqlbcp.flink.sink.work.Shortcut;
import io.mssqlbcp.flink.sink.work.Step;
import io.mssqlbcp.flink.sink.work.WorkTable;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.flink.util.function.FunctionWithException;
import org.apache.flink.util.function.SupplierWithException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Applies the rows of related tables, where they depend on each other or some are early or bad.
 *
 * <p>It works in rounds. Each runs every step for the rows that no {@linkplain Obstacles obstacle}
 * holds back, in one statement, so that rows which swap a unique value stay together. When a round
 * moves nothing, it tries ever stronger remedies, of which the last is to reject what is left.
 */
public final class RowScheduler {
    private static final Logger LOG = LoggerFactory.getLogger(RowScheduler.class);

    /** A pass may only change what rows are due for, but few such follow each other. */
    private static final int MAX_IDLE_PASSES = 50;

    /** Later loads may delete the {@code retractions}; this one only if they are in its way. */
    public record Rows(
            WorkTable work,
            List<Batch> retractions,
            Rejections rejections,
            ForeignKeyWait foreignKeyWait) {}

    /** Something that may get rows on, and returns whether it has. */
    private record Remedy(String name, SupplierWithException<Boolean, SQLException> action) {}

    private final List<TableSchedule> tables = new ArrayList<>();
    private final boolean tablesFormCycle;
    private final Cascades cascades;
    private boolean unlinked;

    /**
     * {@code earlier} are the work tables that other schedulers of the transaction have seen to.
     */
    public RowScheduler(List<Rows> parentsFirst, List<WorkTable> earlier) throws SQLException {
        List<WorkTable> works = parentsFirst.stream().map(Rows::work).toList();
        for (Rows rows : parentsFirst) {
            tables.add(
                    DatabaseException.about(
                            rows.work().target().name(), () -> new TableSchedule(rows, works)));
        }
        tablesFormCycle =
                KeyOrder.hasCycle(tables.stream().map(table -> table.target().table()).toList());
        cascades = new Cascades(tables, earlier);
    }

    public void run() throws SQLException {
        cascades.beforeRows();
        settle();
        cascades.afterRows();
    }

    /** From the mildest to the last resort. Each is tried only if all before it move nothing. */
    private List<Remedy> remedies() {
        return List.of(
                new Remedy(
                        "reject the rows that break the sink's rule",
                        () -> each(TableSchedule::rejectAgainstRule)),
                new Remedy("apply the rows that have no obstacle", () -> round(Mode.GUIDED)),
                // The key's next best change then comes in, which other rows may need.
                new Remedy("reject the rows that fail a check", () -> rejectBlocked(Kind.CHECK)),
                new Remedy(
                        "let early rows wait",
                        () -> leaveWaiting(Kind.NO_PARENT, Kind.EARLY_CASCADE)),
                new Remedy("reject orphans", () -> rejectBlocked(Kind.NO_PARENT)),
                // A cascade may remove children that would otherwise seem to stay.
                new Remedy(
                        "let deletes cascade",
                        () -> cascade(Kind.CASCADE) || cascade(Kind.EARLY_CASCADE)),
                new Remedy(
                        "remove the old children of rows that are created again",
                        cascades::applyPostponed),
                new Remedy("let deletes wait for their children", () -> leaveWaiting(Kind.CHILD)),
                new Remedy(
                        "try the rows that a filtered index may allow",
                        () ->
                                tables.stream().anyMatch(table -> table.obstacles.mayBeFalse())
                                        && round(Mode.BLIND)),
                new Remedy(
                        "delete the retracted rows that are in the way",
                        () -> each(table -> table.deleteRetracted(true))),
                new Remedy("let rows wait for a unique value", () -> leaveWaiting(Kind.TAKEN)),
                new Remedy(
                        "reject the deletes whose children stay", () -> rejectBlocked(Kind.CHILD)),
                new Remedy(
                        "reject the rows whose unique value stays taken",
                        () -> rejectBlocked(Kind.TAKEN)),
                // One statement can load a cycle within a table, but none across tables.
                new Remedy(
                        "break the cycles across tables", () -> tablesFormCycle && breakCycles()),
                new Remedy("try all rows, whatever their obstacles", () -> round(Mode.BLIND)),
                new Remedy(
                        "do all updates in one statement",
                        () -> each(table -> table.work.rekeyAll())),
                new Remedy("break the cycles within a table", this::breakCycles),
                new Remedy(
                        "delete all retracted rows",
                        () -> each(table -> table.metOtherRow && table.deleteRetracted(false))),
                new Remedy("reject what is left", this::giveUp));
    }

    private void settle() throws SQLException {
        long best = -1;
        for (int idle = 0; !pending().isEmpty(); idle++) {
            long progress = tables.stream().mapToLong(table -> table.work.progress()).sum();
            if (progress > best) {
                best = progress;
                idle = 0;
            } else if (idle > MAX_IDLE_PASSES) {
                throw new PermanentException(
                        "The search for an order of the load's rows has stopped getting on. Nothing"
                                + " was loaded. Please report it.");
            }
            for (Remedy remedy : remedies()) {
                if (remedy.action().get()) {
                    LOG.debug("To get on, the scheduler had to {}.", remedy.name());
                    break;
                }
            }
        }
    }

    private boolean rejectBlocked(Kind kind) throws SQLException {
        return each(table -> table.rejectBlockedRows(kind));
    }

    private List<TableSchedule> pending() {
        return tables.stream().filter(table -> table.work.isPending()).toList();
    }

    private boolean each(FunctionWithException<TableSchedule, Boolean, SQLException> move)
            throws SQLException {
        return each(pending(), move);
    }

    private boolean each(
            List<TableSchedule> some,
            FunctionWithException<TableSchedule, Boolean, SQLException> move)
            throws SQLException {
        boolean moved = false;
        for (TableSchedule table : some) {
            if (DatabaseException.about(table.target().name(), () -> move.apply(table))) {
                moved = true;
                for (TableSchedule other : pending()) {
                    if (!other.equals(table)
                            && other.target().name().equals(table.target().name())) {
                        other.work.restate();
                    }
                }
            }
        }
        return moved;
    }

    /** Returns whether any row was applied, rejected or left waiting. */
    private boolean round(Mode mode) throws SQLException {
        tables.forEach(table -> table.metOtherRow = false);
        List<TableSchedule> childrenFirst = new ArrayList<>(pending());
        Collections.reverse(childrenFirst);
        boolean deleted = each(childrenFirst, table -> table.apply(List.of(Step.DELETE), mode));
        return each(table -> table.apply(Step.WRITES, mode)) || deleted;
    }

    /** Down each chain of rows that need a waiting one. */
    private boolean leaveWaiting(Kind... kinds) throws SQLException {
        boolean any = false;
        for (Kind kind : kinds) {
            while (each(table -> table.leaveWaiting(kind))) {
                any = true;
            }
        }
        return any;
    }

    private boolean cascade(Kind kind) throws SQLException {
        boolean any = each(table -> table.cascade(kind));
        if (any) {
            each(table -> table.work.restate());
        }
        return any;
    }

    /** Applies the rows that are left without their references, and then gives them those. */
    private boolean breakCycles() throws SQLException {
        if (unlinked || !tables.get(0).target().allows(Shortcut.UNLINKING)) {
            return false;
        }
        Set<TableName> parents =
                pending().stream().map(table -> table.target().name()).collect(Collectors.toSet());
        try {
            unlinked =
                    each(
                            table ->
                                    new Unlinking(table.work, table.obstacles.referencesTo(parents))
                                            .start());
        } catch (PermanentException e) {
            throw tables.get(0).target().giveUp(Shortcut.UNLINKING, e);
        }
        if (unlinked) {
            tables.forEach(table -> table.unlinked = true);
            settle();
            for (TableSchedule table : tables) {
                table.work.relink();
            }
        }
        return unlinked;
    }

    private boolean giveUp() throws SQLException {
        Set<String> cycle = new LinkedHashSet<>();
        for (TableSchedule table : pending()) {
            cycle.addAll(table.keysInTheWay());
        }
        tables.forEach(table -> table.cycle = cycle);
        boolean moved =
                round(Mode.STRICT)
                        || round(Mode.FINAL)
                        // Only deletes are left, and each would cascade into another.
                        || each(TableSchedule::deleteRegardless);
        tables.forEach(table -> table.cycle = Set.of());
        return moved;
    }
}
