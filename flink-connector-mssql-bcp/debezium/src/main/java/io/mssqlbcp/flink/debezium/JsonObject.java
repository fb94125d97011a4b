package io.mssqlbcp.flink.debezium;

import com.fasterxml.jackson.core.JsonParser;
import io.mssqlbcp.flink.types.Unreadable;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The members of a JSON object, in their order. */
record JsonObject(List<String> names, List<@Nullable JsonValue> values) {
    static final JsonObject EMPTY = new JsonObject(List.of(), List.of());

    /** Reads the object that the current token opens. */
    static JsonObject read(JsonParser parser) throws IOException {
        List<String> names = new ArrayList<>();
        List<@Nullable JsonValue> values = new ArrayList<>();
        for (String name = parser.nextFieldName(); name != null; name = parser.nextFieldName()) {
            parser.nextToken();
            names.add(name);
            values.add(JsonValue.read(parser));
        }
        return new JsonObject(names, values);
    }

    @Nullable JsonValue find(String name) {
        int at = names.indexOf(name);
        return at < 0 ? null : values.get(at);
    }

    JsonValue get(String name) {
        JsonValue value = find(name);
        if (value == null) {
            throw new Unreadable("has no \"" + name + "\"");
        }
        return value;
    }

    /** Empty if the member is missing or null. */
    String text(String name) {
        JsonValue value = find(name);
        return value == null ? "" : value.text();
    }
}
