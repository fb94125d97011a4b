package io.mssqlbcp.flink.debezium;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.mssqlbcp.flink.MssqlDebeziumOptions;
import io.mssqlbcp.flink.options.Options;
import io.mssqlbcp.flink.types.JsonText;
import io.mssqlbcp.flink.types.JsonValue;
import io.mssqlbcp.flink.types.Unreadable;
import java.io.Serializable;
import java.math.BigDecimal;
import java.util.Arrays;
import java.util.Base64;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.IntStream;
import org.apache.flink.annotation.Experimental;
import org.apache.flink.table.types.logical.LogicalType;
import org.jspecify.annotations.Nullable;

/** The forms, one for each kind of column, that stand for a large value that was not sent. */
@Experimental
public final class Placeholders implements Serializable {
    private static final long serialVersionUID = 1L;
    private static final String HEX = "hex:";

    /** More than a byte takes as an element of any array of numbers. */
    private static final int MAX_NUMBER_LENGTH = 100;

    private final byte[] bytes;

    private final HashSet<JsonValue> forms = new HashSet<>();

    /** The placeholders that a sink with these options expects, as SQL spells them. */
    public static Placeholders of(Map<String, String> options) {
        return new Placeholders(new Options(options));
    }

    Placeholders(Options options) {
        options.require(
                MssqlDebeziumOptions.PLACEHOLDER,
                text -> text.matches("hex:(\\p{XDigit}{2})+|(?!hex:).+"),
                "text, or hex: and pairs of hexadecimal digits");
        String setting = options.get(MssqlDebeziumOptions.PLACEHOLDER);
        this.bytes =
                setting.startsWith(HEX)
                        ? HexFormat.of().parseHex(setting.substring(HEX.length()))
                        : setting.getBytes(UTF_8);
        String text = text();
        String base64 = Base64.getEncoder().encodeToString(bytes);
        String hstore = JsonText.object(Map.of(text, text));
        for (String string :
                List.of(
                        text,
                        hstore,
                        base64,
                        Base64.getUrlEncoder().encodeToString(bytes),
                        HexFormat.of().formatHex(bytes))) {
            forms.add(JsonValue.string(string));
        }
        forms.add(new JsonValue(false, hstore));
        for (String elements :
                List.of(
                        JsonText.quoted(text),
                        JsonText.quoted(base64),
                        JsonText.quoted(UUID.nameUUIDFromBytes(bytes).toString()))) {
            forms.add(new JsonValue(false, "[" + elements + "]"));
        }
    }

    /** The one for a string. */
    String text() {
        return new String(bytes, UTF_8);
    }

    boolean contains(JsonValue value) {
        return forms.contains(value) || hasEachByte(value);
    }

    /** Whether one of Flink's internal values, of this type, stands for one that was not sent. */
    public boolean contains(Object value, LogicalType type) {
        return switch (type.getTypeRoot()) {
            case CHAR, VARCHAR -> contains(JsonValue.string(value.toString()));
            case BINARY, VARBINARY -> Arrays.equals(bytes, (byte[]) value);
            case ARRAY, MAP -> contains(new JsonValue(false, JsonText.json(value, type)));
            default -> false;
        };
    }

    /** In an array of numbers, each of the placeholder's bytes is an element. */
    private boolean hasEachByte(JsonValue value) {
        String text = value.text();
        if (!value.isArray()
                || text.length() > (long) MAX_NUMBER_LENGTH * bytes.length
                || text.chars().filter(each -> each == ',').count() < bytes.length - 1) {
            return false;
        }
        List<@Nullable JsonValue> elements = value.array();
        return elements.size() == bytes.length
                && IntStream.range(0, bytes.length).allMatch(i -> is(elements.get(i), bytes[i]));
    }

    private static boolean is(@Nullable JsonValue element, byte expected) {
        if (element == null) {
            return false;
        }
        try {
            BigDecimal number = Numbers.precise(element, 0).stripTrailingZeros();
            BigDecimal wanted = BigDecimal.valueOf(expected).stripTrailingZeros();
            // Base64 has the digits, but not the scale.
            return number.unscaledValue().equals(wanted.unscaledValue())
                    && (element.quoted() || number.scale() == wanted.scale());
        } catch (Unreadable noNumber) {
            return false;
        }
    }
}
