package io.mssqlbcp.flink.connection;

import static java.util.stream.Collectors.joining;

import io.mssqlbcp.flink.bcp.ColumnMetadata;
import io.mssqlbcp.flink.connection.DatabaseException.Kind;
import io.mssqlbcp.flink.internals.DriverBridge;
import io.mssqlbcp.flink.types.Dialect;
import io.mssqlbcp.flink.types.SqlColumn;
import java.nio.ByteBuffer;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import org.apache.flink.util.function.SupplierWithException;
import org.apache.flink.util.function.ThrowingRunnable;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One connection, opened on first use. One thread uses it at a time; any thread may close it.
 * Interrupting a thread ends the statement that it waits for.
 */
public final class Session implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Session.class);

    private static final String COUNT_LABEL = "flink_bcp_changed";
    private static final int PING_SECONDS = 10;
    private static final long TRUSTED_IDLE_NANOS = TimeUnit.SECONDS.toNanos(60);

    /** Reads the current row. */
    public interface RowReader<T> {
        T read(ResultSet row) throws SQLException;

        default List<T> readAll(ResultSet rows) throws SQLException {
            List<T> all = new ArrayList<>();
            while (rows.next()) {
                all.add(read(rows));
            }
            return all;
        }
    }

    /** Reads one of a batch's results to its end. */
    public interface ResultReader {
        void read(ResultSet rows) throws SQLException;
    }

    private final ConnectionFactory connector;
    private boolean transactional;

    private volatile @Nullable WatchedConnection link;
    private volatile boolean closed;
    private final List<String> deferred = new ArrayList<>();
    private boolean patient;
    private boolean impatient;

    private boolean unsettled;
    private boolean fullRecovery;
    private boolean readOnly;
    private int edition;
    private Dialect dialect = Dialect.SQL_SERVER;

    private Session(ConnectionFactory connector, boolean transactional) {
        this.connector = connector;
        this.transactional = transactional;
    }

    public static Session autoCommit(ConnectionFactory connector) {
        return new Session(connector, false);
    }

    /** For tidying up while a task closes: it gives up within seconds. */
    public static Session brief(ConnectionFactory connector) {
        return autoCommit(connector.impatient());
    }

    /** Its work lasts only once {@link #commit} is called. */
    public static Session transactional(ConnectionFactory connector) {
        return new Session(connector, true);
    }

    private WatchedConnection link() throws SQLException {
        WatchedConnection current = link;
        if (current == null && !closed) {
            current = new WatchedConnection(connector.open(), connector.statementTimeout());
            link = current;
            try {
                setUp(current);
            } catch (SQLException e) {
                disconnect();
                throw e;
            }
        }
        if (current == null || closed) {
            disconnect();
            throw new PermanentException("The session is closed.");
        }
        return current;
    }

    private void setUp(WatchedConnection opened) throws SQLException {
        query(
                Dialect.QUERY,
                row -> {
                    edition = row.getInt(1);
                    dialect = Dialect.of(edition, row.getString(2));
                    return true;
                });
        applySettings();
        if (transactional) {
            if (dialect.needsTempTableFirst() && !readOnly) {
                run("CREATE TABLE #first (n int); DROP TABLE #first", new Object[0], Session::skip);
            }
            applyCommitMode(opened);
        }
    }

    private void applyCommitMode(WatchedConnection current) throws SQLException {
        current.call(
                connection -> {
                    connection.setAutoCommit(!transactional);
                    return true;
                });
    }

    /** For a session that otherwise commits each statement: runs work as one transaction. */
    public void atomically(ThrowingRunnable<SQLException> work) throws SQLException {
        WatchedConnection current = link();
        transactional = true;
        try {
            applyCommitMode(current);
            work.run();
            commit();
        } catch (SQLException | RuntimeException | Error e) {
            // Leaving the mode would commit what is open.
            reset();
            throw e;
        } finally {
            transactional = false;
            if (current.equals(link)) {
                applyCommitMode(current);
            } else {
                disconnect();
            }
        }
    }

    /** Row counts and statement-level errors must not depend on the server's defaults. */
    private void applySettings() throws SQLException {
        if (!dialect.hasSessionSettings()) {
            // Such a server takes only direct loads, which do not need them.
            return;
        }
        query(
                Sql.of(
                        """
                        SET NOCOUNT OFF; SET XACT_ABORT OFF; SET LOCK_TIMEOUT {millis};
                        SELECT CAST(DATABASEPROPERTYEX(DB_NAME(), 'Recovery') AS nvarchar(128)),
                          CAST(DATABASEPROPERTYEX(DB_NAME(), 'Updateability') AS nvarchar(128))\
                        """,
                        connector.lockTimeout().toMillis()),
                row -> {
                    fullRecovery = "FULL".equals(row.getString(1));
                    readOnly = "READ_ONLY".equals(row.getString(2));
                    return true;
                });
    }

    public ConnectionFactory connector() {
        return connector;
    }

    public Duration lockTimeout() {
        return connector.lockTimeout();
    }

    public boolean isTransactional() {
        return transactional;
    }

    public boolean isConnected() {
        return link != null;
    }

    public Dialect dialect() throws SQLException {
        link();
        return dialect;
    }

    /** For planning. A running job takes a read-only database for a failover, and would wait. */
    public void requireWritable() throws SQLException {
        link();
        if (readOnly) {
            throw ServerErrors.classify(
                    new SQLException(
                            "The database is read-only. Let 'url' name the primary, without"
                                    + " applicationIntent=ReadOnly",
                            null,
                            ServerErrors.READ_ONLY));
        }
    }

    /** As {@link Dialect} has it for the server's edition. So does the next. */
    public boolean switchesTables() throws SQLException {
        return dialect().switchesTables(edition);
    }

    public boolean limitsLog() throws SQLException {
        return dialect().limitsLog(edition);
    }

    /** Outside full recovery, SQL Server starts a new extent of 64 KiB for each bulk load. */
    public boolean bulkLoadsTakeNewExtents() throws SQLException {
        return dialect().hasSqlServerEngine() && !fullRecovery;
    }

    /** Runs a batch to its end. */
    public void update(String sql, @Nullable Object... parameters) throws SQLException {
        run(afterDeferred(sql), parameters, Session::skip);
    }

    /** Runs a statement, and returns how many rows it has changed. */
    public long change(String sql, @Nullable Object... parameters) throws SQLException {
        // A server that cannot be asked has no triggers either, and gets only single deletes.
        return !dialect().hasSessionSettings()
                ? run(sql, parameters, Session::skip)
                : changeEach(List.of(sql), parameters).get(0);
    }

    /**
     * Runs statements in one round trip, and asks the server for the row count of each. The
     * driver's own counts cannot be matched to statements: triggers add some, and mssql-jdbc 12.10
     * and 13.4 drop that of an {@code INSERT} which another statement follows.
     */
    List<Long> changeEach(List<String> statements, @Nullable Object[] parameters)
            throws SQLException {
        List<Long> counts = new ArrayList<>();
        run(
                afterDeferred(
                        statements.stream()
                                .map(sql -> sql + ";\nSELECT ROWCOUNT_BIG() AS " + COUNT_LABEL)
                                .collect(joining(";\n"))),
                parameters,
                rows -> {
                    // A trigger, or a statement that was put off, may return results of its own.
                    boolean isCount = COUNT_LABEL.equals(rows.getMetaData().getColumnLabel(1));
                    while (rows.next()) {
                        if (isCount) {
                            counts.add(rows.getLong(1));
                        }
                    }
                });
        if (counts.size() != statements.size()) {
            throw new PermanentException("The server ended a batch early, without an error.");
        }
        return counts;
    }

    private String afterDeferred(String sql) {
        deferred.add(sql);
        String batch = String.join(";\n", deferred);
        deferred.clear();
        return batch;
    }

    /** Saves a statement that has no result its round trip. A {@link #reset} drops it. */
    public void beforeNextUpdate(String sql) {
        deferred.add(sql);
    }

    /** Runs what was put off, if no update has come since. */
    public void runDeferred() throws SQLException {
        if (!deferred.isEmpty()) {
            update(deferred.remove(deferred.size() - 1));
        }
    }

    /**
     * Runs work whose statements may be silent for longer than {@code statement-timeout}, as one
     * that moves many rows is. TCP's keep-alive still finds a server that is gone.
     */
    public <T> T patiently(SupplierWithException<T, SQLException> work) throws SQLException {
        patient = true;
        try {
            return work.get();
        } finally {
            patient = false;
        }
    }

    /**
     * Runs work whose statements wait for a lock no longer than {@code wait}. Empty if one of them
     * gave up, and the transaction is still in place.
     */
    public <T> Optional<T> unlessBlocked(Duration wait, SupplierWithException<T, SQLException> work)
            throws SQLException {
        boolean wasUnsettled = unsettled;
        setLockTimeout(wait);
        unsettled = true;
        impatient = true;
        Optional<T> result;
        try {
            result = Optional.of(work.get());
        } catch (DatabaseException e) {
            // A system procedure that stops halfway may leave its own transaction open, and a
            // commit would then end only that one.
            if (!e.is(Kind.LOCK_TIMEOUT, Kind.RENAME_FAILED)
                    || (transactional && transactionDepth() != 1)) {
                throw e;
            }
            result = Optional.empty();
        } finally {
            impatient = false;
        }
        setLockTimeout(connector.lockTimeout());
        unsettled = wasUnsettled;
        return result;
    }

    /** Whether the caller is within {@link #unlessBlocked}. */
    public boolean isImpatient() {
        return impatient;
    }

    private void setLockTimeout(Duration wait) throws SQLException {
        run("SET LOCK_TIMEOUT " + wait.toMillis(), new Object[0], Session::skip);
    }

    /** Whether an error has left the transaction in place. */
    public boolean isInTransaction() throws SQLException {
        return transactionDepth() > 0;
    }

    long transactionDepth() throws SQLException {
        return number("SELECT @@TRANCOUNT");
    }

    /** An error among a result's rows is raised only to one who reads them. */
    public static void skip(ResultSet rows) throws SQLException {
        while (rows.next()) {}
    }

    /**
     * Hands each of a batch's results to {@code reader}. Returns the last count that the driver has
     * reported, which cannot be relied on after an {@code INSERT}.
     */
    public long run(String sql, @Nullable Object[] parameters, ResultReader reader)
            throws SQLException {
        WatchedConnection current = link();
        return current.call(
                connection -> {
                    try (Statement statement = statement(connection, sql, parameters)) {
                        current.cancelOnAbort(statement);
                        return withTimeout(
                                connection, () -> readOn(statement, start(statement, sql), reader));
                    }
                });
    }

    /** Reads a batch to its end. {@code atRows} is whether its present result has rows. */
    public static long readOn(Statement statement, boolean atRows, ResultReader reader)
            throws SQLException {
        long last = 0;
        for (boolean rows = atRows; ; rows = statement.getMoreResults()) {
            if (rows) {
                try (ResultSet result = statement.getResultSet()) {
                    reader.read(result);
                }
            } else if (statement.getLargeUpdateCount() >= 0) {
                last = statement.getLargeUpdateCount();
            } else {
                return last;
            }
        }
    }

    /**
     * Changes a setting that a rollback would not undo, so that {@link #reset} reconnects while it
     * is {@code on}.
     */
    public void setUntilReset(String sql, boolean on) throws SQLException {
        update(sql);
        unsettled = on;
    }

    /**
     * Runs a batch that may change settings, so that {@link #reset} reconnects until it is settled.
     */
    public long runUnsettling(String sql, ResultReader results) throws SQLException {
        unsettled = true;
        return run(sql, new Object[0], results);
    }

    /** Puts back the settings that decide which rows a statement changes, and when they last. */
    void settle() throws SQLException {
        update(
                (dialect.hasSessionSettings() ? "SET ROWCOUNT 0; " : "")
                        + "SET IMPLICIT_TRANSACTIONS "
                        + (transactional ? "ON" : "OFF"));
        applySettings();
        unsettled = false;
    }

    public String driverVersion() throws SQLException {
        return link().call(connection -> connection.getMetaData().getDriverVersion());
    }

    public String database() throws SQLException {
        return query("SELECT DB_NAME()", row -> row.getString(1)).get(0);
    }

    public <T> List<T> query(String sql, RowReader<T> reader, @Nullable Object... parameters)
            throws SQLException {
        List<T> rows = new ArrayList<>();
        run(sql, parameters, result -> rows.addAll(reader.readAll(result)));
        return rows;
    }

    /** The number in a query's first row and column; 0 for NULL. */
    public long number(String sql, @Nullable Object... parameters) throws SQLException {
        return query(sql, row -> row.getLong(1), parameters).get(0);
    }

    /** Whether there are rows in {@code from}, which is a query from its {@code FROM} on. */
    public boolean hasRows(String from, @Nullable Object... parameters) throws SQLException {
        // A search for one row would get a plan of nested scans, which is slow if there is none.
        return number("SELECT COUNT_BIG(*)" + from, parameters) > 0;
    }

    /** The same where an index finds a row at once, or the server is likely to meet one early. */
    public boolean findsRow(String from) throws SQLException {
        return !query("SELECT TOP (1) 1" + from, row -> true).isEmpty();
    }

    /**
     * Starts a batch and returns its first result, whose rows are fetched as they are read. The
     * caller closes the result's statement; closing the session ends it too.
     */
    public ResultSet stream(String sql, Object... parameters) throws SQLException {
        WatchedConnection current = link();
        return current.call(
                connection -> {
                    Statement statement = statement(connection, sql, parameters);
                    current.cancelOnAbort(statement);
                    boolean rows = withTimeout(connection, () -> start(statement, sql));
                    while (!rows && statement.getLargeUpdateCount() >= 0) {
                        rows = statement.getMoreResults();
                    }
                    if (!rows) {
                        statement.close();
                        throw new PermanentException("The query returns no result.");
                    }
                    return statement.getResultSet();
                });
    }

    /** There is none while the session works {@link #patiently}. */
    private <T> T withTimeout(Connection connection, SupplierWithException<T, SQLException> work)
            throws SQLException {
        int timeout = connection.getNetworkTimeout();
        connection.setNetworkTimeout(Runnable::run, patient ? 0 : timeout);
        try {
            return work.get();
        } finally {
            if (!connection.isClosed()) {
                connection.setNetworkTimeout(Runnable::run, timeout);
            }
        }
    }

    /** Without parameters it is a plain batch, whose temp tables and settings outlast it. */
    private static Statement statement(
            Connection connection, String sql, @Nullable Object[] parameters) throws SQLException {
        if (parameters.length == 0) {
            Statement plain = connection.createStatement();
            plain.setEscapeProcessing(false);
            return plain;
        }
        PreparedStatement prepared = connection.prepareStatement(sql);
        for (int i = 0; i < parameters.length; i++) {
            prepared.setObject(i + 1, parameters[i]);
        }
        return prepared;
    }

    private static boolean start(Statement statement, String sql) throws SQLException {
        return statement instanceof PreparedStatement prepared
                ? prepared.execute()
                : statement.execute(sql);
    }

    public long bulk(String statement, List<SqlColumn> columns, Iterator<ByteBuffer> rows)
            throws SQLException {
        WatchedConnection current = link();
        boolean wasUnsettled = unsettled;
        unsettled |= dialect.hasFragileBulkLoads();
        long stored =
                current.call(
                        connection ->
                                DriverBridge.get()
                                        .send(
                                                connection,
                                                statement,
                                                columns.size(),
                                                ColumnMetadata.of(columns),
                                                current.watched(rows),
                                                dialect.hasFragileBulkLoads()));
        unsettled = wasUnsettled;
        return stored;
    }

    public void commit() throws SQLException {
        if (transactional) {
            link().call(
                            connection -> {
                                connection.commit();
                                return true;
                            });
        }
    }

    /**
     * Undoes the open transaction. Returns false if the connection is gone; the next use opens
     * another.
     */
    public boolean reset() {
        deferred.clear();
        WatchedConnection current = link;
        try {
            if (current != null
                    && current.call(
                            connection -> {
                                if (transactional) {
                                    connection.rollback();
                                    return true;
                                }
                                return connection.isValid(PING_SECONDS);
                            })) {
                if (unsettled) {
                    disconnect();
                }
                return true;
            }
        } catch (SQLException e) {
            LOG.debug("The connection to {} is gone.", connector.address(), e);
        }
        disconnect();
        return false;
    }

    /**
     * Resets after an error. Returns that error, or a transient one if the connection is gone too.
     */
    public SQLException resetAfter(SQLException e) {
        return isConnected() && !reset() ? new TransientException(e, Kind.NO_CONNECTION) : e;
    }

    /** Between transactions, replaces a connection that a gateway has dropped while it was idle. */
    public void ensureConnected() throws SQLException {
        WatchedConnection current = link;
        if (current != null
                && current.idleNanos() > TRUSTED_IDLE_NANOS
                && !current.call(connection -> connection.isValid(PING_SECONDS))) {
            disconnect();
        }
        link();
    }

    /** Ends the connection, and with it the transaction. The next use opens another. */
    public void disconnect() {
        WatchedConnection current = link;
        link = null;
        unsettled = false;
        if (current != null) {
            current.close();
        }
    }

    @Override
    public void close() {
        closed = true;
        disconnect();
    }
}
