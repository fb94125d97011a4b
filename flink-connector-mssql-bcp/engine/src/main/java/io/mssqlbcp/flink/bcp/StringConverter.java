package io.mssqlbcp.flink.bcp;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.mssqlbcp.flink.internals.BinaryRows;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.binary.BinarySection;
import org.apache.flink.table.data.binary.BinaryStringData;

/** Reads a string field in the form that Flink holds it in, without a copy. */
abstract class StringConverter implements Converter {
    /** Takes UTF-8, which may be malformed. */
    abstract int put(byte[] in, int from, int length, ColumnBuffer column, int row);

    int put(String value, ColumnBuffer column, int row) {
        byte[] bytes = value.getBytes(UTF_8);
        return put(bytes, 0, bytes.length, column, row);
    }

    @Override
    public final int copy(RowData input, int field, ColumnBuffer column, int row) {
        byte[] in = BinaryRows.array(input);
        if (in != null) {
            return put(
                    in,
                    BinaryRows.start(input, field),
                    BinaryRows.length(input, field),
                    column,
                    row);
        }
        BinaryStringData value = (BinaryStringData) input.getString(field);
        BinarySection section = value.getBinarySection();
        if (section == null) {
            return put(value.getJavaObject(), column, row);
        }
        in = BinaryRows.array(section);
        return put(
                in == null ? value.toBytes() : in,
                in == null ? 0 : section.getOffset(),
                section.getSizeInBytes(),
                column,
                row);
    }
}
