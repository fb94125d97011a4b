package io.mssqlbcp.flink.internals;

import org.apache.flink.core.memory.MemorySegment;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.binary.BinaryFormat;
import org.apache.flink.table.data.binary.BinaryRowData;
import org.apache.flink.table.data.binary.BinarySection;
import org.jspecify.annotations.Nullable;

/**
 * Finds a variable-length field's bytes in a row that has come through a shuffle. The row's own
 * getters would make two to five objects for each.
 */
public final class BinaryRows {
    private BinaryRows() {}

    /** The one array that holds the whole row, or null if there is none. */
    public static byte @Nullable [] array(RowData row) {
        return row instanceof BinaryRowData binary && BinaryRowData.LITTLE_ENDIAN
                ? array((BinarySection) binary)
                : null;
    }

    public static byte @Nullable [] array(BinarySection section) {
        MemorySegment[] segments = section.getSegments();
        return segments.length == 1 && !segments[0].isOffHeap() ? segments[0].getArray() : null;
    }

    /** Where the field's bytes start in {@link #array}. Up to seven lie in the field's own word. */
    public static int start(RowData row, int field) {
        BinaryRowData binary = (BinaryRowData) row;
        long word = binary.getLong(field);
        return binary.getOffset()
                + (isInline(word)
                        ? binary.getFixedLengthPartSize() - Long.BYTES * (binary.getArity() - field)
                        : (int) (word >> 32));
    }

    public static int length(RowData row, int field) {
        long word = ((BinaryRowData) row).getLong(field);
        return (int)
                (isInline(word) ? (word & BinaryFormat.HIGHEST_SECOND_TO_EIGHTH_BIT) >>> 56 : word);
    }

    private static boolean isInline(long word) {
        return (word & BinaryFormat.HIGHEST_FIRST_BIT) != 0;
    }
}
