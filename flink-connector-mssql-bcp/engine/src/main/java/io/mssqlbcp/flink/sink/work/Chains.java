package io.mssqlbcp.flink.sink.work;

import static io.mssqlbcp.flink.sink.work.WorkTable.NUMBER;

import io.mssqlbcp.flink.connection.Session;
import io.mssqlbcp.flink.connection.TableName;
import io.mssqlbcp.flink.types.SqlColumn;
import io.mssqlbcp.flink.types.SqlType;
import java.sql.SQLException;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Finds all rows of a work table that depend, through others, on one that is blocked. Each row
 * points to the one that it needs. Every round replaces that with what that one points to, so a
 * chain of n rows takes log n rounds, not n.
 */
public final class Chains {
    private static final String NEEDS = "flink_bcp_needs";

    private final WorkTable work;
    private @Nullable TableName table;

    public Chains(WorkTable work) {
        this.work = work;
    }

    /**
     * Returns the condition that row {@code w} is blocked, or depends on one that is.
     *
     * @param blocked a condition on the rows {@code w}
     * @param links a query for the number of a row, and that of a row without which it is blocked
     */
    public String reaching(String blocked, String links) throws SQLException {
        Target target = work.target();
        Session session = target.session();
        boolean made = table != null;
        table =
                target.scratch()
                        .emptied(
                                table,
                                Stream.of(NUMBER, NEEDS)
                                        .map(name -> SqlColumn.of(name, SqlType.Kind.BIGINT, false))
                                        .toList());
        if (!made) {
            target.scratch().index(table, NUMBER);
        }
        // No row has the number 0.
        if (work.change(
                        "INSERT INTO {table} SELECT w.{row}, 0 FROM {work} AS w WHERE {blocked}",
                        table,
                        blocked)
                > 0) {
            long linked =
                    work.change(
                            """
                            INSERT INTO {table} SELECT l.{row}, l.{needs} FROM ({links}) AS l \
                            WHERE NOT EXISTS (SELECT 1 FROM {table} AS k WHERE k.{row} = l.{row})\
                            """,
                            table,
                            NEEDS,
                            links);
            String jump =
                    work.sql(
                            """
                            UPDATE c SET {needs} = p.{needs} FROM {table} AS c \
                            JOIN {table} AS p ON p.{row} = c.{needs}\
                            """,
                            NEEDS,
                            table);
            // The bound is for cycles, in which rows would go round for ever.
            for (long reach = 1; reach <= 2 * linked && session.change(jump) > 0; ) {
                reach *= 2;
            }
        }
        return work.sql("w.{row} IN (SELECT {row} FROM {table} WHERE {needs} = 0)", table, NEEDS);
    }

    /** A query for links from rows {@code w} to rows {@code p}, which {@code from} joins. */
    public static String links(String from, String having) {
        return WorkSql.of(
                """
                SELECT w.{row}, MIN(p.{row}) AS {needs}{from} AND p.{row} <> w.{row} \
                GROUP BY w.{row}{having}\
                """,
                NEEDS,
                from,
                having);
    }
}
