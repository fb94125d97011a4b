package io.mssqlbcp.benchmarks;

import io.mssqlbcp.flink.MssqlOptions;
import io.mssqlbcp.flink.bcp.BulkSender;
import io.mssqlbcp.flink.bcp.Folding;
import io.mssqlbcp.flink.bcp.Layout;
import io.mssqlbcp.flink.bcp.RowBuffer;
import io.mssqlbcp.flink.bcp.RowEncoder;
import io.mssqlbcp.flink.bcp.RowFormat;
import io.mssqlbcp.flink.bcp.Twins;
import io.mssqlbcp.flink.connection.ConnectionFactory;
import io.mssqlbcp.flink.connection.Session;
import io.mssqlbcp.flink.connection.TableName;
import io.mssqlbcp.flink.options.Options;
import io.mssqlbcp.flink.schema.BulkInsert;
import io.mssqlbcp.flink.schema.Ddl;
import io.mssqlbcp.flink.schema.Describer;
import io.mssqlbcp.flink.types.Dialect;
import io.mssqlbcp.flink.types.SqlColumn;
import java.nio.ByteBuffer;
import java.sql.SQLException;
import java.time.ZoneOffset;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.flink.table.data.RowData;

/** The connector's way from rows to the wire, as a writer takes it, without a job around it. */
final class LoadPath implements AutoCloseable {
    private static final int BUFFER_BYTES =
            (int) MssqlOptions.BUFFER_MAX_SIZE.defaultValue().getBytes();

    private final Target target;
    private final Session session;
    private final RowFormat format;
    private final BulkInsert insert;
    private final RowData[] pool;

    /** The target's table must exist. */
    LoadPath(Target target) throws SQLException {
        this.target = target;
        this.session =
                Session.autoCommit(new ConnectionFactory(new Options(target.server().options())));
        TableName table = new TableName(Server.SCHEMA, target.table());
        List<SqlColumn> columns =
                new Describer(session)
                        .describe(table).orElseThrow().columns().stream()
                                .map(
                                        column ->
                                                new SqlColumn(
                                                        column.name(),
                                                        column.supportedType(table),
                                                        true))
                                .toList();
        this.format =
                new RowFormat(
                        target.shape().rowType(),
                        IntStream.range(0, columns.size()).boxed().toList(),
                        new Layout(columns, List.of()),
                        ZoneOffset.UTC,
                        Dialect.SQL_SERVER);
        this.insert = BulkInsert.intoHeap(table, format.layout());
        this.pool = target.shape().internalRows();
    }

    RowBuffer newBuffer() {
        return newBuffer(Twins.NONE);
    }

    private RowBuffer newBuffer(Twins twins) {
        return new RowBuffer(format, twins, Folding.NONE, BUFFER_BYTES);
    }

    /** Sends the same encoded rows again and again, which leaves all the work to the server. */
    Contestant readyMade() {
        RowBuffer buffer = newBuffer();
        Arrays.stream(pool).forEach(buffer::add);
        ByteBuffer encoded = ByteBuffer.wrap(new RowEncoder().encodeAll(buffer));
        return about -> {
            List<ByteBuffer> pools = Collections.nCopies((int) (about / pool.length) + 1, encoded);
            return target.loadedBy(rows -> insert.run(session, pools.iterator(), () -> rows))
                    .run((long) pools.size() * pool.length);
        };
    }

    /** Stages the rows as a writer does, with the target as the staging table. */
    void load(long rows) throws Exception {
        RowBuffer buffer = newBuffer();
        long n = 0;
        while (n < rows && !buffer.isFull()) {
            buffer.add(Shape.at(pool, n++));
        }
        Layout layout = format.layout();
        Twins twins = Twins.of(layout);
        new Ddl(session).drop(insert.table());
        new Ddl(session).createHeap(insert.table(), twins.tableColumns(layout));
        TableName heap = insert.table();
        BulkSender.Loader<TableName> loader =
                (table, chunks) ->
                        BulkInsert.intoHeap(table, chunks.twins().tableColumns(layout))
                                .run(session, chunks, chunks::count);
        try (BulkSender<TableName> sender =
                new BulkSender<>("sender", MssqlOptions.BUFFER_MAX_ROWS.defaultValue(), loader)) {
            buffer = sender.send(buffer, heap).orElseGet(() -> newBuffer(twins));
            for (; n < rows; n++) {
                buffer.add(Shape.at(pool, n));
                if (buffer.isFull() || n == rows - 1) {
                    buffer =
                            sender.send(buffer, heap)
                                    .filter(spare -> spare.twins().equals(twins))
                                    .orElseGet(() -> newBuffer(twins));
                }
            }
            sender.flush();
        }
    }

    @Override
    public void close() {
        session.close();
    }
}
