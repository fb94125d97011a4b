package io.mssqlbcp.flink.bcp;

import io.mssqlbcp.flink.types.SqlType;
import java.math.BigInteger;
import java.time.LocalDate;

/** Rounds a wall-clock time as the server does for one of its types, and packs it for the wire. */
final class TemporalColumn {
    private static final long NANOS_PER_DAY = 86_400_000_000_000L;
    private static final long NANOS_PER_MINUTE = 60_000_000_000L;
    private static final long FIRST_DAY = LocalDate.of(1, 1, 1).toEpochDay();
    private static final long LAST_DAY = LocalDate.of(9999, 12, 31).toEpochDay();
    private static final long DAY_1753 = LocalDate.of(1753, 1, 1).toEpochDay();
    private static final long DAY_1900 = LocalDate.of(1900, 1, 1).toEpochDay();
    private static final int MAX_OFFSET_MINUTES = 14 * 60;

    /** A {@code datetime} counts three-hundredths of a second. */
    private static final long TICKS_PER_MINUTE = 300 * 60;

    private static final long MINUTES_PER_DAY = 24 * 60;

    private final SqlType.Kind kind;
    private final long nanosPerUnit;
    private final long unitsPerDay;
    private final int timeBits;

    /** What a time's units are multiplied by for the wire, and what is then added. */
    private final long timeFactor;

    private final int guardDigit;

    TemporalColumn(SqlType type) {
        this.kind = type.kind();
        this.nanosPerUnit = BigInteger.TEN.pow(9 - type.scale()).longValue();
        this.unitsPerDay = NANOS_PER_DAY / nanosPerUnit;
        this.timeBits = 8 * WireFormat.timeBytes(type.scale());
        this.timeFactor = type.isGuarded() ? nanosPerUnit / 100 : 1;
        this.guardDigit = type.isGuarded() ? 2 : 0;
    }

    /** As on the server, only a {@code datetimeoffset} takes notice of the offset. */
    int put(long epochDay, long nanoOfDay, int offsetMinutes, ColumnBuffer column, int row) {
        if (kind == SqlType.Kind.DATETIME2) {
            return column.put(row, dateTime2(epochDay, nanoOfDay));
        }
        return switch (kind) {
            case DATE -> column.put(row, dayNumber(epochDay));
            case TIME ->
                    column.put(
                            row,
                            Math.min(units(nanoOfDay), unitsPerDay - 1) * timeFactor + guardDigit);
            case DATETIME -> column.put(row, dateTime(epochDay, nanoOfDay));
            case SMALLDATETIME -> column.put(row, smallDateTime(epochDay, nanoOfDay));
            default -> putWithOffset(epochDay, nanoOfDay, offsetMinutes, column, row);
        };
    }

    private long units(long nanoOfDay) {
        return (nanoOfDay + nanosPerUnit / 2) / nanosPerUnit;
    }

    private static long dayNumber(long epochDay) {
        return NumberConverters.within(epochDay, FIRST_DAY, LAST_DAY) - FIRST_DAY;
    }

    private long dateTime2(long epochDay, long nanoOfDay) {
        long day = dayNumber(epochDay);
        long units = units(nanoOfDay);
        if (units == unitsPerDay) {
            // Rounding carries into the next day, except past the type's last value.
            return epochDay == LAST_DAY ? day << timeBits | (units - 1) : (day + 1) << timeBits;
        }
        return day << timeBits | units;
    }

    private int putWithOffset(
            long epochDay, long nanoOfDay, int offsetMinutes, ColumnBuffer column, int row) {
        long offset =
                NumberConverters.within(offsetMinutes, -MAX_OFFSET_MINUTES, MAX_OFFSET_MINUTES)
                        & 0xFFFF;
        // Round in local time, so that both it and UTC are checked against the range.
        long local = dateTime2(epochDay, nanoOfDay);
        long utcNanos =
                (local & ((1L << timeBits) - 1)) * nanosPerUnit - offsetMinutes * NANOS_PER_MINUTE;
        long utc =
                dateTime2(
                        (local >>> timeBits) + FIRST_DAY + Math.floorDiv(utcNanos, NANOS_PER_DAY),
                        Math.floorMod(utcNanos, NANOS_PER_DAY));
        int bits = timeBits + 24;
        return column.put(
                row, bits == Long.SIZE ? utc : utc | offset << bits, offset >>> (Long.SIZE - bits));
    }

    /** The nearest tick to the time as a {@code datetime2(7)} would hold it. */
    private static long ticks(long nanoOfDay) {
        return ((nanoOfDay + 50) / 100 * 3 + 50_000) / 100_000;
    }

    private static long dateTime(long epochDay, long nanoOfDay) {
        long ticks = ticks(nanoOfDay);
        long ticksPerDay = TICKS_PER_MINUTE * MINUTES_PER_DAY;
        long day =
                NumberConverters.within(epochDay + ticks / ticksPerDay, DAY_1753, LAST_DAY)
                        - DAY_1900;
        return (ticks % ticksPerDay) << 32 | (day & 0xFFFFFFFFL);
    }

    private static long smallDateTime(long epochDay, long nanoOfDay) {
        // Microsoft documents that it rounds up from 29.999 seconds.
        long minutes = (nanoOfDay + 1_000_000 + NANOS_PER_MINUTE / 2) / NANOS_PER_MINUTE;
        long day =
                NumberConverters.within(epochDay + minutes / MINUTES_PER_DAY - DAY_1900, 0, 0xFFFF);
        return (minutes % MINUTES_PER_DAY) << 16 | day;
    }
}
