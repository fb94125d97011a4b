package io.mssqlbcp.flink.sink.work;

import io.mssqlbcp.flink.connection.Sql;
import io.mssqlbcp.flink.sink.state.Batch;
import java.sql.SQLException;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/**
 * The deletes that other work tables have left waiting. A load that writes one of their keys
 * creates that row again, so it must see the delete: that ends the key's versions, and cascades.
 */
public record WaitingDeletes(ChangeStatements later, List<WorkTable> others) {
    /**
     * The later load's batches, and a copy of each waiting delete that one of their new writes
     * follows.
     */
    public List<Batch> ahead(List<Batch> batches) throws SQLException {
        Target target = later.target();
        List<WorkTable> deleting =
                others.stream()
                        .filter(
                                other ->
                                        other.held().deleteWaits().isPresent()
                                                && Set.copyOf(other.changes().key())
                                                        .equals(Set.copyOf(later.key())))
                        .toList();
        if (deleting.isEmpty()
                || !target.rule().removesRows()
                || !target.rule().updatesRows()
                || !target.rule().writesAnyKey()) {
            return batches;
        }
        // One table takes both, so carried rows are sent only once.
        Batch.Staged rows = target.scratch().filter(batches, "1 = 1");
        long count = rows.rowCount();
        for (WorkTable other : deleting) {
            String columns =
                    Sql.quoteAll(
                            Stream.concat(
                                            later.keyNames().stream(),
                                            Stream.ofNullable(target.rule().sequence())
                                                    .filter(
                                                            version ->
                                                                    other.changes()
                                                                            .loads(
                                                                                    List.of(
                                                                                            version))))
                                    .distinct()
                                    .toList());
            count +=
                    later.change(
                            """
                            INSERT INTO {rows} ({columns}, {order}, {deleted}) SELECT {columns}, {origin}, 1 \
                            FROM {other} AS w WHERE w.{state} IN ({WAITING_DELETE}) AND EXISTS (SELECT 1 \
                            FROM {rows} AS c WHERE {sameKey c w} AND c.{deleted} = 0 AND c.{order} > {noOrigin})\
                            """,
                            rows.heap(),
                            columns,
                            other.name());
        }
        return List.of(new Batch.Staged(target.name(), rows.layout(), count, rows.heap()));
    }
}
