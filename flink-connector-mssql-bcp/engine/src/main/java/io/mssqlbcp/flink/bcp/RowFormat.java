package io.mssqlbcp.flink.bcp;

import static java.util.Objects.requireNonNull;

import io.mssqlbcp.flink.types.Dialect;
import io.mssqlbcp.flink.types.JsonText;
import io.mssqlbcp.flink.types.SqlType;
import java.io.Serializable;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;

/**
 * Which fields of Flink's rows fill which columns.
 *
 * @param fields for each of the layout's values, its field in {@code rowType}
 * @param zone where an instant's wall-clock time is taken
 * @param sequence the value that orders a key's changes, which a delete keeps; -1 for none
 * @param dialect that of the server, which may misread some times and decimals
 */
public record RowFormat(
        RowType rowType,
        List<Integer> fields,
        Layout layout,
        ZoneId zone,
        int sequence,
        Dialect dialect)
        implements Serializable {
    public RowFormat {
        fields = List.copyOf(fields);
        layout = dialect.misreadsTimes() ? layout.guarded() : layout;
    }

    public RowFormat(
            RowType rowType, List<Integer> fields, Layout layout, ZoneId zone, Dialect dialect) {
        this(rowType, fields, layout, zone, -1, dialect);
    }

    public static boolean converts(LogicalType source, SqlType target) {
        return Converter.between(source, target, ZoneOffset.UTC) != null;
    }

    /** The same, for rows that each have an order number. */
    public RowFormat withOrder() {
        return new RowFormat(rowType, fields, layout.withOrder(), zone, sequence, dialect);
    }

    /** The fields of the upsert key. */
    public List<Integer> keyFields() {
        return layout.key().stream().map(fields::get).toList();
    }

    /** The fields that are read of a delete. */
    public List<Integer> deleteFields() {
        return sequence < 0
                ? keyFields()
                : Stream.concat(keyFields().stream(), Stream.of(fields.get(sequence))).toList();
    }

    Converter converter(int column) {
        LogicalType source = rowType.getTypeAt(fields.get(column));
        SqlType target = layout.values().get(column).type();
        return target.kind() == SqlType.Kind.DECIMAL
                ? DecimalConverter.forServer(dialect, source, target)
                : requireNonNull(Converter.between(source, target, zone));
    }

    /** A column's value in {@code row}, for a message. */
    public String show(RowData row, int column) {
        int field = fields.get(column);
        LogicalType type = rowType.getTypeAt(field);
        Object value = JsonText.field(row, field, type);
        int shownLength = 100;
        if (value instanceof byte[] bytes && bytes.length > shownLength) {
            value = Arrays.copyOf(bytes, shownLength);
        }
        String text = JsonText.abbreviated(JsonText.plain(value, type), shownLength);
        return value instanceof StringData ? JsonText.quoted(text) : text;
    }
}
