package io.mssqlbcp.flink.files.parse;

import static java.util.Objects.requireNonNull;

import io.mssqlbcp.flink.types.IsoTime;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.nio.charset.StandardCharsets;
import java.text.ParsePosition;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.Month;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.time.format.ResolverStyle;
import java.time.temporal.ChronoField;
import java.time.temporal.TemporalAccessor;
import java.time.temporal.TemporalQueries;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Reads dates and times as people write them, and by the pattern of {@code date_format}. */
public final class DateTimeParser {
    /** Which of 1/2/2024's first two numbers is the day. */
    public static final char DAY_FIRST = 'd';

    public static final char MONTH_FIRST = 'm';

    /**
     * A date, a time, or both.
     *
     * @param order the order that its spelling implies, or 0
     * @param swapped the date with the month first, if that is a different, valid date too
     */
    public record WrittenDateTime(
            @Nullable LocalDate date,
            @Nullable LocalTime time,
            @Nullable ZoneOffset offset,
            char order,
            @Nullable LocalDate swapped) {
        static WrittenDateTime of(
                @Nullable LocalDate date, @Nullable LocalTime time, @Nullable ZoneOffset offset) {
            return new WrittenDateTime(date, time, offset, (char) 0, null);
        }

        /** Null for a value that is not one of {@code java.time}'s. */
        public static @Nullable WrittenDateTime ofTyped(Object value) {
            if (value instanceof Instant instant) {
                return ofTyped(instant.atOffset(ZoneOffset.UTC));
            }
            return value instanceof TemporalAccessor parts
                    ? of(
                            parts.query(TemporalQueries.localDate()),
                            parts.query(TemporalQueries.localTime()),
                            parts.query(TemporalQueries.offset()))
                    : null;
        }
    }

    private static final int MAX_LENGTH = 100;

    /** Past the year 9999. */
    private static final long MAX_SECONDS = 300_000_000_000L;

    /** A way to write a time as a count of units, to {@code digits} places of a second. */
    private record Count(
            LocalDate from, BigDecimal unitSeconds, int digits, @Nullable ZoneOffset offset) {}

    private static final Map<String, Count> COUNTS =
            Map.of(
                    "epoch-seconds", new Count(LocalDate.EPOCH, BigDecimal.ONE, 9, ZoneOffset.UTC),
                    "epoch-millis",
                            new Count(LocalDate.EPOCH, new BigDecimal("0.001"), 9, ZoneOffset.UTC),
                    "excel-serial",
                            new Count(
                                    LocalDate.of(1899, 12, 30),
                                    BigDecimal.valueOf(86_400),
                                    0,
                                    null));

    private static final String TIME =
            "(?<hour>\\d\\d?):(?<minute>\\d\\d)(?::(?<second>\\d\\d)(?:[.,](?<fraction>\\d{1,9}))?)?"
                + "\\h*(?<half>[AP]M)?\\h*(?<offset>Z|UTC|GMT|[-+]\\d\\d(?::?\\d\\d)?)?";

    private static final Pattern TIME_ALONE = Pattern.compile(TIME, Pattern.CASE_INSENSITIVE);
    private static final Pattern TIME_AFTER_DATE =
            Pattern.compile("(?:T|,?\\h+)" + TIME, Pattern.CASE_INSENSITIVE);
    private static final Pattern YEAR_FIRST =
            Pattern.compile("(\\d{4})([-/.])(\\d\\d?)\\2(\\d\\d?)");
    private static final Pattern YEAR_LAST =
            Pattern.compile("(\\d\\d?)([-/.]) ?(\\d\\d?)\\2 ?(\\d{4})");
    private static final List<Pattern> MONTH_NAMED =
            List.of(
                    Pattern.compile(
                            "(?<day>\\d\\d?)(?:st|nd|rd|th|\\.)?[-/"
                                    + " ]?(?<month>[A-Za-z]{3,9})\\.?,?[-/ ]?(?<year>\\d{4})"),
                    Pattern.compile(
                            "(?<month>[A-Za-z]{3,9})\\.?[-/ ]+(?<day>\\d\\d?)(?:st|nd|rd|th)?,?[-/"
                                    + " ]+(?<year>\\d{4})"));

