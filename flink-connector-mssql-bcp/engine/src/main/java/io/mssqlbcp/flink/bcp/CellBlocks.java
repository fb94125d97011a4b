package io.mssqlbcp.flink.bcp;

import java.util.Arrays;

/**
 * The memory of a buffer's columns. A lane has a word and a state for each row, and a column takes
 * one lane or two. The lanes lie side by side in blocks of a few rows, so that filling and encoding
 * both run through memory in order: with an array for each column, a wide row would miss the CPU's
 * cache in all of them.
 */
final class CellBlocks {
    /** The rows in a block, and so the distance from a row's cell to its cell in the next lane. */
    static final int LANE = 8;

    long[] words = {};
    byte[] states = {};

    private int lanes;

    /** Adds lanes before the first row, and returns the offset of the first from a row's place. */
    int addLanes(int count) {
        int offset = lanes * LANE;
        lanes += count;
        return offset;
    }

    int bytesPerRow() {
        return lanes * (Long.BYTES + 1);
    }

    /** Where a row's cell in the first lane is. */
    int place(int row) {
        return (row & -LANE) * lanes + (row & (LANE - 1));
    }

    void grow(int rows) {
        int size = ((rows + LANE - 1) & -LANE) * lanes;
        words = Arrays.copyOf(words, size);
        states = Arrays.copyOf(states, size);
    }
}
