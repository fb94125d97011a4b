package io.mssqlbcp.flink.debezium;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import io.mssqlbcp.flink.types.JsonObject;
import io.mssqlbcp.flink.types.Unreadable;
import java.io.IOException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The parts of a message's value that matter here, read in one pass. */
final class Envelope {

    private static final List<String> OF_SOURCE =
            List.of("connector", "name", "db", "schema", "table");

    /** The members of its source that matter. */
    private final String[] source = {"", "", "", "", ""};

    private String op = "";

    @Nullable JsonObject before;
    @Nullable JsonObject after;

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
            case "source" -> readSource(parser);
            case "after" -> after = isObject(parser, "\"after\"") ? JsonObject.read(parser) : null;
            case "before" ->
                    before = isObject(parser, "\"before\"") ? JsonObject.read(parser) : null;
            case "ts_ms", "ddl", "event_count" -> likeNotice = true;
            case "ts_us",
                    "ts_ns",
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

    private void readSource(JsonParser parser) throws IOException {
        if (parser.currentToken() != JsonToken.START_OBJECT) {
            return;
        }

        for (String name = parser.nextFieldName(); name != null; name = parser.nextFieldName()) {
            parser.nextToken();
            int text = OF_SOURCE.indexOf(name);
            if (text >= 0) {
                source[text] = parser.getValueAsString("");
            }
            parser.skipChildren();
        }
    }

    String op() {
        return op;
    }

    String connector() {
        return source[0];
    }

    Origin origin() {
        return new Origin(source[1], source[2], source[3], source[4]);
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
