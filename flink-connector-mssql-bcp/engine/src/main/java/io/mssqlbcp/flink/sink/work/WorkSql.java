package io.mssqlbcp.flink.sink.work;

import static java.util.stream.Collectors.joining;

import com.google.errorprone.annotations.CompileTimeConstant;
import io.mssqlbcp.flink.common.SqlVocabulary;
import java.util.HashMap;
import java.util.Map;
import java.util.stream.Stream;

/**
 * Templates for statements on work tables. They know the tables' own columns, in small letters, and
 * the states of their rows, by the names of {@link Step} and {@link RowState}.
 */
public final class WorkSql {
    private static final Map<String, Object> NAMES =
            new HashMap<>(
                    Map.of(
                            "order", RuleSql.ORDER,
                            "deleted", RuleSql.DELETED,
                            "context", RuleSql.CONTEXT,
                            "row", WorkTable.NUMBER,
                            "state", WorkTable.STATE,
                            "origin", WorkTable.ORIGIN,
                            "noOrigin", WorkTable.NO_ORIGIN,
                            "held", WorkTable.HELD,
                            "firstDone", RowState.FIRST,
                            // The default frame of a running aggregate, RANGE, goes through a spool
                            // on disk.
                            "soFar", "ROWS UNBOUNDED PRECEDING"));

    static final SqlVocabulary WORDS = new SqlVocabulary(NAMES::get);

    static {
        Stream.of(RowState.values()).forEach(state -> NAMES.put(state.name(), state));
        Step.ALL.forEach(step -> NAMES.put(step.name(), step.state()));
        NAMES.put(
                "WRITES",
                Step.WRITES.stream()
                        .map(step -> String.valueOf(step.state()))
                        .collect(joining(", ")));
    }

    private WorkSql() {}

    public static String of(@CompileTimeConstant String template, Object... values) {
        return WORDS.fill(template, values);
    }
}
