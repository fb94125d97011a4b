package io.mssqlbcp.flink.files.parse;

import java.time.LocalDate;
import java.time.Month;
import java.time.Year;
import java.util.stream.LongStream;
import org.apache.flink.table.data.TimestampData;
import org.jspecify.annotations.Nullable;

/**
 * The spellings that programs write, read without patterns or garbage. Each method gives {@link
 * #OTHER} for any other text, which {@link WrittenNumber} and {@link DateTimeParser} then read.
 */
public final class FastParser {
    public static final long OTHER = Long.MIN_VALUE;
    public static final int MAX_DIGITS = 18;

    private static final long[] POWERS =
            LongStream.iterate(1, power -> 10 * power).limit(MAX_DIGITS + 1).toArray();

    private FastParser() {}

    /** Text such as -12.5 in units of the last of {@code scale} places, if that is exact. */
    public static long unscaled(String text, int scale) {
        int length = text.length();
        int start = text.startsWith("-") ? 1 : 0;
        int point = length;
        long value = 0;
        for (int i = start; i < length; i++) {
            char c = text.charAt(i);
            if (c >= '0' && c <= '9') {
                value = 10 * value + (c - '0');
            } else if (c == '.' && point == length) {
                point = i;
            } else {
                return OTHER;
            }
        }
        int places = Math.max(0, length - point - 1);
        boolean mayBeThousands = places == 3 && point - start <= 3 && text.charAt(start) != '0';
        if (point == start
                || places > scale
                || point - start + scale > MAX_DIGITS
                || mayBeThousands) {
            return OTHER;
        }
        return (start == 1 ? -value : value) * POWERS[scale - places];
    }

    /** For 2024-01-31, also with 23:59:59 and a fraction after it; else null. */
    public static @Nullable TimestampData timestamp(String text) {
        int length = text.length();
        boolean timed =
                length >= 19
                        && length <= 29
                        && (text.charAt(10) == ' ' || text.charAt(10) == 'T')
                        && text.charAt(13) == ':'
                        && text.charAt(16) == ':'
                        && (length == 19 || (length > 20 && text.charAt(19) == '.'));
        if ((length != 10 && !timed) || text.charAt(4) != '-' || text.charAt(7) != '-') {
            return null;
        }
        int year = digits(text, 0, 4);
        int month = digits(text, 5, 7);
        int day = digits(text, 8, 10);
        int hour = timed ? digits(text, 11, 13) : 0;
        int minute = timed ? digits(text, 14, 16) : 0;
        int second = timed ? digits(text, 17, 19) : 0;
        int fraction = digits(text, 20, length);
        if ((year | hour | minute | second | fraction) < 0
                || hour > 23
                || minute > 59
                || second > 59
                || month < 1
                || month > 12
                || day < 1
                || day > Month.of(month).length(Year.isLeap(year))) {
            return null;
        }
        long seconds =
                ((LocalDate.of(year, month, day).toEpochDay() * 24 + hour) * 60 + minute) * 60
                        + second;
        int nanos = length > 20 ? (int) (fraction * POWERS[29 - length]) : 0;
        return TimestampData.fromEpochMillis(seconds * 1000 + nanos / 1_000_000, nanos % 1_000_000);
    }

    /** -1 unless all are digits. */
    private static int digits(String text, int from, int to) {
        int value = 0;
        for (int i = from; i < to; i++) {
            int digit = text.charAt(i) - '0';
            if (digit < 0 || digit > 9) {
                return -1;
            }
            value = 10 * value + digit;
        }
        return value;
    }
}
