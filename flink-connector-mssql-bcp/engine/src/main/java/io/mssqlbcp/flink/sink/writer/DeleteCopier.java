package io.mssqlbcp.flink.sink.writer;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.runtime.typeutils.InternalSerializers;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.types.RowKind;

/** Makes a delete of a row that is only lent. */
final class DeleteCopier {
    private final int arity;
    private final Map<Integer, RowData.FieldGetter> copiers = new HashMap<>();

    /** The delete has only these {@code fields}, and NULL in the others. */
    DeleteCopier(RowType rowType, List<Integer> fields) {
        this.arity = rowType.getFieldCount();
        for (int field : fields) {
            LogicalType type = rowType.getTypeAt(field);
            RowData.FieldGetter getter = RowData.createFieldGetter(type, field);
            TypeSerializer<Object> serializer = InternalSerializers.create(type);
            copiers.put(
                    field,
                    row ->
                            row.isNullAt(field)
                                    ? null
                                    : serializer.copy(getter.getFieldOrNull(row)));
        }
    }

    RowData deleteOf(RowData row) {
        GenericRowData copy = new GenericRowData(RowKind.DELETE, arity);
        copiers.forEach((field, copier) -> copy.setField(field, copier.getFieldOrNull(row)));
        return copy;
    }
}
