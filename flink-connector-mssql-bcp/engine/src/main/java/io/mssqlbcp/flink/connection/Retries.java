package io.mssqlbcp.flink.connection;

import io.mssqlbcp.flink.MssqlOptions;
import io.mssqlbcp.flink.connection.DatabaseException.Kind;
import io.mssqlbcp.flink.options.Options;
import java.io.Serializable;
import java.sql.SQLException;
import java.time.Duration;
import java.util.function.Predicate;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Repeats work, with growing pauses, while it fails for a reason that may pass. */
public record Retries(Duration timeout) implements Serializable {
    private static final Logger LOG = LoggerFactory.getLogger(Retries.class);
    private static final Duration LONGEST_PAUSE = Duration.ofSeconds(10);

    public static Retries of(Options options) {
        return new Retries(options.get(MssqlOptions.RETRY_TIMEOUT));
    }

    /**
     * A transient error whose work has used up the time by itself. A restart may still get past it.
     */
    public static final class OutOfTime extends TransientException {
        private static final long serialVersionUID = 1L;

        public OutOfTime(SQLException last) {
            super(last, Kind.LOCK_TIMEOUT);
        }
    }

    /** Work that is safe to repeat, even if an earlier try succeeded unbeknown to the caller. */
    public interface Work<T> {
        T run() throws SQLException, InterruptedException;
    }

    public <T> T run(Session session, Work<T> work) throws SQLException, InterruptedException {
        return run(session, work, TransientException.class::isInstance);
    }

    /** For callers that cannot pass an interruption on. The thread stays marked as interrupted. */
    public <T> T runOrFail(Session session, Work<T> work, Predicate<DatabaseException> retries)
            throws SQLException {
        try {
            return run(session, work, retries);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new PermanentException("The statement was interrupted.", e);
        }
    }

    /**
     * Each try first replaces a connection that was dropped while it was idle. When it throws, the
     * session's transaction has been rolled back.
     */
    public <T> T run(Session session, Work<T> work, Predicate<DatabaseException> retries)
            throws SQLException, InterruptedException {
        Backoff backoff = new Backoff(timeout, LONGEST_PAUSE);
        while (true) {
            try {
                session.ensureConnected();
                return work.run();
            } catch (SQLException e) {
                if (Thread.interrupted()) {
                    session.disconnect();
                    throw new InterruptedException();
                }
                SQLException failure = session.resetAfter(e);
                DatabaseException error = ServerErrors.classify(failure);
                if (!retries.test(error) || e instanceof OutOfTime || !backoff.hasTimeLeft()) {
                    throw failure;
                }
                if (error.is(Kind.UNAVAILABLE)) {
                    session.disconnect();
                }
                LOG.warn("Trying again after: {}", ServerErrors.text(e));
                backoff.pause();
            }
        }
    }
}
