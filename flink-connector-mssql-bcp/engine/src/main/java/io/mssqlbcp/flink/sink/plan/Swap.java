package io.mssqlbcp.flink.sink.plan;

import io.mssqlbcp.flink.MssqlPublishOptions;
import io.mssqlbcp.flink.bcp.Layout;
import io.mssqlbcp.flink.connection.Session;
import io.mssqlbcp.flink.connection.TableName;
import io.mssqlbcp.flink.schema.Permissions;
import io.mssqlbcp.flink.schema.TableDefinition;
import io.mssqlbcp.flink.schema.TableDescription;
import io.mssqlbcp.flink.schema.TableFeatures;
import io.mssqlbcp.flink.schema.TableStructure;
import io.mssqlbcp.flink.sink.plan.SinkRequest.Purpose;
import io.mssqlbcp.flink.staging.HeapName;
import io.mssqlbcp.flink.types.SqlColumn;
import java.io.Serializable;
import java.sql.SQLException;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The plan to write a table's rows once: all writers fill one heap with the target's columns, which
 * then takes the target's place.
 *
 * @param schema the heap's; {@code sp_rename} cannot move a table to another
 */
public record Swap(String schema, Instant planned) implements Serializable {
    /** Null where the statement, the table or the login's permissions rule it out. */
    static @Nullable Swap of(
            Session session,
            SinkSettings settings,
            Purpose purpose,
            TableDescription target,
            @Nullable TableDefinition created,
            Layout layout)
            throws SQLException {
        if (purpose == Purpose.INSERT
                || settings.get(MssqlPublishOptions.STAGING) == MssqlPublishOptions.Staging.FILES
                || layout.ordered()
                || !SqlColumn.fitInARow(layout.withOrder().columns())
                || settings.hasPreSql()
                || settings.range().isPresent()
                || (purpose == Purpose.OVERWRITE && created != null)) {
            return null;
        }
        Permissions permissions = new Permissions(session);
        String schema = target.name().schema();
        boolean possible =
                created != null
                        ? TableStructure.of(created).stores(layout)
                                && permissions.hasOnSchema(schema, List.of("SELECT", "INSERT"))
                        : TableStructure.ifSwitchable(session, target)
                                        .filter(structure -> structure.stores(layout))
                                        .isPresent()
                                && !new TableFeatures(session, target.name())
                                        .isKnownToBeCompressed()
                                && permissions.mayCreateIn(settings.staging().name());
        return possible
                ? new Swap(created != null ? schema : settings.staging().name(), Instant.now())
                : null;
    }

    /** Each restore has its own, as the committer then drops the staging tables from before it. */
    public TableName heap(RunId run, JobShape job, long restoredCheckpoint) {
        return new TableName(
                schema, HeapName.shared(run.tag(), restoredCheckpoint, planned, !job.batch()));
    }
}
