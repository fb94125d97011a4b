package io.mssqlbcp.flink.bcp;

import io.mssqlbcp.flink.internals.BinaryRows;
import io.mssqlbcp.flink.types.SqlType;
import java.time.Instant;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.zone.ZoneRules;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.utils.LogicalTypeChecks;
import org.jspecify.annotations.Nullable;

/** Reads Flink's dates, times and their ISO 8601 text for the date and time types. */
final class TemporalConverters {
    private static final long MILLIS_PER_DAY = 86_400_000L;

    private TemporalConverters() {}

    static @Nullable Converter of(LogicalType source, SqlType target, ZoneId zone) {
        TemporalColumn to = new TemporalColumn(target);
        boolean timeOnly = target.kind() == SqlType.Kind.TIME;
        return switch (source.getTypeRoot()) {
            case DATE ->
                    timeOnly
                            ? null
                            : (input, field, column, row) ->
                                    to.put(input.getInt(field), 0, 0, column, row);
            case TIME_WITHOUT_TIME_ZONE ->
                    !timeOnly
                            ? null
                            : (input, field, column, row) ->
                                    to.put(
                                            0,
                                            NumberConverters.within(
                                                            input.getInt(field),
                                                            0,
                                                            MILLIS_PER_DAY - 1)
                                                    * 1_000_000L,
                                            0,
                                            column,
                                            row);
            case TIMESTAMP_WITHOUT_TIME_ZONE -> fromTimestamp(source, to, ZoneOffset.UTC);
            case TIMESTAMP_WITH_LOCAL_TIME_ZONE ->
                    fromTimestamp(
                            source,
                            to,
                            target.kind() == SqlType.Kind.DATETIMEOFFSET ? ZoneOffset.UTC : zone);
            case CHAR, VARCHAR -> new TemporalText(target, zone);
            default -> null;
        };
    }

    /** Stores the wall-clock time that {@code zone} has at the value's milliseconds since 1970. */
    private static Converter fromTimestamp(LogicalType source, TemporalColumn to, ZoneId zone) {
        int precision = LogicalTypeChecks.getPrecision(source);
        ZoneRules rules = zone.getRules();
        boolean fixed = rules.isFixedOffset();
        long fixedShift = rules.getOffset(Instant.EPOCH).getTotalSeconds() * 1000L;
        return (input, field, column, row) -> {
            long millis;
            int nanoOfMilli = 0;
            byte[] in = BinaryRows.array(input);
            if (in == null) {
                TimestampData value = input.getTimestamp(field, precision);
                millis = value.getMillisecond();
                nanoOfMilli = value.getNanoOfMillisecond();
            } else if (TimestampData.isCompact(precision)) {
                millis = input.getLong(field);
            } else {
                millis = LittleEndian.getLong(in, BinaryRows.start(input, field));
                // These stand where other fields have their length.
                nanoOfMilli = BinaryRows.length(input, field);
            }
            millis +=
                    fixed
                            ? fixedShift
                            : rules.getOffset(Instant.ofEpochMilli(millis)).getTotalSeconds()
                                    * 1000L;
            long day = Math.floorDiv(millis, MILLIS_PER_DAY);
            long nanos = (millis - day * MILLIS_PER_DAY) * 1_000_000L + nanoOfMilli;
            return to.put(day, nanos, 0, column, row);
        };
    }
}
