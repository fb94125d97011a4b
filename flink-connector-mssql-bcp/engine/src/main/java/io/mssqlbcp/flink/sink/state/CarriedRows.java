package io.mssqlbcp.flink.sink.state;

import io.mssqlbcp.flink.bcp.RowBuffer;
import io.mssqlbcp.flink.bcp.RowEncoder;
import io.mssqlbcp.flink.bcp.RowFormat;
import io.mssqlbcp.flink.connection.TableName;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.table.data.RowData;

/** Makes carried batches of rows that come from no writer's input, such as rejected ones. */
public final class CarriedRows {
    private static final int BATCH_BYTES = 4 << 20;

    private final Batch.Shape shape;
    private final RowBuffer buffer;
    private final List<Batch> full = new ArrayList<>();

    public CarriedRows(TableName table, Batch.Destination destination, RowFormat format) {
        this.shape = new Batch.Shape(table, destination, format.layout());
        this.buffer = new RowBuffer(format, BATCH_BYTES);
    }

    /** If it throws for a bad value, nothing was added. Returns whether a batch is full. */
    public boolean add(RowData row, long order, boolean delete) {
        buffer.add(row, order, delete);
        if (buffer.isFull()) {
            drain();
        }
        return !full.isEmpty();
    }

    private void drain() {
        full.add(Batch.Carried.of(shape, buffer, new RowEncoder()));
        buffer.clear();
    }

    /** The rows since the last call. There is at least one batch, which may be empty. */
    public List<Batch> take() {
        if (buffer.rowCount() > 0 || full.isEmpty()) {
            drain();
        }
        List<Batch> batches = List.copyOf(full);
        full.clear();
        return batches;
    }
}
