package io.mssqlbcp.flink.sink.writer;

import io.mssqlbcp.flink.MssqlOptions;
import io.mssqlbcp.flink.bcp.BulkSender;
import io.mssqlbcp.flink.bcp.RowBuffer;
import io.mssqlbcp.flink.connection.Session;
import io.mssqlbcp.flink.connection.TableName;
import io.mssqlbcp.flink.connection.TransientException;
import io.mssqlbcp.flink.sink.plan.JobSink;
import java.io.IOException;
import java.sql.SQLException;
import java.util.Optional;
import java.util.concurrent.ExecutionException;
import org.jspecify.annotations.Nullable;

/** A writer's way to the server: a connection and its sender, both made when first needed. */
final class BulkChannel implements AutoCloseable {
    /** A table that takes bulk statements. */
    interface Receiver {
        /** The table that its rows are meant for, which an error names. */
        TableName target();

        /** Runs one bulk statement, with whatever must precede it, on the sender's thread. */
        void load(Session session, BulkSender<?>.Rows rows)
                throws SQLException, InterruptedException;
    }

    private final JobSink sink;
    private final Session session;
    private @Nullable BulkSender<Receiver> sender;

    /** That of the sender's latest statement. */
    private volatile TableName target;

    BulkChannel(JobSink sink) {
        this.sink = sink;
        this.session = Session.autoCommit(sink.settings().connector());
        this.target = sink.plan().table();
    }

    /** Starts sending a buffer's rows, and returns the buffer that was sent before, now empty. */
    Optional<RowBuffer> send(RowBuffer rows, Receiver receiver)
            throws IOException, InterruptedException {
        if (sender == null) {
            sender =
                    new BulkSender<>(
                            "mssql-bcp-sender " + sink.plan().table(),
                            sink.settings().get(MssqlOptions.BUFFER_MAX_ROWS),
                            this::load);
        }
        try {
            return sender.send(rows, receiver);
        } catch (ExecutionException e) {
            throw failure(e);
        }
    }

    private void load(Receiver receiver, BulkSender<?>.Rows rows)
            throws SQLException, InterruptedException {
        target = receiver.target();
        // Rows are not kept once they are sent, so only a statement that has taken none is retried.
        sink.settings()
                .retries()
                .run(
                        session,
                        () -> {
                            receiver.load(session, rows);
                            return true;
                        },
                        e -> e instanceof TransientException && rows.count() == 0);
    }

    /** Returns once the server has confirmed all that was sent. */
    void flush() throws IOException, InterruptedException {
        try {
            if (sender != null) {
                sender.flush();
            }
        } catch (ExecutionException e) {
            throw failure(e);
        }
    }

    private IOException failure(ExecutionException e) {
        return e.getCause() instanceof SQLException refusal
                ? sink.job().failure(refusal, target, "")
                : new IOException("Cannot load " + target + ".", e.getCause());
    }

    @Override
    public void close() {
        if (sender != null) {
            sender.close();
        }
        session.close();
    }
}
