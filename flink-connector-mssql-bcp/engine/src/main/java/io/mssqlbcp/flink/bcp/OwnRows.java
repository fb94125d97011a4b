package io.mssqlbcp.flink.bcp;

import io.mssqlbcp.flink.common.Lists;
import io.mssqlbcp.flink.common.RowTypes;
import io.mssqlbcp.flink.types.Dialect;
import io.mssqlbcp.flink.types.SqlColumn;
import io.mssqlbcp.flink.types.SqlType;
import java.time.ZoneOffset;
import java.util.Arrays;
import java.util.List;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.types.logical.BigIntType;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.logical.VarCharType;

/** Rows for one of the connector's own tables, whose values are strings and longs. */
public final class OwnRows {
    private OwnRows() {}

    public static RowFormat format(Layout layout) {
        RowType rowType =
                RowTypes.of(
                        layout.values(),
                        SqlColumn::name,
                        column ->
                                column.type().kind() == SqlType.Kind.BIGINT
                                        ? new BigIntType()
                                        : VarCharType.STRING_TYPE);
        return new RowFormat(
                rowType,
                Lists.indexes(rowType.getFieldCount()),
                layout,
                ZoneOffset.UTC,
                Dialect.SQL_SERVER);
    }

    public static RowData row(List<?> values) {
        Object[] fields = values.toArray(new Object[0]);
        Arrays.setAll(
                fields,
                i -> fields[i] instanceof String text ? StringData.fromString(text) : fields[i]);
        return GenericRowData.of(fields);
    }
}
