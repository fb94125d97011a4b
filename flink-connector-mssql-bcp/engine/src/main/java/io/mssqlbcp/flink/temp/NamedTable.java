package io.mssqlbcp.flink.temp;

import io.mssqlbcp.flink.connection.ConnectionFactory;
import io.mssqlbcp.flink.connection.PermanentException;
import io.mssqlbcp.flink.connection.Session;
import io.mssqlbcp.flink.connection.Sessions;
import io.mssqlbcp.flink.connection.TableName;
import io.mssqlbcp.flink.options.Options;
import io.mssqlbcp.flink.schema.Ddl;
import io.mssqlbcp.flink.schema.Describer;
import io.mssqlbcp.flink.schema.TableDescription;
import io.mssqlbcp.flink.schema.WrittenName;
import io.mssqlbcp.flink.staging.StagingSchema;
import java.sql.SQLException;
import org.apache.flink.table.api.ValidationException;
import org.jspecify.annotations.Nullable;

/**
 * A table that must be on the server, by the name that a user wrote.
 *
 * @param temps the temp tables of its catalog; null if it has none
 */
public record NamedTable(Options options, String written, @Nullable TempTables temps) {
    /** The table to read. For a local temp table, that is a copy. */
    public TableDescription describe() {
        return describe(Sessions.fresh(new ConnectionFactory(options)));
    }

    public TableDescription describe(Sessions sessions) {
        // Copying a temp table waits for its loads, which must not hold up a lent session.
        return WrittenName.parse(written).table().isTemp()
                ? Sessions.fresh(new ConnectionFactory(options)).ask(this::describeOn)
                : sessions.ask(this::describeOn);
    }

    public TableDescription describeOn(Session session) throws SQLException {
        TableName named = WrittenName.parse(written).in(session, options);
        if (temps == null && named.isTemp() && !named.isGlobalTemp()) {
            throw new ValidationException(
                    named
                            + " exists only on the connection that made it. Only queries and loads"
                            + " through the catalog that holds it can use it.");
        }
        TableName name = temps != null && named.isTemp() ? temps.readable(named) : named;
        return new Describer(session).describe(name).orElseThrow(() -> missing(name));
    }

    public static ValidationException missing(TableName table) {
        return new ValidationException("There is no table " + table + " that the login may see.");
    }

    public void truncate() {
        ConnectionFactory connector = new ConnectionFactory(options);
        TableName name = WrittenName.parse(written).table();
        if (temps != null && name.isTemp()) {
            temps.truncate(name);
            return;
        }
        try (Session session = Session.transactional(connector)) {
            Sessions.askOn(session, this::truncateOn);
        }
    }

    private boolean truncateOn(Session session) throws SQLException {
        TableDescription target = describeOn(session);
        StagingSchema staging = StagingSchema.of(options);
        Ddl ddl = new Ddl(session);
        staging.recordsOf(session, target.name()).emptied();
        try {
            ddl.empty(target);
        } catch (PermanentException e) {
            if (!target.isTruncatable()) {
                throw e;
            }
            // Much else forbids TRUNCATE, such as system versioning, and may end the
            // transaction.
            session.reset();
            staging.recordsOf(session, target.name()).emptied();
            ddl.deleteWithoutCascade(target, " FROM " + target.name());
        }
        session.commit();
        return true;
    }
}
