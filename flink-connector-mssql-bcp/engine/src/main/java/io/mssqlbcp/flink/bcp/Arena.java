package io.mssqlbcp.flink.bcp;

import java.util.Arrays;

/**
 * The string and binary values of one buffer, framed as on the wire. Its columns share it, so one
 * bound covers all.
 */
final class Arena {
    private static final int INITIAL_BYTES = 4096;

    /** The most bytes that surround a value. */
    private static final int FRAMING_BYTES = 18;

    /** One for all columns, as it has buffers of its own. */
    final Utf8Text utf8 = new Utf8Text();

    private final int usualLimit;
    private byte[] bytes;
    private int used;
    private int rowStart;
    private int rowValueBytes;

    Arena(int usualLimit) {
        this.usualLimit = usualLimit;
        this.bytes = new byte[Math.min(INITIAL_BYTES, usualLimit)];
    }

    byte[] bytes() {
        return bytes;
    }

    int used() {
        return used;
    }

    /** Makes room for a framed value after {@link #used}, and returns the array to fill. */
    byte[] reserve(long length) {
        if (used + length + FRAMING_BYTES > bytes.length) {
            if (rowValueBytes + length > RowBuffer.MAX_ROW_BYTES) {
                dropRow();
                throw new RowTooLargeException();
            }
            grow(used + length + FRAMING_BYTES);
        }
        return bytes;
    }

    private void grow(long needed) {
        // Past the usual limit, leave room for the row's other values instead of doubling.
        long wanted = needed > usualLimit ? needed + needed / 16 : Math.min(2 * needed, usualLimit);
        bytes = Arrays.copyOf(bytes, (int) wanted);
    }

    void advance(int valueBytes, int framedBytes) {
        rowValueBytes += valueBytes;
        used += framedBytes;
    }

    void startRow() {
        rowStart = used;
        rowValueBytes = 0;
    }

    void dropRow() {
        used = rowStart;
    }

    void clear() {
        used = 0;
        if (bytes.length > 2L * usualLimit + INITIAL_BYTES) {
            bytes = new byte[INITIAL_BYTES];
        }
    }
}
