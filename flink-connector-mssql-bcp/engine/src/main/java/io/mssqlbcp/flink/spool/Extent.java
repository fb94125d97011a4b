package io.mssqlbcp.flink.spool;

import java.io.IOException;
import org.apache.flink.core.memory.DataInputView;
import org.apache.flink.core.memory.DataOutputView;

/** Where the rows of one buffer lie in a spool file, and the CRC-32C of their bytes. */
public record Extent(long offset, int length, int rowCount, int checksum) {
    public void write(DataOutputView out) throws IOException {
        out.writeLong(offset);
        out.writeInt(length);
        out.writeInt(rowCount);
        out.writeInt(checksum);
    }

    public static Extent read(DataInputView in) throws IOException {
        return new Extent(in.readLong(), in.readInt(), in.readInt(), in.readInt());
    }
}
