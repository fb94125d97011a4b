package io.mssqlbcp.flink.sink.writer;

import io.mssqlbcp.flink.ChangeRecord;
import io.mssqlbcp.flink.SourceTable;
import io.mssqlbcp.flink.bcp.Layout;
import io.mssqlbcp.flink.connection.JobFailure;
import io.mssqlbcp.flink.connection.Session;
import io.mssqlbcp.flink.connection.TableName;
import io.mssqlbcp.flink.schema.TableDescription;
import io.mssqlbcp.flink.sink.input.TextValues;
import io.mssqlbcp.flink.sink.plan.JobShape;
import io.mssqlbcp.flink.sink.plan.SchemaChange;
import io.mssqlbcp.flink.sink.plan.SourceFormat;
import io.mssqlbcp.flink.sink.plan.SyncPlan;
import io.mssqlbcp.flink.sink.plan.SyncRules;
import io.mssqlbcp.flink.sink.state.Batch;
import io.mssqlbcp.flink.sink.state.Message;
import io.mssqlbcp.flink.sink.state.SourceRegistry;
import io.mssqlbcp.flink.types.SqlColumn;
import io.mssqlbcp.flink.types.Vectors;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import org.apache.flink.api.common.TaskInfo;
import org.apache.flink.runtime.state.KeyGroupRangeAssignment;
import org.apache.flink.table.api.ValidationException;
import org.jspecify.annotations.Nullable;

/**
 * Plans a {@link ChangeHandler}'s tables as their records come. It reads the server, and changes
 * nothing there.
 */
final class SourceTables implements AutoCloseable {
    /** Past this many, they are all planned anew, so that old schemas do not pile up. */
    private static final int MAX_VERSIONS = 4 * SourceRegistry.MAX_TABLES;

    /** One way in which a table's rows are encoded. */
    static final class Encoding {
        final TableState table;
        SourceFormat format;
        TableBuffer buffer;

        /** Those for its rows that leave some fields out. */
        private final Map<List<Integer>, Encoding> partial = new HashMap<>();

        private Encoding(TableState table, SourceFormat format, Batch.Destination destination) {
            this.table = table;
            this.format = format;

            this.buffer =
                    new TableBuffer(
                            table.name,
                            destination,
                            format.format(),
                            table.described != null && table.described.rules().cascades());
        }
    }

    /** A source table's target. */
    static final class TableState {
        final TableName name;
        private @Nullable TableDescription described;

        /** The layouts that it did not fit when it was described. */
        private final Set<SchemaChange.Demand> pending = new LinkedHashSet<>();

        private TableState(TableName name) {
            this.name = name;
        }
    }

    private final SyncPlan plan;

    private final JobShape job;
    private final @Nullable TextValues untyped;
    private final Session session;
    private final Descriptions descriptions;

    private final SourceRegistry registry = new SourceRegistry();
    private final Map<List<String>, TableState> tables = new HashMap<>();
    private final Map<SourceTable, Encoding> encodings = new HashMap<>();
    private final Consumer<Message> notices;
    private int versions;

    /** {@code notices} takes a message for each new source, and for each schema that needs DDL. */
    SourceTables(
            SyncPlan plan,
            JobShape job,
            TaskInfo task,
            @Nullable TextValues untyped,
            Consumer<Message> notices) {

        this.plan = plan;

        this.job = job;
        this.untyped = untyped;
        this.notices = notices;
        this.session = Session.autoCommit(plan.settings().connector());

        this.descriptions =
                new Descriptions(
                        session,
                        table ->
                                plan.mayLoad(table)
                                        && KeyGroupRangeAssignment.assignKeyToParallelOperator(
                                                        SyncRules.route(table),
                                                        task.getMaxNumberOfParallelSubtasks(),
                                                        task.getNumberOfParallelSubtasks())
                                                == task.getIndexOfThisSubtask());
    }

    /**
     * The table, described anew. Like all that follows, it may refuse with a {@link
     * ValidationException}.
     */
    TableState describe(List<String> source) throws JobFailure, InterruptedException {
        TableState known = tables.get(source);
        TableName name =
                known != null
                        ? known.name
                        : plan.sync().checkedTarget(source, plan.settings().staging());
        try {
            return plan.settings().retries().run(session, () -> describe(source, name));
        } catch (SQLException e) {
            throw job.failure(e, name, "");
        }
    }

