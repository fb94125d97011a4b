package io.mssqlbcp.flink.types;

import java.io.Serializable;
import java.util.List;

/** A column that rows are loaded into. */
public record SqlColumn(String name, SqlType type, boolean nullable) implements Serializable {
    public static SqlColumn of(String name, SqlType.Kind kind, boolean nullable) {
        return new SqlColumn(name, SqlType.of(kind), nullable);
    }

    public static List<String> names(List<SqlColumn> columns) {
        return columns.stream().map(SqlColumn::name).toList();
    }

    /** Whether a row of these columns is sure to fit on a page, whatever its values. */
    public static boolean fitInARow(List<SqlColumn> columns) {
        return columns.stream().mapToInt(column -> column.type().mostBytesInRow()).sum()
                        + columns.size() / 8
                < SqlType.MAX_SHORT_BYTES;
    }

    /** This column as a staging table has it. It is nullable, as a delete has only its key. */
    public SqlColumn staged() {
        return new SqlColumn(name, type.staged(), true);
    }
}
