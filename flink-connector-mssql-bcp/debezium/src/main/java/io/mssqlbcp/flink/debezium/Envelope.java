package io.mssqlbcp.flink.debezium;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import io.mssqlbcp.flink.types.JsonObject;
import io.mssqlbcp.flink.types.Unreadable;
import java.io.IOException;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The parts of a message's value that matter here, read in one pass. */
final class Envelope {

    /** Where and when the change was made. */
    private JsonObject source = JsonObject.EMPTY;

    private String op = "";

    @Nullable JsonObject before;
    @Nullable JsonObject after;

    // These say when Debezium has made the message, and are 0 if it does not.
    long sentMillis;
    long sentMicros;

    /** Whether it has a member that marks a heartbeat, DDL or a transaction. */
    private boolean likeNotice;

    /** Whether it has a member that none of those have. */
    private boolean hasOther;

    private boolean blank = true;

    /** Whether it has a member besides those of Kafka's wrapper. */
    private boolean hasMember;

    /** Whether it is JSON's null, as older converters write a tombstone. */
    private boolean tombstone;

    /** Reads the object or null at the current token, with or without Kafka's wrapper. */
    void read(JsonParser parser) throws IOException {
        blank = false;
        if (!isObject(parser, "its value")) {
            tombstone = true;
            return;
        }
        while (parser.nextToken() == JsonToken.FIELD_NAME) {
            String name = parser.currentName();
            parser.nextToken();
            switch (name) {
                case "schema" -> parser.skipChildren();
                case "payload" -> read(parser);
                default -> readMember(name, parser);
            }
        }
    }

    private void readMember(String name, JsonParser parser) throws IOException {
        hasMember = true;
        switch (name) {
            case "op" -> op = parser.getValueAsString("");
            case "source" ->
                    source = parser.isExpectedStartObjectToken() ? JsonObject.read(parser) : source;
            case "after" -> after = isObject(parser, "\"after\"") ? JsonObject.read(parser) : null;
            case "before" ->
                    before = isObject(parser, "\"before\"") ? JsonObject.read(parser) : null;
            case "ddl", "event_count" -> likeNotice = true;
            case "ts_ms" -> {
                likeNotice = true;
                sentMillis = parser.getValueAsLong();
            }
            case "ts_us" -> sentMicros = parser.getValueAsLong();
            case "ts_ns",
                    "id",
                    "status",
                    "data_collections",
                    "databaseName",
                    "schemaName",
                    "tableChanges" -> {}
            default -> hasOther = true;
        }
        parser.skipChildren();
    }

    String op() {
        return op;
    }

    LogPlace place() {
        return new LogPlace(source);
    }

    /** Its table's name; empty if it has none. The topic prefix tells two servers apart. */
    List<String> table() {
        // MySQL's database is its schema too.
        String schema = source.text("schema").isEmpty() ? "db" : "schema";
        return source.text("table").isEmpty()
                ? List.of()
                : Stream.of("name", "db", schema, "table")
                        .map(source::text)
                        .filter(part -> !part.isEmpty())
                        .toList();
    }

    static boolean isObject(JsonParser parser, String what) {
        JsonToken token = parser.currentToken();
        if (token != JsonToken.START_OBJECT && token != JsonToken.VALUE_NULL) {
            throw new Unreadable(what + " is not a JSON object");
        }
        return token == JsonToken.START_OBJECT;
    }

    /** Whether there was no JSON at all. */
    boolean isBlank() {
        return blank;
    }

    /** Whether it is a tombstone, or tells of something other than a table's rows. */
    boolean isNotice() {
        return (tombstone && !hasMember)
                || op().equals("m")
                || (likeNotice && !hasOther && op().isEmpty() && after == null && before == null);
    }
}
