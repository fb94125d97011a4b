package io.mssqlbcp.flink.sink.writer;

import static java.util.stream.Collectors.joining;

import io.mssqlbcp.flink.bcp.BadValueException;
import io.mssqlbcp.flink.bcp.Layout;
import io.mssqlbcp.flink.bcp.RowFormat;
import io.mssqlbcp.flink.connection.Sql;
import io.mssqlbcp.flink.schema.TableDescription;
import io.mssqlbcp.flink.types.SqlColumn;
import io.mssqlbcp.flink.types.SqlType;
import java.util.List;
import org.apache.flink.table.data.RowData;
import org.jspecify.annotations.Nullable;

/** How a writer's messages show a row. {@code target} is null if only the row's layout is known. */
public record ShownValues(RowFormat format, @Nullable TableDescription target) {
    public String reason(RowData row, BadValueException e) {
        SqlColumn column = format.layout().values().get(e.column());
        String value = format.show(row, e.column());
        String hint =
                value.equals("NULL") && target != null && target.isIdentity(column.name())
                        ? "; leave the column out to have the server number the rows"
                        : "";
        return "column "
                + Sql.quote(column.name())
                + " is "
                + column.type()
                + ", and the value "
                + value
                + " "
                + e.getMessage()
                + hint
                + which(row, e.column());
    }

    /** The row's key or, if none is loaded, its first other column. */
    String which(RowData row, int badColumn) {
        Layout layout = format.layout();
        List<SqlColumn> columns = layout.values();
        List<String> names = SqlColumn.names(columns);
        List<Integer> key =
                layout.isUpsert() || target == null
                        ? layout.key()
                        : target.primaryKey().stream()
                                .map(names::indexOf)
                                .filter(i -> i >= 0)
                                .sorted()
                                .toList();
        for (int i = 0; key.isEmpty() && i < columns.size(); i++) {
            if (i != badColumn && columns.get(i).type().size() != SqlType.MAX) {
                key = List.of(i);
            }
        }
        return key.isEmpty()
                ? ""
                : key.stream()
                        .map(i -> columns.get(i).name() + "=" + format.show(row, i))
                        .collect(joining(", ", " (row with ", ")"));
    }
}
