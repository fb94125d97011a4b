package io.mssqlbcp.flink.sink.plan;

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
        List<String> columns = new ArrayList<>();
        for (int i = 0; i < fields.size(); i++) {
            int index = paired.get(i);
            int old = index < 0 ? Names.closest(fields.get(i), oldNames) : -1;
            // If the source has both names, the old one is a new column.
            if (old >= 0 && !paired.contains(known.indexOf(renames.get(oldNames.get(old))))) {
                index = known.indexOf(renames.get(oldNames.get(old)));
            }
            columns.add(index < 0 ? fields.get(i) : known.get(index));
        }
        return columns;
    }

    boolean has(String column) {
        return target != null && target.column(column).isPresent();
    }
}
