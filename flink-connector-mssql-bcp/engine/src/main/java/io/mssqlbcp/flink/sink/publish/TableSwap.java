package io.mssqlbcp.flink.sink.publish;

import static java.util.Objects.requireNonNull;

import io.mssqlbcp.flink.bcp.Layout;
import io.mssqlbcp.flink.connection.DatabaseException;
import io.mssqlbcp.flink.connection.PermanentException;
import io.mssqlbcp.flink.connection.Session;
import io.mssqlbcp.flink.connection.Sql;
import io.mssqlbcp.flink.connection.TableName;
import io.mssqlbcp.flink.schema.Alteration;
import io.mssqlbcp.flink.schema.Ddl;
import io.mssqlbcp.flink.schema.Describer;
import io.mssqlbcp.flink.schema.SchemaLocks;
import io.mssqlbcp.flink.schema.TableStructure;
import io.mssqlbcp.flink.sink.plan.SinkRequest.Purpose;
import io.mssqlbcp.flink.sink.plan.TablePlan;
import io.mssqlbcp.flink.sink.state.Batch;
import io.mssqlbcp.flink.sink.state.Load;
import io.mssqlbcp.flink.sink.state.Message;
import io.mssqlbcp.flink.sink.work.ScratchTables;
import io.mssqlbcp.flink.sink.work.Shortcut;
import io.mssqlbcp.flink.sink.work.Shortcuts;
import io.mssqlbcp.flink.staging.DroppedTables;
import io.mssqlbcp.flink.staging.Heap;
import io.mssqlbcp.flink.staging.HeapName;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Replaces a table's content without writing it twice. The writers have filled one shared staging
 * table. This gives it the target's indexes, and then puts it in the target's place: by a rename if
 * the job creates or replaces the table, and by {@code SWITCH} if it overwrites it. Only that last
 * step keeps readers out.
 *
 * <p>If a writer has failed, the staging table also has rows that no checkpoint owns, so the load's
 * rows are first copied into a new table. Whatever the server refuses here, the load starts over
 * and copies its rows into the target, which also tells which row is at fault.
 */
final class TableSwap {
    private final Session session;
    private final Shortcuts shortcuts;
    private final TablePlan plan;
    private final Load load;
    private final TableStructure structure;
    private final DroppedTables dropped;
    private final TableName table;
    private @Nullable TableName adopted;
    private long overwritten;

    private TableSwap(
            TablePlan plan, Load load, TableStructure structure, LoadTransaction transaction) {
        this.session = transaction.session;
        this.shortcuts = transaction.shortcuts;
        this.plan = plan;
        this.load = load;
        this.structure = structure;
        this.dropped = new DroppedTables(session, plan.settings().options());
        this.table =
                new TableName(
                        requireNonNull(plan.swap()).schema(),
                        "flink_bcp_swap_" + load.id().toString().replace("-", ""));
    }

    /** Empty if these rows are to be copied into the target instead. */
    static Optional<TableSwap> prepare(SinkShare share, List<Batch> rows, Attempt attempt)
            throws SQLException {
        if (!(share.plan() instanceof TablePlan plan)) {
            return Optional.empty();
        }
        Session session = attempt.transaction.session;
        // A few rows are sooner inserted, but then those that they overwrite would be copied.
        boolean worthIt =
                !Message.only(Batch.Staged.class, rows).isEmpty()
                        || (plan.created() == null
                                && DroppedTables.retention(plan.settings().options()).isPresent());
        if (plan.swap() == null
                || share.load().purpose() != plan.purpose()
                || !share.load().target().equals(plan.table())
                || !worthIt) {
            return Optional.empty();
        }
        try {
            Optional<TableStructure> structure =
                    plan.created() != null
                            ? Optional.of(TableStructure.of(plan.created()))
                            : TableStructure.ifSwitchable(
                                    session, new Describer(session).require(plan.table()));
            if (structure.isEmpty()
                    || !rows.stream().map(Batch::layout).allMatch(structure.get()::stores)) {
                return Optional.empty();
            }
            TableSwap swap =
                    new TableSwap(plan, share.load(), structure.get(), attempt.transaction);
            swap.fill(rows, attempt.scratch);
            return Optional.of(swap);
        } catch (PermanentException e) {
            throw attempt.transaction.shortcuts.giveUp(Shortcut.SWAP, e);
        }
    }

