package io.mssqlbcp.flink.bcp;

import io.mssqlbcp.flink.types.SqlColumn;
import io.mssqlbcp.flink.types.SqlType;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.List;

/** The column entries of the COLMETADATA token that opens a bulk load. */
public final class ColumnMetadata {
    private static final int NULLABLE = 0x01;
    private static final int UPDATABILITY_UNKNOWN = 0x08;

    /** SQL_Latin1_General_CP1_CI_AS. Unicode text reads the same under any collation. */
    private static final byte[] LATIN1_COLLATION = {0x09, 0x04, (byte) 0xD0, 0x00, 0x34};

    /** Latin1_General_100_CI_AS_SC_UTF8. All UTF-8 collations have the same bytes for a text. */
    private static final byte[] UTF8_COLLATION = {0x09, 0x04, (byte) 0xD0, 0x24, 0x00};

    private static final int MOST_BYTES_BESIDE_NAME = 15;

    private ColumnMetadata() {}

    public static byte[] of(List<SqlColumn> columns) {
        int size =
                columns.stream()
                        .mapToInt(c -> MOST_BYTES_BESIDE_NAME + 2 * c.name().length())
                        .sum();
        ByteBuffer out = ByteBuffer.allocate(size).order(ByteOrder.LITTLE_ENDIAN);
        for (SqlColumn column : columns) {
            out.putInt(0); // no user type
            out.putShort((short) (UPDATABILITY_UNKNOWN | (column.nullable() ? NULLABLE : 0)));
            putTypeInfo(out, column.type().onWire());
            out.put((byte) column.name().length());
            out.put(column.name().getBytes(StandardCharsets.UTF_16LE));
        }
        return Arrays.copyOf(out.array(), out.position());
    }

    private static void putTypeInfo(ByteBuffer out, SqlType type) {
        WireFormat format = WireFormat.of(type);
        out.put((byte) format.token());
        switch (type.kind()) {
            case DATE -> {}
            case TIME, DATETIME2, DATETIMEOFFSET -> out.put((byte) type.scale());
            case DECIMAL ->
                    out.put((byte) format.width()).put((byte) type.size()).put((byte) type.scale());
            case VARBINARY -> out.putShort((short) format.width());
            case VARCHAR ->
                    out.putShort((short) format.width())
                            .put(type.isUtf8() ? UTF8_COLLATION : LATIN1_COLLATION);
            case NVARCHAR -> out.putShort((short) format.width()).put(LATIN1_COLLATION);
            default -> out.put((byte) format.width());
        }
    }
}
