package io.mssqlbcp.flink.bcp;

import io.mssqlbcp.flink.types.SqlColumn;
import io.mssqlbcp.flink.types.SqlType;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;

/**
 * The {@code max} columns that a staging table has twice: as the target has them, and as a sized
 * twin. SQL Server bulk-loads a {@code max} column slowly however short its values are, so a value
 * that fits goes into the twin, and the column itself is then NULL.
 *
 * @param columns indexes among a layout's values. In a table that an earlier release staged, they
 *     may be those of any string columns.
 */
public record Twins(List<Integer> columns) {
    public static final Twins NONE = new Twins(List.of());

    public Twins {
        columns = List.copyOf(columns);
    }

    public static Twins of(Layout layout) {
        Twins twins =
                new Twins(
                        IntStream.range(0, layout.values().size())
                                // The writer compares keys by their bytes.
                                .filter(
                                        i ->
                                                !layout.key().contains(i)
                                                        && layout.values()
                                                                        .get(i)
                                                                        .type()
                                                                        .staged()
                                                                        .size()
                                                                == SqlType.MAX)
                                .boxed()
                                .toList());
        // A row that the target would take must not be too large for the staging table.
        return SqlColumn.fitInARow(twins.tableColumns(layout)) ? twins : NONE;
    }

    /** The name of the twin of one of a layout's columns, if it has one. */
    public Optional<String> nameOf(int column) {
        return columns.contains(column)
                ? Optional.of("flink_bcp_narrow_" + column)
                : Optional.empty();
    }

    /** Those of the staging table, and of the rows that a buffer with these twins sends. */
    public List<SqlColumn> tableColumns(Layout layout) {
        List<SqlColumn> both = new ArrayList<>();
        List<SqlColumn> staged = layout.stagedColumns();
        for (int i = 0; i < staged.size(); i++) {
            SqlColumn column = staged.get(i);
            nameOf(i).ifPresent(name -> both.add(new SqlColumn(name, sized(column.type()), true)));
            both.add(column);
        }
        return both;
    }

    /** The largest sized type whose values have the same bytes on the wire. */
    private static SqlType sized(SqlType max) {
        return max.onWire().kind() == SqlType.Kind.NVARCHAR
                ? new SqlType(
                        SqlType.Kind.NVARCHAR, SqlType.MAX_SHORT_BYTES / 2, 0, max.collation(), 0)
                : new SqlType(
                        max.kind(), SqlType.MAX_SHORT_BYTES, 0, max.collation(), max.codePage());
    }
}
