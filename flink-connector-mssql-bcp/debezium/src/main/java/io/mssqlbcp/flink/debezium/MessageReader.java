package io.mssqlbcp.flink.debezium;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.core.JsonParser;
import io.mssqlbcp.flink.ChangeRecord;
import io.mssqlbcp.flink.MssqlDebeziumOptions;
import io.mssqlbcp.flink.options.Options;
import io.mssqlbcp.flink.types.JsonObject;
import io.mssqlbcp.flink.types.JsonText;
import io.mssqlbcp.flink.types.JsonValue;
import io.mssqlbcp.flink.types.Unreadable;
import java.io.IOException;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.functions.RichFlatMapFunction;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.DecimalType;
import org.apache.flink.util.Collector;
import org.apache.flink.util.function.ThrowingConsumer;
import org.jspecify.annotations.Nullable;

/** Turns rows of a message's key and value, as Kafka has them, into changes to tables. */
public final class MessageReader extends RichFlatMapFunction<RowData, ChangeRecord> {
    private static final long serialVersionUID = 1L;

    /** Kafka's own default is one. */
    private static final int MAX_MEBIBYTES = 32;

    /** How much of a message past the limit is kept as a bad row. */
    private static final int KEPT_BYTES = 10_000;

    /** Bounds the memory that old versions of tables take. */
    private static final int MAX_TABLE_READERS = 5_000;

    /** All that a {@link TableReader} depends on. A schema decides the fields. */
    private record Version(
            List<String> table,
            @Nullable JsonValue schema,
            List<String> fields,
            List<String> key) {}

    private final Options options;
    private final Placeholders placeholders;

    private transient Schemas schemas;

    private transient Map<Version, TableReader> readers;

    @SuppressWarnings("NullAway.Init") // Set in open().
    public MessageReader(Options options) {
        options.require(
                MssqlDebeziumOptions.VARIABLE_SCALE,
                scale -> scale >= 0 && scale <= DecimalType.MAX_PRECISION,
                "from 0 to 38");
        this.options = options;
        this.placeholders = new Placeholders(options);
    }

    /** Null if truncates are to be applied. Skipping one would leave a whole table wrong. */
    public @Nullable String truncateRefusal() {
        return options.get(MssqlDebeziumOptions.TRUST_ORDER)
                ? null
                : "it was truncated, and Debezium sends that in order only on a topic with one"
                      + " partition. If its topic has one, set 'debezium.trust-order' = 'true'. If"
                      + " not, the truncate could remove newer rows or leave older ones: put the"
                      + " table in 'sync.exclude-tables', and load it anew.";
    }

    @Override
    public void open(OpenContext context) {
        schemas = new Schemas();

        readers = new HashMap<>();
    }

    @Override
    public void flatMap(RowData row, Collector<ChangeRecord> out) {
        // A tombstone follows a delete, and names no table.
        if (!row.isNullAt(1)) {
            read(
                            row.isNullAt(0) ? new byte[0] : row.getString(0).toBytes(),
                            row.getString(1).toBytes())
                    .forEach(out::collect);
        }
    }

    private List<ChangeRecord> read(byte[] key, byte[] value) {
        if ((long) key.length + value.length > MAX_MEBIBYTES << 20) {
            return bad(
                    List.of(),
                    start(key),
                    start(value),
                    "it is larger than the limit of "
                            + MAX_MEBIBYTES
                            + " MiB. Leave its largest column out, with Debezium's"
                            + " column.exclude.list");
        }
        Envelope message = new Envelope();
        try {
            Schemas.Split split = parse("its value", value, message::read);
            if (message.isBlank()) {
                throw new Unreadable("its value is empty, while a tombstone's is NULL");
            }

            return message.isNotice() ? List.of() : changes(message, split, key);
        } catch (Unreadable e) {
            return bad(message.table(), key, value, requireNonNull(e.getMessage()));
        }
    }

    private Schemas.Split parse(
            String what, byte[] json, ThrowingConsumer<JsonParser, IOException> reader) {
        try {
            Schemas.Split split = schemas.split(json);
            try (JsonParser parser = JsonText.FACTORY.createParser(split.json())) {
                if (parser.nextToken() != null) {
                    reader.accept(parser);
                }
                if (parser.nextToken() != null) {
                    throw new Unreadable(what + " has more than one JSON value");
                }
            }
            return split;
        } catch (IOException e) {
            throw new Unreadable(
                    what
                            + " is not JSON ("
                            + JsonValue.string(JsonText.cause(e))
                            + "). Debezium's key.converter and value.converter must be Kafka's"
                            + " JsonConverter");
        }
    }

