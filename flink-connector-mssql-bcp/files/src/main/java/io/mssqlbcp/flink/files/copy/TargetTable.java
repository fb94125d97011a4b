package io.mssqlbcp.flink.files.copy;

import io.mssqlbcp.flink.MssqlOptions;
import io.mssqlbcp.flink.connection.ConnectionFactory;
import io.mssqlbcp.flink.connection.Retries;
import io.mssqlbcp.flink.connection.ServerErrors;
import io.mssqlbcp.flink.connection.Session;
import io.mssqlbcp.flink.connection.TableName;
import io.mssqlbcp.flink.options.Options;
import io.mssqlbcp.flink.schema.Describer;
import io.mssqlbcp.flink.schema.TableDescription;
import io.mssqlbcp.flink.schema.WrittenName;
import io.mssqlbcp.flink.staging.FileHistory;
import io.mssqlbcp.flink.staging.FileHistory.Recorded;
import io.mssqlbcp.flink.staging.OwnTable;
import io.mssqlbcp.flink.staging.StagingSchema;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import org.apache.flink.table.api.ValidationException;

/**
 * The table that a call loads, as the server has it now. Questions are retried, since another
 * call's load locks its history, and the connection lies idle while a job runs.
 */
final class TargetTable implements AutoCloseable {
    private final Options options;
    private final WrittenName written;
    private final Session session;

    TargetTable(Options options) {
        this.options = options;
        this.written = WrittenName.parse(options.get(MssqlOptions.TABLE_NAME));
        if (name().isTemp()) {
            throw new ValidationException(
                    "copy_into cannot load the temp table "
                            + name()
                            + ", which can have no history. Load a permanent table.");
        }
        this.session = Session.autoCommit(new ConnectionFactory(options));
    }

    TableName name() {
        return written.table();
    }

    Optional<TableDescription> describe() {
        return ask(this::description);
    }

    List<Recorded> history() {
        return ask(() -> fileHistory().read());
    }

    void ensureHistoryExists() {
        ask(
                () -> {
                    StagingSchema.of(options)
                            .require(
                                    session,
                                    OwnTable.FILE_HISTORY,
                                    List.of("SELECT", "INSERT", "UPDATE"));
                    StagingSchema.of(options).ensure(session, OwnTable.FILE_HISTORY);
                    return true;
                });
    }

    private Optional<TableDescription> description() throws SQLException {
        return new Describer(session).describe(written.in(session, options));
    }

    /** For a synonym, that of its table. */
    private FileHistory fileHistory() throws SQLException {
        return new FileHistory(
                session,
                StagingSchema.of(options),
                description().map(TableDescription::name).orElse(name()));
    }

    private <T> T ask(Retries.Work<T> work) {
        // Outside the retries, so that a wrong address is told at once.
        ServerErrors.forUser(session::dialect);
        return ServerErrors.forUser(() -> Retries.of(options).run(session, work));
    }

    @Override
    public void close() {
        session.close();
    }
}
