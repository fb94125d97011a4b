package io.mssqlbcp.flink.files.parse;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.List;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/**
 * A number as people write it: with either decimal mark, grouped digits, and a minus sign before,
 * after or as brackets.
 *
 * @param digits those before any exponent, without marks
 * @param scale how many of them follow the decimal mark, less the exponent
 * @param mark the decimal mark that its spelling implies, or 0
 * @param ambiguous whether {@code mark} could as well group thousands, as in 1,234
 * @param codeLike whether it may be a code, whose spelling matters: 007, +4930, 12E3, 555 123,
 *     192.168.10.101
 */
public record WrittenNumber(
        boolean negative,
        String digits,
        int scale,
        char mark,
        boolean ambiguous,
        boolean codeLike) {
    public static final long OTHER = Long.MIN_VALUE;
    public static final int MAX_DIGITS = 18;

    private static final long[] POWERS =
            LongStream.iterate(1, power -> 10 * power).limit(MAX_DIGITS + 1).toArray();

    private static final int MAX_LENGTH = 400;
    private static final int GROUP = 3;

    private static final Pattern SYNTAX =
            Pattern.compile(
                    "(?<sign>[-+\u2212(]?)"
                        + "(?<whole>[1-9]\\d{0,2}(?<group>[.,'\u2019\\h])(?:\\d{2,3}\\k<group>)*\\d{3}(?!\\d)|\\d*)"
                        + "(?:(?!\\k<group>)(?<mark>[.,])(?<fraction>\\d*))?"
                        + "(?:[eE](?<exponent>[-+]?\\d{1,3}))?(?<after>[-)]?)");

    private static final Pattern CURRENCY =
            Pattern.compile("(?<=^[-(]?)\\p{Sc}\\h?|\\h?\\p{Sc}(?=\\)?$)");

    /** Null unless the text is a number. */
    public static @Nullable WrittenNumber parse(String written) {
        String text = written.length() > MAX_LENGTH ? written : narrow(written);
        Matcher parts = SYNTAX.matcher(text);
        if (text.length() > MAX_LENGTH || !parts.matches()) {
            return null;
        }
        String sign = parts.group("sign") + parts.group("after");
        String whole = parts.group("whole");
        String fraction = Objects.requireNonNullElse(parts.group("fraction"), "");
        String exponent = parts.group("exponent");
        char group = first(parts.group("group"));
        char mark = first(parts.group("mark"));
        String digits = (group == 0 ? whole : whole.replace(String.valueOf(group), "")) + fraction;
        if (digits.isEmpty() || !List.of("", "+", "-", "\u2212", "()").contains(sign)) {
            return null;
        }
        boolean negative = !sign.isEmpty() && !sign.equals("+");
        int shift = exponent == null ? 0 : Integer.parseInt(exponent);
        boolean codeLike =
                sign.equals("+")
                        || (whole.length() > 1 && whole.charAt(0) == '0')
                        || (mark != 0 && fraction.isEmpty())
                        || (mark == 0 && group == ' ')
                        || (mark == 0 && group == '.' && whole.length() > digits.length() + 1)
                        || (mark == 0
                                && group == 0
                                && exponent != null
                                && Character.isDigit(exponent.charAt(0)));
        if (mark == 0 && (group == '.' || group == ',')) {
            return whole.length() == digits.length() + 1
                    ? new WrittenNumber(
                            negative, digits, GROUP - shift, group, exponent == null, codeLike)
                    : new WrittenNumber(negative, digits, -shift, other(group), false, codeLike);
        }
        return new WrittenNumber(
                negative, digits, fraction.length() - shift, mark, false, codeLike);
    }

    /** Null unless the text is a number with a currency symbol before or after it. */
    public static @Nullable WrittenNumber parseAmount(String text) {
        Matcher symbol = CURRENCY.matcher(text);
        return symbol.find() ? parse(symbol.replaceFirst("")) : null;
    }

    /** Not NFKC, which would also make 102 of ten squared. */
    private static String narrow(String text) {
        char[] chars = text.toCharArray();
        for (int i = 0; i < chars.length; i++) {
            if (chars[i] >= '\uFF01' && chars[i] <= '\uFF5E') {
                chars[i] = (char) (chars[i] - '\uFF01' + '!');
            }
        }
        return new String(chars);
    }

    private static char first(@Nullable String text) {
        return text == null ? 0 : text.charAt(0);
    }

    public static char other(char mark) {
        return mark == '.' ? ',' : '.';
    }

    /**
     * Its value where the decimal mark is {@code decimalMark}, which only an ambiguous one needs.
     */
    public BigDecimal value(char decimalMark) {
        BigDecimal magnitude =
                new BigDecimal(
                        new BigInteger(digits), ambiguous && mark != decimalMark ? 0 : scale);
        return negative ? magnitude.negate() : magnitude;
    }

    /**
     * Text as programs write it, such as -12.5, in units of the last of {@code scale} places;
     * {@link #OTHER} unless that is exact. It needs no pattern, and makes no garbage.
     */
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
