package io.mssqlbcp.flink.procedure;

import io.mssqlbcp.flink.connection.Session;
import io.mssqlbcp.flink.connection.TableName;
import io.mssqlbcp.flink.files.Arguments;
import io.mssqlbcp.flink.options.OptionGroups;
import io.mssqlbcp.flink.options.Options;
import io.mssqlbcp.flink.schema.Ddl;
import io.mssqlbcp.flink.schema.Permissions;
import io.mssqlbcp.flink.schema.TableDescription;
import io.mssqlbcp.flink.sink.commit.LocalLoad;
import io.mssqlbcp.flink.staging.Ledger;
import io.mssqlbcp.flink.staging.OwnTable;
import io.mssqlbcp.flink.staging.RejectedRows;
import io.mssqlbcp.flink.staging.WaitingRows;
import io.mssqlbcp.flink.table.OpenCatalog;
import io.mssqlbcp.flink.temp.NamedTable;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import org.apache.flink.table.annotation.ArgumentHint;
import org.apache.flink.table.annotation.DataTypeHint;
import org.apache.flink.table.annotation.ProcedureHint;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.procedure.ProcedureContext;
import org.apache.flink.table.procedures.Procedure;
import org.apache.flink.types.Row;
import org.jspecify.annotations.Nullable;

/**
 * {@code CALL sys.retry_rejected('dbo.orders')} loads a table's waiting and rejected rows again,
 * and returns a row for each status and reason.
 */
public record RetryRejected(OpenCatalog catalog) implements Procedure {

    @ProcedureHint(
            output =
                    @DataTypeHint(
                            "ROW<status STRING, row_count BIGINT, ids STRING, reason STRING>"))
    public Row[] call(
            ProcedureContext context,
            @ArgumentHint(name = "target", type = @DataTypeHint("STRING NOT NULL")) String target,
            @ArgumentHint(name = "force", isOptional = true) @Nullable Boolean force,
            @ArgumentHint(name = "options", isOptional = true) @Nullable String options) {
        Map<String, String> given = new Arguments().with("options", options).options();
        // It refuses unknown names and malformed values.
        for (String key : new Options(given).toMap().keySet()) {
            if (!OptionGroups.has(OptionGroups.DEBEZIUM, key)) {
                throw new ValidationException(
                        "retry_rejected takes only options that start with 'debezium.', not '"
                                + key
                                + "'.");
            }
        }
        return catalog.call(
                true, session -> retry(session, target, Boolean.TRUE.equals(force), given));
    }

    private Row[] retry(Session session, String target, boolean force, Map<String, String> given)
            throws SQLException, InterruptedException {
        Options options = catalog.options();
        TableDescription table = new NamedTable(options, target, null).describeOn(session);
        RejectedRows rejected = new RejectedRows(session, catalog.staging());
        if (!new Ddl(session).exists(rejected.table())) {
            if (new WaitingRows(session, rejected.schema()).readableOf(table.name()).isEmpty()) {
                return new Row[0];
            }
            rejected.ensureExists();
        }
        prepare(rejected, table.name());
        LocalLoad load =
                new LocalLoad(
                        session, new Ledger(session, rejected.schema()), options, "retry_rejected");
        return load.run(
                        () ->
                                new RetryTransaction(options, rejected, table, force, given)
                                        .run(load))
                .rows();
    }

    private static void prepare(RejectedRows rejected, TableName table) throws SQLException {
        Permissions permissions = new Permissions(rejected.session());
        permissions.require(rejected.table(), List.of("SELECT", "INSERT", "UPDATE", "DELETE"), "");
        if (!rejected.isCurrent()) {
            permissions.require(
                    rejected.table(),
                    List.of("ALTER"),
                    " It is needed once, to add the columns that a retry needs.");
            OwnTable.REJECTED_ROWS.upgrade(rejected.session(), rejected.table());
            rejected.session().commit();
        }
        if (rejected.areTooMany(table)) {
            throw new ValidationException(
                    "%s has more than the %s rejected rows, or %s MiB of them, that a retry takes. Load them again from their source, and delete them from %s."
                            .formatted(
                                    table,
                                    RejectedRows.MAX_READ_ROWS,
                                    RejectedRows.MAX_READ_MEBIBYTES,
                                    rejected.table()));
        }
    }
}
