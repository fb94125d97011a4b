package io.mssqlbcp.flink.types;

import io.mssqlbcp.flink.types.FieldReaders.Field;
import java.sql.ResultSet;
import java.sql.SQLDataException;
import java.sql.SQLException;
import java.time.ZoneId;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.data.GenericArrayData;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.binary.BinaryStringData;
import org.apache.flink.table.types.logical.RowType;

/** Reads a result's rows as Flink's. Nothing here depends on the JVM's time zone or locale. */
public final class ResultRows {
    /** About what a boxed value, or an empty row, takes. */
    private static final int OBJECT_BYTES = 32;

    private final List<SqlColumn> columns;
    private final Field[] fields;
    private final int[] positions;
    private final boolean[] nullable;
    private long bytesRead;

    /** Reads {@code columns} in the result's order. */
    public ResultRows(List<SqlColumn> columns, RowType rowType, ZoneId zone) {
        this(
                columns,
                IntStream.rangeClosed(1, columns.size()).boxed().toList(),
                rowType,
                zone,
                TimeGuard.OFF);
    }

    /**
     * Reads {@code columns}, which are at those positions of a result, as the fields of {@code
     * rowType}.
     *
     * @param zone where a time without an offset is taken to be, when it is read as an instant
     * @throws ValidationException if a column cannot be read as its field's type
     */
    public ResultRows(
            List<SqlColumn> columns,
            List<Integer> positions,
            RowType rowType,
            ZoneId zone,
            TimeGuard guard) {
        this.columns = columns;
        this.positions = positions.stream().mapToInt(Integer::intValue).toArray();
        this.fields = new Field[columns.size()];
        this.nullable = new boolean[fields.length];
        for (int i = 0; i < fields.length; i++) {
            nullable[i] = rowType.getTypeAt(i).isNullable();
            fields[i] = FieldReaders.of(columns.get(i), rowType.getTypeAt(i), zone, guard);
        }
    }

    /**
     * Reads the current row.
     *
     * @throws SQLDataException if a value does not fit its field
     */
    public RowData read(ResultSet row) throws SQLException {
        GenericRowData result = new GenericRowData(fields.length);
        long bytes = (fields.length + 1L) * OBJECT_BYTES;
        for (int i = 0; i < fields.length; i++) {
            Object value = fields[i].read(row, positions[i]);
            if (value != null) {
                result.setField(i, value);
                bytes += length(value);
            } else if (!nullable[i]) {
                throw new SQLDataException(
                        "Column '"
                                + columns.get(i).name()
                                + "' is declared NOT NULL, but a row has NULL in it.");
            }
        }
        bytesRead += bytes;
        return result;
    }

    /** About how much memory the rows so far have taken. */
    public long bytesRead() {
        return bytesRead;
    }

    private static long length(Object value) {
        if (value instanceof BinaryStringData text) {
            // As a string, and as UTF-8.
            return (long) text.getJavaObject().length() * (Character.BYTES + 1);
        } else if (value instanceof GenericArrayData vector) {
            return (long) vector.size() * OBJECT_BYTES;
        }
        return value instanceof byte[] bytes ? bytes.length : 0;
    }
}
