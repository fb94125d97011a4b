package io.mssqlbcp.e2e.faults;

import java.io.File;
import java.io.IOException;
import java.net.URI;
import org.apache.flink.core.fs.FSDataOutputStream;
import org.apache.flink.core.fs.FileSystem;
import org.apache.flink.core.fs.FileSystemFactory;
import org.apache.flink.core.fs.Path;
import org.apache.flink.core.fs.local.LocalDataOutputStream;
import org.apache.flink.core.fs.local.LocalFileSystem;

/**
 * The local disk under the scheme {@code remote}, which the sink must take for a shared store. A
 * directory named {@code full} has no room.
 */
public final class RemoteFileSystem extends LocalFileSystem {
    /** Flink finds it as a service. */
    public static final class Factory implements FileSystemFactory {
        @Override
        public String getScheme() {
            return "remote";
        }

        @Override
        public FileSystem create(URI uri) {
            return new RemoteFileSystem();
        }
    }

    @Override
    public URI getUri() {
        return URI.create("remote:///");
    }

    @Override
    public FSDataOutputStream create(Path file, WriteMode mode) throws IOException {
        return file.getParent().getName().equals("full")
                ? new LocalDataOutputStream(new File("/dev/full"))
                : super.create(file, mode);
    }
}
