package io.mssqlbcp.flink.types;

import static java.util.Objects.requireNonNull;

import java.math.BigDecimal;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.util.HexFormat;
import java.util.Locale;

/**
 * Values as text that the server turns back into the same values, whatever the login's language.
 * Checkpoints store keys so.
 */
public final class ValueText {
    /** As the server shows a {@code datetimeoffset}. */
    public static final DateTimeFormatter OFFSET_TEXT =
            new DateTimeFormatterBuilder()
                    .append(DateTimeFormatter.ISO_LOCAL_DATE)
                    .appendLiteral(' ')
                    .append(DateTimeFormatter.ISO_LOCAL_TIME)
                    .appendPattern(" xxx")
                    .toFormatter(Locale.ROOT);

    /** Longer than any number that a column holds, and short enough to compute with at once. */
    public static final int MAX_NUMBER_LENGTH = 4000;

    private ValueText() {}

    public static String of(Object value) {
        if (value instanceof BigDecimal number) {
            return number.toPlainString();
        } else if (value instanceof byte[] bytes) {
            return HexFormat.of().formatHex(bytes);
        } else if (value instanceof LocalTime time) {
            return DateTimeFormatter.ISO_LOCAL_TIME.format(time);
        } else if (value instanceof LocalDateTime time) {
            return DateTimeFormatter.ISO_LOCAL_DATE_TIME.format(time);
        } else if (value instanceof OffsetDateTime time) {
            return DateTimeFormatter.ISO_OFFSET_DATE_TIME.format(time);
        }
        return value.toString();
    }

    /** The text of a result's value, which is not NULL. */
    public static String read(SqlType type, ResultSet row, int index) throws SQLException {
        return of(
                switch (type.kind()) {
                    case BIT, TINYINT, SMALLINT, INT, BIGINT -> row.getLong(index);
                    case DECIMAL, MONEY, SMALLMONEY -> row.getBigDecimal(index);
                    case REAL -> (double) row.getFloat(index);
                    case FLOAT -> row.getDouble(index);
                    case BINARY, VARBINARY, ROWVERSION -> row.getBytes(index);
                    case DATE -> row.getObject(index, LocalDate.class);
                    case TIME -> row.getObject(index, LocalTime.class);
                    case SMALLDATETIME, DATETIME, DATETIME2 ->
                            row.getObject(index, LocalDateTime.class);
                    case DATETIMEOFFSET ->
                            requireNonNull(FieldReaders.value(row, index, OffsetDateTime.class));
                    default -> row.getString(index);
                });
    }

    /** False if the driver may have replaced bytes that it could not decode. */
    public static boolean isIntact(String text) {
        return text.indexOf('\uFFFD') < 0;
    }

    /** Rescaling a number such as 1E+999999999 would take minutes, and no column holds one. */
    public static BigDecimal bounded(BigDecimal number) {
        if (Math.abs((long) number.scale()) > MAX_NUMBER_LENGTH) {
            throw Unreadable.outOfRange();
        }
        return number;
    }
}
