package io.mssqlbcp.flink.schema;

import static java.util.Objects.requireNonNull;

import io.mssqlbcp.flink.connection.TableName;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/** The order that foreign keys give to things that each concern one table. */
public final class KeyOrder {
    private KeyOrder() {}

    /** Those of one table keep their order. Views go last, as their keys are not known. */
    public static <T> List<T> parentsFirst(List<T> all, Function<T, TableDescription> tableOf) {
        Map<TableName, TableDescription> unvisited = new LinkedHashMap<>();
        all.stream()
                .map(tableOf)
                .sorted(Comparator.comparing(TableDescription::view))
                .forEach(table -> unvisited.putIfAbsent(table.name(), table));
        Map<TableName, Integer> ranks = new HashMap<>();
        List.copyOf(unvisited.keySet()).forEach(name -> visit(name, unvisited, ranks));
        return all.stream()
                .sorted(
                        Comparator.comparing(
                                each -> requireNonNull(ranks.get(tableOf.apply(each).name()))))
                .toList();
    }

    private static void visit(
            TableName name,
            Map<TableName, TableDescription> unvisited,
            Map<TableName, Integer> ranks) {
        TableDescription table = unvisited.remove(name);
        if (table != null) {
            table.rules().parents().forEach(parent -> visit(parent, unvisited, ranks));
            ranks.put(name, ranks.size());
        }
    }

    /** Whether, of tables that are {@link #parentsFirst}, two or more point to each other. */
    public static boolean hasCycle(List<TableDescription> sorted) {
        List<TableName> names = sorted.stream().map(TableDescription::name).toList();
        return sorted.stream()
                .anyMatch(
                        table ->
                                table.rules().parents().stream()
                                        .anyMatch(
                                                parent ->
                                                        names.indexOf(parent)
                                                                > names.indexOf(table.name())));
    }
}
