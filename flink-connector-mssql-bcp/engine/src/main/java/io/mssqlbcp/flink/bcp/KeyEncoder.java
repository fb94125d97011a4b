package io.mssqlbcp.flink.bcp;

import io.mssqlbcp.flink.types.SqlColumn;
import io.mssqlbcp.flink.types.SqlType;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.text.Normalizer;
import java.util.Arrays;
import java.util.List;
import org.apache.flink.table.data.RowData;

/** A row's upsert key as the server will have it: converted and rounded. For one thread. */
public final class KeyEncoder {
    private static final int BUFFER_BYTES = 4096;
    private static final int OFFSET_BYTES = 2;

    private final List<SqlColumn> columns;
    private final RowBuffer buffer;

    public KeyEncoder(RowFormat format) {
        this.columns =
                format.layout().keyColumns().stream()
                        .map(column -> new SqlColumn(column.name(), column.type(), false))
                        .toList();
        this.buffer =
                new RowBuffer(
                        new RowFormat(
                                format.rowType(),
                                format.keyFields(),
                                new Layout(columns, List.of()),
                                format.zone(),
                                format.dialect()),
                        BUFFER_BYTES);
    }

    /** Equal for two rows that have one key in one spelling. Empty if the key is a bad value. */
    public List<ByteBuffer> of(RowData row) {
        buffer.clear();
        try {
            buffer.add(row);
        } catch (BadValueException | RowTooLargeException e) {
            // The writer meets it again, and reports it.
            return List.of();
        }
        ByteBuffer[] values = new ByteBuffer[columns.size()];
        for (int i = 0; i < values.length; i++) {
            values[i] = compared(buffer.columns()[i].value(buffer.place(0)), columns.get(i).type());
        }
        return Arrays.asList(values);
    }

    /** The bytes that count when the server compares two values. */
    private static ByteBuffer compared(byte[] value, SqlType type) {
        int length = value.length;
        switch (type.kind()) {
            case DATETIMEOFFSET -> length -= OFFSET_BYTES;
            case BINARY, VARBINARY -> {
                while (length > 0 && value[length - 1] == 0) {
                    length--;
                }
            }
            case REAL, FLOAT -> {
                boolean negativeZero =
                        value[length - 1] == Byte.MIN_VALUE
                                && Arrays.mismatch(value, new byte[length]) == length - 1;
                value[length - 1] = negativeZero ? 0 : value[length - 1];
            }
            default -> {}
        }
        return ByteBuffer.wrap(value, 0, length);
    }

    /** Equal for any two rows whose keys the server holds equal. */
    public int hash(RowData row) {
        List<ByteBuffer> values = of(row);
        int hash = 0;
        for (int i = 0; i < values.size(); i++) {
            SqlType type = columns.get(i).type();
            hash =
                    31 * hash
                            + (type.isText()
                                    ? hash(values.get(i), type)
                                    : values.get(i).hashCode());
        }
        return hash;
    }

    /**
     * Only the server knows which letters a collation holds equal, or ignores: 'v' may be 'w', and
     * 'aa' may be 'å'. But none takes one digit for another.
     */
    private static int hash(ByteBuffer value, SqlType type) {
        String text =
                (type.isUtf8() ? StandardCharsets.UTF_8 : StandardCharsets.UTF_16LE)
                        .decode(value)
                        .toString();
        if (type.collation().contains("_BIN")) {
            return text.replace("\0", "").stripTrailing().hashCode();
        }
        return Normalizer.normalize(text, Normalizer.Form.NFKC)
                .codePoints()
                .filter(Character::isDigit)
                .reduce(0, (hash, digit) -> 31 * hash + 1 + Character.digit(digit, 10));
    }
}
