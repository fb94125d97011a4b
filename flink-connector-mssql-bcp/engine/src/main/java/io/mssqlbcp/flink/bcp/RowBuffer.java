package io.mssqlbcp.flink.bcp;

import io.mssqlbcp.flink.types.SqlColumn;
import io.mssqlbcp.flink.types.Unreadable;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.flink.table.data.RowData;
import org.jspecify.annotations.Nullable;

/**
 * A bounded run of rows, held column by column. One thread fills it and then one drains it.
 *
 * <p>In an upsert, a change may replace the buffer's earlier change to the same key.
 */
public final class RowBuffer {
    /** The most that one row's strings and binary values may take. */
    public static final int MAX_ROW_BYTES = 256 << 20;

    private static final int INITIAL_ROWS = 64;

    /** About what a buffer's own objects take, and those of each column. */
    private static final int OWN_BYTES = 4096;

    private static final int COLUMN_BYTES = 256;

    private final RowFormat format;

    private final Twins twins;
    private final boolean upsert;
    private final Folding folding;
    private final int valueCount;
    private final int[] fields;
    private final Converter[] converters;
    private final boolean[] required;
    private final boolean[] inKey;
    private final int sequence;
    private final ColumnBuffer[] columns;
    private final @Nullable KeyIndex keys;
    private final CellBlocks cells = new CellBlocks();
    private final Arena arena;
    private final int maxBytes;
    private final int bytesPerRow;
    private final int maxRows;

    /** Each row's bytes on the wire; 0 once a later change has replaced it. */
    private int[] sizes = {};

    private int rows;
    private int liveRows;
    private long wireBytes;

    public RowBuffer(RowFormat format, int maxBytes) {
        this(format, Twins.NONE, Folding.NONE, maxBytes);
    }

    public RowBuffer(RowFormat format, Twins twins, Folding folding, int maxBytes) {
        Layout layout = format.layout();
        List<SqlColumn> all = layout.columns();
        this.format = format;
        this.twins = twins;
        this.upsert = layout.isUpsert();
        this.folding = folding;
        this.maxBytes = maxBytes;
        this.arena = new Arena(maxBytes);
        this.valueCount = layout.values().size();
        this.fields = format.fields().stream().mapToInt(Integer::intValue).toArray();
        this.converters =
                IntStream.range(0, valueCount)
                        .mapToObj(format::converter)
                        .toArray(Converter[]::new);
        this.columns =
                IntStream.range(0, all.size())
                        .mapToObj(
                                i ->
                                        new ColumnBuffer(
                                                all.get(i).type(),
                                                twins.columns().contains(i),
                                                cells,
                                                arena))
                        .toArray(ColumnBuffer[]::new);
        this.required = new boolean[valueCount];
        this.sequence = format.sequence();
        this.inKey = new boolean[valueCount];
        for (int i = 0; i < valueCount; i++) {
            inKey[i] = layout.key().contains(i);
            required[i] = inKey[i] || i == sequence || !layout.values().get(i).nullable();
        }
        this.keys =
                upsert && folding != Folding.NONE
                        ? new KeyIndex(
                                cells,
                                layout.key().stream()
                                        .map(i -> columns[i])
                                        .toArray(ColumnBuffer[]::new))
                        : null;
        this.bytesPerRow = Integer.BYTES + cells.bytesPerRow();
        this.maxRows = Math.max(1, maxBytes / bytesPerRow);
    }

    /** Adds a row to append. If it throws, the buffer is as it was. */
    public void add(RowData input) {
        add(input, 0, false);
    }

    /**
     * Adds a row, with its order and its delete flag if the layout has those. Of a delete, only the
     * key and the sequence are read.
     */
    public void add(RowData input, long order, boolean delete) {
        int size = copy(input, delete && upsert);
        if (columns.length > valueCount) {
            size += columns[valueCount].put(place(rows), order);
        }
        if (upsert) {
            size += columns[valueCount + 1].put(place(rows), delete ? 1 : 0);
            fold();
        }
        sizes[rows++] = size;
        liveRows++;
        wireBytes += size;
    }

    /** Lets the row that is about to be kept replace its key's last change. */
    private void fold() {
        if (keys == null) {
            return;
        }
        int replaced = keys.put(rows);
        if (replaced >= 0
                && (folding == Folding.ALL || columns[valueCount + 1].isZero(place(rows)))) {
            wireBytes -= sizes[replaced];
            sizes[replaced] = 0;
            liveRows--;
        }
    }

    private int copy(RowData input, boolean keyOnly) {
        if (rows == sizes.length) {
            grow();
        }
        int row = place(rows);
        arena.startRow();
        int size = 1;
        int i = 0;
        try {
            for (; i < converters.length; i++) {
                if (keyOnly && !inKey[i] && (i != sequence || input.isNullAt(fields[i]))) {
                    size += columns[i].putNull(row);
                } else if (!input.isNullAt(fields[i])) {
                    size += converters[i].copy(input, fields[i], columns[i], row);
                } else if (required[i]) {
                    throw new Unreadable(
                            inKey[i]
                                    ? "is not allowed in the upsert key"
                                    : i == sequence
                                            ? "is not allowed in the column that orders the changes"
                                            : "is not allowed in a NOT NULL column");
                } else {
                    size += columns[i].putNull(row);
                }
            }
        } catch (Unreadable e) {
            arena.dropRow();
            throw new BadValueException(e, i);
        }
        return size;
    }

    private void grow() {
        int capacity =
                Math.max(rows + 1, Math.min(maxRows, Math.max(INITIAL_ROWS, 2 * sizes.length)));
        sizes = Arrays.copyOf(sizes, capacity);
        cells.grow(capacity);
    }

    public boolean isFor(RowFormat wanted, Twins wantedTwins, Folding wantedFolding) {
        return format.equals(wanted) && twins.equals(wantedTwins) && folding == wantedFolding;
    }

    public Twins twins() {
        return twins;
    }

    public boolean isFull() {
        return rows >= maxRows || (long) rows * bytesPerRow + arena.used() >= maxBytes;
    }

    /** The memory that it takes. */
    public long heldBytes() {
        return OWN_BYTES
                + (long) columns.length * COLUMN_BYTES
                + (long) sizes.length * bytesPerRow
                + arena.bytes().length
                + (keys == null ? 0 : keys.heldBytes());
    }

    /** The rows that will be sent. */
    public int rowCount() {
        return liveRows;
    }

    public long wireBytes() {
        return wireBytes;
    }

    public void clear() {
        rows = 0;
        liveRows = 0;
        wireBytes = 0;
        arena.clear();
        if (keys != null) {
            keys.clear();
        }
    }

    /** The rows that were added, replaced ones included. */
    int slots() {
        return rows;
    }

    int place(int row) {
        return cells.place(row);
    }

    int size(int row) {
        return sizes[row];
    }

    ColumnBuffer[] columns() {
        return columns;
    }
}
