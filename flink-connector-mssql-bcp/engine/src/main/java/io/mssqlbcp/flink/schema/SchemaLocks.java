package io.mssqlbcp.flink.schema;

import static java.util.stream.Collectors.joining;

import io.mssqlbcp.flink.connection.Backoff;
import io.mssqlbcp.flink.connection.PermanentException;
import io.mssqlbcp.flink.connection.Retries;
import io.mssqlbcp.flink.connection.ServerErrors;
import io.mssqlbcp.flink.connection.Session;
import io.mssqlbcp.flink.connection.TableName;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import org.apache.flink.util.TimeUtils;
import org.apache.flink.util.function.ThrowingRunnable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Runs DDL that needs a table to itself, without making a queue behind it.
 *
 * <p>A statement that waits for a schema lock is ahead of every reader that comes later, even of
 * one that reads a snapshot. One long report would thus stop them all. So the DDL asks for its lock
 * only for a moment, and if a reader still has the table, it steps back and asks again after a
 * pause. {@code WAIT_AT_LOW_PRIORITY} does the like for {@code SWITCH}, but not for {@code
 * TRUNCATE}, {@code DROP} or {@code sp_rename}, and it counts in minutes.
 */
public record SchemaLocks(Session session) {
    private static final Logger LOG = LoggerFactory.getLogger(SchemaLocks.class);

    /** Lets the short queries that are running end, so that a busy table gets its turn too. */
    private static final Duration MOMENT = Duration.ofMillis(100);

    private static final Duration LONGEST_PAUSE = Duration.ofSeconds(1);
    private static final String SAVEPOINT = "flink_bcp_lock";

    /** Runs one statement on a table, and tries for as long as {@code lock-timeout}. */
    public void alter(TableName table, String sql, Object... parameters) throws SQLException {
        if (table.isTemp() || session.isImpatient()) {
            session.update(sql, parameters);
        } else if (!repeat(
                List.of(table),
                session.lockTimeout(),
                () -> session.update(sql, parameters),
                () -> {})) {
            throw stillInUse(List.of(table), session.lockTimeout());
        }
    }

    /**
     * Within an open transaction, runs DDL on several tables. While it waits for one of them it
     * undoes what it has done to the others; all that the transaction did before stays done.
     */
    public void alterTogether(
            List<TableName> tables, Duration patience, ThrowingRunnable<SQLException> ddl)
            throws SQLException {
        String save = "SAVE TRANSACTION " + SAVEPOINT;
        session.update(save);
        // A rollback uses its savepoint up.
        String undo = "ROLLBACK TRANSACTION " + SAVEPOINT + "; " + save;
        if (!repeat(tables, patience, ddl, () -> session.update(undo))) {
            throw new Retries.OutOfTime(stillInUse(tables, patience));
        }
    }

    private static SQLException stillInUse(List<TableName> tables, Duration patience) {
        return ServerErrors.classify(
                new SQLException(
                        "Other sessions have used %s for %s without a break. Try again once their queries or transactions have ended"
                                .formatted(
                                        tables.stream()
                                                .map(TableName::toString)
                                                .collect(joining(" or ")),
                                        TimeUtils.formatWithHighestUnit(patience)),
                        null,
                        ServerErrors.LOCK_TIMEOUT));
    }

    /** Returns false if the time has run out. */
    private boolean repeat(
            List<TableName> tables,
            Duration patience,
            ThrowingRunnable<SQLException> ddl,
            ThrowingRunnable<SQLException> undo)
            throws SQLException {
        Backoff backoff = new Backoff(patience, LONGEST_PAUSE);
        try {
            for (boolean first = true; !tryOnce(tables, ddl); first = false) {
                undo.run();
                if (!backoff.hasTimeLeft()) {
                    return false;
                } else if (first) {
                    LOG.info("Waiting until no other session uses {}.", tables);
                }
                backoff.pause();
            }
            return true;
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new PermanentException("The wait for " + tables + " was interrupted.", e);
        }
    }

    private boolean tryOnce(List<TableName> tables, ThrowingRunnable<SQLException> ddl)
            throws SQLException, InterruptedException {
        Optional<String> query = session.dialect().usersOfTables(tables.size());
        if (query.isEmpty()) {
            return session.unlessBlocked(
                            MOMENT,
                            () -> {
                                ddl.run();
                                return true;
                            })
                    .isPresent();
        }

        List<String> users = usersOf(query.get(), tables);
        if (!users.isEmpty()) {
            Thread.sleep(MOMENT.toMillis());
            if (!Collections.disjoint(users, usersOf(query.get(), tables))) {
                return false;
            }
        }
        ddl.run();
        return true;
    }

    private List<String> usersOf(String query, List<TableName> tables) throws SQLException {
        return session.query(
                query,
                row -> row.getString(1),
                tables.stream().map(TableName::forObjectId).toArray());
    }
}
