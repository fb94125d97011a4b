package io.mssqlbcp.flink.bcp;

import io.mssqlbcp.flink.types.Unreadable;
import java.util.HexFormat;

/** Parses text into a {@code uniqueidentifier}. */
final class GuidConverter extends StringConverter {
    private static final int LENGTH = 36;

    @Override
    int put(byte[] in, int from, int length, ColumnBuffer column, int row) {
        boolean braced = length == LENGTH + 2 && in[from] == '{' && in[from + length - 1] == '}';
        int at = braced ? from + 1 : from;
        if ((length != LENGTH && !braced)
                || in[at + 8] != '-'
                || in[at + 13] != '-'
                || in[at + 18] != '-'
                || in[at + 23] != '-') {
            throw notAGuid();
        }
        try {
            // The first three groups are little-endian numbers; the rest are bytes in order.
            long low =
                    hex(in, at) << 16
                            | hex(in, at + 4)
                            | hex(in, at + 9) << 32
                            | hex(in, at + 14) << 48;
            long high =
                    hex(in, at + 19) << 48
                            | hex(in, at + 24) << 32
                            | hex(in, at + 28) << 16
                            | hex(in, at + 32);
            return column.put(row, low, Long.reverseBytes(high));
        } catch (NumberFormatException e) {
            throw notAGuid();
        }
    }

    /** Four digits. */
    private static long hex(byte[] in, int at) {
        return (long) HexFormat.fromHexDigit(in[at]) << 12
                | HexFormat.fromHexDigit(in[at + 1]) << 8
                | HexFormat.fromHexDigit(in[at + 2]) << 4
                | HexFormat.fromHexDigit(in[at + 3]);
    }

    private static Unreadable notAGuid() {
        return new Unreadable("is not a GUID such as 6F9619FF-8B86-D011-B42D-00C04FC964FF");
    }
}
