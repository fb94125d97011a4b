package io.mssqlbcp.flink.schema;

import io.mssqlbcp.flink.connection.BatchedQuery;
import io.mssqlbcp.flink.connection.Session;
import java.sql.SQLException;
import java.util.List;
import java.util.regex.Pattern;

/**
 * Queries the {@code sys} views without waiting for DDL on other tables. Every such query goes
 * through here.
 *
 * <p>SQL Server keeps no row versions of its catalog, and a transaction that has run DDL holds
 * locks on catalog rows until it ends. A query whose plan scans a view would wait for all such
 * transactions, among them each of our own swaps while it builds its indexes. So the views are read
 * with {@code NOLOCK}. What they show of the table in question is still committed, because {@code
 * OBJECT_ID} waits for DDL on that table, and a load compares its description again under its
 * locks. Microsoft does not promise that the hint has an effect here, so {@code check_server} tries
 * it.
 */
public record CatalogViews(Session session) {
    private static final Pattern VIEW =
            Pattern.compile("(?:FROM|JOIN) (?:tempdb\\.)?sys\\.\\w+(?: AS \\w+)?");

    /** Users' names must be among the parameters, and an alias must follow {@code AS}. */
    public <T> List<T> query(String sql, Session.RowReader<T> reader, Object... parameters)
            throws SQLException {
        return session.query(unlocked(sql), reader, parameters);
    }

    /** The text in the first column of each row. */
    public List<String> texts(String sql, Object... parameters) throws SQLException {
        return query(sql, row -> row.getString(1), parameters);
    }

    /** The number in the first row and column. */
    public long number(String sql, Object... parameters) throws SQLException {
        return session.number(unlocked(sql), parameters);
    }

    /** A query for a round trip that it shares. */
    <T> BatchedQuery<T> batched(String sql, Session.RowReader<T> reader, Object... parameters)
            throws SQLException {
        return new BatchedQuery<>(unlocked(sql), reader, parameters);
    }

    /** Whether there is a row in {@code rows}, which is what follows {@code FROM}. */
    public boolean has(String rows, Object... parameters) throws SQLException {
        return number("SELECT COUNT(*) FROM " + rows, parameters) > 0;
    }

    private String unlocked(String sql) throws SQLException {
        return session.dialect().hasSqlServerEngine()
                ? VIEW.matcher(sql).replaceAll("$0 WITH (NOLOCK)")
                : sql;
    }
}
