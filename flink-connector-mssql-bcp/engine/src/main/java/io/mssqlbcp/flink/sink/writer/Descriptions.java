package io.mssqlbcp.flink.sink.writer;

import io.mssqlbcp.flink.connection.Session;
import io.mssqlbcp.flink.connection.TableName;
import io.mssqlbcp.flink.schema.Describer;
import io.mssqlbcp.flink.schema.Listings;
import io.mssqlbcp.flink.schema.TableDescription;
import io.mssqlbcp.flink.sink.state.SourceRegistry;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;

/**
 * Describes a writer's tables. When several new ones come in a short time, as after a start, it
 * describes all that the writer could get at once, which costs little more than one. On a server
 * with slow catalog views, that nearly halves a short load of hundreds of tables.
 */
final class Descriptions {
    private static final int BURST = 4;
    private static final long FRESH_NANOS = TimeUnit.MINUTES.toNanos(1);

    private final Session session;
    private final Predicate<TableName> mayCome;
    private final Set<TableName> asked = new HashSet<>();
    private final Set<String> listedSchemas = new HashSet<>();
    private final Map<TableName, TableDescription> ahead = new HashMap<>();
    private long burstStart = System.nanoTime();
    private int burst;

    Descriptions(Session session, Predicate<TableName> mayCome) {
        this.session = session;
        this.mayCome = mayCome;
    }

    /** Only a table's first description may be up to a minute old. */
    Optional<TableDescription> of(TableName name) throws SQLException {
        if (System.nanoTime() - burstStart > FRESH_NANOS) {
            ahead.clear();
            listedSchemas.clear();
            burstStart = System.nanoTime();
            burst = 0;
        }
        if (asked.add(name) && ++burst >= BURST && listedSchemas.add(name.schema())) {
            List<TableName> names =
                    new Listings(session)
                            .tables(name.schema()).stream()
                                    .map(table -> new TableName(name.schema(), table))
                                    .filter(
                                            table ->
                                                    table.equals(name)
                                                            || (!asked.contains(table)
                                                                    && mayCome.test(table)))
                                    .limit(Math.max(0, SourceRegistry.MAX_TABLES - ahead.size()))
                                    .toList();
            Iterator<TableName> named = names.iterator();
            for (Optional<TableDescription> table : new Describer(session).describeAll(names)) {
                TableName listed = named.next();
                table.ifPresent(found -> ahead.put(listed, found));
            }
        }
        TableDescription known = ahead.remove(name);
        return known != null ? Optional.of(known) : new Describer(session).describe(name);
    }
}
