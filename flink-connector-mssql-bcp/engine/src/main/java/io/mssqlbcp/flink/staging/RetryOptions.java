package io.mssqlbcp.flink.staging;

import io.mssqlbcp.flink.MssqlOptions;
import io.mssqlbcp.flink.MssqlSyncOptions;
import io.mssqlbcp.flink.connection.Sql;
import io.mssqlbcp.flink.connection.TableName;
import io.mssqlbcp.flink.options.OptionGroups;
import io.mssqlbcp.flink.options.Options;
import io.mssqlbcp.flink.types.JsonObject;
import io.mssqlbcp.flink.types.JsonText;
import io.mssqlbcp.flink.types.SqlColumn;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** The options that say how a row is applied, which a rejected row keeps for its retry. */
public final class RetryOptions {

    private RetryOptions() {}

    /**
     * A JSON object; null for no options.
     *
     * @param pattern the targets of a sink of many tables; null for a sink of one
     */
    public static @Nullable String write(Options sink, ZoneId zone, @Nullable TableName pattern) {
        Map<String, String> kept = kept(sink.toMap());
        if (pattern == null) {
            // A catalog gives these to all of its tables.
            kept.keySet().removeIf(key -> OptionGroups.has(OptionGroups.DEBEZIUM, key));
            kept.remove(MssqlSyncOptions.TARGET.key());
        } else {
            kept.put(MssqlSyncOptions.TARGET.key(), pattern.toString());
        }
        if (!zone.normalized().equals(ZoneOffset.UTC)) {
            kept.put(MssqlOptions.TIME_ZONE.key(), zone.getId());
        }
        return kept.isEmpty() ? null : JsonText.object(kept);
    }

    /** Users can write to the table, so it is trusted with no other option. */
    public static Map<String, String> read(@Nullable String json) {
        return kept(json == null ? Map.of() : JsonObject.parse(json).texts());
    }

    private static Map<String, String> kept(Map<String, String> options) {
        Map<String, String> kept = new TreeMap<>(options);
        kept.keySet().removeIf(key -> !OptionGroups.has(OptionGroups.KEPT_WITH_ROWS, key));
        return kept;
    }

    /**
     * The options with which stored rows are loaded again. Bad rows among them are kept.
     *
     * @param key empty for rows to append
     */
    public static Map<String, String> toLoad(Map<String, String> stored, List<SqlColumn> key) {
        Map<String, String> options = new HashMap<>(stored);
        // It is T-SQL, and was the scope of one overwrite.
        options.remove(MssqlOptions.REPLACE_WHERE.key());
        if (key.isEmpty()) {
            // A sink of many tables has soft deletes only in those with a key.
            options.remove(MssqlOptions.SOFT_DELETE_COLUMN.key());
        }
        String mode =
                options.getOrDefault(MssqlOptions.WRITE_MODE.key(), "").toLowerCase(Locale.ROOT);
        if (mode.equals("history")) {
            options.put(MssqlOptions.UPSERT_KEY.key(), Sql.names("", key));
        } else if (!mode.equals("insert-missing")) {
            options.put(MssqlOptions.WRITE_MODE.key(), key.isEmpty() ? "append" : "upsert");
        }
        options.put(MssqlOptions.ON_ERROR.key(), "skip");
        return options;
    }
}
