package io.mssqlbcp.flink.types;

import java.time.DateTimeException;
import java.time.LocalDate;
import java.time.LocalTime;
import java.time.ZoneOffset;

/**
 * Parses ISO 8601 text: a date, a time with or without an offset, or both. {@code
 * DateTimeFormatter} would take many times as long as all the rest of such a value's load.
 */
public final class IsoTime {

    // These are the parts of the value that was parsed last.
    public boolean hasDate;
    public boolean hasTime;
    public boolean hasOffset;
    public long epochDay;
    public long nanoOfDay;
    public int offsetMinutes;

    private byte[] in = {};
    private int at;
    private int end;

    /** Returns false if the text has another form, or there is no such day or time. */
    public boolean parse(byte[] text, int from, int until) {
        in = text;
        at = from;
        end = until;
        try {
            hasDate = end - at > 4 && in[at + 4] == '-';
            epochDay = hasDate ? date() : 0;
            skip('T');
            skip(' ');
            hasTime = at < end;
            nanoOfDay = hasTime ? time() : 0;
            skip(' ');
            hasOffset = at < end;
            offsetMinutes = hasOffset ? offsetMinutes() : 0;
            return at == end;
        } catch (DateTimeException | Unreadable e) {
            return false;
        }
    }

    private long date() {
        return LocalDate.of(100 * pair() + pair(), pairAfter('-'), pairAfter('-')).toEpochDay();
    }

    private long time() {
        int hour = pair();
        int minute = pairAfter(':');
        int second = 0;
        int nano = 0;
        if (skip(':')) {
            second = pair();
            if (skip('.')) {
                for (int unit = 100_000_000; unit > 0 && isDigit(); unit /= 10) {
                    nano += unit * (in[at++] - '0');
                }
            }
        }
        return LocalTime.of(hour, minute, second, nano).toNanoOfDay();
    }

    private int offsetMinutes() {
        if (skip('Z')) {
            return 0;
        }
        int sign = skip('-') ? -1 : 1;
        int hours = sign < 0 ? pair() : pairAfter('+');
        int minutes = pairAfter(':');
        if (minutes > 59 || hours * 60 + minutes > ZoneOffset.MAX.getTotalSeconds() / 60) {
            throw notIso();
        }
        return sign * (hours * 60 + minutes);
    }

    private int pairAfter(char separator) {
        if (!skip(separator)) {
            throw notIso();
        }
        return pair();
    }

    private int pair() {
        return 10 * digit() + digit();
    }

    private int digit() {
        if (!isDigit()) {
            throw notIso();
        }
        return in[at++] - '0';
    }

    private boolean isDigit() {
        return at < end && in[at] >= '0' && in[at] <= '9';
    }

    private boolean skip(char expected) {
        if (at < end && in[at] == expected) {
            at++;
            return true;
        }
        return false;
    }

    private static Unreadable notIso() {
        return new Unreadable("is not ISO 8601");
    }
}
