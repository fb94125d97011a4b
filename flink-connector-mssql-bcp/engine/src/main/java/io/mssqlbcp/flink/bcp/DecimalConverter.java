package io.mssqlbcp.flink.bcp;

import io.mssqlbcp.flink.internals.BinaryRows;
import io.mssqlbcp.flink.types.Dialect;
import io.mssqlbcp.flink.types.SqlType;
import io.mssqlbcp.flink.types.Unreadable;
import io.mssqlbcp.flink.types.ValueText;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.RoundingMode;
import java.util.function.Supplier;
import org.apache.flink.table.data.DecimalData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.DecimalType;
import org.apache.flink.table.types.logical.LogicalType;

/** Conversions to {@code decimal} and the money types, which round halves away from zero. */
final class DecimalConverter implements Converter {
    private static final int LONG_DIGITS = 18;

    private final LogicalType source;
    private final SqlType.Kind kind;
    private final int precision;
    private final int scale;
    private final int sourcePrecision;

    /** Whether the source is a decimal whose digits need no shifting. */
    private final boolean sameScale;

    /** The words of the least magnitude that is too large for the column's digits. */
    private final long limitLow;

    private final long limitHigh;

    private final Supplier<Unreadable> pastLimit;

    DecimalConverter(LogicalType source, SqlType target) {
        this(source, target, BigInteger.TEN.pow(target.size()), Unreadable::outOfRange);
    }

    private DecimalConverter(
            LogicalType source, SqlType target, BigInteger limit, Supplier<Unreadable> pastLimit) {
        this.source = source;
        this.kind = target.kind();
        this.precision = target.size();
        this.scale = target.scale();
        this.sameScale = source instanceof DecimalType decimal && decimal.getScale() == scale;
        this.sourcePrecision = sameScale ? ((DecimalType) source).getPrecision() : 0;
        this.pastLimit = pastLimit;
        this.limitLow = limit.longValue();
        this.limitHigh = limit.shiftRight(Long.SIZE).longValue();
    }

    /** Refuses the values that have more digits than the server reads rightly. */
    static DecimalConverter forServer(Dialect dialect, LogicalType source, SqlType target) {
        int digits = dialect.decimalDigits();
        return target.size() <= digits
                ? new DecimalConverter(source, target)
                : new DecimalConverter(
                        source,
                        target,
                        target.scale() > digits ? BigInteger.ZERO : BigInteger.TEN.pow(digits),
                        () ->
                                new Unreadable(
                                        "needs %s digits or more at that scale, and %s may store such a value as another number"
                                                .formatted(digits + 1, dialect)));
    }

    @Override
    public int copy(RowData input, int field, ColumnBuffer column, int row) {
        if (!sameScale) {
            return put(NumberConverters.exact(input, field, source), column, row);
        }
        byte[] in = BinaryRows.array(input);
        if (in != null) {
            return DecimalData.isCompact(sourcePrecision)
                    ? put(input.getLong(field), column, row)
                    : put(
                            in,
                            BinaryRows.start(input, field),
                            BinaryRows.length(input, field),
                            column,
                            row);
        }
        DecimalData value = input.getDecimal(field, sourcePrecision, scale);
        // A generic row's value may have been built with a scale other than its type's.
        if (value.isCompact() && value.scale() == scale) {
            return put(value.toUnscaledLong(), column, row);
        }
        return put(ValueText.bounded(value.toBigDecimal()), column, row);
    }

    /** Takes up to sixteen bytes of two's complement, the highest first. */
    private int put(byte[] in, int from, int length, ColumnBuffer column, int row) {
        long low = in[from];
        long high = low >> 63;
        for (int i = from + 1; i < from + length; i++) {
            high = high << 8 | low >>> 56;
            low = low << 8 | (in[i] & 0xFF);
        }
        return put(low, high, column, row);
    }

    private int put(BigDecimal exact, ColumnBuffer column, int row) {
        BigDecimal value = exact.setScale(scale, RoundingMode.HALF_UP);
        int digits = value.precision();
        if (digits <= LONG_DIGITS) {
            return put(value.scaleByPowerOfTen(scale).longValue(), column, row);
        }
        if (digits > precision) {
            throw Unreadable.outOfRange();
        }
        BigInteger unscaled = value.unscaledValue();
        return unscaled.bitLength() < Long.SIZE
                ? put(unscaled.longValue(), column, row)
                : put(
                        unscaled.longValue(),
                        unscaled.shiftRight(Long.SIZE).longValue(),
                        column,
                        row);
    }

    private int put(long unscaled, ColumnBuffer column, int row) {
        return put(unscaled, unscaled >> 63, column, row);
    }

    /** Takes the unscaled value as two words of two's complement. */
    private int put(long low, long high, ColumnBuffer column, int row) {
        if (kind != SqlType.Kind.DECIMAL) {
            return putMoney(low, high, column, row);
        }
        long sign = high >> 63;
        long lowMagnitude = (low ^ sign) - sign;
        long highMagnitude = (high ^ sign) - (low == 0 ? sign : 0);
        if (highMagnitude == limitHigh
                ? Long.compareUnsigned(lowMagnitude, limitLow) >= 0
                : Long.compareUnsigned(highMagnitude, limitHigh) > 0) {
            throw pastLimit.get();
        }
        return column.putDecimal(row, sign != 0, lowMagnitude, highMagnitude);
    }

    private int putMoney(long low, long high, ColumnBuffer column, int row) {
        if (high != low >> 63) {
            throw Unreadable.outOfRange();
        }
        // A money value has its high half first.
        return column.put(
                row,
                kind == SqlType.Kind.MONEY
                        ? Long.rotateLeft(low, 32)
                        : NumberConverters.within(low, Integer.MIN_VALUE, Integer.MAX_VALUE));
    }
}
