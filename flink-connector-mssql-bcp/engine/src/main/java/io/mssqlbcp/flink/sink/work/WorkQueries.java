package io.mssqlbcp.flink.sink.work;

import static io.mssqlbcp.flink.sink.work.RuleSql.DELETED;
import static io.mssqlbcp.flink.sink.work.RuleSql.ORDER;
import static java.util.stream.Collectors.joining;

import io.mssqlbcp.flink.bcp.Layout;
import io.mssqlbcp.flink.connection.Sql;
import io.mssqlbcp.flink.staging.StagedRows;
import java.util.ArrayList;
import java.util.List;

/**
 * The queries that fill a {@link WorkTable}: its values, the rule's own columns, origin, row number
 * and state.
 *
 * @param lastNumber the highest row number so far
 */
record WorkQueries(RuleSql rule, long lastNumber) {
    /** The condition that the target lacks the change's key. */
    static final String MISSING = "t.flink_bcp_found IS NULL";

    private ChangeStatements changes() {
        return rule.changes;
    }

    /**
     * All rows as inserts. They keep their order, so that of two rows with one unique value it is
     * the later that is refused.
     */
    String newRows(StagedRows rows) {
        int insert = Step.INSERT.state();
        return unranked(
                rows,
                "1 = 1",
                rule.target
                        .settings()
                        .range()
                        .map(
                                range ->
                                        rule.sql(
                                                "CASE WHEN {range} THEN {insert} ELSE"
                                                        + " {AGAINST_RULE} END",
                                                range,
                                                insert))
                        .orElse(String.valueOf(insert)));
    }

    /** The rows {@code c} that meet a condition, without the rule's own columns. */
    String unranked(StagedRows rows, String condition, String state) {
        return rule.sql(
                "SELECT {values}, {numbered} FROM ({rows}) AS c WHERE {condition}",
                Sql.names("c.", rows.layout().values()),
                numbered(rows.layout(), "c.", state),
                rows.query(),
                condition);
    }

    /**
     * The changes {@code c} that compete, with the rule's context, from after {@code FROM} to the
     * end of a {@code WHERE}.
     */
    private String competing(WorkInput input, String among) {
        Layout layout = input.rows().layout();
        // A delete with no origin is one that the key's spellings have spared.
        String given =
                rule.sql(
                        "({rows}) AS c WHERE {isNotSpared}{among}",
                        input.rows().query(),
                        layout.isUpsert() ? ORDER + " <> " + WorkTable.NO_ORIGIN + " AND " : "",
                        among);
        return rule.context(input.takesDeletes())
                .map(
                        context ->
                                rule.sql(
                                        """
                                        (SELECT {columns}, {contextValue} AS {context} FROM {given}) AS c WHERE {competes}\
                                        """,
                                        Sql.names("", layout.columns()),
                                        context,
                                        given,
                                        rule.competes(input.takesDeletes())))
                .orElse(given);
    }

    private String rankedColumns(WorkInput input) {
        return Sql.names("", input.rows().layout().columns())
                + rule.context(input.takesDeletes()).map(any -> ", " + RuleSql.CONTEXT).orElse("");
    }

    private String selected(WorkInput input, String state) {
        Layout layout = input.rows().layout();
        return rule.sql(
                "SELECT {values}{ruleColumns}, {numbered}",
                Sql.names("w.", layout.values()),
                rule.workColumns(input.takesDeletes()).keySet().stream()
                        .map(column -> ", w." + column.name())
                        .collect(joining()),
                numbered(layout, "w.", state));
    }

    /** Adds the rule's own columns to a query of ranked changes. */
    private String withWorkColumns(WorkInput input, String ranked) {
        String added =
                rule.workColumns(input.takesDeletes()).entrySet().stream()
                        .filter(column -> !column.getKey().equals(Layout.DELETED))
                        .map(column -> ", " + column.getValue() + " AS " + column.getKey().name())
                        .collect(joining());
        return added.isEmpty()
                ? ranked
                : rule.sql("SELECT w.*{added} FROM ({ranked}) AS w", added, ranked);
    }

