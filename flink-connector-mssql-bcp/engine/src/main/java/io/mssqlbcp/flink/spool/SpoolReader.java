package io.mssqlbcp.flink.spool;

import io.mssqlbcp.flink.connection.DatabaseException;
import io.mssqlbcp.flink.connection.PermanentException;
import io.mssqlbcp.flink.connection.TransientException;
import java.io.EOFException;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.NoSuchFileException;
import java.util.zip.CRC32C;
import org.apache.flink.core.fs.FSDataInputStream;
import org.apache.flink.core.fs.Path;
import org.apache.flink.util.IOUtils;
import org.jspecify.annotations.Nullable;

/** Reads extents, and gives none of one's bytes out before it has checked them all. */
public final class SpoolReader implements AutoCloseable {
    /** A file does not have the rows that were written to it. */
    public static final class Lost extends PermanentException {
        private static final long serialVersionUID = 1L;

        private Lost(String message) {
            super(message);
        }
    }

    private String file = "";
    private @Nullable FSDataInputStream in;
    private byte[] bytes = {};

    /** The bytes are valid until the next call. */
    public ByteBuffer read(String from, Extent extent) throws DatabaseException {
        bytes = bytes.length < extent.length() ? new byte[extent.length()] : bytes;
        try {
            FSDataInputStream stream = open(from);
            stream.seek(extent.offset());
            if (stream.readNBytes(bytes, 0, extent.length()) < extent.length()) {
                throw new EOFException();
            }
        } catch (FileNotFoundException | NoSuchFileException e) {
            throw lost("is gone, or this TaskManager may not read it");
        } catch (EOFException e) {
            throw lost("is cut short");
        } catch (IOException e) {
            throw unreadable(from, e);
        }
        CRC32C checksum = new CRC32C();
        checksum.update(bytes, 0, extent.length());
        if ((int) checksum.getValue() != extent.checksum()) {
            throw lost("has been altered");
        }
        return ByteBuffer.wrap(bytes, 0, extent.length());
    }

    private FSDataInputStream open(String from) throws IOException {
        if (in == null || !from.equals(file)) {
            close();
            file = from;
            Path path = new Path(from);
            in = path.getFileSystem().open(path);
        }
        return in;
    }

    public static TransientException unreadable(String file, IOException cause) {
        return new TransientException("The spool file " + file + " cannot be read: " + cause);
    }

    private Lost lost(String what) {
        return new Lost(
                "Rows would be lost: the spool file %s %s. Restore it, or start the job without state and load these rows again."
                        .formatted(file, what));
    }

    @Override
    public void close() {
        IOUtils.closeQuietly(in);
        in = null;
    }
}
