package io.mssqlbcp.flink.procedure.check;

import io.mssqlbcp.flink.MssqlOptions;
import io.mssqlbcp.flink.bcp.Layout;
import io.mssqlbcp.flink.bcp.RowBuffer;
import io.mssqlbcp.flink.bcp.Twins;
import io.mssqlbcp.flink.connection.ServerErrors;
import io.mssqlbcp.flink.connection.Session;
import io.mssqlbcp.flink.connection.TableName;
import io.mssqlbcp.flink.schema.BulkInsert;
import io.mssqlbcp.flink.schema.Describer;
import io.mssqlbcp.flink.schema.TableStructure;
import io.mssqlbcp.flink.sink.commit.LocalLoad;
import io.mssqlbcp.flink.sink.plan.TablePlan;
import io.mssqlbcp.flink.sink.state.Batch;
import io.mssqlbcp.flink.staging.DroppedTables;
import io.mssqlbcp.flink.staging.Heap;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.flink.table.data.DecimalData;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.types.logical.DecimalType;
import org.apache.flink.table.types.logical.IntType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;

/** The two ways in which a loaded table takes the place of another, each as a job does it. */
final class SwapChecks {
    private static final String ACTION =
            "If the server refuses a swap, the rows are copied instead, which takes longer. "
                    + LoadChecks.REPORT;

    static final List<Check> ALL =
            List.of(
                    new Check("swap by rename", ACTION, SwapChecks::rename),
                    new Check("swap by switch", ACTION, SwapChecks::switchIn),
                    new Check(
                            "rows kept for undrop",
                            "Do not overwrite with 'catalog.undrop-retention' on this server. "
                                    + LoadChecks.REPORT,
                            SwapChecks::keep));

    private static final RowType ROWS =
            RowType.of(
                    new LogicalType[] {new IntType(false), new DecimalType(9, 2)},
                    new String[] {"id", "amount"});

    private SwapChecks() {}

    private static Finding rename(Sandbox sandbox) throws SQLException, InterruptedException {
        return swap(
                sandbox,
                Map.of(
                        MssqlOptions.CREATE_TABLE.key(),
                        "replace",
                        MssqlOptions.PRIMARY_KEY.key(),
                        "id"),
                "sp_rename");
    }

    private static Finding switchIn(Sandbox sandbox) throws SQLException, InterruptedException {
        return swap(sandbox, Map.of(MssqlOptions.TRUNCATE.key(), "true"), "ALTER TABLE ... SWITCH");
    }

    private static Finding swap(Sandbox sandbox, Map<String, String> options, String statement)
            throws SQLException, InterruptedException {
        TableName target = sandbox.create("id int NOT NULL PRIMARY KEY, amount numeric(9, 2) NULL");
        sandbox.run(
                "CREATE INDEX by_amount ON " + target + " (amount)",
                "INSERT INTO " + target + " VALUES (1, 1)");
        TablePlan plan = sandbox.plan(target, ROWS, options);
        if (plan.swap() == null) {
            return Finding.skipped(
                    "The server or the login's grants allow no swap by "
                            + statement
                            + ", so the rows are copied.");
        }
        TableName heap = sandbox.newSharedHeap();
        sandbox.staging.createHeap(sandbox.session, heap, plan.format().layout().columns());
        List<Batch> batches =
                List.of(write(sandbox.session, plan, heap, 2), write(sandbox.other, plan, heap, 3));
        Optional<SQLException> refusal =
                sandbox.publish(new LocalLoad.Rows(plan, batches)).swapRefusal();
        sandbox.requireRows(target, "2|2.00", "3|3.00");
        return refusal.map(e -> Finding.warn(ServerErrors.text(e), ACTION))
                .orElse(
                        Finding.pass(
                                "Two connections have filled a table, which lost a column, got its"
                                        + " indexes and took another's place by "
                                        + statement
                                        + "."));
    }

    /** It commits no kept table, so the rollback after it removes them. */
    private static Finding keep(Sandbox sandbox) throws SQLException {
        Session session = sandbox.session;
        TableName table = sandbox.create("id int NOT NULL PRIMARY KEY, amount numeric(9, 2) NULL");
        sandbox.run("INSERT INTO " + table + " VALUES (1, 1)");
        DroppedTables dropped =
                new DroppedTables(
                        session,
                        sandbox.options.with(MssqlOptions.UNDROP_RETENTION, Duration.ofHours(1)));
        List<TableName> kept = new ArrayList<>();
        dropped.keepCopy(table, Optional.empty()).ifPresent(kept::add);
        Optional<TableStructure> structure =
                TableStructure.ifSwitchable(session, new Describer(session).require(table));
        if (structure.isPresent()) {
            dropped.switchOut(table, structure.get()).ifPresent(kept::add);
        }
        Check.require(!kept.isEmpty(), "No table was made for the old rows.");
        for (TableName each : kept) {
            sandbox.requireRows(each, "1|1.00");
        }
        return Finding.pass(
                "A table's rows are kept by a copy"
                        + (structure.isPresent() ? ", and by a switch." : "."));
    }

    /** One writer's batch, of a row with that id. */
    private static Batch write(Session writer, TablePlan plan, TableName heap, int id)
            throws SQLException {
        Layout layout = plan.format().layout();
        RowBuffer buffer = new RowBuffer(plan.format(), 1 << 10);
        buffer.add(GenericRowData.of(id, DecimalData.fromUnscaledLong(100L * id, 9, 2)), id, false);
        Sandbox.send(writer, buffer, BulkInsert.intoHeap(heap, layout.columns()));
        writer.commit();
        return new Batch.Staged(
                plan.table(),
                Batch.Destination.TARGET,
                layout,
                1,
                new Heap(heap, Twins.NONE, List.of(new Heap.Range(id, id + 1L))));
    }
}