    /**
     * The change that counts for each key, or all in their order if the rule keeps every one. Rows
     * that are not changes are all kept, and one that repeats a key is inserted, for the server to
     * refuse.
     *
     * @param among a condition on the rows {@code c} that compete
     * @param tellSpellings whether to give {@link RowState#RESPELLED}
     */
    String keyedRows(WorkInput input, String among, boolean tellSpellings) {
        Layout layout = input.rows().layout();
        String rank = layout.isUpsert() ? rule.rank() : layout.ordered() ? ORDER : "(SELECT NULL)";
        List<String> ranked =
                new ArrayList<>(
                        List.of(
                                rankedColumns(input),
                                rule.sql(
                                        "ROW_NUMBER() OVER ({byKey} ORDER BY {rank}) AS"
                                                + " flink_bcp_rank",
                                        rule.byKey(),
                                        rank)));
        List<String> cases = new ArrayList<>();
        rule.target
                .settings()
                .range()
                .ifPresent(
                        range -> {
                            ranked.add(
                                    rule.sql(
                                            "CASE WHEN {range}{orIsDelete} THEN 1 ELSE 0 END AS"
                                                    + " flink_bcp_inside",
                                            range,
                                            layout.isUpsert() ? " OR " + DELETED + " = 1" : ""));
                            cases.add("w.flink_bcp_inside = 0 THEN " + RowState.AGAINST_RULE);
                        });
        if (!layout.isUpsert()) {
            cases.add("w.flink_bcp_rank > 1 THEN " + Step.INSERT.state());
        }
        if (!changes().hasUniqueKey()) {
            cases.add(
                    rule.sql(
                            "COUNT(*) OVER (PARTITION BY {key w}, w.flink_bcp_rank) > 1 THEN"
                                    + " {AMBIGUOUS}"));
        }
        if (tellSpellings) {
            ranked.add(
                    rule.sql(
                            "COUNT(*) OVER ({byKey}) - COUNT(*) OVER (PARTITION BY {exactKey}) AS"
                                    + " flink_bcp_others",
                            rule.byKey()));
            cases.add(
                    rule.sql(
                            "w.flink_bcp_others > 0 OR (t.flink_bcp_found = 1 AND {differs}) THEN"
                                    + " {RESPELLED}",
                            changes().differs(changes().textKey())));
        }
        if (layout.isUpsert()) {
            cases.add(
                    rule.sql(
                            "w.{deleted} = 1 THEN {deleteState}",
                            input.takesDeletes() ? rule.deleteState() : RowState.LEFT_OUT));
        }
        cases.add(MISSING + " THEN " + rule.newKeyState());
        // With no index to refuse a key that another session adds meanwhile, only a lock helps.
        boolean locks = !changes().hasUniqueKey() && rule.target.table().takesLockHints();
        return changes()
                .sql(
                        """
                        {selected}
                        FROM ({withWorkColumns}) AS w
                        LEFT JOIN ({storedRows}) AS t ON {sameKey t w}{onlyBest}\
                        """,
                        selected(input, RuleSql.choice(cases, rule.storedKeyState())),
                        withWorkColumns(
                                input,
                                rule.sql(
                                        "SELECT {ranked} FROM {competing}",
                                        String.join(", ", ranked),
                                        competing(input, among))),
                        changes().storedRows(locks ? " WITH (UPDLOCK, HOLDLOCK)" : ""),
                        layout.isUpsert() && !rule.keepsEveryChange()
                                ? " WHERE w.flink_bcp_rank = 1"
                                : "");
    }

    /**
     * For each key, its best changes for as long as they are writes {@code w} that meet a
     * condition.
     */
    String leadingWrites(WorkInput input, String among, String condition, RowState state) {
        String meeting =
                changes()
                        .sql(
                                """
                                SELECT {key}, {order} FROM (SELECT c.*, {order} AS {origin} FROM ({rows}) AS c \
                                WHERE {deleted} = 0) AS w WHERE {condition}\
                                """,
                                input.rows().query(),
                                condition);
        String judged =
                changes()
                        .sql(
                                """
                                SELECT c.*, CASE WHEN m.{order} IS NULL THEN 0 ELSE 1 END AS flink_bcp_meets \
                                FROM (SELECT {rankedColumns} FROM {competing}) AS c \
                                LEFT JOIN ({meeting}) AS m ON {sameKey m c} AND m.{order} = c.{order}\
                                """,
                                rankedColumns(input),
                                competing(input, among),
                                meeting);
        return rule.sql(
                "{selected} FROM ({withWorkColumns}) AS w WHERE w.flink_bcp_leads = 1",
                selected(input, state.toString()),
                withWorkColumns(
                        input,
                        changes()
                                .sql(
                                        """
                                        SELECT j.*, MIN(flink_bcp_meets) \
                                        OVER (PARTITION BY {key} ORDER BY {rank} {soFar}) AS flink_bcp_leads \
                                        FROM ({judged}) AS j\
                                        """,
                                        rule.rank(),
                                        judged)));
    }

    private String numbered(Layout layout, String prefix, String state) {
        String origin = layout.ordered() ? prefix + ORDER : "0";
        String order =
                rule.keepsEveryChange() && prefix.equals("w.")
                        ? Sql.names(prefix, changes().key()) + ", w.flink_bcp_rank"
                        : layout.ordered() && !layout.isUpsert() ? origin : "(SELECT NULL)";
        return rule.sql(
                """
                {originValue}, {lastNumber} + ROW_NUMBER() OVER (ORDER BY {sorting}), {stateValue}\
                """,
                origin,
                lastNumber,
                order,
                state);
    }
}
