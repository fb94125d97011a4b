package io.mssqlbcp.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import io.mssqlbcp.flink.ChangeRecord;
import io.mssqlbcp.flink.MssqlDatabaseSink;
import io.mssqlbcp.flink.SourceTable;
import java.math.BigDecimal;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.flink.table.data.DecimalData;
import org.apache.flink.table.data.GenericArrayData;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.table.types.logical.DecimalType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.logical.utils.LogicalTypeParser;

/**
 * Change records as lines of text, such as {@code insert shop/t(*id INT; note STRING) 1|a}. A star
 * marks the key. A value may be {@code null}, or {@code ~} for one that is unchanged. A column's
 * default follows an {@code =}, and the line may start with a time, as in {@code @5 }. {@code read}
 * and {@code last} are the rows of a snapshot.
 */
public final class Changes {
    private static final Pattern LINE =
            Pattern.compile("(?s)(\\w+) ([^(]*)(?:\\((.*?)\\)(?: (?!NOT NULL)(.*))?)?");

    private Changes() {}

    public static ChangeRecord parse(String line) {
        if (line.startsWith("@")) {
            String[] words = line.substring(1).split(" ", 2);
            return parse(words[1])
                    .at(Instant.ofEpochSecond(Long.parseLong(words[0])), "at " + words[0]);
        }
        Matcher parts = LINE.matcher(line);
        assertThat(parts.matches()).as(line).isTrue();
        List<String> name =
                parts.group(2).isEmpty() ? List.of() : List.of(parts.group(2).split("/"));
        if (parts.group(1).equals("truncate")) {
            return ChangeRecord.truncate(name);
        } else if (parts.group(1).equals("bad")) {
            return ChangeRecord.bad(name, parts.group(3), parts.group(4));
        }
        SourceTable table = table(name, parts.group(3));
        if (parts.group(1).equals("schema")) {
            return ChangeRecord.schema(table);
        }
        String[] values = parts.group(4).split("\\|", -1);
        GenericRowData row = new GenericRowData(table.rowType().getFieldCount());
        List<Integer> unchanged = new ArrayList<>();
        for (int i = 0; i < values.length; i++) {
            if (values[i].equals("~")) {
                unchanged.add(i);
            } else if (!values[i].equals("null")) {
                row.setField(i, value(values[i], table.rowType().getTypeAt(i)));
            }
        }
        return switch (parts.group(1)) {
            case "insert" -> ChangeRecord.insert(table, row);
            case "read", "last" ->
                    ChangeRecord.insert(table, row).inSnapshot(parts.group(1).equals("last"));
            case "update" -> ChangeRecord.update(table, row, unchanged);
            default -> ChangeRecord.delete(table, row);
        };
    }

    private static SourceTable table(List<String> name, String columns) {
        List<RowType.RowField> fields = new ArrayList<>();
        List<String> key = new ArrayList<>();
        Map<String, String> defaults = new HashMap<>();
        for (String column : columns.split("; ")) {
            String[] words = column.replaceFirst("^\\*", "").split("=")[0].split(" ", 2);
            if (column.contains("=")) {
                defaults.put(words[0], column.split("=", 2)[1].replace("?", SourceTable.COMPUTED));
            }
            fields.add(
                    new RowType.RowField(
                            words[0],
                            LogicalTypeParser.parse(words[1], Changes.class.getClassLoader())));
            if (column.startsWith("*")) {
                key.add(words[0]);
            }
        }
        return SourceTable.of(name, new RowType(fields), key).withDefaults(defaults);
    }

    private static Object value(String text, LogicalType type) {
        return switch (type.getTypeRoot()) {
            case INTEGER -> Integer.valueOf(text);
            case BIGINT -> Long.valueOf(text);
            case DOUBLE -> Double.valueOf(text);
            case DECIMAL ->
                    DecimalData.fromBigDecimal(
                            new BigDecimal(text),
                            ((DecimalType) type).getPrecision(),
                            ((DecimalType) type).getScale());
            case ARRAY ->
                    new GenericArrayData(
                            Stream.of(text.split(",")).map(Float::valueOf).toArray(Float[]::new));
            case DATE -> (int) LocalDate.parse(text).toEpochDay();
            case TIMESTAMP_WITHOUT_TIME_ZONE ->
                    TimestampData.fromLocalDateTime(LocalDateTime.parse(text));
            case TIMESTAMP_WITH_LOCAL_TIME_ZONE -> TimestampData.fromInstant(Instant.parse(text));
            default -> StringData.fromString(text);
        };
    }

    /** A sink into the test's schema. */
    public static MssqlDatabaseSink sink(Database db, Map<String, String> options) {
        Map<String, String> all = new HashMap<>(Map.of("sync.target", "$.{table}"));
        all.putAll(options);
        all.replaceAll((key, value) -> key.equals("url") ? value : db.expand(value));
        return MssqlDatabaseSink.builder().options(db.options()).options(all).build();
    }

    /** The statements that an error has after those words, up to its next sentence. */
    public static String[] advised(String error, String after) {
        assertThat(error).contains(after);
        return error.substring(error.indexOf(after) + after.length())
                .replaceFirst("(?s); (If|Its) .*", ";")
                .split("(?<=;) ");
    }
}
