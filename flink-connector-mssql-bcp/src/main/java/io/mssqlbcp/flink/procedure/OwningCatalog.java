package io.mssqlbcp.flink.procedure;

import io.mssqlbcp.flink.connection.ConnectionFactory;
import io.mssqlbcp.flink.connection.ServerErrors;
import io.mssqlbcp.flink.connection.Session;
import io.mssqlbcp.flink.options.Options;
import io.mssqlbcp.flink.staging.StagingSchema;
import io.mssqlbcp.flink.temp.TempTables;
import java.sql.SQLException;

/**
 * The catalog whose procedure is called.
 *
 * @param options the catalog's, with its name as {@code catalog-name}
 */
public record OwningCatalog(Options options, TempTables tempTables) {
    /** What a procedure does with the server. */
    interface Call<T> {
        T run(Session session) throws SQLException, InterruptedException;
    }

    /**
     * Runs a call on a connection of its own, which commits each statement unless it is {@code
     * transactional}.
     */
    <T> T call(boolean transactional, Call<T> call) {
        ConnectionFactory connector = new ConnectionFactory(options);
        try (Session session =
                transactional ? Session.transactional(connector) : Session.autoCommit(connector)) {
            return call.run(session);
        } catch (SQLException e) {
            throw ServerErrors.refusal(e);
        } catch (InterruptedException e) {
            throw ServerErrors.interrupted();
        }
    }

    StagingSchema staging() {
        return StagingSchema.of(options);
    }
}
