package io.mssqlbcp.flink.sink.plan;

import io.mssqlbcp.flink.bcp.RowFormat;
import io.mssqlbcp.flink.connection.Sql;
import io.mssqlbcp.flink.sink.input.TextValues;
import io.mssqlbcp.flink.types.IsoTime;
import io.mssqlbcp.flink.types.JsonText;
import io.mssqlbcp.flink.types.SqlColumn;
import io.mssqlbcp.flink.types.SqlType;
import io.mssqlbcp.flink.types.Unreadable;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.charset.StandardCharsets;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.table.types.logical.DoubleType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.logical.VarCharType;
import org.jspecify.annotations.Nullable;

/** How the fields of a source's rows are read, where their columns cannot take them as they are. */
final class FieldPlan {
    private static final long NANOS_PER_MILLI = 1_000_000;

    /** A {@code datetime} counts three-hundredths of a second, which end in these digits. */
    private static final Set<Long> DATETIME_DIGITS = Set.of(0L, 3L, 7L);

    private final List<RowType.RowField> fields;
    private final Map<Integer, Function<RowData, @Nullable Object>> readers = new HashMap<>();

    FieldPlan(RowType given) {
        this.fields = new ArrayList<>(given.getFields());
    }

    /** The types that the fields have once they are read. */
    RowType rowType() {
        return new RowType(fields);
    }

    Map<Integer, Function<RowData, @Nullable Object>> readers() {
        return readers;
    }

    private void read(int field, LogicalType type, Function<RowData, @Nullable Object> reader) {
        fields.set(field, new RowType.RowField(fields.get(field).getName(), type));
        readers.put(field, reader);
    }

    /** For a string of an untyped table. */
    void parse(int field, TextValues.Reader reader) {
        read(field, reader.type(), row -> reader.read().apply(row.getString(field)));
    }

    /** For a field whose column has been made for another type. */
    void adapt(int field, SqlColumn column) {
        LogicalType type = fields.get(field).getType();
        Function<RowData, String> text =
                row -> JsonText.plain(JsonText.field(row, field, type), type);
        if (column.type().isText()
                && !RowFormat.converts(type, column.type())
                && JsonText.supports(type)) {
            read(field, VarCharType.STRING_TYPE, text.andThen(StringData::fromString));
        } else if (column.type().kind() == SqlType.Kind.FLOAT
                && type.isAnyOf(LogicalTypeRoot.BIGINT, LogicalTypeRoot.DECIMAL)) {
            read(field, new DoubleType(), row -> asFloat(text.apply(row), column.name()));
        }
    }

    /** The source may have been a float when the column was made, and have more digits now. */
    private static double asFloat(String exact, String column) {
        double value = Double.parseDouble(exact);
        if (BigDecimal.valueOf(value).compareTo(new BigDecimal(exact)) != 0) {
            throw new Unreadable(
                    "column %s is float, which would round the value %s"
                            .formatted(Sql.quote(column), exact));
        }
        return value;
    }

    void requireConversion(int field, SqlColumn column) {
        LogicalType type = fields.get(field).getType();
        if (!RowFormat.converts(type, column.type())) {
            throw new ValidationException(
                    "its field %s is %s, which cannot be loaded into a column of %s."
                            .formatted(
                                    Sql.quote(fields.get(field).getName()),
                                    type.asSummaryString(),
                                    column.type()));
        }
    }

    /**
     * Has a key's time refused unless its column stores it as it is, since two keys could else
     * become one.
     */
    void keepExact(int field, SqlColumn column, SyncPlan plan) {
        LogicalType type = fields.get(field).getType();
        if ((!column.type().hasDate() && column.type().kind() != SqlType.Kind.TIME)
                || type.is(LogicalTypeRoot.DATE)) {
            return;
        }
        SqlType stored =
                SqlType.of(
                        column.type().kind(),
                        0,
                        Math.min(column.type().scale(), plan.dialect().timeDigits()));
        Function<RowData, @Nullable Object> reader =
                readers.getOrDefault(field, row -> JsonText.field(row, field, type));
        read(
                field,
                type,
                row -> {
                    Object value = reader.apply(row);
                    if (value != null && !isExact(value, type, stored, plan.zone())) {
                        throw new Unreadable(
                                "its key has %s, which column %s, a %s, cannot tell from another time. Make that column finer, a datetimeoffset, or text"
                                        .formatted(
                                                JsonText.json(value, type),
                                                Sql.quote(column.name()),
                                                column.type()));
                    }
                    return value;
                });
    }

    private static boolean isExact(Object value, LogicalType type, SqlType column, ZoneId zone) {
        boolean keepsOffset = column.kind() == SqlType.Kind.DATETIMEOFFSET;
        if (value instanceof TimestampData time) {
            ZoneId shown =
                    type.is(LogicalTypeRoot.TIMESTAMP_WITH_LOCAL_TIME_ZONE) && !keepsOffset
                            ? zone
                            : ZoneOffset.UTC;
            LocalDateTime local = LocalDateTime.ofInstant(time.toInstant(), shown);
            return shown.getRules().getValidOffsets(local).size() == 1
                    && stores(column, local.toLocalTime().toNanoOfDay());
        } else if (value instanceof Integer millis) {
            return stores(column, millis * NANOS_PER_MILLI);
        }
        IsoTime time = new IsoTime();
        byte[] text = value.toString().strip().getBytes(StandardCharsets.UTF_8);
        // The column's converter says what is wrong with other text.
        return !time.parse(text, 0, text.length)
                || ((keepsOffset || time.offsetMinutes == 0) && stores(column, time.nanoOfDay));
    }

    private static boolean stores(SqlType column, long nanoOfDay) {
        return switch (column.kind()) {
            case DATE -> nanoOfDay == 0;
            case SMALLDATETIME -> nanoOfDay % TimeUnit.MINUTES.toNanos(1) == 0;
            case DATETIME ->
                    nanoOfDay % NANOS_PER_MILLI == 0
                            && DATETIME_DIGITS.contains(nanoOfDay / NANOS_PER_MILLI % 10);
            default -> nanoOfDay % BigInteger.TEN.pow(9 - column.scale()).longValue() == 0;
        };
    }
}
