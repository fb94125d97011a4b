package io.mssqlbcp.flink.bcp;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/**
 * Takes the order number off each of an append's encoded rows, so that they can go straight into
 * the target.
 */
public final class OrderRemover {
    private static final int ORDER_BYTES = 1 + Long.BYTES;

    private final WireFormat.Framing[] framings;
    private byte[] out = {};

    public OrderRemover(Layout layout) {
        this.framings =
                layout.values().stream()
                        .map(column -> WireFormat.of(column.type()).framing())
                        .toArray(WireFormat.Framing[]::new);
    }

    /** The bytes are valid until the next call. */
    public ByteBuffer from(ByteBuffer encoded) {
        ByteBuffer rows = encoded.duplicate().order(ByteOrder.LITTLE_ENDIAN);
        out = out.length < rows.remaining() ? new byte[rows.remaining()] : out;
        int size = 0;
        for (int start = rows.position(); start < rows.limit(); ) {
            int end = start + 1;
            for (WireFormat.Framing framing : framings) {
                end = afterValue(rows, end, framing);
            }
            rows.get(start, out, size, end - start);
            size += end - start;
            start = end + ORDER_BYTES;
        }
        return ByteBuffer.wrap(out, 0, size);
    }

    private static int afterValue(ByteBuffer rows, int at, WireFormat.Framing framing) {
        return switch (framing) {
            case NARROW, WIDE, DECIMAL -> at + 1 + rows.get(at);
            case SHORT -> at + Short.BYTES + Math.max(0, rows.getShort(at));
            case CHUNKED ->
                    rows.getLong(at) == -1L ? at + Long.BYTES : afterChunks(rows, at + Long.BYTES);
        };
    }

    private static int afterChunks(ByteBuffer rows, int first) {
        int at = first;
        while (rows.getInt(at) > 0) {
            at += Integer.BYTES + rows.getInt(at);
        }
        return at + Integer.BYTES;
    }
}
