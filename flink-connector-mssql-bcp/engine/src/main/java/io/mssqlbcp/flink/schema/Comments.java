package io.mssqlbcp.flink.schema;

import java.io.Serializable;
import java.util.Map;

/**
 * A table's comments, which the server keeps as extended properties.
 *
 * @param table empty for none
 * @param columns by column name
 */
public record Comments(String table, Map<String, String> columns) implements Serializable {
    public static final Comments NONE = new Comments("", Map.of());

    public Comments {
        columns = Map.copyOf(columns);
    }
}
