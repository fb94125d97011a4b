package io.mssqlbcp.flink.staging;

import io.mssqlbcp.flink.common.Lists;
import io.mssqlbcp.flink.connection.BatchedUpdate;
import io.mssqlbcp.flink.connection.Session;
import io.mssqlbcp.flink.connection.Sql;
import io.mssqlbcp.flink.connection.TableName;
import java.sql.SQLException;
import java.util.List;
import java.util.UUID;

/**
 * The table with the last loads of each of the {@link Replicas}. The ledger has only the sums of a
 * load's tables.
 */
public record ReplicaLoads(Session session, StagingSchema schema) {
    private static final int KEPT_LOADS = 1000;
    private static final int PRUNED_AT_ONCE = 100;

    /** Also has the table's oldest loads deleted, now and then. */
    public BatchedUpdate add(TableName target, long number, Ledger.Report report) {
        UUID id = WaitingRows.idOf(target);
        if (number > KEPT_LOADS && number % PRUNED_AT_ONCE == 0) {
            session.beforeNextUpdate(
                    Sql.of(
                            "DELETE FROM {table} WHERE target_id = {id} AND load_number <="
                                    + " {oldest}",
                            table(),
                            Sql.literal(id),
                            number - KEPT_LOADS));
        }
        return new BatchedUpdate(
                Sql.of(
                        """
                        INSERT INTO {table} (target_id, load_number, id, target, rejected_count, {details})
                        VALUES (CAST(? AS uniqueidentifier), ?, NEWID(), ?, ?, ?, ?, ?, ?, ?, ?)\
                        """,
                        table(),
                        String.join(", ", LedgerDetails.COLUMNS)),
                Lists.<Object>concat(
                        List.of(id.toString(), number, target.toString(), report.rejected()),
                        LedgerDetails.values(report)));
    }

    /** The newest first. */
    public List<PublishedLoads.Load> of(TableName target, int most) throws SQLException {
        if (!schema.isReadable(session, OwnTable.REPLICA_LOADS)) {
            return List.of();
        }
        return session.query(
                Sql.of(
                        """
                        SELECT TOP ({most}) published_at, inserted_count + updated_count + deleted_count + unchanged_count, rejected_count, 0, id,
                          target, {details} FROM {table} WHERE target_id = {id} AND target = ? ORDER BY load_number DESC\
                        """,
                        most,
                        String.join(", ", LedgerDetails.COLUMNS),
                        table(),
                        Sql.literal(WaitingRows.idOf(target))),
                row -> PublishedLoads.read(row, true),
                target.toString());
    }

    private TableName table() {
        return schema.table(OwnTable.REPLICA_LOADS);
    }
}
