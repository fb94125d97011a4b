package io.mssqlbcp.flink.common;

import java.util.List;
import java.util.function.Function;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;

/** Makes Flink's row types. */
public final class RowTypes {
    private RowTypes() {}

    /** A field for each element. */
    public static <T> RowType of(
            List<T> elements, Function<T, String> name, Function<T, LogicalType> type) {
        return new RowType(
                elements.stream()
                        .map(each -> new RowType.RowField(name.apply(each), type.apply(each)))
                        .toList());
    }
}
