package io.mssqlbcp.flink.procedure;

import static java.util.Objects.requireNonNull;

import io.mssqlbcp.flink.ChangeRecord;
import io.mssqlbcp.flink.SourceTable;
import io.mssqlbcp.flink.connection.ConnectionFactory;
import io.mssqlbcp.flink.connection.Session;
import io.mssqlbcp.flink.connection.Sessions;
import io.mssqlbcp.flink.debezium.Messages;
import io.mssqlbcp.flink.debezium.SchemalessValues;
import io.mssqlbcp.flink.options.OptionGroups;
import io.mssqlbcp.flink.options.Options;
import io.mssqlbcp.flink.schema.TableDescription;
import io.mssqlbcp.flink.sink.plan.ColumnNames;
import io.mssqlbcp.flink.sink.plan.Repairs;
import io.mssqlbcp.flink.sink.plan.SchemaChange;
import io.mssqlbcp.flink.sink.plan.SourceFormat;
import io.mssqlbcp.flink.sink.plan.SourceMemory;
import io.mssqlbcp.flink.sink.plan.SyncPlan;
import io.mssqlbcp.flink.sink.state.StateFormat;
import io.mssqlbcp.flink.staging.RejectedRow;
import io.mssqlbcp.flink.staging.RejectedRows;
import io.mssqlbcp.flink.staging.RenamedColumns;
import io.mssqlbcp.flink.staging.Replicas;
import io.mssqlbcp.flink.staging.RetryOptions;
import io.mssqlbcp.flink.staging.RowJson;
import io.mssqlbcp.flink.staging.StagingSchema;
import io.mssqlbcp.flink.types.JsonObject;
import io.mssqlbcp.flink.types.JsonText;
import io.mssqlbcp.flink.types.JsonValue;
import io.mssqlbcp.flink.types.Unreadable;
import java.sql.SQLException;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;

/**
 * Reads the Debezium messages among a table's rejected rows again, as the rows that they were to
 * be.
 */
final class RetriedMessages {
    private final Options catalog;
    private final Session session;
    private final TableDescription table;
    private final ColumnNames names;
    private final Map<Map<String, String>, Reader> readers = new HashMap<>();
    private @Nullable SourceMemory memory;

    RetriedMessages(Options catalog, Session session, TableDescription table) {
        this.catalog = catalog;
        this.session = session;
        this.table = table;
        this.names = new ColumnNames(table, new RenamedColumns(session, StagingSchema.of(catalog)));
    }

    /**
     * The same row with the values of its message, if it has one, and with the {@code given}
     * options over its own.
     *
     * @throws Unreadable if it cannot be retried as it is
     */
    RejectedRows.Stored read(RejectedRows.Stored stored, Map<String, String> given)
            throws SQLException {
        Map<String, String> options = new HashMap<>(RetryOptions.read(stored.options()));
        options.putAll(given);
        String json = stored.json();
        String operation = stored.operation();
        // Other text that could not be read is no JSON at all.
        if (json.startsWith("{\"record_key\"")
                && table.column("record_key").isEmpty()
                && Messages.isKept(JsonObject.parse(json))) {
            Reader reader = readers.computeIfAbsent(options, Reader::new);
            ChangeRecord change = only(reader.messages.readKept(JsonObject.parse(json)));
            SourceFormat format = reader.formatOf(change.table());
            boolean delete = change.kind() == ChangeRecord.Kind.DELETE;
            json =
                    withAbsentColumns(
                            RowJson.write(
                                    format.format(), format.read(change.row(), delete), Map.of()),
                            change);
            operation =
                    new RejectedRow.Change(format.format().layout().keyColumns(), delete, 0, null)
                            .operation()
                            .name();
        }
        return new RejectedRows.Stored(
                stored.id(),
                json,
                operation,
                stored.keyJson(),
                stored.loadId(),
                stored.order(),
                JsonText.object(options),
                stored.fromFile(),
                stored.time());
    }

    private static ChangeRecord only(List<ChangeRecord> changes) {
        if (changes.size() != 1 || changes.get(0).kind() == ChangeRecord.Kind.TRUNCATE) {
            throw new Unreadable(
                    "Its message is not one change of one key. Have the source take a snapshot of"
                            + " the table.");
        } else if (changes.get(0).kind() == ChangeRecord.Kind.BAD) {
            throw new Unreadable(
                    StringUtils.capitalize(changes.get(0).row().getString(1).toString()) + ".");
        } else if (!changes.get(0).unchanged().isEmpty()) {
            throw new Unreadable(
                    "Its message leaves some values out. Have the source send the whole row.");
        }
        return changes.get(0);
    }

    /**
     * The columns that the source has added or dropped since get what the table's other rows of
     * that time have.
     */
    private String withAbsentColumns(String json, ChangeRecord change) throws SQLException {
        if (memory == null) {
            Replicas replicas = new Replicas(session, StagingSchema.of(catalog));
            Optional<Replicas.Replica> row =
                    replicas.exists()
                            ? replicas.find(table.name(), change.table().name())
                            : Optional.empty();
            memory = row.isEmpty() ? SourceMemory.NONE : StateFormat.memoryOf(row.get()).in(names);
        }
        JsonObject row = JsonObject.parse(json);
        List<String> fields = new ArrayList<>(row.names());
        fields.removeAll(memory.outdatedAt(change.origin().time()));
        List<@Nullable JsonValue> values = new ArrayList<>();
        fields.forEach(field -> values.add(row.find(field)));
        for (SourceMemory.Column column : memory.columns()) {
            String fill = column.fill();
            boolean isNull = fill == null || fill.equals(SourceTable.COMPUTED);
            if (!fields.contains(column.name())
                    && table.column(column.name())
                            .filter(found -> !found.generated() && (found.nullable() || !isNull))
                            .isPresent()) {
                fields.add(column.name());
                values.add(isNull ? null : JsonValue.string(requireNonNull(fill)));
            }
        }
        return new JsonObject(fields, values).select(fields);
    }

    /** Reads messages under one set of options. */
    private final class Reader {
        private final Messages messages;
        private final SyncPlan plan;
        private final Map<SourceTable, SourceFormat> formats = new HashMap<>();

        Reader(Map<String, String> given) {
            Options options = catalog.without(OptionGroups.SINK).with(given);
            this.messages = new Messages(options);
            this.plan =
                    SyncPlan.of(
                            options,
                            ZoneOffset.UTC,
                            Sessions.fresh(new ConnectionFactory(catalog)));
        }

        SourceFormat formatOf(SourceTable source) throws SQLException {
            SourceFormat format = formats.get(source);
            if (format == null) {
                SchemaChange change = plan.change(table.name(), table, List.of(), plan.dialect());
                Repairs repairs = new Repairs(session, change);
                format =
                        SourceFormat.of(
                                source,
                                names.of(source.rowType().getFieldNames(), any -> true),
                                repairs,
                                plan,
                                new SchemalessValues(plan.settings().options()));
                change.fit(
                        new SchemaChange.Demand(format.format().layout(), false), plan.settings());
                if (change.isNeeded() && !repairs.areNeeded()) {
                    repairs.add("its table lacks a column, or has too narrow a one.");
                }
                if (repairs.areNeeded()) {
                    throw new Unreadable(StringUtils.capitalize(repairs.ask(names.renamed())));
                }
                formats.put(source, format);
            }
            return format;
        }
    }
}
