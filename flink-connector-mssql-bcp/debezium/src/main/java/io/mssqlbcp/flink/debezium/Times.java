package io.mssqlbcp.flink.debezium;

import io.mssqlbcp.flink.types.JsonValue;
import io.mssqlbcp.flink.types.Unreadable;
import java.time.DateTimeException;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.format.DateTimeFormatter;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.data.TimestampData;

/** Dates and times as Debezium writes them: ISO 8601 text, or a count since 1970 or midnight. */
final class Times {
    private static final long FIRST_DAY = LocalDate.of(1, 1, 1).toEpochDay();
    private static final long LAST_DAY = LocalDate.of(9999, 12, 31).toEpochDay();

    private Times() {}

    static int date(JsonValue value) {
        return checked(
                value.quoted()
                        ? parse(value, text -> LocalDate.parse(text, DateTimeFormatter.ISO_DATE))
                                .toEpochDay()
                        : Numbers.whole(value));
    }

    /** As text, since Flink's {@code TIME} ends at milliseconds. */
    static StringData time(JsonValue value, TimeUnit unit) {
        if (value.quoted()) {
            return StringData.fromString(value.text());
        }
        long count = Numbers.whole(value);
        if (count < 0 || count >= unit.convert(1, TimeUnit.DAYS)) {
            throw new Unreadable("is not a time of day before 24:00");
        }
        return StringData.fromString(LocalTime.ofNanoOfDay(unit.toNanos(count)).toString());
    }

    static TimestampData timestamp(JsonValue value, TimeUnit unit) {
        if (value.quoted()) {
            LocalDateTime time =
                    parse(
                            value,
                            text -> LocalDateTime.parse(text, DateTimeFormatter.ISO_DATE_TIME));
            checked(time.toLocalDate().toEpochDay());
            return TimestampData.fromLocalDateTime(time);
        }
        long count = Numbers.whole(value);
        // These are PostgreSQL's infinities, which as nanoseconds would pass for times.
        if (count == Long.MAX_VALUE || count == Long.MIN_VALUE) {
            throw outOfRange();
        }
        checked(Math.floorDiv(count, unit.convert(1, TimeUnit.DAYS)));
        long perMilli = unit.convert(1, TimeUnit.MILLISECONDS);
        return TimestampData.fromEpochMillis(
                Math.floorDiv(count, perMilli), (int) unit.toNanos(Math.floorMod(count, perMilli)));
    }

    private static <T> T parse(JsonValue value, Function<String, T> parser) {
        try {
            return parser.apply(value.text());
        } catch (DateTimeException e) {
            throw new Unreadable("is not in the form of ISO 8601");
        }
    }

    private static int checked(long day) {
        if (day < FIRST_DAY || day > LAST_DAY) {
            throw outOfRange();
        }
        return (int) day;
    }

    private static Unreadable outOfRange() {
        return new Unreadable("is infinity, or not in the years 1 to 9999");
    }
}
