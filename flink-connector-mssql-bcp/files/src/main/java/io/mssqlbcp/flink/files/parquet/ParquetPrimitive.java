package io.mssqlbcp.flink.files.parquet;

import io.mssqlbcp.flink.files.BadFileException;
import io.mssqlbcp.flink.files.Records;
import java.io.UncheckedIOException;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.CharsetDecoder;
import java.nio.charset.StandardCharsets;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.ZoneOffset;
import java.time.temporal.ChronoUnit;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import org.apache.flink.table.api.DataTypes;
import org.apache.flink.table.types.DataType;
import org.apache.flink.table.types.logical.DecimalType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.parquet.example.data.simple.NanoTime;
import org.apache.parquet.io.api.Binary;
import org.apache.parquet.io.api.PrimitiveConverter;
import org.apache.parquet.schema.LogicalTypeAnnotation;
import org.apache.parquet.schema.LogicalTypeAnnotation.BsonLogicalTypeAnnotation;
import org.apache.parquet.schema.LogicalTypeAnnotation.DateLogicalTypeAnnotation;
import org.apache.parquet.schema.LogicalTypeAnnotation.DecimalLogicalTypeAnnotation;
import org.apache.parquet.schema.LogicalTypeAnnotation.EnumLogicalTypeAnnotation;
import org.apache.parquet.schema.LogicalTypeAnnotation.Float16LogicalTypeAnnotation;
import org.apache.parquet.schema.LogicalTypeAnnotation.IntLogicalTypeAnnotation;
import org.apache.parquet.schema.LogicalTypeAnnotation.JsonLogicalTypeAnnotation;
import org.apache.parquet.schema.LogicalTypeAnnotation.StringLogicalTypeAnnotation;
import org.apache.parquet.schema.LogicalTypeAnnotation.TimeLogicalTypeAnnotation;
import org.apache.parquet.schema.LogicalTypeAnnotation.TimestampLogicalTypeAnnotation;
import org.apache.parquet.schema.LogicalTypeAnnotation.UUIDLogicalTypeAnnotation;
import org.apache.parquet.schema.LogicalTypeAnnotation.UnknownLogicalTypeAnnotation;
import org.apache.parquet.schema.PrimitiveType;
import org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName;
import org.apache.parquet.schema.Type;
import org.jspecify.annotations.Nullable;

/**
 * How a primitive Parquet field is read.
 *
 * @param type null where SQL Server has none for all of its values, so that the values decide
 * @param decode from the stored {@code Boolean}, {@code Long}, {@code Float}, {@code Double} or
 *     {@code Binary}
 */
public record ParquetPrimitive(@Nullable DataType type, UnaryOperator<Object> decode) {
    /** The Julian day of 1970-01-01, from which INT96 counts. */
    public static final int EPOCH_JULIAN_DAY = 2_440_588;

    static ParquetPrimitive of(PrimitiveType field) {
        LogicalTypeAnnotation logical = field.getLogicalTypeAnnotation();
        if (logical == null
                || logical instanceof UnknownLogicalTypeAnnotation
                || logical instanceof BsonLogicalTypeAnnotation) {
            return physical(field.getPrimitiveTypeName());
        } else if (logical instanceof IntLogicalTypeAnnotation integer) {
            return integer.isSigned() || integer.getBitWidth() < Integer.SIZE
                    ? physical(field.getPrimitiveTypeName())
                    : integer.getBitWidth() == Integer.SIZE
                            ? new ParquetPrimitive(
                                    DataTypes.BIGINT(), raw -> (long) raw & 0xFFFF_FFFFL)
                            : new ParquetPrimitive(
                                    DataTypes.DECIMAL(20, 0),
                                    raw -> new BigDecimal(Long.toUnsignedString((long) raw)));
        } else if (logical instanceof DecimalLogicalTypeAnnotation decimal) {
            int scale = decimal.getScale();
            return new ParquetPrimitive(
                    decimal.getPrecision() > DecimalType.MAX_PRECISION
                            ? null
                            : DataTypes.DECIMAL(decimal.getPrecision(), scale),
                    raw ->
                            raw instanceof Binary bytes
                                    ? new BigDecimal(new BigInteger(bytes.getBytesUnsafe()), scale)
                                    : BigDecimal.valueOf((long) raw, scale));
        } else if (logical instanceof DateLogicalTypeAnnotation) {
            return new ParquetPrimitive(DataTypes.DATE(), raw -> LocalDate.ofEpochDay((long) raw));
        } else if (logical instanceof TimeLogicalTypeAnnotation time) {
            ChronoUnit unit = ChronoUnit.valueOf(time.getUnit().name());
            return new ParquetPrimitive(
                    unit == ChronoUnit.NANOS ? null : DataTypes.TIME(digits(unit)),
                    raw -> LocalTime.ofNanoOfDay((long) raw * unit.getDuration().toNanos()));
        } else if (logical instanceof TimestampLogicalTypeAnnotation timestamp) {
            ChronoUnit unit = ChronoUnit.valueOf(timestamp.getUnit().name());
            boolean instant = timestamp.isAdjustedToUTC();
            return new ParquetPrimitive(
                    unit == ChronoUnit.NANOS
                            ? null
                            : instant
                                    ? DataTypes.TIMESTAMP_LTZ(digits(unit))
                                    : DataTypes.TIMESTAMP(digits(unit)),
                    raw -> {
                        Instant time = Instant.EPOCH.plus((long) raw, unit);
                        return instant
                                ? time
                                : LocalDateTime.ofEpochSecond(
                                        time.getEpochSecond(), time.getNano(), ZoneOffset.UTC);
                    });
        } else if (logical instanceof UUIDLogicalTypeAnnotation) {
            return new ParquetPrimitive(
                    DataTypes.VARCHAR(36), raw -> field.stringifier().stringify((Binary) raw));
        } else if (logical instanceof StringLogicalTypeAnnotation
                || logical instanceof EnumLogicalTypeAnnotation
                || logical instanceof JsonLogicalTypeAnnotation) {
            CharsetDecoder utf8 = StandardCharsets.UTF_8.newDecoder();
            return new ParquetPrimitive(
                    DataTypes.STRING(),
                    raw -> {
                        try {
                            return utf8.decode(((Binary) raw).toByteBuffer()).toString();
                        } catch (CharacterCodingException e) {
                            throw unreadable(
                                    field,
                                    "has bytes that are not UTF-8, the only encoding of Parquet's"
                                            + " text");
                        }
                    });
        } else if (logical instanceof Float16LogicalTypeAnnotation) {
            return new ParquetPrimitive(
                    DataTypes.FLOAT(), raw -> half(((Binary) raw).get2BytesLittleEndian()));
        }
        return new ParquetPrimitive(
                null,
                raw -> {
                    throw unreadable(field, "is " + logical + ", which is not supported");
                });
    }

