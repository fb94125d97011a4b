package io.mssqlbcp.flink.bcp;

import io.mssqlbcp.flink.types.SqlType;
import io.mssqlbcp.flink.types.Unreadable;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.CharsetEncoder;
import java.nio.charset.StandardCharsets;
import org.jspecify.annotations.Nullable;

/** Fits text to a string column: its encoding, its code page, its length and its padding. */
final class TextColumn extends StringConverter {
    private final boolean utf8;
    private final @Nullable CodePage codePage;

    /** In the column's own unit: UTF-16 units for the Unicode types, else bytes. */
    private final int maxLength;

    private final boolean padded;
    private final CharsetEncoder encoder = StandardCharsets.UTF_8.newEncoder();

    TextColumn(SqlType type) {
        this.utf8 = type.isUtf8();
        this.codePage = utf8 || type.codePage() == 0 ? null : CodePage.of(type.codePage());
        this.maxLength = type.staged().size() == SqlType.MAX ? Integer.MAX_VALUE : type.size();
        this.padded = type.isPadded();
    }

    @Override
    int put(String value, ColumnBuffer column, int row) {
        int length = value.length();
        if (utf8) {
            try {
                ByteBuffer in = encoder.encode(CharBuffer.wrap(value.toCharArray()));
                return put(in.array(), in.arrayOffset(), in.limit(), column, row);
            } catch (CharacterCodingException e) {
                throw new Unreadable("has half of a surrogate pair, which UTF-8 cannot hold");
            }
        }
        byte[] out = column.reserve(2L * length);
        int at = column.reservedAt();
        for (int i = 0; i < length; i++) {
            LittleEndian.putChar(out, at + 2 * i, value.charAt(i));
        }
        return fitUtf16(2 * length, column, row);
    }

    @Override
    int put(byte[] in, int from, int length, ColumnBuffer column, int row) {
        if (utf8) {
            if (!Utf8Text.isAscii(in, from, length)) {
                column.utf8().decode(in, from, length, null, 0);
            }
            System.arraycopy(in, from, column.reserve(length), column.reservedAt(), length);
            return fit(length, length, column, row);
        }
        byte[] out = column.reserve(2L * length);
        if (Utf8Text.widenAscii(in, from, length, out, column.reservedAt())) {
            return fit(2 * length, length, column, row);
        }
        return fitUtf16(
                column.utf8().decode(in, from, length, out, column.reservedAt()), column, row);
    }

    private int fitUtf16(int bytes, ColumnBuffer column, int row) {
        int length =
                codePage == null
                        ? bytes / 2
                        : codePage.measure(column.reserve(bytes), column.reservedAt(), bytes);
        return fit(bytes, length, column, row);
    }

    /** Takes {@code bytes} that are reserved, which are {@code length} in the column's unit. */
    private int fit(int bytes, int length, ColumnBuffer column, int row) {
        boolean asItIs = padded ? length == maxLength : length <= maxLength;
        return column.putReserved(row, asItIs ? bytes : resize(bytes, length, column));
    }

    /** Like INSERT, pads with blanks, or drops the trailing blanks that do not fit. */
    private int resize(int bytes, int length, ColumnBuffer column) {
        int step = utf8 ? 1 : 2;
        int resized = bytes + (maxLength - length) * step;
        int at = column.reservedAt();
        byte[] out = column.reserve(resized);
        for (int i = bytes; i < resized; i++) {
            out[at + i] = blankByte(i, step);
        }
        for (int i = bytes - 1; i >= resized; i--) {
            if (i < 0 || out[at + i] != blankByte(i, step)) {
                throw new Unreadable(
                        "needs " + length + (utf8 || codePage != null ? " bytes" : " characters"));
            }
        }
        return resized;
    }

    private static byte blankByte(int index, int step) {
        return (byte) (index % step == 0 ? ' ' : 0);
    }
}
