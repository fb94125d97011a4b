package io.mssqlbcp.flink.bcp;

import java.nio.ByteBuffer;
import java.util.Iterator;

/** Turns a buffer into ROW tokens, a column at a time, in chunks that stay in the CPU's cache. */
public final class RowEncoder {
    private static final byte ROW_TOKEN = (byte) 0xD1;
    private static final int CHUNK_BYTES = 48 << 10;
    private static final int CHUNK_ROWS = 1024;

    private final int[] rows = new int[CHUNK_ROWS];
    private final int[] positions = new int[CHUNK_ROWS];
    private final ByteBuffer chunk = ByteBuffer.allocate(CHUNK_BYTES + Long.BYTES);

    private int next;
    private int chunkRows;

    /** All of a small buffer's rows. */
    public byte[] encodeAll(RowBuffer buffer) {
        ByteBuffer all = ByteBuffer.allocate(Math.toIntExact(buffer.wireBytes()));
        chunks(buffer).forEachRemaining(all::put);
        return all.array();
    }

    /** All of a buffer's rows. Each chunk is valid until the next is asked for. */
    public Iterator<ByteBuffer> chunks(RowBuffer buffer) {
        start();
        return new Iterator<>() {
            @Override
            public boolean hasNext() {
                return hasMore(buffer);
            }

            @Override
            public ByteBuffer next() {
                return RowEncoder.this.next(buffer, Long.MAX_VALUE);
            }
        };
    }

    /** Goes back to the first row, for the next buffer. */
    public void start() {
        next = 0;
    }

    public boolean hasMore(RowBuffer buffer) {
        // A buffer's last row is never a replaced one.
        return next < buffer.slots();
    }

    /** The next one to {@code maxRows} rows. The bytes are valid until the next call. */
    public ByteBuffer next(RowBuffer buffer, long maxRows) {
        int limit = (int) Math.min(maxRows, CHUNK_ROWS);
        int count = 0;
        int bytes = 0;
        for (int end = buffer.slots(); next < end && count < limit; next++) {
            int size = buffer.size(next);
            if (count > 0 && bytes + size > CHUNK_BYTES) {
                break;
            }
            if (size > 0) {
                rows[count] = buffer.place(next);
                positions[count++] = bytes;
                bytes += size;
            }
        }
        ByteBuffer target = bytes <= CHUNK_BYTES ? chunk : ByteBuffer.allocate(bytes + Long.BYTES);
        byte[] out = target.array();
        for (int i = 0; i < count; i++) {
            out[positions[i]++] = ROW_TOKEN;
        }
        ColumnBuffer[] columns = buffer.columns();
        int column = 0;
        while (column < columns.length) {
            ColumnBuffer first = columns[column++];
            if (first.inArena()) {
                while (column < columns.length && columns[column].inArena()) {
                    column++;
                }
                first.encodeThrough(columns[column - 1], rows, positions, count, out);
            } else {
                first.encode(rows, positions, count, out);
            }
        }
        chunkRows = count;
        return target.clear().limit(bytes);
    }

    /** The rows in the chunk that {@link #next} last returned. */
    int chunkRows() {
        return chunkRows;
    }
}