    static UncheckedIOException unreadable(Type field, String reason) {
        return new UncheckedIOException(
                new BadFileException(
                        "field "
                                + Records.shown(field.getName())
                                + " "
                                + reason
                                + ". Pass columns to leave it out"));
    }

    /** Java has this only from version 20. */
    private static float half(short bits) {
        int exponent = (bits >> 10) & 0x1F;
        int fraction = bits & 0x3FF;
        float magnitude =
                exponent == 0x1F
                        ? (fraction == 0 ? Float.POSITIVE_INFINITY : Float.NaN)
                        : exponent == 0
                                ? Math.scalb((float) fraction, -24)
                                : Math.scalb((float) (fraction | 0x400), exponent - 25);
        return bits < 0 ? -magnitude : magnitude;
    }

    private static int digits(ChronoUnit unit) {
        return unit == ChronoUnit.MILLIS ? 3 : 6;
    }

    private static ParquetPrimitive physical(PrimitiveTypeName name) {
        return switch (name) {
            case BOOLEAN -> new ParquetPrimitive(DataTypes.BOOLEAN(), raw -> raw);
            case INT32 -> new ParquetPrimitive(DataTypes.INT(), raw -> raw);
            case INT64 -> new ParquetPrimitive(DataTypes.BIGINT(), raw -> raw);
            case FLOAT -> new ParquetPrimitive(DataTypes.FLOAT(), raw -> raw);
            case DOUBLE -> new ParquetPrimitive(DataTypes.DOUBLE(), raw -> raw);
            case BINARY, FIXED_LEN_BYTE_ARRAY ->
                    new ParquetPrimitive(DataTypes.BYTES(), raw -> ((Binary) raw).getBytes());
            case INT96 ->
                    new ParquetPrimitive(
                            null,
                            raw -> {
                                NanoTime time = NanoTime.fromBinary((Binary) raw);
                                long day = (long) time.getJulianDay() - EPOCH_JULIAN_DAY;
                                return LocalDate.ofEpochDay(day)
                                        .atStartOfDay()
                                        .plusNanos(time.getTimeOfDayNanos());
                            });
        };
    }

    @Nullable LogicalType declared() {
        return type == null ? null : type.getLogicalType();
    }

    PrimitiveConverter converter(Consumer<Object> taker) {
        return new PrimitiveConverter() {
            @Override
            public void addBoolean(boolean value) {
                taker.accept(value);
            }

            @Override
            public void addInt(int value) {
                addLong(value);
            }

            @Override
            public void addLong(long value) {
                taker.accept(decode.apply(value));
            }

            @Override
            public void addFloat(float value) {
                taker.accept(value);
            }

            @Override
            public void addDouble(double value) {
                taker.accept(value);
            }

            @Override
            public void addBinary(Binary value) {
                taker.accept(decode.apply(value));
            }
        };
    }
}
