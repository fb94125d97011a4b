package io.mssqlbcp.flink.schema;

import io.mssqlbcp.flink.connection.BatchedQuery;
import io.mssqlbcp.flink.connection.Sql;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * A column of an index's key.
 *
 * @param unique whether the index is unique, and enabled
 * @param name null for an index without a key, such as a columnstore
 */
record IndexColumn(
        int table,
        int index,
        boolean primary,
        boolean unique,
        boolean filtered,
        boolean ignoresDuplicates,
        boolean clusteredColumnstore,
        @Nullable String name) {

    static BatchedQuery<IndexColumn> of(TableGroup tables) throws SQLException {
        // COL_NAME looks only in the current database.
        String columnName =
                tables.isTemp()
                        ? "(SELECT c.name FROM tempdb.sys.columns AS c WHERE c.object_id ="
                                + " i.object_id AND c.column_id = k.column_id)"
                        : "COL_NAME(i.object_id, k.column_id)";
        return tables.query(
                Sql.of(
                        """
                        SELECT i.index_id, i.is_primary_key, i.is_unique, i.{filterColumn}, i.ignore_dup_key, {columnName}, i.is_disabled, i.type, i.object_id
                        FROM {sys}.indexes AS i
                        LEFT JOIN {sys}.index_columns AS k ON k.object_id IN (IDS) AND k.object_id = i.object_id AND k.index_id = i.index_id AND k.key_ordinal > 0
                        WHERE i.object_id IN (IDS) AND i.type <> 0 AND i.is_hypothetical = 0
                        ORDER BY i.index_id, k.key_ordinal\
                        """,
                        tables.session().dialect().filterColumn(),
                        columnName,
                        tables.sys()),
                row ->
                        new IndexColumn(
                                row.getInt(9),
                                row.getInt(1),
                                row.getBoolean(2),
                                row.getBoolean(3) && !row.getBoolean(7),
                                row.getBoolean(4),
                                row.getBoolean(5),
                                row.getInt(8) == TableStructure.CLUSTERED_COLUMNSTORE,
                                row.getString(6)));
    }

    /** The keys of those unique indexes of one table that are {@code wanted}. */
    static List<List<String>> uniqueKeys(List<IndexColumn> columns, Predicate<IndexColumn> wanted) {
        Map<Integer, List<String>> keys = new TreeMap<>();
        for (IndexColumn column : columns) {
            if (column.unique && column.name != null && wanted.test(column)) {
                keys.computeIfAbsent(column.index, index -> new ArrayList<>()).add(column.name);
            }
        }
        return List.copyOf(keys.values());
    }
}
