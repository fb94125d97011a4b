package io.mssqlbcp.flink.procedure;

import com.fasterxml.jackson.core.JsonToken;
import io.mssqlbcp.flink.MssqlOptions;
import io.mssqlbcp.flink.MssqlSyncOptions;
import io.mssqlbcp.flink.connection.Sql;
import io.mssqlbcp.flink.schema.TableDescription;
import io.mssqlbcp.flink.staging.RejectedRow.Operation;
import io.mssqlbcp.flink.staging.RejectedRows;
import io.mssqlbcp.flink.staging.RetryOptions;
import io.mssqlbcp.flink.staging.RowJson;
import io.mssqlbcp.flink.types.SqlColumn;
import io.mssqlbcp.flink.types.SqlType;
import io.mssqlbcp.flink.types.Unreadable;
import java.util.Arrays;
import java.util.Collection;
import java.util.EnumSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * A rejected row, read against its table as that is now.
 *
 * @param position its place among the table's rejected rows, from the oldest change on
 * @param fields by the names of their columns
 */
record RetriedRow(
        RejectedRows.Stored stored,
        long position,
        Operation operation,
        Map<String, RowJson.Value> fields,
        Shape shape,
        String keyJson) {

    /** Rows of one shape can be loaded together. {@code key} is empty for rows to append. */
    record Shape(List<SqlColumn> columns, List<SqlColumn> key, Map<String, String> options) {}

    /**
     * @throws Unreadable if it cannot be retried as it is
     */
    static RetriedRow of(RejectedRows.Stored stored, long position, TableDescription table) {
        Operation operation = operation(stored);
        Map<String, String> options = RetryOptions.read(stored.options());
        options.remove(MssqlOptions.REPLACE_WHERE.key());
        Map<String, RowJson.Value> written = RowJson.fields(stored.json());
        Map<String, RowJson.Value> fields = new LinkedHashMap<>();

        written.forEach(
                (name, value) -> {
                    SqlColumn column = table.readable(name);

                    if (fields.put(column.name(), value) != null) {
                        throw new Unreadable(
                                "Its JSON has two fields for column "
                                        + Sql.quote(column.name())
                                        + ".");
                    }
                    if (stored.fromFile() && isDoubtfulNumber(value, column)) {
                        throw new Unreadable(
                                "Column %s has a number as its file wrote it, in which . and , may each be either mark. Write it as a JSON number."
                                        .formatted(Sql.quote(column.name())));
                    }
                });
        List<SqlColumn> key = operation == Operation.INSERT ? List.of() : key(stored, table);

        List<String> names = SqlColumn.names(key);
        if (!fields.keySet().containsAll(names)) {
            throw new Unreadable("Its JSON lacks a column of the key " + Sql.quoteAll(names) + ".");
        }
        return new RetriedRow(
                stored,
                position,
                operation,
                fields,
                new Shape(table.readable(fields.keySet()), key, options),
                RowJson.object(fields, names));
    }

    private static Operation operation(RejectedRows.Stored stored) {
        return Arrays.stream(Operation.values())
                .filter(known -> known.name().equalsIgnoreCase(stored.operation()))
                .findFirst()
                .orElseThrow(
                        () ->
                                new Unreadable(
                                        "It is a record that could not be read, or was kept without"
                                                + " its operation. Make row_json an object with the"
                                                + " table's columns, and set operation to INSERT,"
                                                + " UPSERT or DELETE."));
    }

    private static boolean isDoubtfulNumber(RowJson.Value value, SqlColumn column) {
        return value.token() == JsonToken.VALUE_STRING
                && EnumSet.range(SqlType.Kind.BIT, SqlType.Kind.SMALLMONEY)
                        .contains(column.type().kind())
                && value.text().matches("(?s).*[.,].*");
    }

    private static List<SqlColumn> key(RejectedRows.Stored stored, TableDescription table) {
        Collection<String> names =
                stored.keyJson() == null
                        ? table.primaryKey()
                        : RowJson.fields(stored.keyJson()).keySet();
        if (names.isEmpty()) {
            throw new Unreadable("It needs a key, and the table has no primary key.");
        }
        return table.readable(names);
    }

    long id() {
        return stored.id();
    }

    /** Whether it is from a sink of many tables, for which another spelling is another key. */
    boolean hasExactKey() {
        return shape.options().containsKey(MssqlSyncOptions.TARGET.key());
    }

    /** Whether later loads have looked for this very key. */
    boolean isWatched() {
        return keyJson.equals(stored.keyJson());
    }
}
