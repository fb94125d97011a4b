package io.mssqlbcp.flink.debezium;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import io.mssqlbcp.flink.types.JsonText;
import io.mssqlbcp.flink.types.JsonValue;
import java.io.IOException;
import java.util.Arrays;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Splits off the schema that Kafka's converter repeats in each message. It is most of the text, so
 * one that was seen before is known by its bytes, and not parsed again.
 */
final class Schemas {
    private static final int MAX_BYTES = 32 << 20;

    /** By the start of a message, up to the comma after its schema. None starts another. */
    private final NavigableMap<byte[], JsonValue> known = new TreeMap<>(Arrays::compare);

    private long knownBytes;

    /** A message's schema, and the JSON to read its payload from. */
    @SuppressWarnings("ArrayRecordComponent") // Never compared.
    record Split(@Nullable JsonValue schema, byte[] json) {}

    Split split(byte[] json) throws IOException {

        Map.Entry<byte[], JsonValue> floor = known.floorEntry(json);
        if (floor != null && Arrays.mismatch(floor.getKey(), json) == floor.getKey().length) {
            byte[] rest = Arrays.copyOfRange(json, floor.getKey().length - 1, json.length);
            rest[0] = '{';
            return new Split(floor.getValue(), rest);
        }
        try (JsonParser parser = JsonText.FACTORY.createParser(json)) {
            String first =
                    parser.nextToken() == JsonToken.START_OBJECT ? parser.nextFieldName() : null;
            if ("payload".equals(first)) {
                parser.nextToken();
                parser.skipChildren();
                return new Split(schemaAt(parser.nextFieldName(), parser), json);
            }
            JsonValue schema = schemaAt(first, parser);
            if (schema != null) {
                remember(json, (int) parser.currentLocation().getByteOffset(), schema);
            }
            return new Split(schema, json);
        }
    }

    private static @Nullable JsonValue schemaAt(@Nullable String member, JsonParser parser)
            throws IOException {
        return "schema".equals(member) && parser.nextToken() == JsonToken.START_OBJECT
                ? JsonValue.read(parser)
                : null;
    }

    private void remember(byte[] json, int end, JsonValue schema) {
        if (end <= 0 || end == json.length || json[end] != ',') {
            return;
        }
        knownBytes += 2L * end;
        if (knownBytes > MAX_BYTES) {
            known.clear();
            knownBytes = 2L * end;
        }
        known.put(Arrays.copyOf(json, end + 1), schema);
    }
}
