package io.mssqlbcp.flink.connection;

import io.mssqlbcp.flink.connection.DatabaseException.Kind;
import java.sql.SQLException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Predicate;
import org.apache.flink.util.function.FunctionWithException;

/** Where planning gets a session. A catalog lends its own, which spares each statement a login. */
public interface Sessions {
    /**
     * The work may run several times, and must leave the session as it found it. An error becomes a
     * refusal.
     */
    <T> T ask(FunctionWithException<Session, T, SQLException> work);

    /** A connection of its own for each piece of work. */
    static Sessions fresh(ConnectionFactory connector) {
        return new Sessions() {
            @Override
            public <T> T ask(FunctionWithException<Session, T, SQLException> work) {
                try (Session session = Session.autoCommit(connector)) {
                    return askOn(session, work);
                }
            }
        };
    }

    /**
     * Tries again for {@code lock-timeout} while other sessions are in the way, and once if a
     * connection that was open has gone stale. A user is waiting, so a server that cannot be
     * reached is reported at once.
     */
    static <T> T askOn(Session session, FunctionWithException<Session, T, SQLException> work) {
        AtomicBoolean mayBeStale = new AtomicBoolean(session.isConnected());
        Predicate<DatabaseException> passes =
                e ->
                        e.is(Kind.LOCK_TIMEOUT, Kind.CONTENTION)
                                || (e instanceof TransientException && mayBeStale.getAndSet(false));
        Retries retries = new Retries(session.lockTimeout());
        return ServerErrors.forUser(() -> retries.run(session, () -> work.apply(session), passes));
    }
}
