package io.mssqlbcp.flink.bcp;

import io.mssqlbcp.flink.types.IsoTime;
import io.mssqlbcp.flink.types.SqlType;
import io.mssqlbcp.flink.types.Unreadable;
import java.time.ZoneId;
import java.time.ZoneOffset;

/** Reads ISO 8601 text, which is how {@code datetimeoffset} and {@code time(7)} values arrive. */
final class TemporalText extends StringConverter {
    private final IsoTime value = new IsoTime();
    private final TemporalColumn to;
    private final ZoneId zone;
    private final boolean timeOnly;
    private final boolean needsOffset;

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
        int start = from;
        int end = from + length;
        while (start < end && Character.isWhitespace(in[start])) {
            start++;
        }
        while (start < end && Character.isWhitespace(in[end - 1])) {
            end--;
        }
        if (!value.parse(in, start, end) || !(timeOnly ? value.hasTime : value.hasDate)) {
            throw new Unreadable(
                    "is not a valid date or time in the form 2024-01-31 23:59:59.1234567 +01:00, or"
                            + " a part of it");
        } else if (needsOffset && !value.hasOffset) {
            throw new Unreadable("has no offset, so it could be in UTC or in " + zone);
        }
        return to.put(value.epochDay, value.nanoOfDay, value.offsetMinutes, column, row);
    }
}
