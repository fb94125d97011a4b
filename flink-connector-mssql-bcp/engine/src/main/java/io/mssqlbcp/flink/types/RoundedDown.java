package io.mssqlbcp.flink.types;

import java.math.BigDecimal;
import java.math.RoundingMode;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.ZoneOffset;
import java.time.temporal.ChronoField;
import java.time.temporal.ChronoUnit;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * The greatest value of a column's type that is not above a given one. Comparing the column with
 * that needs no conversion on the server, which would round or overflow.
 *
 * @param text as {@link ValueText} spells it; null if all the type's values are above the given one
 * @param exact whether it is the given value itself
 */
public record RoundedDown(@Nullable String text, boolean exact) {
    private static final LocalDate FIRST_DAY = LocalDate.of(1, 1, 1);
    private static final LocalDate LAST_DAY = LocalDate.of(9999, 12, 31);
    private static final int NANOS_PER_MILLI = 1_000_000;

    /**
     * For a column whose {@link Comparability} is {@code ORDER}, and a Java value of Flink's type.
     */
    public static RoundedDown of(SqlType type, Object value) {
        return switch (type.kind()) {
            case BIT -> number(value, 0, 1, 0);
            case TINYINT -> number(value, 0, 255, 0);
            case SMALLINT -> number(value, Short.MIN_VALUE, Short.MAX_VALUE, 0);
            case INT -> number(value, Integer.MIN_VALUE, Integer.MAX_VALUE, 0);
            case BIGINT -> number(value, Long.MIN_VALUE, Long.MAX_VALUE, 0);
            case SMALLMONEY -> number(value, Integer.MIN_VALUE, Integer.MAX_VALUE, type.scale());
            case MONEY -> number(value, Long.MIN_VALUE, Long.MAX_VALUE, type.scale());
            case DECIMAL -> {
                BigDecimal max =
                        new BigDecimal("9".repeat(type.size())).movePointLeft(type.scale());
                yield number(value, max.negate(), max);
            }
            case REAL, FLOAT -> approximate(((Number) value).doubleValue());
            case DATE -> within((LocalDate) value, FIRST_DAY, LAST_DAY, day -> day, ValueText::of);
            case TIME ->
                    within(
                            (LocalTime) value,
                            LocalTime.MIN,
                            LocalTime.MAX,
                            time ->
                                    time.withNano(
                                            cut(
                                                    time.get(ChronoField.NANO_OF_SECOND),
                                                    type.scale())),
                            ValueText::of);
            case SMALLDATETIME ->
                    within(
                            (LocalDateTime) value,
                            LocalDateTime.of(1900, 1, 1, 0, 0),
                            LocalDateTime.of(2079, 6, 6, 23, 59),
                            time -> time.truncatedTo(ChronoUnit.MINUTES),
                            ValueText::of);
            case DATETIME ->
                    within(
                            (LocalDateTime) value,
                            LocalDateTime.of(1753, 1, 1, 0, 0),
                            LAST_DAY.atTime(LocalTime.MAX),
                            RoundedDown::tick,
                            ValueText::of);
            case DATETIME2 -> timestamp((LocalDateTime) value, type.scale(), ValueText::of);
            case DATETIMEOFFSET ->
                    timestamp(
                            LocalDateTime.ofInstant((Instant) value, ZoneOffset.UTC),
                            type.scale(),
                            time -> ValueText.of(time.atOffset(ZoneOffset.UTC)));
            default ->
                    throw new IllegalArgumentException(type + " has no order that Flink shares.");
        };
    }

    private static RoundedDown number(Object value, long minUnits, long maxUnits, int scale) {
        return number(
                value, BigDecimal.valueOf(minUnits, scale), BigDecimal.valueOf(maxUnits, scale));
    }

    private static RoundedDown number(Object value, BigDecimal min, BigDecimal max) {
        return within(
                new BigDecimal(value instanceof Boolean bit ? (bit ? "1" : "0") : value.toString()),
                min,
                max,
                number -> number.setScale(max.scale(), RoundingMode.FLOOR),
                ValueText::of);
    }

    /** The server takes no infinity, NaN or subnormal number. NaN counts as above all. */
    private static RoundedDown approximate(double value) {
        return within(
                value == 0 ? 0.0 : value,
                -Double.MAX_VALUE,
                Double.MAX_VALUE,
                number ->
                        Math.abs(number) >= Double.MIN_NORMAL
                                ? number
                                : number < 0 ? -Double.MIN_NORMAL : 0.0,
                ValueText::of);
    }

    private static RoundedDown timestamp(
            LocalDateTime value, int digits, Function<LocalDateTime, String> spell) {
        return within(
                value,
                FIRST_DAY.atStartOfDay(),
                LAST_DAY.atTime(LocalTime.MAX),
                time -> time.withNano(cut(time.get(ChronoField.NANO_OF_SECOND), digits)),
                spell);
    }

    private static <T extends Comparable<? super T>> RoundedDown within(
            T value, T min, T max, UnaryOperator<T> roundDown, Function<T, String> spell) {
        if (value.compareTo(min) < 0) {
            return new RoundedDown(null, false);
        }
        T floor = roundDown.apply(value.compareTo(max) > 0 ? max : value);
        return new RoundedDown(spell.apply(floor), floor.compareTo(value) == 0);
    }

    /** The nanoseconds of a second, cut to that many fractional digits. */
    static int cut(int nanos, int digits) {
        int unit = 1;
        for (int i = digits; i < 9; i++) {
            unit *= 10;
        }
        return nanos - nanos % unit;
    }

    /** A {@code datetime} counts 1/300 s, and reads as milliseconds that end in 0, 3 or 7. */
    private static LocalDateTime tick(LocalDateTime time) {
        int millis = time.get(ChronoField.NANO_OF_SECOND) / NANOS_PER_MILLI;
        int last = millis % 10;
        return time.withNano(
                (millis - last + (last >= 7 ? 7 : last >= 3 ? 3 : 0)) * NANOS_PER_MILLI);
    }
}
