package io.mssqlbcp.flink.staging;

import static java.util.stream.Collectors.joining;

import io.mssqlbcp.flink.bcp.Layout;
import io.mssqlbcp.flink.connection.Session;
import io.mssqlbcp.flink.connection.Sql;
import io.mssqlbcp.flink.connection.TableName;
import io.mssqlbcp.flink.types.SqlColumn;
import java.sql.SQLException;
import java.util.List;

/** Rows of one layout that wait in heaps on the server. */
public record StagedRows(Layout layout, List<Heap> heaps) {
    /** In one statement, so that a columnstore gets full row groups. */
    public void appendTo(Session session, TableName target, boolean tableLock) throws SQLException {
        session.update(insertInto(target, layout.values(), tableLock) + query(layout.values()));
    }

    public String query() {
        return query(layout.columns());
    }

    public String query(List<SqlColumn> columns) {
        return heaps.stream()
                .map(heap -> heap.query(layout, columns))
                .collect(joining(" UNION ALL "));
    }

    public static String insertInto(TableName target, List<SqlColumn> columns, boolean tableLock) {
        return insertInto(target, Sql.names("", columns), tableLock);
    }

    /** {@code columns} is a list of quoted names. */
    public static String insertInto(TableName target, String columns, boolean tableLock) {
        return "INSERT INTO "
                + target
                + (tableLock ? " WITH (TABLOCK)" : "")
                + " ("
                + columns
                + ") ";
    }

    /** Lets statements give values for the table's identity column, or stops that. */
    public static void setIdentityInsert(Session session, TableName table, boolean on)
            throws SQLException {
        session.setUntilReset("SET IDENTITY_INSERT " + table + (on ? " ON" : " OFF"), on);
    }
}
