package io.mssqlbcp.flink.sink.input;

import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.conversion.DataStructureConverter;
import org.apache.flink.table.data.conversion.DataStructureConverters;
import org.apache.flink.table.types.DataTypeQueryable;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.logical.utils.LogicalTypeChecks;
import org.apache.flink.table.types.logical.utils.LogicalTypeUtils;
import org.apache.flink.util.function.SerializableFunction;

/**
 * Shows a stream's records as Flink's internal rows.
 *
 * @param rowType the fields as {@code toRow} gives them
 * @param declaredType the same fields, typed as a created table should hold them
 */
public record RowAdapter<T>(
        RowType rowType, RowType declaredType, SerializableFunction<T, RowData> toRow)
        implements SinkInput<T> {
    public static RowAdapter<RowData> identity(RowType rowType) {
        return new RowAdapter<>(rowType, rowType, row -> row);
    }

    public static <T> RowAdapter<T> of(TypeInformation<T> info) {
        if (info instanceof DataTypeQueryable queryable
                && LogicalTypeChecks.isCompositeType(queryable.getDataType().getLogicalType())) {
            RowType rowType = LogicalTypeUtils.toRowType(queryable.getDataType().getLogicalType());
            return new RowAdapter<>(
                    rowType,
                    rowType,
                    new FromDataType<>(
                            DataStructureConverters.getConverter(queryable.getDataType())));
        }
        JavaValues values = JavaValues.of(info);
        if (values.type() instanceof RowType rowType
                && values.declared() instanceof RowType declared) {
            SerializableFunction<Object, Object> toInternal = values.toInternal();
            return new RowAdapter<>(
                    rowType, declared, record -> (RowData) toInternal.apply(record));
        }
        throw new ValidationException(
                "The stream's type, "
                        + info
                        + ", has no named fields. Use a public record or POJO, Row with"
                        + " Types.ROW_NAMED, or RowData with attachTo(stream, rowType).");
    }

    /** For streams that come from the Table API, or hold its rows. */
    private static final class FromDataType<T> implements SerializableFunction<T, RowData> {
        private static final long serialVersionUID = 1L;

        private final DataStructureConverter<Object, Object> converter;
        private transient boolean opened;

        FromDataType(DataStructureConverter<Object, Object> converter) {
            this.converter = converter;
        }

        @Override
        public RowData apply(T record) {
            if (!opened) {
                converter.open(Thread.currentThread().getContextClassLoader());
                opened = true;
            }
            return (RowData) converter.toInternal(record);
        }
    }
}
