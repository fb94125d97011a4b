package io.mssqlbcp.flink.connection;

import com.microsoft.sqlserver.jdbc.SQLServerConnection;
import io.mssqlbcp.flink.internals.DriverBridge;
import java.nio.ByteBuffer;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.Iterator;
import org.apache.flink.util.IOUtils;
import org.apache.flink.util.function.FunctionWithException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * An open connection and its watchdog. Socket I/O ignores interrupts, and a write has no time-out,
 * so without the watchdog a cancelled task would keep its locks.
 */
final class WatchedConnection {
    private static final Logger LOG = LoggerFactory.getLogger(WatchedConnection.class);
    private static final long WATCH_MILLIS = 250;

    private final SQLServerConnection connection;
    private final long timeoutNanos;
    private final Thread watchdog = new Thread(this::watch, "mssql-bcp-watchdog");

    private volatile @Nullable Thread caller;
    private volatile @Nullable Statement statement;
    private volatile boolean writing;
    private volatile long lastActive = System.nanoTime();

    WatchedConnection(SQLServerConnection connection, Duration timeout) {
        this.connection = connection;
        this.timeoutNanos = timeout.toNanos();
        watchdog.setDaemon(true);
        watchdog.start();
    }

    <T> T call(FunctionWithException<SQLServerConnection, T, SQLException> call)
            throws SQLException {
        caller = Thread.currentThread();
        try {
            return call.apply(connection);
        } catch (SQLException e) {
            throw ServerErrors.classify(e);
        } finally {
            caller = null;
            statement = null;
            writing = false;
            lastActive = System.nanoTime();
        }
    }

    void cancelOnAbort(Statement running) {
        statement = running;
    }

    /** The same chunks, with the time that each takes to write under watch. */
    Iterator<ByteBuffer> watched(Iterator<ByteBuffer> chunks) {
        return new Iterator<>() {
            @Override
            public boolean hasNext() {
                writing = false;
                boolean more = chunks.hasNext();
                lastActive = System.nanoTime();
                writing = true;
                return more;
            }

            @Override
            public ByteBuffer next() {
                return chunks.next();
            }
        };
    }

    long idleNanos() {
        return System.nanoTime() - lastActive;
    }

    private void watch() {
        try {
            while (true) {
                Thread.sleep(WATCH_MILLIS);
                Thread waiting = caller;
                if (waiting != null
                        && (waiting.isInterrupted() || (writing && idleNanos() > timeoutNanos))) {
                    abort();
                    return;
                }
            }
        } catch (InterruptedException closed) {
            Thread.currentThread().interrupt();
        }
    }

    private void abort() {
        Statement running = statement;
        try {
            // A server that is busy with a statement may not notice a closed socket.
            if (running != null) {
                running.cancel();
            }
        } catch (SQLException e) {
            LOG.debug("Could not cancel a statement.", e);
        } finally {
            DriverBridge.get().cut(connection);
        }
    }

    void close() {
        watchdog.interrupt();
        // Cut first: the driver's close would wait for a stalled server.
        abort();
        IOUtils.closeQuietly(connection);
    }
}
