package io.mssqlbcp.flink.sink.work;

import io.mssqlbcp.flink.connection.Sql;
import io.mssqlbcp.flink.connection.TableName;
import io.mssqlbcp.flink.types.SqlColumn;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;

/**
 * Rows that a source tells apart, and whose keys the target holds equal: 'a' and 'a ', or 'A' where
 * case does not count. One would overwrite the other, so the later is a bad row.
 */
public record RivalKeys(ChangeStatements changes) {
    public static final String REASON =
            "Its key differs from another row's only in ways that the table ignores, such as"
                + " trailing spaces or letter case. Give the key a binary collation, or change it"
                + " in the source.";

    /** Takes them out of a table of changes, and refuses those that have not been deleted since. */
    public void remove(TableName rows, WorkTable.BadRows refusal) throws SQLException {
        ScratchTables scratch = changes.target().scratch();
        List<SqlColumn> staged = changes.layout().stagedColumns();
        String columns = Sql.names("", staged);
        TableName last =
                scratch.fill(
                                staged,
                                changes.sql(
                                        """
                                        SELECT {columns} FROM (SELECT {columns}, MAX({order}) OVER (PARTITION BY {exactKey}) \
                                        AS flink_bcp_last FROM {rows}) AS w WHERE {order} = flink_bcp_last\
                                        """,
                                        columns,
                                        rows))
                        .table();
        Optional<String> isSoftDeleted = changes.softDeletes().map(SoftDeletes::changesNothing);
        // The stored row of that key, unless it is deleted.
        String stored =
                changes.sql(
                        """
                        SELECT 1 FROM {target} AS t WHERE {sameKey t w} AND NOT EXISTS (SELECT 1 \
                        FROM {last} AS d WHERE d.{deleted} = 1 AND {sameSpelling d t}){isNotSoftDeleted}\
                        """,
                        last,
                        isSoftDeleted.map(deleted -> " AND " + Sql.isNotTrue(deleted)).orElse(""));
        ScratchTables.Filled rivals =
                scratch.fill(
                        staged,
                        changes.sql(
                                """
                                SELECT {columns} FROM {last} AS w WHERE w.{deleted} = 0
                                AND NOT EXISTS ({storedRow} AND {sameSpelling t w}) AND (EXISTS ({storedRow}) OR EXISTS
                                (SELECT 1 FROM {last} AS e WHERE {sameKey e w} AND e.{deleted} = 0 AND e.{order} < w.{order}))\
                                """,
                                columns,
                                last,
                                stored));
        if (rivals.rows() > 0) {
            RefusedRows.refuseAll(changes, rivals.table(), refusal);
        }
        // The delete of a row that was never stored would remove its rival.
        long deletes =
                changes.change(
                        """
                        INSERT INTO {rivals} SELECT {columns} FROM {last} AS w WHERE w.{deleted} = 1
                        AND NOT EXISTS (SELECT 1 FROM {target} AS t WHERE {sameSpelling t w})
                        AND (EXISTS (SELECT 1 FROM {target} AS t WHERE {sameKey t w})
                        OR EXISTS (SELECT 1 FROM {last} AS t WHERE {sameKey t w} AND t.{deleted} = 0))\
                        """,
                        rivals.table(),
                        columns,
                        last);
        if (rivals.rows() + deletes > 0) {
            changes.execute(
                    "DELETE w FROM {rows} AS w WHERE EXISTS (SELECT 1 FROM {rivals} AS t WHERE"
                            + " {sameSpelling t w})",
                    rows,
                    rivals.table());
        }
    }
}
