package io.mssqlbcp.flink.sink.writer;

import static java.util.Objects.requireNonNull;

import io.mssqlbcp.flink.bcp.BadValueException;
import io.mssqlbcp.flink.bcp.OwnRows;
import io.mssqlbcp.flink.bcp.RowTooLargeException;
import io.mssqlbcp.flink.sink.input.Unpacker;
import io.mssqlbcp.flink.sink.plan.Provenance;
import io.mssqlbcp.flink.sink.plan.TablePlan;
import io.mssqlbcp.flink.sink.state.Batch;
import io.mssqlbcp.flink.staging.RejectedRow;
import io.mssqlbcp.flink.staging.RowJson;
import java.io.IOException;
import java.util.Map;
import org.apache.flink.table.data.RowData;
import org.jspecify.annotations.Nullable;

/**
 * For records that each stand for many rows, as a file does. Those rows bring their own order
 * numbers.
 */
final class UnpackingHandler<T> implements InputHandler<T>, Unpacker.Rows {
    private final Unpacker<T> unpacker;
    private final Intake intake;
    private final TableBuffer table;
    private final TableBuffer receipts;

    UnpackingHandler(Unpacker<T> unpacker, TablePlan plan, Intake intake) {
        this.unpacker = unpacker;
        this.intake = intake;
        this.table = new TableBuffer(plan);
        this.receipts =
                TableBuffer.own(table.table, Batch.Destination.RECEIPTS, unpacker.receiptLayout());
    }

    @Override
    public void write(T record) throws IOException, InterruptedException {
        try {
            intake.pool.add(
                    receipts,
                    OwnRows.row(unpacker.unpack(record, this)),
                    intake.pool.nextOrder(),
                    false);
        } catch (Unpacker.UnreadableException e) {
            throw intake.failure(table.table, String.valueOf(e.getMessage()));
        }
        if (table.format.layout().isUpsert()) {
            // In a buffer the later change wins, and the next record's rows may have lower numbers.
            intake.pool.finishBatch(table);
        }
    }

    @Override
    public @Nullable String add(RowData row, long order) throws IOException, InterruptedException {
        try {
            intake.pool.add(table, row, order, false);
        } catch (BadValueException e) {
            return intake.reason(table, row, e);
        } catch (RowTooLargeException e) {
            return e.getMessage();
        }
        intake.countRow();
        return null;
    }

    @Override
    public void reject(long order, String reason, RowData row, Map<Integer, String> unread)
            throws IOException, InterruptedException {
        RejectedRow rejected = intake.describe(table, row, unread, false, order, reason);
        reject(
                order,
                RowJson.mayBeMisread(table.format, unread.keySet())
                        ? rejected.held(
                                "It has a value as its file wrote it, which may mean another in"
                                        + " JSON.")
                        : rejected);
    }

    @Override
    public void reject(long order, String reason, String text)
            throws IOException, InterruptedException {
        reject(order, RejectedRow.unreadable(table.table, text, reason));
    }

    private void reject(long order, RejectedRow row) throws IOException, InterruptedException {
        Provenance provenance = requireNonNull(intake.plan.provenance());
        Provenance.Place place = provenance.place(order);
        intake.reject(
                row.from(place.source(), place.line()),
                place.text() + ": " + row.reason(),
                ". Nothing was loaded. Fix that, or " + provenance.skipAdvice());
    }
}
