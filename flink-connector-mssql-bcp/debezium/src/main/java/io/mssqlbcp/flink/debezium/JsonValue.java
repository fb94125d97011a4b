package io.mssqlbcp.flink.debezium;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import io.mssqlbcp.flink.types.JsonText;
import io.mssqlbcp.flink.types.Unreadable;
import java.io.IOException;
import java.io.Serializable;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.table.data.StringData;
import org.apache.flink.util.function.FunctionWithException;
import org.jspecify.annotations.Nullable;

/**
 * A JSON value other than null, kept as text, since its meaning comes later in the message.
 *
 * @param text a string's content if {@code quoted}, and else the JSON itself
 */
record JsonValue(boolean quoted, String text) implements Serializable {
    private static final int SHOWN_LENGTH = 100;

    static JsonValue string(String text) {
        return new JsonValue(true, text);
    }

    /** Reads the value that starts at the current token. */
    static @Nullable JsonValue read(JsonParser parser) throws IOException {
        return switch (parser.currentToken()) {
            case VALUE_NULL -> null;
            case VALUE_STRING -> string(parser.getText());
            case START_OBJECT, START_ARRAY -> new JsonValue(false, JsonText.copy(parser));
            default -> new JsonValue(false, parser.getText());
        };
    }

    static JsonValue unpack(StringData packed) {
        String text = packed.toString();
        return text.charAt(0) == '"' ? string(text.substring(1)) : new JsonValue(false, text);
    }

    /** One string, for a row whose types are not known yet. */
    StringData pack() {
        return StringData.fromString(quoted ? '"' + text : text);
    }

    boolean isObject() {
        return !quoted && text.charAt(0) == '{';
    }

    boolean isArray() {
        return !quoted && text.charAt(0) == '[';
    }

    JsonObject object() {
        if (!isObject()) {
            throw new Unreadable("is not a JSON object");
        }
        return parse(JsonObject::read);
    }

    List<@Nullable JsonValue> array() {
        if (!isArray()) {
            throw new Unreadable("is not a JSON array");
        }
        return parse(
                parser -> {
                    List<@Nullable JsonValue> elements = new ArrayList<>();
                    while (parser.nextToken() != JsonToken.END_ARRAY) {
                        elements.add(read(parser));
                    }
                    return elements;
                });
    }

    private <T> T parse(FunctionWithException<JsonParser, T, IOException> reader) {
        try (JsonParser parser = JsonText.FACTORY.createParser(text)) {
            parser.nextToken();
            return reader.apply(parser);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Short and escaped, so that it cannot pass for a line of the log. */
    @Override
    public String toString() {
        String shown = JsonText.abbreviated(text, SHOWN_LENGTH);
        return quoted ? JsonText.quoted(shown) : shown;
    }
}
