package io.mssqlbcp.flink.files.parquet;

import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.temporal.ChronoField;
import java.util.Calendar;
import java.util.GregorianCalendar;
import java.util.Locale;
import java.util.Map;
import java.util.TimeZone;
import java.util.function.Consumer;
import org.apache.parquet.schema.PrimitiveType;
import org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName;
import org.jspecify.annotations.Nullable;

/**
 * Reads the dates and times that Spark wrote in its legacy calendar, which is {@link
 * GregorianCalendar}'s: Julian before 1582, and with other zone offsets before 1900.
 *
 * @param footer the file's metadata, where Spark says which calendar it used
 */
record SparkCalendar(Map<String, String> footer) {
    private static final String KEY = "org.apache.spark.";
    private static final LocalDate SAME_DATES_FROM = LocalDate.of(1582, 10, 15);
    private static final Instant SAME_TIMES_FROM = Instant.parse("1900-01-01T00:00:00Z");

    /** Gives {@code taker} that field's values as their writer meant them. */
    Consumer<Object> correcting(PrimitiveType field, Consumer<Object> taker) {
        boolean int96 = field.getPrimitiveTypeName() == PrimitiveTypeName.INT96;
        String version = footer.get(KEY + "version");
        boolean legacy =
                footer.containsKey(KEY + (int96 ? "legacyINT96" : "legacyDateTime"))
                        || (version != null
                                && version.matches(int96 ? "([12]|3\\.0)\\..*" : "[12]\\..*"));
        // Old releases wrote no version, and other programs copy this key.
        if (!legacy && (version != null || !footer.containsKey(KEY + "sql.parquet.row.metadata"))) {
            return taker;
        }
        String dateZone = legacy ? "UTC" : null;
        String timeZone = legacy ? footer.get(KEY + "timeZone") : null;
        return value -> {
            if (value instanceof LocalDate date && date.isBefore(SAME_DATES_FROM)) {
                taker.accept(
                        LocalDate.ofInstant(
                                meant(
                                        date.atStartOfDay().toInstant(ZoneOffset.UTC),
                                        dateZone,
                                        field),
                                ZoneOffset.UTC));
            } else if (value instanceof Instant time) {
                taker.accept(meant(time, timeZone, field));
            } else if (int96 && value instanceof LocalDateTime time) {
                taker.accept(
                        LocalDateTime.ofInstant(
                                meant(time.toInstant(ZoneOffset.UTC), timeZone, field),
                                ZoneOffset.UTC));
            } else {
                taker.accept(value);
            }
        };
    }

    private static Instant meant(
            Instant stored, @Nullable String writersZone, PrimitiveType field) {
        if (!stored.isBefore(SAME_TIMES_FROM)) {
            return stored;
        } else if (writersZone == null) {
            throw ParquetPrimitive.unreadable(
                    field,
                    "has a value from before 1900, and the file does not say enough of Spark's"
                        + " legacy calendar to read it. Write it again with Spark's rebase modes"
                        + " set to CORRECTED");
        }
        ZoneId zone = ZoneId.of(writersZone, ZoneId.SHORT_IDS);
        GregorianCalendar old = new GregorianCalendar(TimeZone.getTimeZone(zone), Locale.ROOT);
        old.setTimeInMillis(stored.toEpochMilli());
        int year =
                old.get(Calendar.ERA) == GregorianCalendar.AD
                        ? old.get(Calendar.YEAR)
                        : 1 - old.get(Calendar.YEAR);
        // As in Spark, a 29 February that only the Julian calendar has is 1 March.
        return LocalDate.of(year, old.get(Calendar.MONTH) + 1, 1)
                .plusDays(old.get(Calendar.DAY_OF_MONTH) - 1L)
                .atTime(
                        old.get(Calendar.HOUR_OF_DAY),
                        old.get(Calendar.MINUTE),
                        old.get(Calendar.SECOND),
                        stored.get(ChronoField.NANO_OF_SECOND))
                .atZone(zone)
                .toInstant();
    }
}
