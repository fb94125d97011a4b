package io.mssqlbcp.flink.files.parse;

import java.util.stream.LongStream;

/**
 * Numbers as programs write them, read without patterns or garbage. {@link WrittenNumber} reads any
 * {@link #OTHER} text.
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
}
