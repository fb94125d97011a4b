package io.mssqlbcp.flink.sink.work;

import io.mssqlbcp.flink.bcp.Layout;
import io.mssqlbcp.flink.common.Lists;
import io.mssqlbcp.flink.connection.Session;
import io.mssqlbcp.flink.connection.Sql;
import io.mssqlbcp.flink.connection.TableName;
import io.mssqlbcp.flink.schema.BulkInsert;
import io.mssqlbcp.flink.schema.Ddl;
import io.mssqlbcp.flink.sink.state.Batch;
import io.mssqlbcp.flink.sink.state.EncodedRows;
import io.mssqlbcp.flink.sink.state.Message;
import io.mssqlbcp.flink.staging.Heap;
import io.mssqlbcp.flink.staging.StagedRows;
import io.mssqlbcp.flink.types.SqlColumn;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** The temp tables of one try at a load. A rollback drops them too. */
public final class ScratchTables {
    /** The optimizer gives up on a union of thousands. */
    private static final int MAX_HEAPS_PER_STATEMENT = 200;

    private final Session session;
    private final List<TableName> tables = new ArrayList<>();

    public ScratchTables(Session session) {
        this.session = session;
    }

    public TableName create(List<SqlColumn> columns) throws SQLException {
        TableName table = TableName.temp("#flink_bcp_" + tables.size());
        new Ddl(session).createHeap(table, columns);
        tables.add(table);
        return table;
    }

    /** Empties a table that has been made before, or makes it. */
    TableName emptied(@Nullable TableName made, List<SqlColumn> columns) throws SQLException {
        if (made == null) {
            return create(columns);
        }
        session.update("TRUNCATE TABLE " + made);
        return made;
    }

    /** A table that a query has filled. */
    public record Filled(TableName table, long rows) {}

    public Filled fill(List<SqlColumn> columns, String query) throws SQLException {
        TableName table = create(columns);
        return new Filled(
                table, session.change(StagedRows.insertInto(table, columns, true) + query));
    }

    /** The rows of a query, which has the columns of that layout, as a batch for a target. */
    public Batch.Staged batchOf(TableName target, Layout layout, String query) throws SQLException {
        Filled rows = fill(layout.stagedColumns(), query);
        return new Batch.Staged(target, layout, rows.rows(), rows.table());
    }

    /** The rows {@code w} of some batches of one shape that meet a condition. */
    public Batch.Staged filter(List<Batch> batches, String condition) throws SQLException {
        return filter(batches.get(0).table(), stage(batches), condition);
    }

    /** The same for rows that are staged already. */
    public Batch.Staged filter(TableName target, StagedRows rows, String condition)
            throws SQLException {
        return batchOf(
                target,
                rows.layout(),
                WorkSql.of(
                        "SELECT * FROM ({rows}) AS w WHERE {condition}", rows.query(), condition));
    }

    /**
     * For statements that look rows up by a column, of whose values the server has no statistics.
     */
    void index(TableName table, String column) throws SQLException {
        // Some servers keep the name of a temp table's index after a rollback.
        session.update(
                Sql.of(
                        "CREATE CLUSTERED INDEX [{name}] ON {table} ({column})",
                        UUID.randomUUID(),
                        table,
                        column));
    }

    /** Batches of one shape, with the carried and spooled ones sent to the server. */
    public StagedRows stage(List<Batch> batches) throws SQLException {
        Layout first = batches.get(0).layout();
        Layout layout =
                new Layout(
                        first.values(),
                        first.key(),
                        batches.stream().allMatch(batch -> batch.layout().ordered()));
        List<Heap> heaps = new ArrayList<>();
        for (List<Batch.Encoded> alike : Batch.Encoded.byLayout(batches)) {
            Layout encoded = alike.get(0).layout();
            TableName table = create(encoded.stagedColumns());
            if (Batch.rowsIn(alike) > 0) {
                new EncodedRows(alike).send(BulkInsert.intoHeap(table, encoded), session);
            }
            heaps.add(new Heap(table));
        }
        heaps.addAll(
                Heap.merged(
                        Message.only(Batch.Staged.class, batches).stream()
                                .map(Batch.Staged::rows)));
        StagedRows rows = new StagedRows(layout, heaps);
        return heaps.size() > MAX_HEAPS_PER_STATEMENT ? copy(rows, layout) : rows;
    }

    /** The same rows in one table of their own, with the types that {@code layout} has. */
    public StagedRows copy(StagedRows rows, Layout layout) throws SQLException {
        TableName table = create(layout.stagedColumns());
        for (List<Heap> heaps : Lists.chunks(rows.heaps(), MAX_HEAPS_PER_STATEMENT)) {
            StagedRows some = new StagedRows(rows.layout(), heaps);
            session.update(
                    StagedRows.insertInto(table, layout.columns(), true)
                            + some.query(rows.layout().columns()));
        }
        return new StagedRows(layout, List.of(new Heap(table)));
    }

    public void drop() {
        tables.forEach(table -> session.beforeNextUpdate("DROP TABLE IF EXISTS " + table));
    }
}
