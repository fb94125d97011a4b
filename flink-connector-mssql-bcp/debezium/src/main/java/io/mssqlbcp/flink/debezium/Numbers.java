package io.mssqlbcp.flink.debezium;

import io.mssqlbcp.flink.types.JsonObject;
import io.mssqlbcp.flink.types.JsonValue;
import io.mssqlbcp.flink.types.Unreadable;
import io.mssqlbcp.flink.types.ValueText;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.Base64;

/** Numbers as Debezium and Kafka's converter write them. */
final class Numbers {

    private Numbers() {}

    static long whole(JsonValue value) {
        try {
            return Long.parseLong(value.text());
        } catch (NumberFormatException e) {
            return whole(written(value));
        }
    }

    static long whole(BigDecimal number) {
        try {
            return number.longValueExact();
        } catch (ArithmeticException e) {
            throw new Unreadable("is not a whole number of at most 64 bits");
        }
    }

    static int wholeInt(JsonValue value) {
        long number = whole(value);
        if (number != (int) number) {
            throw Unreadable.outOfRange();
        }
        return (int) number;
    }

    /** A number in digits, in quotes or not. */
    static BigDecimal written(JsonValue value) {
        try {
            return ValueText.bounded(new BigDecimal(shortText(value)));
        } catch (NumberFormatException e) {
            throw new Unreadable("is not a finite number");
        }
    }

    /** A string is the digits in Base64, and an object has those and their scale. */
    static BigDecimal precise(JsonValue value, int scale) {
        if (value.isObject()) {
            JsonObject parts = value.object();
            return unscaled(parts.get("value"), wholeInt(parts.get("scale")));
        }
        return value.quoted() ? unscaled(value, scale) : written(value);
    }

    private static BigDecimal unscaled(JsonValue value, int scale) {
        // Kafka pads it. Java would also take text such as "n/a".
        if (value.text().length() % 4 != 0) {
            throw notBase64();
        }
        try {
            return ValueText.bounded(
                    new BigDecimal(
                            new BigInteger(Base64.getDecoder().decode(shortText(value))), scale));
        } catch (IllegalArgumentException e) {
            throw notBase64();
        }
    }

    private static Unreadable notBase64() {
        return new Unreadable("is not a number in Base64");
    }

    private static String shortText(JsonValue value) {
        if (value.text().length() > ValueText.MAX_NUMBER_LENGTH) {
            throw Unreadable.outOfRange();
        }
        return value.text();
    }
}
