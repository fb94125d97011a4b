package io.mssqlbcp.flink.bcp;

import io.mssqlbcp.flink.bcp.WireFormat.Framing;
import io.mssqlbcp.flink.types.SqlType;
import java.util.Arrays;

/**
 * One column's values, already in the server's representation, and their encoder. Each {@code put}
 * returns the bytes that the value takes in a ROW token. A row is named by its {@link
 * CellBlocks#place}.
 *
 * <p>It stands for a column's {@linkplain Twins twin} too, whose value it keeps just before the
 * column's own.
 */
final class ColumnBuffer {
    private static final byte NULL = 0;
    private static final byte VALUE = 1;
    private static final byte NEGATIVE = 2;

    private static final char SHORT_NULL = 0xFFFF;
    private static final long PLP_UNKNOWN_LENGTH = -2L;

    /** The value's length and its one chunk's. A chunk of length 0 follows the value. */
    private static final int PLP_PREFIX = Long.BYTES + Integer.BYTES;

    private final Arena arena;
    private final Framing framing;
    private final int width;

    /** The bytes of a NULL in the twin, if there is one, and in the column itself. */
    private final int twinNull;

    private final int ownNull;

    /** The bytes before a value in the arena. */
    private final int prefix;

    /** A word holds eight bytes of a value, or its offset and framed length in the arena. */
    private final CellBlocks cells;

    private final int low;
    private final int high;

    ColumnBuffer(SqlType type, boolean hasTwin, CellBlocks cells, Arena arena) {
        WireFormat format = WireFormat.of(type);
        this.arena = arena;
        this.framing = format.framing();
        this.width = format.width();
        this.twinNull = hasTwin ? Character.BYTES : 0;
        this.ownNull = framing == Framing.SHORT ? Character.BYTES : Long.BYTES;
        this.prefix = twinNull + (framing == Framing.SHORT ? Character.BYTES : PLP_PREFIX);
        this.cells = cells;
        this.low = cells.addLanes(hasHighWord() ? 2 : 1);
        this.high = low + CellBlocks.LANE;
    }

    private boolean hasHighWord() {
        return framing == Framing.WIDE || framing == Framing.DECIMAL;
    }

    boolean inArena() {
        return framing == Framing.SHORT || framing == Framing.CHUNKED;
    }

    int putNull(int row) {
        if (inArena()) {
            // Either framing has all ones for its length.
            byte[] out = reserve(0);
            LittleEndian.putChar(out, arena.used(), SHORT_NULL);
            LittleEndian.putLong(out, arena.used() + twinNull, -1L);
            return keep(row, 0, twinNull + ownNull);
        }
        cells.states[row + low] = NULL;
        return 1;
    }

    int put(int row, long value) {
        cells.states[row + low] = VALUE;
        cells.words[row + low] = value;
        return 1 + width;
    }

    int put(int row, long lowWord, long highWord) {
        if (hasHighWord()) {
            cells.words[row + high] = highWord;
        }
        return put(row, lowWord);
    }

    int putDecimal(int row, boolean negative, long lowMagnitude, long highMagnitude) {

        cells.states[row + low] = negative ? NEGATIVE : VALUE;
        cells.words[row + low] = lowMagnitude;
        cells.words[row + high] = highMagnitude;
        return 1 + width;
    }

    /** Makes room for a value at {@link #reservedAt}, and returns the array to fill. */
    byte[] reserve(long length) {
        return arena.reserve(length);
    }

    int reservedAt() {
        return arena.used() + prefix;
    }

    /** Takes the {@code length} bytes that were just written at {@link #reservedAt}. */
    int putReserved(int row, int length) {
        byte[] out = arena.bytes();
        if (twinNull > 0 && length <= SqlType.MAX_SHORT_BYTES) {
            int twinAt = arena.used() + Character.BYTES;
            System.arraycopy(out, reservedAt(), out, twinAt, length);
            LittleEndian.putChar(out, arena.used(), (char) length);
            LittleEndian.putLong(out, twinAt + length, -1L);
            return keep(row, length, Character.BYTES + length + ownNull);
        }
        LittleEndian.putChar(out, arena.used(), SHORT_NULL);
        int at = arena.used() + twinNull;
        if (framing == Framing.SHORT) {
            LittleEndian.putChar(out, at, (char) length);
            return keep(row, length, prefix + length);
        }
        LittleEndian.putLong(out, at, PLP_UNKNOWN_LENGTH);
        LittleEndian.putInt(out, at + Long.BYTES, length);
        LittleEndian.putInt(out, at + PLP_PREFIX + length, 0);
        return keep(row, length, length == 0 ? prefix : prefix + length + Integer.BYTES);
    }