    private void fill(List<Batch> rows, ScratchTables scratch) throws SQLException {
        if (plan.created() == null) {
            // This comes first since it may wait for a writer, and time out.
            overwritten = session.number("SELECT COUNT_BIG(*) FROM " + load.target());
        }
        List<Batch.Staged> shared =
                Message.only(Batch.Staged.class, rows).stream()
                        .filter(
                                batch ->
                                        HeapName.isShared(batch.heap())
                                                && batch.heap().schema().equals(table.schema()))
                        .toList();
        List<Heap> heaps = Heap.merged(shared.stream().map(Batch.Staged::rows));
        // There are several after a restore.
        if (heaps.size() != 1 || !adopt(heaps.get(0), Batch.rowsIn(shared))) {
            new Ddl(session).createHeap(table, structure.columns());
        }
        List<Batch> others = rows.stream().filter(batch -> !adopted(batch)).toList();
        if (Batch.rowsIn(others) > 0) {
            scratch.stage(others).appendTo(session, table, true);
        }
        structure.buildIndexes(session, table, load.target());
    }

    /** Returns false, and leaves the heap as it was, unless it has just the load's rows. */
    private boolean adopt(Heap heap, long rowCount) throws SQLException {
        if (!new Ddl(session).exists(heap.table())) {
            // The load then reports the rows as lost.
            return false;
        }
        // This waits for a writer that was given up for dead, and keeps it out from then on.
        new Alteration(session, heap.table()).rename(table.table());
        boolean clean =
                session.query(
                                Sql.of(
                                        "SELECT COUNT_BIG(*), COUNT_BIG(CASE WHEN {condition} THEN"
                                                + " 1 END) FROM {table}",
                                        heap.condition(),
                                        table),
                                row -> row.getLong(1) == rowCount && row.getLong(2) == rowCount)
                        .get(0);
        if (clean) {
            session.update(
                    "ALTER TABLE " + table + " DROP COLUMN " + Sql.quote(Layout.ORDER.name()));
            adopted = heap.table();
        } else {
            new Alteration(session, table).rename(heap.table().table());
        }
        return clean;
    }

    /** Whether the batch's staging table is the new table now, with its rows counted. */
    boolean adopted(Batch batch) {
        return batch instanceof Batch.Staged staged && staged.heap().equals(adopted);
    }

    /** How many rows the target had. */
    long overwritten() {
        return overwritten;
    }

    /**
     * Puts the new tables in their targets' places. Long readers are waited for here, for as long
     * as retries of the whole transaction would take, so that no index is built again.
     */
    static void swapIn(List<TableSwap> swaps) throws SQLException {
        if (swaps.isEmpty()) {
            return;
        }
        Session session = swaps.get(0).session;
        Duration patience =
                session.lockTimeout().plus(swaps.get(0).plan.settings().retries().timeout());
        try {
            new SchemaLocks(session)
                    .alterTogether(
                            swaps.stream().map(swap -> swap.load.target()).toList(),
                            patience,
                            () -> {
                                for (TableSwap swap : swaps) {
                                    DatabaseException.runAbout(swap.load.target(), swap::swapIn);
                                }
                            });
        } catch (PermanentException e) {
            throw swaps.get(0).shortcuts.giveUp(Shortcut.SWAP, e);
        }
    }

    private void swapIn() throws SQLException {
        TableName target = load.target();
        if (plan.created() != null) {
            if (load.purpose() == Purpose.REPLACE) {
                dropped.dropIfExists(target);
            }
            new Alteration(session, table).rename(target.table());
            plan.created().properties().addTo(session, target, structure.columns());
            return;
        }
        dropped.switchOut(target, structure);
        // Now that the lock keeps it from changing. SWITCH would skip a new trigger.
        if (TableStructure.ifSwitchable(session, new Describer(session).require(target))
                .isEmpty()) {
            throw new PermanentException("The table's definition has changed.");
        }
        new Alteration(session, table).switchTo(target);
        new Ddl(session).drop(table);
    }
}
