package io.mssqlbcp.flink.source.query;

import io.mssqlbcp.flink.source.query.Condition.Operator;
import io.mssqlbcp.flink.types.SqlColumn;
import io.mssqlbcp.flink.types.ValueText;
import java.util.ArrayList;
import java.util.List;

/**
 * The rows between two keys, in the server's order. Each key is its columns' {@link ValueText}, or
 * empty where the range is open.
 */
public record KeyRange(List<String> after, List<String> upTo) {
    public static final KeyRange ALL = new KeyRange(List.of(), List.of());

    Condition on(List<SqlColumn> key) {
        return Condition.all(
                List.of(
                        onFirst(key, after, Operator.AT_LEAST),
                        onFirst(key, upTo, Operator.AT_MOST),
                        beyond(key, after, Operator.GREATER, Operator.GREATER),
                        beyond(key, upTo, Operator.LESS, Operator.AT_MOST)));
    }

    /** With alternatives on both ends the server would scan, so this gives it a range to seek. */
    private static Condition onFirst(List<SqlColumn> key, List<String> bound, Operator operator) {
        return key.size() < 2 || bound.isEmpty()
                ? Condition.ALWAYS
                : Condition.of(key.get(0), operator, bound.get(0));
    }

    /**
     * T-SQL cannot compare tuples: each alternative is equal on a prefix, and bounded on the next
     * column.
     */
    private static Condition beyond(
            List<SqlColumn> key, List<String> bound, Operator strict, Operator onLast) {
        if (bound.isEmpty()) {
            return Condition.ALWAYS;
        }
        List<Condition> alternatives = new ArrayList<>();
        for (int differing = 0; differing < key.size(); differing++) {
            List<Condition> parts = new ArrayList<>();
            for (int i = 0; i <= differing; i++) {
                Operator operator =
                        i < differing ? Operator.EQUAL : i == key.size() - 1 ? onLast : strict;
                parts.add(Condition.of(key.get(i), operator, bound.get(i)));
            }
            alternatives.add(Condition.all(parts));
        }
        return Condition.any(alternatives);
    }

    /** The most parameters that a range on so many columns needs. */
    static int parameters(int keyColumns) {
        return keyColumns * (keyColumns + 1) + 2;
    }
}