    Utf8Text utf8() {
        return arena.utf8;
    }

    private int keep(int row, int valueBytes, int framedBytes) {
        cells.words[row + low] = (long) arena.used() << 32 | framedBytes;
        arena.advance(valueBytes, framedBytes);
        return framedBytes;
    }

    boolean isZero(int row) {
        return cells.words[row + low] == 0;
    }

    /** Of a value that is not NULL, as is {@link #same}. */
    int hash(int row) {
        if (!inArena()) {
            return Long.hashCode(cells.words[row + low])
                    + (hasHighWord() ? 31 * Long.hashCode(cells.words[row + high]) : 0);
        }
        int hash = 0;
        byte[] bytes = arena.bytes();
        for (int i = start(row), end = end(row); i < end; i++) {
            hash = 31 * hash + bytes[i];
        }
        return hash;
    }

    /** A value that is not NULL, without its framing. */
    byte[] value(int row) {
        if (inArena()) {
            int from = start(row) + prefix;
            int terminator = framing == Framing.CHUNKED ? Integer.BYTES : 0;
            return Arrays.copyOfRange(arena.bytes(), from, Math.max(from, end(row) - terminator));
        }
        byte[] value = new byte[2 * Long.BYTES + 1];
        LittleEndian.putLong(value, 0, cells.words[row + low]);
        LittleEndian.putLong(value, Long.BYTES, hasHighWord() ? cells.words[row + high] : 0);
        value[2 * Long.BYTES] = cells.states[row + low];
        return Arrays.copyOf(value, width);
    }

    boolean same(int a, int b) {
        if (inArena()) {
            return Arrays.equals(arena.bytes(), start(a), end(a), arena.bytes(), start(b), end(b));
        }
        return cells.words[a + low] == cells.words[b + low]
                && cells.states[a + low] == cells.states[b + low]
                && (!hasHighWord() || cells.words[a + high] == cells.words[b + high]);
    }

    private int start(int row) {
        return (int) (cells.words[row + low] >>> 32);
    }

    private int end(int row) {
        return start(row) + (int) cells.words[row + low];
    }

    /**
     * Writes the value of {@code rows[i]} at {@code positions[i]} and moves that position past it.
     * {@code out} must have eight bytes to spare at its end.
     */
    void encode(int[] rows, int[] positions, int count, byte[] out) {
        if (framing == Framing.DECIMAL) {
            encodeDecimals(rows, positions, count, out);
        } else {
            encodeFixed(rows, positions, count, out);
        }
    }

    private void encodeFixed(int[] rows, int[] positions, int count, byte[] out) {
        boolean wide = framing == Framing.WIDE;
        // The last word is written whole, with the bytes past the value put back as they were.
        long mask = -1L >>> (-8 * width & 63);
        for (int i = 0; i < count; i++) {
            int row = rows[i];
            int at = positions[i];
            if (cells.states[row + low] == NULL) {
                out[at] = 0;
                positions[i] = at + 1;
                continue;
            }
            positions[i] = at + 1 + width;
            out[at++] = (byte) width;
            long last = cells.words[row + low];
            if (wide) {
                LittleEndian.putLong(out, at, last);
                at += Long.BYTES;
                last = cells.words[row + high];
            }
            if (mask != -1L) {
                last = (last & mask) | (LittleEndian.getLong(out, at) & ~mask);
            }
            LittleEndian.putLong(out, at, last);
        }
    }

    private void encodeDecimals(int[] rows, int[] positions, int count, byte[] out) {
        for (int i = 0; i < count; i++) {
            int row = rows[i];
            int at = positions[i];
            if (cells.states[row + low] == NULL) {
                out[at] = 0;
                positions[i] = at + 1;
            } else {
                out[at] = (byte) width;
                out[at + 1] = (byte) (cells.states[row + low] & VALUE);
                LittleEndian.putLong(out, at + 2, cells.words[row + low]);
                LittleEndian.putLong(out, at + 2 + Long.BYTES, cells.words[row + high]);
                positions[i] = at + 1 + width;
            }
        }
    }

    /**
     * Like {@link #encode}, for the columns from this one to {@code last}, which are all in the
     * arena. A row's values lie there side by side, so one copy takes them all.
     */
    void encodeThrough(ColumnBuffer last, int[] rows, int[] positions, int count, byte[] out) {
        byte[] bytes = arena.bytes();
        for (int i = 0; i < count; i++) {
            int start = start(rows[i]);
            int length = last.end(rows[i]) - start;
            System.arraycopy(bytes, start, out, positions[i], length);
            positions[i] += length;
        }
    }
}
