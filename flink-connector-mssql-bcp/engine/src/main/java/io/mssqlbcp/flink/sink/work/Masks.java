package io.mssqlbcp.flink.sink.work;

import io.mssqlbcp.flink.connection.PermanentException;
import io.mssqlbcp.flink.connection.Sql;
import io.mssqlbcp.flink.types.SqlColumn;
import java.sql.SQLException;
import java.util.List;

/**
 * A target's dynamic data masks. The server masks what a statement copies or computes from such a
 * column, but compares the real values.
 */
record Masks(Target target) {
    /** Whether one is known to be on any of these. A view does not list its masks. */
    boolean cover(List<SqlColumn> columns) {
        boolean all = target.table().view() && !target.allows(Shortcut.COMPARING_IN_VIEW);
        List<String> names = SqlColumn.names(columns);
        return target.table().columns().stream()
                .anyMatch(column -> (all || column.masked()) && names.contains(column.name()));
    }

    /**
     * Checks a copy of stored values. Grants cannot tell whether a mask applies, as one column may
     * be denied.
     *
     * @param fromMiscopied the stored rows that differ from their copies, from {@code FROM} on
     */
    void requireTrueCopy(List<SqlColumn> columns, String fromMiscopied) throws SQLException {
        if ((target.table().view() || cover(columns)) && target.session().hasRows(fromMiscopied)) {
            throw hiding(Sql.names("", columns));
        }
    }

    static PermanentException hiding(String what) {
        return new PermanentException(
                "The load must read the stored values of %s, which a mask hides. Grant the login UNMASK."
                        .formatted(what));
    }
}
