package io.mssqlbcp.flink.sink.schedule;

import io.mssqlbcp.flink.connection.TableName;
import io.mssqlbcp.flink.schema.Constraints;
import io.mssqlbcp.flink.sink.work.Target;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * The foreign keys along which deletes cascade, each read from the catalog when it is first needed.
 */
final class CascadingKeys {
    private final Target any;
    private final Map<TableName, List<Constraints.ForeignKey>> keys = new HashMap<>();

    CascadingKeys(List<TableSchedule> tables) {
        this.any = tables.get(0).target();
        tables.forEach(table -> keys.put(table.target().name(), table.obstacles.foreignKeys()));
    }

    /** The rows that the cascade reaches next, for each foreign key. */
    List<Descendants> below(Descendants parents) throws SQLException {
        List<Descendants> children = new ArrayList<>();
        TableName parent = parents.table().name();
        for (Constraints.ForeignKey key :
                parents.passOn() ? of(parent) : List.<Constraints.ForeignKey>of()) {
            // Unlike SQL Server, PostgreSQL allows a cascade to come back to a table.
            if (key.parent().equals(parent) && key.cascades() && !parents.path().contains(key)) {
                children.add(parents.children(key, any.known().require(key.child())));
            }
        }
        return children;
    }

    private List<Constraints.ForeignKey> of(TableName table) throws SQLException {
        if (!keys.containsKey(table)) {
            keys.put(table, Constraints.read(any.session(), table).foreignKeys());
        }
        return keys.get(table);
    }
}
