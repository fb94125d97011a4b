package io.mssqlbcp.flink.sink.work;

import static java.util.stream.Collectors.joining;

import io.mssqlbcp.flink.bcp.Layout;
import io.mssqlbcp.flink.common.Lists;
import io.mssqlbcp.flink.common.SqlVocabulary;
import io.mssqlbcp.flink.connection.Session;
import io.mssqlbcp.flink.connection.Sql;
import io.mssqlbcp.flink.connection.Statements;
import io.mssqlbcp.flink.connection.TableName;
import io.mssqlbcp.flink.schema.ExactMatch;
import io.mssqlbcp.flink.schema.TableDescription;
import io.mssqlbcp.flink.sink.plan.MergeRule;
import io.mssqlbcp.flink.staging.StagedRows;
import io.mssqlbcp.flink.types.SqlColumn;
import io.mssqlbcp.flink.types.SqlType;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * The T-SQL that applies rows {@code w} to the target's rows {@code t}.
 *
 * @param layout with the target's present names and types
 * @param key what rows are matched on; empty for rows that are only inserted
 * @param resetsOthers whether an update gives the columns that the load lacks their defaults
 */
public record ChangeStatements(
        Target target, Layout layout, List<SqlColumn> key, boolean resetsOthers)
        implements Statements {
    public RuleSql rule() {
        return RuleSql.of(this);
    }

    @Override
    public Session session() {
        return target.session();
    }

    /**
     * Those of {@link WorkSql}, and the table as {@code {target}}, its rows that changes are
     * matched with as {@code {stored}}, the key's columns as {@code {key}} or, with an alias,
     * {@code {key w}}, and {@link #exactKey}. The conditions {@code {sameKey t w}} and {@code
     * {sameSpelling t w}} compare two aliases.
     */
    @Override
    public SqlVocabulary words() {
        return WorkSql.WORDS.with(
                placeholder -> {
                    String[] words = placeholder.split(" ", -1);
                    return switch (words[0]) {
                        case "target" -> target.name();
                        case "stored" -> stored();
                        case "key" -> Sql.names(words.length > 1 ? words[1] + "." : "", key);
                        case "exactKey" -> exactKey();
                        case "sameKey" -> sameKey(words[1], words[2]);
                        case "sameSpelling" -> sameSpelling(words[1], words[2]);
                        default -> null;
                    };
                });
    }

    public List<String> keyNames() {
        return SqlColumn.names(key);
    }

    Optional<SoftDeletes> softDeletes() {
        return Optional.ofNullable(target.rule().softDelete())
                .map(flag -> new SoftDeletes(target, flag));
    }

    /**
     * What a write gives to each column. {@code instead} has expressions that stand in for some.
     */
    Map<String, String> values(Map<String, String> instead) {
        Map<String, String> values = new LinkedHashMap<>();
        layout.names()
                .forEach(
                        name ->
                                values.put(
                                        name, instead.getOrDefault(name, "w." + Sql.quote(name))));
        values.putAll(clearedFlag());
        return values;
    }

    /** A write undoes a soft delete, unless the input has that column itself. */
    private Map<String, String> clearedFlag() {
        return softDeletes()
                .filter(soft -> !loads(List.of(soft.flag())))
                .map(soft -> Map.of(soft.flag(), soft.cleared()))
                .orElse(Map.of());
    }

    /**
     * The statement for the rows of a table that meet a condition; empty if there is nothing to
     * set.
     *
     * @param instead expressions that stand in for some columns' values
     */
    Optional<String> statement(
            Step step, TableName rows, String where, Map<String, String> instead) {
        Map<String, String> values = values(instead);
        if (step == Step.INSERT) {
            return Optional.of(insert(values, rows + " AS w WHERE " + where));
        }
        // Another session may have raised the version meanwhile.
        String matched =
                joined(
                        rows,
                        where
                                + rule().isStale()
                                        .map(stale -> " AND " + Sql.isNotTrue(stale))
                                        .orElse(""));
        if (step == Step.DELETE) {
            return Optional.of(
                    softDeletes()
                            .map(soft -> update(soft.assignments(), matched))
                            .orElse("DELETE t" + matched));
        }
        Map<String, String> assignments = assignments(step, values);
        return assignments.isEmpty() ? Optional.empty() : Optional.of(update(assignments, matched));
    }

    String insert(Map<String, String> values, String from) {
        return StagedRows.insertInto(
                        target.name(), Sql.quoteAll(values.keySet()), target.tableLock())
                + sql("SELECT {values} FROM {from}", String.join(", ", values.values()), from);
    }

    public static String update(Map<String, String> values, String from) {
        return values.entrySet().stream()
                .map(value -> Sql.quote(value.getKey()) + " = " + value.getValue())
                .collect(joining(", ", "UPDATE t SET ", from));
    }

    /** The target's rows that changes are matched with, as a table for {@code FROM}. */
    String stored() {
        return scope().isEmpty() ? target.name().toString() : "(" + storedRows("") + ")";
    }

    /** The same as a query, with a column that tells whether an outer join has found the row. */
    String storedRows(String hints) {
        return sql(
                "SELECT 1 AS flink_bcp_found, {columns} FROM {target}{hints}{inScope}",
                Sql.quoteAll(readColumns()),
                hints,
                scope().map(" WHERE "::concat).orElse(""));
    }

    private Optional<String> scope() {
        return rule().isCurrent("").or(target.settings()::range);
    }

    /** Those of the target that a change is compared with. */
    private List<String> readColumns() {
        MergeRule rule = target.rule();
        return Stream.of(
                        SqlColumn.names(
                                rule instanceof MergeRule.InsertMissing ? key : layout.values())
                                .stream(),
                        reset().stream().map(TableDescription.Column::name),
                        Stream.ofNullable(rule.softDelete()))
                .flatMap(names -> names)
                .distinct()
                .toList();
    }

    /** The condition that an update would change nothing; empty if that cannot be told. */
    Optional<String> changesNothing() {
        if (isMasked(layout.values())
                || hasVector(layout.values())
                || reset().stream().anyMatch(column -> column.hasDefault() || column.masked())) {
            return Optional.empty();
        }
        List<SqlColumn> compared =
                layout.values().stream()
                        .filter(column -> !key.contains(column) || target.rule().keepsHistory())
                        .toList();
        Map<String, String> own = new LinkedHashMap<>(clearedFlag());
        reset().forEach(column -> own.put(column.name(), "NULL"));
        return Optional.of(
                ExactMatch.of("t", "w", compared)
                        + own.entrySet().stream()
                                .map(
                                        value ->
                                                sql(
                                                        " AND t.{column}{operator}{value}",
                                                        Sql.quote(value.getKey()),
                                                        value.getValue().equals("NULL")
                                                                ? " IS "
                                                                : " = ",
                                                        value.getValue()))
                                .collect(joining()));
    }

    /** A vector's text has too few digits to tell all of its numbers apart. */
    static boolean hasVector(List<SqlColumn> columns) {
        return columns.stream().anyMatch(column -> column.type().kind() == SqlType.Kind.VECTOR);
    }

    /** The condition that the stored row has other values in these columns, which hold no NULL. */
    String differs(List<SqlColumn> columns) {
        return isMasked(columns) ? "1 = 1" : "NOT (" + ExactMatch.of("t", "w", columns) + ")";
    }

    public String joined(TableName rows, String where) {
        return sql(
                " FROM {target} AS t JOIN {rows} AS w ON {sameKey t w} WHERE {where}", rows, where);
    }

    private Map<String, String> assignments(Step step, Map<String, String> values) {
        TableDescription table = target.table();
        List<String> settable = step == Step.REKEY ? SqlColumn.names(rekeyed()) : List.of();
        Map<String, String> assignments = new LinkedHashMap<>(values);
        assignments
                .keySet()
                .removeIf(
                        name ->
                                table.isIdentity(name)
                                        || ((keyNames().contains(name)
                                                        || table.primaryKey().contains(name))
                                                && !settable.contains(name)));
        reset().forEach(column -> assignments.put(column.name(), "DEFAULT"));
        return assignments;
    }

    /**
     * The columns that an update gives their defaults. A key that the server has made up stays, as
     * an identity does.
     */
    private List<TableDescription.Column> reset() {
        TableDescription table = target.table();
        return table.columns().stream()
                .filter(
                        column ->
                                resetsOthers
                                        && !column.identity()
                                        && !column.generated()
                                        && !loads(List.of(column.name()))
                                        && !table.isUnique(List.of(column.name()))
                                        && !table.primaryKey().contains(column.name()))
                .toList();
    }

    /** The columns that only {@link Step#REKEY} sets. */
    List<SqlColumn> rekeyed() {
        return layout.values().stream()
                .filter(column -> !target.rule().keepsHistory())
                .filter(
                        column ->
                                key.contains(column)
                                        ? column.type().isText()
                                        : target.table().primaryKey().contains(column.name())
                                                && !target.table().isIdentity(column.name()))
                .toList();
    }

    /** The columns of a table of keys. */
    List<SqlColumn> keyWith(SqlColumn... more) {
        return Lists.concat(key, List.of(more));
    }

    List<SqlColumn> textKey() {
        return key.stream().filter(column -> column.type().isText()).toList();
    }

    public boolean loads(List<String> columns) {
        return layout.names().containsAll(columns);
    }

    public boolean hasMaskedKey() {
        return isMasked(key);
    }

    boolean isMasked(List<SqlColumn> columns) {
        return new Masks(target).cover(columns);
    }

    /** Whether an index keeps the target from having a key twice. */
    boolean hasUniqueKey() {
        return target.table().isUnique(keyNames());
    }

    public String sameKey(String one, String other) {
        return Sql.equal(one, other, keyNames());
    }

    String sameSpelling(String one, String other) {
        return sameKey(one, other) + " AND " + ExactMatch.of(one, other, textKey());
    }

    /** What to partition by for each spelling of a key to stand alone. */
    String exactKey() {
        return String.join(", ", exactFacets(key));
    }

    static List<String> exactFacets(List<SqlColumn> key) {
        return key.stream()
                .flatMap(
                        column ->
                                column.type().isText()
                                        ? ExactMatch.facets(Sql.quote(column.name()), column.type())
                                                .stream()
                                        : Stream.of(Sql.quote(column.name())))
                .toList();
    }
}
