package io.mssqlbcp.flink.bcp;

import io.mssqlbcp.flink.types.SqlType;

/**
 * How [MS-TDS] lays out a type's values in a ROW token.
 *
 * @param token the nullable type token
 * @param width a value's bytes; for the variable framings, the most that a value may have
 */
record WireFormat(int token, Framing framing, int width) {
    /** What surrounds a value's bytes. */
    enum Framing {
        /** A length byte and up to eight more. */
        NARROW,
        /** A length byte and nine to sixteen more. */
        WIDE,
        /** A length byte, a sign byte and sixteen more. */
        DECIMAL,
        /** A two-byte length. */
        SHORT,
        /** Partially length-prefixed chunks, for the {@code max} types. */
        CHUNKED
    }

    /** The driver sends this many at any precision, so every server reads them. */
    private static final int DECIMAL_BYTES = 17;

    static WireFormat of(SqlType column) {
        SqlType type = column.onWire();
        int timeBytes = timeBytes(type.scale());
        return switch (type.kind()) {
            case BIT -> fixed(0x68, 1);
            case TINYINT -> fixed(0x26, 1);
            case SMALLINT -> fixed(0x26, 2);
            case INT -> fixed(0x26, 4);
            case BIGINT -> fixed(0x26, 8);
            case REAL -> fixed(0x6D, 4);
            case FLOAT -> fixed(0x6D, 8);
            case SMALLMONEY -> fixed(0x6E, 4);
            case MONEY -> fixed(0x6E, 8);
            case DECIMAL -> new WireFormat(0x6A, Framing.DECIMAL, DECIMAL_BYTES);
            case DATE -> fixed(0x28, 3);
            case TIME -> fixed(0x29, timeBytes);
            case DATETIME2 -> fixed(0x2A, timeBytes + 3);
            case DATETIMEOFFSET -> fixed(0x2B, timeBytes + 5);
            case SMALLDATETIME -> fixed(0x6F, 4);
            case DATETIME -> fixed(0x6F, 8);
            case UNIQUEIDENTIFIER -> fixed(0x24, 16);
            case VARCHAR -> variable(0xA7, type, 1);
            case NVARCHAR -> variable(0xE7, type, 2);
            case VARBINARY -> variable(0xA5, type, 1);
            default -> throw new IllegalArgumentException(column + " is never sent");
        };
    }

    static int timeBytes(int scale) {
        return scale <= 2 ? 3 : scale <= 4 ? 4 : 5;
    }

    private static WireFormat fixed(int token, int width) {
        return new WireFormat(token, width <= Long.BYTES ? Framing.NARROW : Framing.WIDE, width);
    }

    private static WireFormat variable(int token, SqlType type, int unitBytes) {
        return type.size() == SqlType.MAX
                ? new WireFormat(token, Framing.CHUNKED, 0xFFFF)
                : new WireFormat(token, Framing.SHORT, type.size() * unitBytes);
    }
}
