package io.mssqlbcp.flink.table;

import io.mssqlbcp.flink.connection.ConnectionFactory;
import io.mssqlbcp.flink.connection.ServerErrors;
import io.mssqlbcp.flink.connection.Session;
import io.mssqlbcp.flink.connection.Sessions;
import io.mssqlbcp.flink.options.Options;
import io.mssqlbcp.flink.staging.StagingSchema;
import io.mssqlbcp.flink.temp.TempTables;
import java.sql.SQLException;
import org.apache.flink.util.function.FunctionWithException;
import org.apache.flink.util.function.ThrowingConsumer;

/**
 * What an open catalog holds, and lends to its tables and procedures. Each of its two connections
 * is made when it is first needed.
 */
public final class OpenCatalog implements Sessions, AutoCloseable {
    /** What a procedure does with the server. */
    public interface Call<T> {
        T run(Session session) throws SQLException, InterruptedException;
    }

    private final Options options;
    private final Session session;
    private final TempTables tempTables;

    public OpenCatalog(Options options) {
        this.options = options;
        this.session = Session.autoCommit(new ConnectionFactory(options));
        this.tempTables = new TempTables(options);
    }

    /** These include the catalog's name, as {@code catalog-name}. */
    public Options options() {
        return options;
    }

    public TempTables tempTables() {
        return tempTables;
    }

    public StagingSchema staging() {
        return StagingSchema.of(options);
    }

    @Override
    public synchronized <T> T ask(FunctionWithException<Session, T, SQLException> work) {
        return Sessions.askOn(session, work);
    }

    /** Runs {@code work} in a transaction. */
    public void change(ThrowingConsumer<Session, SQLException> work) {
        ask(
                connected -> {
                    connected.atomically(() -> work.accept(connected));
                    return true;
                });
    }

    /**
     * Runs a call on a connection of its own, which commits each statement unless it is {@code
     * transactional}.
     */
    public <T> T call(boolean transactional, Call<T> call) {
        ConnectionFactory connector = session.connector();
        try (Session own =
                transactional ? Session.transactional(connector) : Session.autoCommit(connector)) {
            return ServerErrors.forUser(() -> call.run(own));
        }
    }

    @Override
    public void close() {
        PlannedTable.CLAIMS.forget(table -> table.owner().equals(this));
        session.close();
        tempTables.close();
    }
}