    private TableState describe(List<String> source, TableName name) throws SQLException {

        TableDescription found = descriptions.of(name).orElse(null);
        TableState table = tables.get(source);
        if (table == null) {
            table =
                    new TableState(
                            found == null
                                    ? name
                                    : SyncRules.checked(found.name(), plan.settings().staging()));
            Message.Source notice = new Message.Source(table.name, source);
            registry.admit(notice, session);
            tables.put(source, table);
            notices.accept(notice);
        }
        table.described = found;
        table.pending.removeIf(
                demand -> !plan.change(name, found, List.of(demand), plan.dialect()).isNeeded());
        return table;
    }

    /** What the table needs for all of its rows so far. */
    SchemaChange expected(TableState table) {
        return plan.change(table.name, table.described, table.pending, plan.dialect());
    }

    Encoding encodingOf(ChangeRecord record) throws JobFailure, InterruptedException {
        SourceTable source = record.table();
        Encoding encoding = encodings.get(source);
        if (encoding == null) {
            TableState table = describe(source.name());
            SourceFormat format = SourceFormat.of(source, expected(table), plan, untyped);
            Layout layout = format.format().layout();
            // A delete's schema may leave columns out.
            boolean keyOnly =
                    record.kind() == ChangeRecord.Kind.DELETE
                            && layout.values().size()
                                    < expected(table)
                                            .after()
                                            .map(target -> target.columns().size())
                                            .orElse(Integer.MAX_VALUE);
            encoding =
                    admit(
                            new Encoding(
                                    table,
                                    format,
                                    keyOnly
                                            ? Batch.Destination.PARTIAL_ROWS
                                            : Batch.Destination.TARGET));
            encodings.put(source, encoding);
        }
        if (encoding.buffer.destination == Batch.Destination.PARTIAL_ROWS
                && record.kind() != ChangeRecord.Kind.DELETE) {
            encodings.remove(source);
            return encodingOf(record);
        }
        return record.unchanged().isEmpty() || !encoding.format.format().layout().isUpsert()
                ? encoding
                : without(encoding, record.unchanged());
    }

    private Encoding without(Encoding whole, List<Integer> fields) {
        Encoding partial = whole.partial.get(fields);
        if (partial == null) {
            SourceFormat format = whole.format.without(fields);
            List<SqlColumn> kept = new ArrayList<>(whole.format.format().layout().values());
            kept.removeAll(format.format().layout().values());
            // Now, while no checkpoint has the row.
            Vectors.refusalToKeep(kept)
                    .ifPresent(
                            refusal -> {
                                throw new ValidationException(refusal);
                            });
            partial = admit(new Encoding(whole.table, format, Batch.Destination.PARTIAL_ROWS));
            whole.partial.put(fields, partial);
        }
        return partial;
    }

    /** Makes this the format of the encoding's later rows. */
    void widen(Encoding encoding, SourceFormat format) {
        encoding.buffer =
                admit(new Encoding(encoding.table, format, encoding.buffer.shape().destination()))
                        .buffer;
        encoding.format = format;
    }

    private Encoding admit(Encoding encoding) {
        TableState table = encoding.table;
        Batch.Shape shape = encoding.buffer.shape();
        SchemaChange change =
                plan.change(table.name, table.described, List.of(shape.demand()), plan.dialect());
        if (change.isNeeded()) {
            Optional<String> refusal =
                    encoding.format.wanted().isEmpty()
                            ? Optional.of(
                                    "its records have no schema, so its target must fit them as it"
                                            + " is. Run: "
                                            + change.statements())
                            : change.refusal();
            if (refusal.isPresent()) {
                throw new ValidationException(refusal.get());
            }
            table.pending.add(shape.demand());
            if (shape.destination() == Batch.Destination.TARGET) {
                notices.accept(new Message.Schema(table.name, shape.layout()));
            }
        }
        // It refuses a soft delete's column that cannot serve.
        plan.ruleFor(change.after().orElseThrow(), shape.layout());
        if (++versions > MAX_VERSIONS) {
            encodings.clear();
            versions = 0;
        }
        return encoding;
    }

    @Override
    public void close() {
        session.close();
    }
}
