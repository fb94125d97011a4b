package io.mssqlbcp.flink.spool;

import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Iterator;
import java.util.zip.CRC32C;
import org.apache.flink.core.fs.FSDataOutputStream;
import org.apache.flink.core.fs.Path;

/**
 * A spool file that is being written. It is nothing but the ROW tokens of some buffers, one after
 * another.
 */
public final class SpoolFile implements Closeable {
    private final Path path;
    private final FSDataOutputStream out;
    private long size;

    public SpoolFile(Path path) throws IOException {
        this.path = path;
        this.out = SpoolDirectory.create(path);
    }

    public Path path() {
        return path;
    }

    public long size() {
        return size;
    }

    /** Each chunk must have an array, and is not needed once the next is asked for. */
    public Extent append(Iterator<ByteBuffer> chunks, int rowCount) throws IOException {
        CRC32C checksum = new CRC32C();
        long start = size;
        while (chunks.hasNext()) {
            ByteBuffer chunk = chunks.next();
            out.write(chunk.array(), chunk.arrayOffset() + chunk.position(), chunk.remaining());
            checksum.update(chunk.duplicate());
            size += chunk.remaining();
        }
        return new Extent(
                start, Math.toIntExact(size - start), rowCount, (int) checksum.getValue());
    }

    /**
     * Returns once the bytes would outlive this machine's crash, as a checkpoint that names them
     * does.
     */
    public void finish() throws IOException {
        out.flush();
        out.sync();
        close();
    }

    @Override
    public void close() throws IOException {
        out.close();
    }
}
