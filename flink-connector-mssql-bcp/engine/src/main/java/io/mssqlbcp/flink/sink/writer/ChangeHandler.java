package io.mssqlbcp.flink.sink.writer;

import io.mssqlbcp.flink.ChangeRecord;
import io.mssqlbcp.flink.MssqlSyncOptions;
import io.mssqlbcp.flink.bcp.BadValueException;
import io.mssqlbcp.flink.bcp.RowBuffer;
import io.mssqlbcp.flink.bcp.RowTooLargeException;
import io.mssqlbcp.flink.common.Lists;
import io.mssqlbcp.flink.connection.TableName;
import io.mssqlbcp.flink.schema.TableDescription;
import io.mssqlbcp.flink.sink.input.ChangeInput;
import io.mssqlbcp.flink.sink.plan.SourceFormat;
import io.mssqlbcp.flink.sink.plan.SyncPlan;
import io.mssqlbcp.flink.sink.state.Batch;
import io.mssqlbcp.flink.sink.state.Message;
import io.mssqlbcp.flink.sink.state.SourceRegistry;
import io.mssqlbcp.flink.staging.RejectedRow;
import io.mssqlbcp.flink.types.JsonText;
import io.mssqlbcp.flink.types.Unreadable;
import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.flink.api.common.TaskInfo;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.data.RowData;
import org.jspecify.annotations.Nullable;

/** For records that each name their table. It has a connection of its own to describe those. */
final class ChangeHandler implements InputHandler<ChangeRecord> {
    private final Intake intake;
    private final SyncPlan plan;

    private final SourceTables tables;
    private final List<Message> notices = new ArrayList<>();
    private final Map<TableName, Message> truncations = new LinkedHashMap<>();
    private final @Nullable String truncateRefusal;

    ChangeHandler(ChangeInput input, SyncPlan plan, Intake intake, TaskInfo task) {
        this.intake = intake;
        this.plan = plan;
        this.tables = new SourceTables(plan, intake.job, task, input.untyped(), notices::add);
        this.truncateRefusal = input.truncateRefusal();
    }

    @Override
    public void write(ChangeRecord record) throws IOException, InterruptedException {
        List<String> source = record.table().name();
        try {
            switch (record.kind()) {
                case INSERT, UPDATE, DELETE -> add(record, tables.encodingOf(record));
                case SCHEMA -> tables.encodingOf(record);
                case TRUNCATE -> truncate(tables.describe(source));
                case BAD ->
                        reject(
                                RejectedRow.unreadable(
                                        source.isEmpty()
                                                ? plan.table()
                                                : plan.sync()
                                                        .checkedTarget(
                                                                source, plan.settings().staging()),
                                        record.row().getString(0).toString(),
                                        record.row().getString(1).toString()),
                                "the message");
            }
        } catch (ValidationException e) {
            throw intake.failure(SourceRegistry.cannotLoad(source, e));
        }
    }

    private void truncate(SourceTables.TableState table) throws IOException, InterruptedException {
        if (truncateRefusal != null) {
            throw new ValidationException(truncateRefusal);
        }
        Optional<TableDescription> target = tables.expected(table).after();
        if (!plan.settings().rule().removesRows()
                && target.filter(found -> found.primaryKey().isEmpty()).isPresent()) {
            reject(
                    RejectedRow.unreadable(
                            table.name,
                            "{}",
                            "it was truncated, and has no primary key for soft deletes"),
                    "the table");
        } else {
            truncations.put(
                    table.name, new Message.Truncation(table.name, intake.pool.nextOrder()));
        }
    }

    private void add(ChangeRecord record, SourceTables.Encoding encoding)
            throws IOException, InterruptedException {
        boolean delete = record.kind() == ChangeRecord.Kind.DELETE;
        if (record.kind() != ChangeRecord.Kind.INSERT
                && !encoding.buffer.format.layout().isUpsert()) {
            rejectUnread(
                    record,
                    encoding,
                    "a row is "
                            + (delete ? "deleted" : "updated")
                            + ", and the table has no key to find it by",
                    "the table");
            return;
        }
        RowData row;
        try {
            row = encoding.format.read(record.row(), delete);
        } catch (Unreadable e) {
            rejectUnread(record, encoding, String.valueOf(e.getMessage()), "the value");
            return;
        }
        try {
            add(encoding, row, delete);
        } catch (BadValueException e) {
            widenOrReject(encoding, row, delete, e);
        } catch (RowTooLargeException e) {
            throw intake.tooLarge(encoding.buffer, row, e);
        }
    }

    private void add(SourceTables.Encoding encoding, RowData row, boolean delete)
            throws IOException, InterruptedException {
        intake.pool.add(encoding.buffer, row, intake.pool.nextOrder(), delete);
        intake.countRow();
    }

    /** A column is made nullable or longer only for a row that then fits. */
    private void widenOrReject(
            SourceTables.Encoding encoding, RowData row, boolean delete, BadValueException first)
            throws IOException, InterruptedException {
        BadValueException bad = first;
        Optional<SourceFormat> roomier =
                plan.settings().get(MssqlSyncOptions.SCHEMA_CHANGES)
                                        == MssqlSyncOptions.SchemaChanges.APPLY
                                && !delete
                        ? encoding.format.roomier(row, bad.column())
                        : Optional.empty();
        while (roomier.isPresent()) {
            try {
                new RowBuffer(roomier.get().format(), 0).add(row);
                tables.widen(encoding, roomier.get());
                add(encoding, row, false);
                return;
            } catch (BadValueException e) {
                bad = e;
                roomier = roomier.get().roomier(row, e.column());
            }
        }
        TableBuffer table = encoding.buffer;
        RejectedRow rejected =
                intake.describe(
                        table,
                        row,
                        Map.of(),
                        delete,
                        intake.pool.nextOrder(),
                        intake.reason(table, row, bad));
        reject(
                table.destination == Batch.Destination.PARTIAL_ROWS && !delete
                        ? rejected.lackingValues()
                        : rejected,
                "the value, change the column");
    }

    private void rejectUnread(
            ChangeRecord record, SourceTables.Encoding encoding, String reason, String toFix)
            throws IOException, InterruptedException {
        reject(
                RejectedRow.unreadable(
                        encoding.table.name,
                        JsonText.json(record.row(), record.table().rowType()),
                        reason),
                toFix);
    }

    private void reject(RejectedRow row, String toFix) throws IOException, InterruptedException {
        intake.reject(
                row,
                row.reason().replaceFirst("\\.$", ""),
                ". Fix " + toFix + ", or " + plan.settings().skipAdvice());
    }

    @Override
    public List<Message> flush(boolean endOfInput) {
        List<Message> batches = Lists.concat(notices, truncations.values());
        notices.clear();
        truncations.clear();
        return batches;
    }

    @Override
    public void close() {
        tables.close();
    }
}
