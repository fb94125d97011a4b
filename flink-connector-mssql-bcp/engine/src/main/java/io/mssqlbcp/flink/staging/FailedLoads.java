package io.mssqlbcp.flink.staging;

import io.mssqlbcp.flink.MssqlOptions;
import io.mssqlbcp.flink.connection.ConnectionFactory;
import io.mssqlbcp.flink.connection.Session;
import io.mssqlbcp.flink.connection.Sql;
import io.mssqlbcp.flink.connection.TableName;
import io.mssqlbcp.flink.options.Options;
import io.mssqlbcp.flink.schema.Ddl;
import java.sql.SQLException;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.commons.lang3.StringUtils;
import org.apache.flink.table.api.ValidationException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The table with a row for each load that has failed. It is apart from the ledger, and written on a
 * connection of its own, so it has no part in what is published.
 */
public record FailedLoads(Options options) {

    private static final Logger LOG = LoggerFactory.getLogger(FailedLoads.class);
    private static final int MAX_TEXT = 4000;

    /**
     * The login and the query of a URI, either of which may hold a key or a token. With an @ after
     * a ? they cannot be told from the rest, so all of it goes.
     */
    private static final Pattern URI_SECRETS =
            Pattern.compile("(://)(?:[^\\s?]*\\?\\S*@\\S*|(?:\\S*@)?([^\\s?]*)(?:\\?\\S*)?)");

    /** {@code path} is that of a {@code copy_into}, and else empty. */
    public record Failure(String target, String job, String path, String cause, Instant time) {}

    private TableName table() {
        return StagingSchema.of(options).table(OwnTable.FAILED_LOADS);
    }

    /** It gives up within seconds, and never throws: the failure itself is what must be told. */
    public void add(TableName target, String job, String path, Throwable failure) {
        TableName table = table();
        Object[] values = {
            target.toString(),
            LedgerDetails.jobName(withoutSecrets(job)),
            withoutSecrets(path),
            withoutSecrets(String.valueOf(failure.getMessage()))
        };
        try (Session session = Session.brief(new ConnectionFactory(options))) {
            StagingSchema.of(options).ensure(session, OwnTable.FAILED_LOADS);
            // A job that restarts into the same error keeps one row.
            String renew =
                    Sql.of(
                            """
                            UPDATE {table} SET failed_at = SYSUTCDATETIME()
                            WHERE target = ? AND job_name = ? AND file_path = ? AND cause = ? AND failed_at > DATEADD(minute, -10, SYSUTCDATETIME())\
                            """,
                            table);
            if (session.change(renew, values) == 0) {
                session.update(
                        "INSERT INTO "
                                + table
                                + " (target, job_name, file_path, cause) VALUES (?, ?, ?, ?)",
                        values);
                String expiry = Sql.ago(options.get(MssqlOptions.LEDGER_RETENTION));
                session.update("DELETE FROM " + table + " WHERE failed_at < " + expiry);
            }
        } catch (SQLException | ValidationException e) {
            LOG.warn("Could not record the failure in {}: {}", table, e.getMessage());
        }
    }

    private static String withoutSecrets(String text) {
        return URI_SECRETS.matcher(StringUtils.left(text, MAX_TEXT)).replaceAll("$1$2");
    }

    /** The newest failures of a table, or of all. */
    public List<Failure> read(Session session, @Nullable TableName target, int most)
            throws SQLException {
        if (!new Ddl(session).exists(table())) {
            return List.of();
        }
        return session.query(
                Sql.of(
                        "SELECT TOP ({most}) target, job_name, file_path, cause, failed_at FROM"
                                + " {table}{ofTarget} ORDER BY failed_at DESC",
                        most,
                        table(),
                        target == null ? "" : " WHERE target = ?"),
                row ->
                        new Failure(
                                row.getString(1),
                                row.getString(2),
                                row.getString(3),
                                row.getString(4),
                                row.getObject(5, LocalDateTime.class).toInstant(ZoneOffset.UTC)),
                Stream.ofNullable(target).map(TableName::toString).toArray());
    }
}
