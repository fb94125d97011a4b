package io.mssqlbcp.flink.bcp;

import io.mssqlbcp.flink.types.SqlType;
import io.mssqlbcp.flink.types.Unreadable;
import io.mssqlbcp.flink.types.ValueText;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.regex.Pattern;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.DecimalType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeFamily;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.jspecify.annotations.Nullable;

/** Conversions to {@code bit}, the integers and the floats. */
final class NumberConverters {

    private static final Pattern INTEGER = Pattern.compile("[+-]?[0-9]+");
    private static final Pattern FIXED_POINT = Pattern.compile("[+-]?([0-9]+\\.?[0-9]*|\\.[0-9]+)");
    private static final Pattern FLOATING_POINT =
            Pattern.compile(FIXED_POINT.pattern() + "([eE][+-]?[0-9]{1,4})?");

    private NumberConverters() {}

    static boolean isNumber(LogicalType source) {
        return source.isAnyOf(LogicalTypeFamily.NUMERIC, LogicalTypeFamily.CHARACTER_STRING)
                || source.is(LogicalTypeRoot.BOOLEAN);
    }

    static @Nullable Converter of(LogicalType source, SqlType target) {
        if (!isNumber(source)) {
            return null;
        }
        return switch (target.kind()) {
            case BIT -> toBit(source);
            case TINYINT -> toInteger(source, 0, 255);
            case SMALLINT -> toInteger(source, Short.MIN_VALUE, Short.MAX_VALUE);
            case INT -> toInteger(source, Integer.MIN_VALUE, Integer.MAX_VALUE);
            case BIGINT -> toInteger(source, Long.MIN_VALUE, Long.MAX_VALUE);
            default -> toFloat(source, target.kind() == SqlType.Kind.REAL);
        };
    }

    private static Converter toBit(LogicalType source) {
        if (source.is(LogicalTypeRoot.BOOLEAN)) {
            return (input, field, column, row) -> column.put(row, input.getBoolean(field) ? 1 : 0);
        }
        if (source.is(LogicalTypeFamily.CHARACTER_STRING)) {
            return (input, field, column, row) -> {
                String text = input.getString(field).toString().strip();
                boolean set =
                        text.equalsIgnoreCase("true")
                                || (!text.equalsIgnoreCase("false")
                                        && parse(text, INTEGER).signum() != 0);
                return column.put(row, set ? 1 : 0);
            };
        }
        return (input, field, column, row) ->
                column.put(row, Math.abs(exact(input, field, source).signum()));
    }

    private static Converter toInteger(LogicalType source, long min, long max) {
        return switch (source.getTypeRoot()) {
            case TINYINT ->
                    (input, field, column, row) ->
                            column.put(row, within(input.getByte(field), min, max));
            case SMALLINT ->
                    (input, field, column, row) ->
                            column.put(row, within(input.getShort(field), min, max));
            case INTEGER ->
                    (input, field, column, row) ->
                            column.put(row, within(input.getInt(field), min, max));
            case BIGINT ->
                    (input, field, column, row) ->
                            column.put(row, within(input.getLong(field), min, max));
            // The server drops a fraction here; it does not round.
            default ->
                    (input, field, column, row) ->
                            column.put(
                                    row,
                                    within(
                                            toLong(
                                                    read(input, field, source, INTEGER)
                                                            .toBigInteger()),
                                            min,
                                            max));
        };
    }

    private static Converter toFloat(LogicalType source, boolean single) {
        return switch (source.getTypeRoot()) {
            case FLOAT ->
                    (input, field, column, row) ->
                            column.put(row, bits(input.getFloat(field), single));
            case DOUBLE ->
                    (input, field, column, row) ->
                            column.put(row, bits(input.getDouble(field), single));
            default ->
                    (input, field, column, row) ->
                            column.put(
                                    row,
                                    bits(
                                            read(input, field, source, FLOATING_POINT)
                                                    .doubleValue(),
                                            single));
        };
    }

    private static long bits(double value, boolean single) {
        // The server's floats have no subnormal values: DBCC CHECKDB reports one as damage.
        if (Math.abs(value) < (single ? Float.MIN_NORMAL : Double.MIN_NORMAL)) {
            return 0;
        }
        if (!single) {
            return Double.doubleToRawLongBits(finite(value));
        }
        float narrowed = (float) finite(value);
        if (Float.isInfinite(narrowed)) {
            throw Unreadable.outOfRange();
        }
        return Float.floatToRawIntBits(narrowed);
    }

    static double finite(double value) {
        if (!Double.isFinite(value)) {
            throw new Unreadable("is not a finite number");
        }
        return value;
    }

    static long within(long value, long min, long max) {
        if (value < min || value > max) {
            throw Unreadable.outOfRange();
        }
        return value;
    }

    private static long toLong(BigInteger value) {
        if (value.bitLength() >= Long.SIZE) {
            throw Unreadable.outOfRange();
        }
        return value.longValue();
    }

    /** Any source that {@link #isNumber}, without rounding. */
    static BigDecimal exact(RowData input, int field, LogicalType source) {
        return read(input, field, source, FIXED_POINT);
    }

    private static BigDecimal read(RowData input, int field, LogicalType source, Pattern syntax) {
        return switch (source.getTypeRoot()) {
            case BOOLEAN -> input.getBoolean(field) ? BigDecimal.ONE : BigDecimal.ZERO;
            case TINYINT -> BigDecimal.valueOf(input.getByte(field));
            case SMALLINT -> BigDecimal.valueOf(input.getShort(field));
            case INTEGER -> BigDecimal.valueOf(input.getInt(field));
            case BIGINT -> BigDecimal.valueOf(input.getLong(field));
            case FLOAT -> new BigDecimal(finite(input.getFloat(field)));
            case DOUBLE -> new BigDecimal(finite(input.getDouble(field)));
            case DECIMAL ->
                    ValueText.bounded(
                            input.getDecimal(
                                            field,
                                            ((DecimalType) source).getPrecision(),
                                            ((DecimalType) source).getScale())
                                    .toBigDecimal());
            default -> parse(input.getString(field).toString().strip(), syntax);
        };
    }

    private static BigDecimal parse(String text, Pattern syntax) {
        if (text.length() > ValueText.MAX_NUMBER_LENGTH || !syntax.matcher(text).matches()) {
            throw new Unreadable("does not spell a number of that type");
        }
        return new BigDecimal(text);
    }
}
