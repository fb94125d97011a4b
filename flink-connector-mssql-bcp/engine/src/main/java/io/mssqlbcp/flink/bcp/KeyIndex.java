package io.mssqlbcp.flink.bcp;

import java.util.Arrays;
import org.apache.flink.util.MathUtils;

/** Finds a buffer's latest row for a key, by the key's exact bytes. */
final class KeyIndex {
    private final CellBlocks cells;
    private final ColumnBuffer[] key;

    /** Open addressing. A slot holds its row plus one, or 0 if it is free. */
    private int[] slots = new int[256];

    private int count;

    KeyIndex(CellBlocks cells, ColumnBuffer[] key) {
        this.cells = cells;
        this.key = key;
    }

    /** Makes {@code row} its key's latest, and returns the row that was, or -1. */
    int put(int row) {
        int slot = slotOf(row);
        int previous = slots[slot] - 1;
        slots[slot] = row + 1;
        if (previous < 0 && ++count > slots.length / 2) {
            int[] old = slots;
            slots = new int[2 * old.length];
            for (int entry : old) {
                if (entry != 0) {
                    slots[slotOf(entry - 1)] = entry;
                }
            }
        }
        return previous;
    }

    private int slotOf(int row) {
        int hash = 0;
        for (ColumnBuffer column : key) {
            hash = MathUtils.bitMix(hash + column.hash(cells.place(row)));
        }
        int mask = slots.length - 1;
        int slot = hash & mask;
        while (slots[slot] != 0 && !sameKey(slots[slot] - 1, row)) {
            slot = (slot + 1) & mask;
        }
        return slot;
    }

    private boolean sameKey(int a, int b) {
        for (ColumnBuffer column : key) {
            if (!column.same(cells.place(a), cells.place(b))) {
                return false;
            }
        }
        return true;
    }

    long heldBytes() {
        return (long) slots.length * Integer.BYTES;
    }

    void clear() {
        Arrays.fill(slots, 0);
        count = 0;
    }
}
