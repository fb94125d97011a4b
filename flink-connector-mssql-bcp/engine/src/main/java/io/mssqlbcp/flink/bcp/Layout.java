package io.mssqlbcp.flink.bcp;

import io.mssqlbcp.flink.types.SqlColumn;
import io.mssqlbcp.flink.types.SqlType;
import java.io.Serializable;
import java.util.List;
import java.util.stream.Stream;

/**
 * The columns of encoded rows.
 *
 * @param values the target's columns, as they were when the rows were encoded
 * @param key the indexes in {@code values} of the upsert key; empty for rows to append
 * @param ordered whether rows have an {@link #ORDER}: those of an upsert, those from files, and
 *     those in a staging table that outlasts a checkpoint
 */
public record Layout(List<SqlColumn> values, List<Integer> key, boolean ordered)
        implements Serializable {
    /** Rises with each change that a writer takes in. For a file's row it tells file and line. */
    public static final SqlColumn ORDER =
            SqlColumn.of("flink_bcp_order", SqlType.Kind.BIGINT, true);

    public static final SqlColumn DELETED =
            SqlColumn.of("flink_bcp_deleted", SqlType.Kind.BIT, true);

    /** A work table has three columns of its own, and a table at most 1,024. */
    public static final int MAX_TRACKED_VALUES = 1021;

    public Layout {
        values = List.copyOf(values);
        key = List.copyOf(key);
    }

    public Layout(List<SqlColumn> values, List<Integer> key) {
        this(values, key, !key.isEmpty());
    }

    /** Leaves room for 2^36 rows between restores, and for 2^27 checkpoints. */
    public static long firstOrderAfter(long restoredCheckpoint) {
        return restoredCheckpoint << 36;
    }

    public boolean isUpsert() {
        return !key.isEmpty();
    }

    public List<SqlColumn> keyColumns() {
        return key.stream().map(values::get).toList();
    }

    public List<String> names() {
        return SqlColumn.names(values);
    }

    public List<String> keyNames() {
        return SqlColumn.names(keyColumns());
    }

    public boolean hasTextKey() {
        return keyColumns().stream().anyMatch(column -> column.type().isText());
    }

    /** The same columns, with a {@linkplain SqlType#guarded guard digit} for each time. */
    Layout guarded() {
        return new Layout(
                values.stream()
                        .map(
                                column ->
                                        new SqlColumn(
                                                column.name(),
                                                column.type().guarded(),
                                                column.nullable()))
                        .toList(),
                key,
                ordered);
    }

    /** The same rows, each with an {@link #ORDER}. */
    public Layout withOrder() {
        return new Layout(values, key, true);
    }

    /** Every column of a row. */
    public List<SqlColumn> columns() {
        return ordered
                ? Stream.concat(
                                values.stream(),
                                isUpsert() ? Stream.of(ORDER, DELETED) : Stream.of(ORDER))
                        .toList()
                : values;
    }

    /** Every column of a table that stages such rows. */
    public List<SqlColumn> stagedColumns() {
        return columns().stream().map(SqlColumn::staged).toList();
    }
}