    private final @Nullable DateTimeFormatter pattern;

    private final @Nullable Count count;
    private final IsoTime iso = new IsoTime();

    public DateTimeParser(@Nullable String dateFormat) {
        this.count = dateFormat == null ? null : COUNTS.get(dateFormat);
        this.pattern = dateFormat == null || count != null ? null : formatter(dateFormat);
    }

    private static DateTimeFormatter formatter(String dateFormat) {
        return new DateTimeFormatterBuilder()
                .parseCaseInsensitive()
                // No file means the week's year or the day of the year by DD/MM/YYYY. One letter
                // also takes 1/2/2024.
                .appendPattern(
                        dateFormat
                                .replace('Y', 'y')
                                .replace("DD", "dd")
                                .replaceAll("(?<![a-zA-Z])(d|M)\\1(?![a-zA-Z])", "$1"))
                .parseDefaulting(ChronoField.ERA, 1)
                .toFormatter(Locale.ENGLISH)
                .withResolverStyle(ResolverStyle.STRICT);
    }

    /** The format, or null if it cannot give a date. */
    public static @Nullable String checked(String dateFormat) {
        if (COUNTS.containsKey(dateFormat)) {
            return dateFormat;
        }
        ZonedDateTime sample = Instant.parse("2024-11-23T10:20:30Z").atZone(ZoneOffset.UTC);
        WrittenDateTime dateTime =
                new DateTimeParser(dateFormat).byPattern(formatter(dateFormat).format(sample));
        return dateTime != null && sample.toLocalDate().equals(dateTime.date()) ? dateFormat : null;
    }

    public static boolean isDateTime(String text) {
        return new DateTimeParser(null).parse(text) != null;
    }

    /** Null unless the text is a valid date or time. */
    public @Nullable WrittenDateTime parse(String text) {
        if (text.length() > MAX_LENGTH) {
            return null;
        }
        try {
            WrittenDateTime dateTime = byPattern(text);
            return dateTime != null ? dateTime : spelled(text);
        } catch (DateTimeException e) {
            return null;
        }
    }

    /** For a column that is known to hold dates: also 20240131, and counts of seconds or days. */
    public @Nullable WrittenDateTime parseDigits(String text) {
        if (count != null && text.matches("-?\\d{1,14}(\\.\\d{1,20})?")) {
            BigDecimal seconds =
                    new BigDecimal(text)
                            .multiply(count.unitSeconds())
                            .setScale(count.digits(), RoundingMode.HALF_UP);
            if (seconds.abs().longValue() > MAX_SECONDS) {
                return null;
            }
            LocalDateTime time =
                    count.from()
                            .atStartOfDay()
                            .plusSeconds(seconds.longValue())
                            .plusNanos(
                                    seconds.remainder(BigDecimal.ONE)
                                            .movePointRight(9)
                                            .longValue());
            return WrittenDateTime.of(time.toLocalDate(), time.toLocalTime(), count.offset());
        }
        return pattern == null && text.matches("(19|2\\d)\\d{6}")
                ? parse(text.replaceFirst("(....)(..)", "$1-$2-"))
                : null;
    }

    private @Nullable WrittenDateTime byPattern(String text) {
        ParsePosition end = new ParsePosition(0);
        try {
            TemporalAccessor parsed = pattern == null ? null : pattern.parse(text, end);
            if (parsed == null) {
                return null;
            } else if (parsed.isSupported(ChronoField.INSTANT_SECONDS)) {
                parsed = ZonedDateTime.from(parsed);
            } else if (parsed.isSupported(ChronoField.MINUTE_OF_HOUR)
                    && !parsed.isSupported(ChronoField.NANO_OF_DAY)) {
                // As for hh without AM or PM: the time would be dropped.
                return null;
            }
            WrittenDateTime dateTime = requireNonNull(WrittenDateTime.ofTyped(parsed));
            return end.getIndex() == text.length()
                    ? dateTime
                    : withTime(dateTime, TIME_AFTER_DATE, text, end.getIndex());
        } catch (DateTimeException e) {
            return null;
        }
    }

