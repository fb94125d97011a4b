package io.mssqlbcp.e2e.faults;

import static java.util.stream.Collectors.joining;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SplittableRandom;
import org.apache.flink.types.Row;

/**
 * A random history of a few tables, as Debezium would send it from PostgreSQL, and the rows that
 * those tables then have. It shares nothing with the sink: a column's default is written into each
 * row when the column is added.
 */
final class ChangingSource {
    private static final int KEYS = 5;
    private static final List<String> NAMES = List.of("a", "b", "c");

    /** Each message's key and value. */
    final List<Row> messages = new ArrayList<>();

    /** Each rename, as its table, old name and new name. */
    final Set<String> renamed = new HashSet<>();

    final List<Table> tables =
            List.of(new Table("busy", true), new Table("cut", true), new Table("log", false));

    private final SplittableRandom random;

    final class Table {
        final String name;
        final List<Map<String, Object>> rows = new ArrayList<>();

        /** The default of each column but the first two. */
        final Map<String, Integer> columns = new LinkedHashMap<>();

        /** For each column that is dropped, the keys that have been written since. */
        final Map<String, Set<Object>> writtenWithout = new HashMap<>();

        private final boolean keyed;

        private String type = "int32";

        Table(String name, boolean keyed) {
            this.name = name;
            this.keyed = keyed;
        }

        private void add(String column) {
            Integer fill = random.nextBoolean() ? null : 1 + random.nextInt(9);
            columns.put(column, fill);
            writtenWithout.remove(column);
            rows.forEach(row -> row.put(column, fill));
        }

        private void drop(String column) {
            columns.remove(column);
            writtenWithout.put(column, new HashSet<>());
            rows.forEach(row -> row.remove(column));
        }

        private void alter() {
            String column =
                    columns.isEmpty() || random.nextBoolean()
                            ? NAMES.get(random.nextInt(NAMES.size()))
                            : List.copyOf(columns.keySet()).get(0);
            String fresh = name + messages.size();
            String successor =
                    writtenWithout.keySet().stream()
                            .sorted()
                            .findFirst()
                            .filter(any -> random.nextBoolean())
                            .orElse(fresh);
            int kind = random.nextInt(8);
            if (!columns.containsKey(column)) {
                add(column);
            } else if (kind == 0) {
                columns.put(successor, columns.remove(column));
                rows.forEach(row -> row.put(successor, row.remove(column)));
                writtenWithout.remove(successor);
                renamed.add(name + " " + column + " " + successor);

            } else if (kind == 1) {
                drop(column);
                add(successor);
            } else if (kind == 2) {
                type = "int64";
            } else {
                drop(column);
            }
            // Only a row shows the change.
            write();
        }

        private Map<String, Object> take(int id) {
            Map<String, Object> row =
                    rows.stream()
                            .filter(each -> each.get("id").equals(id))
                            .findFirst()
                            .orElse(null);
            rows.remove(row);
            return row;
        }

        private void write() {
            int id = random.nextInt(KEYS);
            Map<String, Object> old = keyed ? take(id) : null;
            boolean keepsBody = old != null && random.nextBoolean();
            Map<String, Object> row = new LinkedHashMap<>();
            row.put("id", id);
            row.put("body", keepsBody ? "__debezium_unavailable_value" : "body " + messages.size());
            columns.keySet()
                    .forEach(
                            column ->
                                    row.put(
                                            column,
                                            random.nextInt(4) == 0 ? null : 10 + messages.size()));
            send(old == null ? "c" : "u", keyed ? id : null, row);
            row.put("body", keepsBody ? old.get("body") : row.get("body"));
            rows.add(row);
            writtenWithout.values().forEach(keys -> keys.add(id));
        }

        private void step() {
            int kind = random.nextInt(20);
            int id = random.nextInt(KEYS);
            if (kind < 5) {
                alter();
            } else if (kind == 5 && !name.equals("busy")) {
                rows.clear();
                send("t", null, null);
            } else if (kind < 10 && keyed && take(id) != null) {
                send("d", id, null);
            } else {
                write();
            }
        }

        private void send(String op, Integer key, Map<String, Object> row) {
            String fields =
                    columns.entrySet().stream()
                            .map(
                                    column ->
                                            ",{'field':'%s','type':'%s','optional':true,'default':%s}"
                                                    .formatted(
                                                            column.getKey(),
                                                            type,
                                                            column.getValue()))
                            .collect(joining());
            String after =
                    row == null
                            ? null
                            : row.entrySet().stream()
                                    .map(
                                            value ->
                                                    "'%s':%s"
                                                            .formatted(
                                                                    value.getKey(),
                                                                    value.getValue()
                                                                                    instanceof
                                                                                    String text
                                                                            ? "'" + text + "'"
                                                                            : value.getValue()))
                                    .collect(joining(",", "{", "}"));
            int place = messages.size();
            // Several changes share a millisecond.
            String value =
                    ("{'schema':{'type':'struct','fields':[{'field':'after','type':'struct','fields':[{'field':'id','type':'int32','optional':false},{'field':'body','type':'string','optional':true}%s]}]},"
                         + "'payload':{'after':%s,'op':'%s','source':{'connector':'postgresql','table':'%s','ts_ms':%s,'lsn':%s,'sequence':'[1,%6$s]'},'ts_us':%6$s}}")
                            .formatted(fields, after, op, name, 1 + place / 4, 1 + place);
            messages.add(
                    Row.of(key == null ? null : "{\"id\":" + key + "}", value.replace('\'', '"')));
        }
    }

    ChangingSource(SplittableRandom random, int steps) {
        this.random = random;
        tables.forEach(Table::write);
        for (int step = 0; step < steps; step++) {
            tables.get(random.nextInt(tables.size())).step();
        }
    }
}
