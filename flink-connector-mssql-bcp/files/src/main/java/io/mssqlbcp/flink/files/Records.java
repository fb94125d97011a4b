package io.mssqlbcp.flink.files;

import io.mssqlbcp.flink.types.JsonText;
import io.mssqlbcp.flink.types.ValueText;
import java.io.Closeable;
import java.io.IOException;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntPredicate;
import org.apache.flink.table.types.logical.LogicalType;
import org.jspecify.annotations.Nullable;

/**
 * A file's records, one at a time. A value is a {@code String} that may spell anything, a {@link
 * Literal}, or typed: {@code Boolean}, {@code Long}, {@code BigDecimal}, {@code Float}, {@code
 * Double}, {@code byte[]}, {@code LocalDate}, {@code LocalTime}, {@code LocalDateTime} or {@code
 * Instant}.
 */
public interface Records extends Closeable {
    int MAX_FIELDS = 4096;
    int MAX_DEPTH = 100;

    /** Text that is no spelling of NULL: a JSON number, array or object, or bcp's empty value. */
    record Literal(String json) {
        public boolean isNumber() {
            return !json.startsWith("[") && !json.startsWith("{");
        }

        @Override
        public String toString() {
            return json;
        }
    }

    /** The fields' names, empty for a field that has no name and no values. JSON adds to them. */
    List<String> names();

    /** Whether the file has no names for its fields, so that only their order tells. */
    default boolean isNameless() {
        return false;
    }

    /** Before the first record: the other fields may be left unread, and then are null. */
    default void readOnly(IntPredicate fields) {}

    boolean next() throws IOException;

    /** The line on which the record starts or, where there are no lines, its number. */
    long line();

    @Nullable Object value(int field);

    /** Why the record as a whole is bad, or null. */
    @Nullable String flaw();

    /** The field's type, if the file declares one that SQL Server can hold. */
    default @Nullable LogicalType declaredType(int field) {
        return null;
    }

    /** Whether numbers are written as text, as all other values are. */
    default boolean isAllText() {
        return false;
    }

    /** The decimal mark to assume where no value shows it, or 0 if neither is likelier. */
    default char usualDecimalMark() {
        return '.';
    }

    /** The record, for the table of rejected rows. */
    default String json() {
        Map<String, String> fields = new LinkedHashMap<>();
        for (int i = 0; i < names().size(); i++) {
            Object value = value(i);
            if (value != null) {
                fields.put(names().get(i), text(value));
            }
        }
        return JsonText.object(fields);
    }

    /** Any value as text that loses nothing. */
    static String text(Object value) {
        return value instanceof byte[] bytes
                ? "0x" + HexFormat.of().withUpperCase().formatHex(bytes)
                : ValueText.of(value);
    }

    /** The name for a field that has none. */
    static String unnamed(int field) {
        return "column_" + (field + 1);
    }

    /** Short and escaped, so that it cannot pass for a line of the log. */
    static String shown(Object value) {
        return JsonText.quoted(JsonText.abbreviated(text(value), 100));
    }
}
