package io.mssqlbcp.flink.sink.plan;

import io.mssqlbcp.flink.common.Lists;
import io.mssqlbcp.flink.schema.Names;
import io.mssqlbcp.flink.schema.TableDescription;
import io.mssqlbcp.flink.staging.RenamedColumns;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Finds a target's columns for a source's fields, as every sink does, and also those that a user
 * has renamed when a job asked for it.
 *
 * @param target null if there is no such table
 */
public record ColumnNames(@Nullable TableDescription target, RenamedColumns renamed) {
    /**
     * The column of each field. One that has none keeps its own name.
     *
     * @param applies whether the fields are from before a rename
     */
    public List<String> of(List<String> fields, Predicate<RenamedColumns.Rename> applies)
            throws SQLException {
        if (target == null) {
            return fields;
        }
        List<String> known = target.columnNames();
        if (Set.copyOf(known).containsAll(fields)) {
            return fields;
        }
        List<Integer> paired = Names.pair(fields, known);
        Map<String, String> renames =
                paired.contains(-1) ? renamed.of(target.name(), applies) : Map.of();
        List<String> oldNames = List.copyOf(renames.keySet());
        List<Integer> moved =
                fields.stream()
                        .map(field -> Names.closest(field, oldNames))
                        .map(old -> old < 0 ? -1 : known.indexOf(renames.get(oldNames.get(old))))
                        .toList();
        List<Integer> found = new ArrayList<>(paired);
        for (int i = 0; i < fields.size(); i++) {
            // A dropped column has made way, so that another could take its name.
            if (paired.get(i) >= 0 && moved.get(i) >= 0 && moved.contains(paired.get(i))) {
                found.set(i, moved.get(i));
            }
        }
        for (int i = 0; i < fields.size(); i++) {
            // If the source has both names, the old one is a new column.
            if (found.get(i) < 0 && !found.contains(moved.get(i))) {
                found.set(i, moved.get(i));
            }
        }
        return Lists.indexes(fields.size()).stream()
                .map(i -> found.get(i) < 0 ? fields.get(i) : known.get(found.get(i)))
                .toList();
    }

    boolean has(String column) {
        return target != null && target.column(column).isPresent();
    }
}