    private @Nullable WrittenDateTime spelled(String text) {
        if (isPlainIso(text)) {
            return WrittenDateTime.of(
                    LocalDate.ofEpochDay(iso.epochDay),
                    iso.hasTime ? LocalTime.ofNanoOfDay(iso.nanoOfDay) : null,
                    null);
        }
        Matcher parts = YEAR_FIRST.matcher(text);
        if (parts.lookingAt()) {
            return fromDay(
                    parts.group(1), number(parts.group(3)), parts.group(4), text, parts.end());
        }
        // Under a pattern, a date in the other order is a bad value.
        if (pattern == null && parts.usePattern(YEAR_LAST).lookingAt()) {
            return withTime(yearLast(parts), TIME_AFTER_DATE, text, parts.end());
        }
        for (Pattern named : MONTH_NAMED) {
            if (parts.usePattern(named).lookingAt()) {
                String name = parts.group("month").toUpperCase(Locale.ROOT);
                int month =
                        Arrays.stream(Month.values())
                                .filter(m -> m.name().startsWith(name))
                                .mapToInt(Month::getValue)
                                .findFirst()
                                .orElse(0);
                return fromDay(parts.group("year"), month, parts.group("day"), text, parts.end());
            }
        }
        return text.isEmpty()
                ? null
                : withTime(WrittenDateTime.of(null, null, null), TIME_ALONE, text, 0);
    }

    /**
     * Whether it is as programs write it, which {@link #iso} reads far faster than the patterns.
     */
    private boolean isPlainIso(String text) {
        boolean timed =
                text.length() >= 19
                        && text.charAt(13) == ':'
                        && !text.endsWith(".")
                        && !text.endsWith(" ");
        return (text.length() == 10 || timed)
                && iso.parse(text.getBytes(StandardCharsets.ISO_8859_1), 0, text.length())
                && iso.hasDate
                && !iso.hasOffset;
    }

    /** That day, with the time that the text has from {@code end} on. */
    private static @Nullable WrittenDateTime fromDay(
            String year, int month, String day, String text, int end) {
        LocalDate date = LocalDate.of(number(year), month, number(day));
        return withTime(WrittenDateTime.of(date, null, null), TIME_AFTER_DATE, text, end);
    }

    private static WrittenDateTime yearLast(Matcher parts) {
        int first = number(parts.group(1));
        int second = number(parts.group(3));
        int year = number(parts.group(4));
        if (second > 12) {
            return new WrittenDateTime(
                    LocalDate.of(year, first, second), null, null, MONTH_FIRST, null);
        }
        LocalDate date = LocalDate.of(year, second, first);
        if (first == second) {
            return WrittenDateTime.of(date, null, null);
        }
        // Where dates are written with dots, the day comes first.
        boolean certain = first > 12 || parts.group(2).equals(".");
        return new WrittenDateTime(
                date, null, null, DAY_FIRST, certain ? null : LocalDate.of(year, first, second));
    }

    private static @Nullable WrittenDateTime withTime(
            WrittenDateTime day, Pattern syntax, String text, int from) {
        if (from == text.length()) {
            return day;
        }
        Matcher parts = syntax.matcher(text).region(from, text.length());
        if (!parts.matches()) {
            return null;
        }
        int hour = number(parts.group("hour"));
        String half = parts.group("half");
        if (half != null) {
            hour =
                    ChronoField.CLOCK_HOUR_OF_AMPM.checkValidIntValue(hour) % 12
                            + (half.equalsIgnoreCase("PM") ? 12 : 0);
        }
        String fraction = Objects.requireNonNullElse(parts.group("fraction"), "");
        String offset = parts.group("offset");
        return new WrittenDateTime(
                day.date(),
                LocalTime.of(
                        hour,
                        number(parts.group("minute")),
                        number(parts.group("second")),
                        number(fraction + "0".repeat(9 - fraction.length()))),
                offset == null
                        ? null
                        : Character.isLetter(offset.charAt(0))
                                ? ZoneOffset.UTC
                                : ZoneOffset.of(offset),
                day.order(),
                day.swapped());
    }

    private static int number(@Nullable String digits) {
        return digits == null ? 0 : Integer.parseInt(digits);
    }
}
