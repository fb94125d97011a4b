package io.mssqlbcp.flink.bcp;

import static java.util.Objects.requireNonNull;

import java.nio.ByteBuffer;
import java.sql.SQLException;
import java.util.Iterator;
import java.util.Optional;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Encodes and sends one buffer on its own thread while the caller fills another. One bulk statement
 * runs on across buffers, so the server's batch size does not depend on theirs.
 */
public final class BulkSender<D> implements AutoCloseable {
    /** A statement holds locks and the log, so it does not wait longer than this for more rows. */
    private static final long MAX_IDLE_MILLIS = 5_000;

    /**
     * It is called on the sender's thread. Buffers share a statement if their destinations are
     * equal.
     */
    public interface Loader<D> {
        /** Runs one bulk statement with all of {@code rows}. */
        void load(D destination, BulkSender<?>.Rows rows) throws SQLException, InterruptedException;
    }

    private record Parcel<D>(RowBuffer rows, D destination) {}

    private final Loader<D> loader;

    private final long maxStatementRows;

    private final RowEncoder encoder = new RowEncoder();
    private final Object lock = new Object();
    private final Thread thread;

    // Guarded by the lock.
    private @Nullable Parcel<D> sending;
    private @Nullable RowBuffer spare;
    private @Nullable Throwable failure;
    private boolean inStatement;
    private boolean flushing;

    public BulkSender(String name, long maxStatementRows, Loader<D> loader) {
        this.loader = loader;
        this.maxStatementRows = maxStatementRows;

        this.thread = new Thread(this::run, name);
        thread.setDaemon(true);
        thread.start();
    }

    /**
     * Hands over a buffer that has rows, once the one before is sent, and returns that one, empty.
     */
    public Optional<RowBuffer> send(RowBuffer full, D destination)
            throws ExecutionException, InterruptedException {
        synchronized (lock) {
            await(() -> sending == null);
            Optional<RowBuffer> empty = Optional.ofNullable(spare);
            spare = null;
            sending = new Parcel<>(full, destination);
            lock.notifyAll();
            return empty;
        }
    }

    /** Returns once the server has confirmed every row that was handed over. */
    public void flush() throws ExecutionException, InterruptedException {
        synchronized (lock) {
            flushing = true;
            lock.notifyAll();
            await(() -> sending == null && !inStatement);
            flushing = false;
        }
    }

    private void await(BooleanSupplier condition) throws ExecutionException, InterruptedException {
        while (failure == null && !condition.getAsBoolean()) {
            lock.wait();
        }
        if (failure != null) {
            throw new ExecutionException(failure);
        }
    }

    private void run() {
        try {
            while (true) {
                Parcel<D> first;
                synchronized (lock) {
                    inStatement = false;
                    lock.notifyAll();
                    while (sending == null) {
                        lock.wait();
                    }
                    first = sending;
                    inStatement = true;
                }
                loader.load(first.destination(), new Rows(first));
            }
        } catch (Throwable e) {
            synchronized (lock) {
                failure = e;
                lock.notifyAll();
            }
        }
    }

    /** Stops the thread without waiting for it. Rows not yet confirmed may or may not arrive. */
    @Override
    public void close() {
        thread.interrupt();
    }

    /** The encoded rows of one statement. */
    public final class Rows implements Iterator<ByteBuffer> {
        private final Parcel<D> first;
        private @Nullable Parcel<D> current;
        private long count;
        private boolean keepShort;

        private Rows(Parcel<D> first) {
            this.first = first;
            this.current = first;
        }

        /** That of all its buffers. */
        public Twins twins() {
            return first.rows().twins();
        }

        @Override
        public boolean hasNext() {
            if (current == null && count < maxStatementRows && !keepShort) {
                current = awaitNextBuffer();
            }
            return current != null
                    && count < maxStatementRows
                    && current.destination().equals(first.destination())
                    && current.rows().twins().equals(twins());
        }

        private @Nullable Parcel<D> awaitNextBuffer() {
            long deadline = System.nanoTime() + TimeUnit.MILLISECONDS.toNanos(MAX_IDLE_MILLIS);
            synchronized (lock) {
                try {
                    while (sending == null && !flushing && deadline - System.nanoTime() > 0) {
                        TimeUnit.NANOSECONDS.timedWait(lock, deadline - System.nanoTime());
                    }
                } catch (InterruptedException e) {
                    Thread.currentThread().interrupt();
                    throw new IllegalStateException("The sender was closed.", e);
                }
                return sending;
            }
        }

        @Override
        public ByteBuffer next() {
            RowBuffer buffer = requireNonNull(current).rows();
            ByteBuffer chunk = encoder.next(buffer, maxStatementRows - count);
            count += encoder.chunkRows();
            if (!encoder.hasMore(buffer)) {
                encoder.start();
                buffer.clear();
                current = null;
                synchronized (lock) {
                    spare = buffer;
                    sending = null;
                    lock.notifyAll();
                }
            }
            return chunk;
        }

        /** The rows that have been taken so far. */
        public long count() {
            return count;
        }

        /** Ends the statement with the buffer at hand. */
        public void keepShort() {
            keepShort = true;
        }
    }
}
