package io.mssqlbcp.cdc;

import static java.util.Objects.requireNonNull;

import io.mssqlbcp.flink.ChangeRecord;
import io.mssqlbcp.flink.SourceTable;
import io.mssqlbcp.flink.debezium.Placeholders;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.flink.cdc.common.data.RecordData;
import org.apache.flink.cdc.common.event.DataChangeEvent;
import org.apache.flink.cdc.common.event.OperationType;
import org.apache.flink.cdc.common.event.TableId;
import org.apache.flink.cdc.common.schema.Column;
import org.apache.flink.cdc.common.schema.Schema;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.types.logical.RowType;

/** One version of a pipeline's table, which reads its events. */
final class PipelineTable {
    /** Flink CDC's sources are built on Debezium, and pass these on. */
    private final Placeholders placeholders;

    private final SourceTable source;
    private final Function<RecordData, GenericRowData> toRow;
    private final List<Integer> key;

    PipelineTable(TableId id, Schema schema, Placeholders placeholders) {
        this.placeholders = placeholders;
        List<RowType.RowField> held = new ArrayList<>();
        List<RowType.RowField> declared = new ArrayList<>();
        Map<String, String> defaults = new HashMap<>();
        for (Column column : schema.getColumns()) {
            PipelineDefaults.of(column).ifPresent(value -> defaults.put(column.getName(), value));
            held.add(new RowType.RowField(column.getName(), PipelineValues.held(column.getType())));
            declared.add(
                    new RowType.RowField(
                            column.getName(), PipelineValues.declared(column.getType())));
        }
        this.source =
                SourceTable.of(name(id), new RowType(held), schema.primaryKeys())
                        .declaredAs(new RowType(declared))
                        .withDefaults(defaults);
        this.toRow = PipelineValues.row(schema.getColumnDataTypes());
        this.key = schema.primaryKeys().stream().map(schema.getColumnNames()::indexOf).toList();
    }

    static List<String> name(TableId id) {
        return Stream.of(id.getNamespace(), id.getSchemaName(), id.getTableName())
                .filter(part -> part != null && !part.isEmpty())
                .toList();
    }

    SourceTable source() {
        return source;
    }

    void read(DataChangeEvent event, Consumer<ChangeRecord> out) {
        GenericRowData before = event.before() == null ? null : toRow.apply(event.before());
        if (event.op() == OperationType.DELETE) {
            out.accept(ChangeRecord.delete(source, requireNonNull(before)));
            return;
        }
        GenericRowData after = toRow.apply(event.after());
        List<Integer> unchanged = takeUnchanged(after);
        if (before != null
                && (key.isEmpty()
                        ? unchanged.isEmpty()
                        : key.stream()
                                .anyMatch(
                                        i ->
                                                !Objects.deepEquals(
                                                        before.getField(i), after.getField(i))))) {
            // The key has changed, or the target's, which the source does not know, may have.
            out.accept(ChangeRecord.delete(source, before));
        }
        out.accept(
                event.op() == OperationType.INSERT && unchanged.isEmpty()
                        ? ChangeRecord.insert(source, after)
                        : ChangeRecord.update(source, after, unchanged));
    }

    private List<Integer> takeUnchanged(GenericRowData row) {
        List<Integer> unchanged = new ArrayList<>(0);
        for (int i = 0; i < row.getArity(); i++) {
            Object value = row.getField(i);
            if (value != null && placeholders.contains(value, source.rowType().getTypeAt(i))) {
                unchanged.add(i);
                row.setField(i, null);
            }
        }
        return unchanged;
    }
}
