package io.mssqlbcp.flink.debezium;

import java.util.List;
import java.util.stream.Stream;

/** Where a message comes from. A part that it does not name is empty. */
record Origin(String server, String database, String schema, String table) {
    /** Empty without a table. The topic prefix tells two servers apart. */
    List<String> name() {
        // MySQL's database is its schema too.
        return Stream.of(server, database, schema.isEmpty() ? database : schema, table)
                .filter(part -> !part.isEmpty() && !table.isEmpty())
                .toList();
    }
}
