package io.mssqlbcp.flink.bcp;

import io.mssqlbcp.flink.types.SqlType;
import java.time.DateTimeException;
import java.time.LocalDate;
import java.time.LocalTime;
import java.time.ZoneId;
import java.time.ZoneOffset;

/**
 * Parses ISO 8601 text: a date, a time with or without an offset, or both. It is how {@code
 * datetimeoffset} and {@code time(7)} values arrive, and {@code DateTimeFormatter} would take many
 * times as long as all the rest of their load.
 */
final class TemporalText extends StringConverter {
    private final TemporalColumn to;
    private final ZoneId zone;
    private final boolean timeOnly;
    private final boolean needsOffset;

    // The part of the current value that is still to be read.
    private int at;
    private int end;

    TemporalText(SqlType target, ZoneId zone) {
        this.to = new TemporalColumn(target);
        this.zone = zone;
        this.timeOnly = target.kind() == SqlType.Kind.TIME;
        // The server would assume UTC, and Flink's own CAST to text assumes the session's zone.
        this.needsOffset =
                target.kind() == SqlType.Kind.DATETIMEOFFSET
                        && !zone.normalized().equals(ZoneOffset.UTC);
    }

    @Override
    int put(byte[] in, int from, int length, ColumnBuffer column, int row) {
        at = from;
        end = from + length;
        while (at < end && Character.isWhitespace(in[at])) {
            at++;
        }
        while (at < end && Character.isWhitespace(in[end - 1])) {
            end--;
        }
        try {
            return parse(in, column, row);
        } catch (DateTimeException e) {
            throw notIso();
        }
    }

    private int parse(byte[] in, ColumnBuffer column, int row) {
        boolean hasDate = end - at > 4 && in[at + 4] == '-';
        long day = hasDate ? date(in) : 0;
        skip(in, 'T');
        skip(in, ' ');
        boolean hasTime = at < end;
        long nanos = hasTime ? time(in) : 0;
        skip(in, ' ');
        boolean hasOffset = at < end;
        int offset = hasOffset ? offsetMinutes(in) : 0;
        if (at < end || !(timeOnly ? hasTime : hasDate)) {
            throw notIso();
        }
        if (needsOffset && !hasOffset) {
            throw new BadValueException("has no offset, so it could be in UTC or in " + zone);
        }
        return to.put(day, nanos, offset, column, row);
    }

    private long date(byte[] in) {
        return LocalDate.of(100 * pair(in) + pair(in), pairAfter(in, '-'), pairAfter(in, '-'))
                .toEpochDay();
    }

    private long time(byte[] in) {
        int hour = pair(in);
        int minute = pairAfter(in, ':');
        int second = 0;
        int nano = 0;
        if (skip(in, ':')) {
            second = pair(in);
            if (skip(in, '.')) {
                for (int unit = 100_000_000; unit > 0 && isDigit(in); unit /= 10) {
                    nano += unit * (in[at++] - '0');
                }
            }
        }
        return LocalTime.of(hour, minute, second, nano).toNanoOfDay();
    }

    private int offsetMinutes(byte[] in) {
        if (skip(in, 'Z')) {
            return 0;
        }
        int sign = skip(in, '-') ? -1 : 1;
        int hours = sign < 0 ? pair(in) : pairAfter(in, '+');
        int minutes = pairAfter(in, ':');
        if (minutes > 59 || hours * 60 + minutes > ZoneOffset.MAX.getTotalSeconds() / 60) {
            throw notIso();
        }
        return sign * (hours * 60 + minutes);
    }

    private int pairAfter(byte[] in, char separator) {
        if (!skip(in, separator)) {
            throw notIso();
        }
        return pair(in);
    }

    private int pair(byte[] in) {
        return 10 * digit(in) + digit(in);
    }

    private int digit(byte[] in) {
        if (!isDigit(in)) {
            throw notIso();
        }
        return in[at++] - '0';
    }

    private boolean isDigit(byte[] in) {
        return at < end && in[at] >= '0' && in[at] <= '9';
    }

    private boolean skip(byte[] in, char expected) {
        if (at < end && in[at] == expected) {
            at++;
            return true;
        }
        return false;
    }

    private static BadValueException notIso() {
        return new BadValueException(
                "is not a valid date or time in the form 2024-01-31 23:59:59.1234567 +01:00, or a"
                        + " part of it");
    }
}
