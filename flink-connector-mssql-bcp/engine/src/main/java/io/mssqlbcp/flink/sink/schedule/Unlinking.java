package io.mssqlbcp.flink.sink.schedule;

import io.mssqlbcp.flink.connection.Sql;
import io.mssqlbcp.flink.schema.Constraints;
import io.mssqlbcp.flink.schema.TableDescription;
import io.mssqlbcp.flink.sink.work.ChangeStatements;
import io.mssqlbcp.flink.sink.work.Step;
import io.mssqlbcp.flink.sink.work.WorkTable;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * Takes the rows of a cycle out of it for a while: a reference becomes NULL or, where that is not
 * allowed and the table points to itself, points to its own row.
 */
record Unlinking(WorkTable work, List<Constraints.ForeignKey> links) {
    /** Returns false if no reference can be taken away. */
    boolean start() throws SQLException {
        ChangeStatements changes = work.changes();
        Map<String, String> stored = standIns("t", links);
        if (stored.isEmpty()
                || changes.key().isEmpty()
                || !work.isPending()
                || changes.target().rule().keepsHistory()) {
            return false;
        }
        List<Constraints.ForeignKey> loaded =
                links.stream().filter(key -> changes.loads(key.columns())).toList();
        if (changes.target().rule().removesRows()) {
            unlink(List.of(Step.DELETE), stored);
        }
        unlink(List.of(Step.UPDATE, Step.REKEY), standIns("t", loaded));
        work.unlink(standIns("w", loaded));
        return true;
    }

    private void unlink(List<Step> steps, Map<String, String> standIns) throws SQLException {
        if (!standIns.isEmpty() && steps.stream().anyMatch(step -> work.due(step) > 0)) {
            work.target()
                    .session()
                    .update(
                            ChangeStatements.update(
                                    standIns,
                                    work.changes()
                                            .joined(work.name(), WorkTable.isDue("w", steps))));
        }
    }

    private Map<String, String> standIns(String alias, List<Constraints.ForeignKey> keys) {
        ChangeStatements changes = work.changes();
        TableDescription table = changes.target().table();
        Map<String, String> standIns = new TreeMap<>();
        for (Constraints.ForeignKey key : keys) {
            for (int i = 0; i < key.columns().size(); i++) {
                String name = key.columns().get(i);
                if (changes.keyNames().contains(name)) {
                    continue;
                }
                if (table.column(name).orElseThrow().nullable()) {
                    standIns.put(name, "NULL");
                } else if (key.parent().equals(key.child()) && changes.loads(key.parentColumns())) {
                    standIns.put(name, alias + "." + Sql.quote(key.parentColumns().get(i)));
                }
            }
        }
        return standIns;
    }
}
