package io.mssqlbcp.flink.sink.schedule;

import io.mssqlbcp.flink.common.Lists;
import io.mssqlbcp.flink.connection.Session;
import io.mssqlbcp.flink.connection.Sql;
import io.mssqlbcp.flink.connection.TableName;
import io.mssqlbcp.flink.schema.Constraints;
import io.mssqlbcp.flink.schema.KnownTables;
import io.mssqlbcp.flink.schema.TableDescription;
import io.mssqlbcp.flink.sink.work.WorkTable;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;

/**
 * Stored rows that deleting some others would reach by cascading, as the tail of a statement.
 *
 * @param path the foreign keys that lead to them; empty for the deleted rows themselves
 * @param from the tables on that path, each joined to its parent
 */
record Descendants(
        TableDescription table, List<Constraints.ForeignKey> path, String from, String where) {
    /** The alias of the deleted rows. */
    static final String ROOT = "t";

    /** The stored rows of a work table's target that meet a condition. */
    static Descendants root(WorkTable work, String condition) {
        TableDescription table = work.target().table();
        return new Descendants(table, List.of(), table.name() + " AS " + ROOT, condition);
    }

    Descendants joined(String join) {
        return new Descendants(table, path, from + join, where);
    }

    String alias() {
        return path.isEmpty() ? ROOT : "b" + path.size();
    }

    /** The one by which they point to their parents. */
    Constraints.ForeignKey key() {
        return path.get(path.size() - 1);
    }

    /** Whether the cascade goes on from them to their own children. */
    boolean passOn() {
        return table.rules().cascades() && (path.isEmpty() || key().deletesChildren());
    }

    private Descendants children(Constraints.ForeignKey key, TableDescription child) {
        return new Descendants(
                child,
                Lists.concat(path, List.of(key)),
                Sql.of(
                        "{from} JOIN {child} AS b{depth} ON {pointsToParent}",
                        from,
                        child.name(),
                        path.size() + 1,
                        key.joins("b" + (path.size() + 1), alias())),
                where);
    }

    Descendants and(String condition) {
        return new Descendants(table, path, from, where + " AND " + condition);
    }

    boolean exist(Session session) throws SQLException {
        return session.findsRow(selection());
    }

    /** From {@code FROM} on. */
    String selection() {
        return " FROM " + from + " WHERE " + where;
    }

    /** The rows that the cascade reaches next, for each foreign key. */
    List<Descendants> below(KnownTables known) throws SQLException {
        List<Descendants> children = new ArrayList<>();
        TableName parent = table.name();
        if (!passOn()) {
            return children;
        }
        for (Constraints.ForeignKey key : known.constraintsOf(parent).foreignKeys()) {
            // Unlike SQL Server, PostgreSQL allows a cascade to come back to a table.
            if (key.parent().equals(parent) && key.cascades() && !path.contains(key)) {
                children.add(children(key, known.require(key.child())));
            }
        }
        return children;
    }
}