    private List<ChangeRecord> changes(Envelope message, Schemas.Split split, byte[] keyJson) {
        List<String> table = message.table();
        if (message.op().isEmpty() || table.isEmpty()) {
            throw new Unreadable(
                    "it has no \"op\", or no \"source\" with a \"table\". Send Debezium's whole"
                            + " events, without a transform such as ExtractNewRecordState");
        } else if (message.op().equals("t")) {
            return List.of(ChangeRecord.truncate(table));
        }
        JsonObject keyValues = key(keyJson);
        List<String> key = keyValues.names();
        Function<JsonObject, TableReader> reader =
                row ->
                        reader(
                                new Version(
                                        table,
                                        split.schema(),
                                        split.schema() == null ? row.names() : List.of(),
                                        key));
        boolean keyed = !key.isEmpty();
        if (!keyed
                && (message.op().equals("u") || message.op().equals("d"))
                && !options.get(MssqlDebeziumOptions.TRUST_ORDER)) {
            throw new Unreadable(
                    "it changes a row but has no key, so it is in order only on a topic with one"
                        + " partition. Give it a key with Debezium's message.key.columns or, if its"
                        + " topic has one, set 'debezium.trust-order' = 'true'");
        }
        return switch (message.op()) {
            case "r", "c" -> List.of(reader.apply(after(message)).insert(after(message)));
            case "u" -> {
                boolean partial =
                        message.before == null && message.connector().equals("postgresql");
                ChangeRecord update = reader.apply(after(message)).update(after(message), partial);
                if (keyed || message.before == null || !update.unchanged().isEmpty()) {
                    yield List.of(update);
                }
                // The target's key, which the source does not know, may have changed.
                JsonObject before = before(message);
                yield List.of(reader.apply(before).delete(before), update);
            }
            case "d" -> {
                JsonObject known = keyed ? keyValues : before(message);
                yield List.of(reader.apply(known).delete(known));
            }
            default ->
                    throw new Unreadable(
                            "it has the unknown \"op\" " + JsonValue.string(message.op()));
        };
    }

    private JsonObject key(byte[] json) {
        JsonObject[] read = {JsonObject.EMPTY};
        Schemas.Split split =
                parse(
                        "its key",
                        json,
                        parser -> {
                            if (Envelope.isObject(parser, "its key")) {
                                read[0] = JsonObject.read(parser);
                            }
                        });
        JsonObject key = read[0];
        boolean wrapped =
                key.names().contains("payload")
                        && (split.schema() != null
                                || (key.names().contains("schema") && key.find("schema") == null));
        if (!wrapped) {
            return key;
        }
        JsonValue payload = key.find("payload");
        if (payload != null && !payload.isObject()) {
            throw new Unreadable("its key is not a JSON object");
        }
        return payload == null ? JsonObject.EMPTY : payload.object();
    }

    private static JsonObject after(Envelope message) {
        if (message.after == null) {
            throw new Unreadable("it has no \"after\"");
        }
        return message.after;
    }

    /** The row as it was, for a change without a key. */
    private static JsonObject before(Envelope message) {
        if (message.before == null) {
            throw new Unreadable("it deletes a row, but has neither a key nor a \"before\"");
        }
        return message.before;
    }

    private TableReader reader(Version version) {
        if (readers.size() > MAX_TABLE_READERS) {
            readers.clear();
        }
        return readers.computeIfAbsent(
                version,
                v ->
                        v.schema == null
                                ? TableReader.untyped(v.table, v.fields, v.key, placeholders)
                                : TableReader.typed(
                                        v.table, v.schema, v.key, placeholders, options));
    }

    private static byte[] start(byte[] json) {
        return Arrays.copyOf(json, Math.min(json.length, KEPT_BYTES));
    }

    private static List<ChangeRecord> bad(
            List<String> table, byte[] key, byte[] value, String reason) {
        Map<String, @Nullable String> message = new LinkedHashMap<>();
        message.put("record_key", key.length == 0 ? null : new String(key, UTF_8));
        message.put("record_value", new String(value, UTF_8));
        String json = JsonText.object(message);
        return List.of(
                ChangeRecord.bad(table, json, "a Debezium message cannot be read: " + reason));
    }
}
