package io.mssqlbcp.flink.schema;

import static java.util.stream.Collectors.joining;

import io.mssqlbcp.flink.common.Lists;
import io.mssqlbcp.flink.connection.BatchedQuery;
import io.mssqlbcp.flink.connection.Session;
import io.mssqlbcp.flink.connection.Sql;
import io.mssqlbcp.flink.connection.TableName;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/**
 * A table's enabled constraints, as far as the login may see them.
 *
 * @param uniqueKeys those with a filter too
 * @param foreignKeys its own, and those that point to it
 */
public record Constraints(
        List<List<String>> uniqueKeys, List<ForeignKey> foreignKeys, List<Check> checks) {
    /** The actions have the numbers of {@code sys.foreign_keys}. */
    public record ForeignKey(
            String name,
            TableName child,
            List<String> columns,
            TableName parent,
            List<String> parentColumns,
            int onDelete,
            int onUpdate) {
        private static final List<String> ACTIONS =
                List.of("NO ACTION", "CASCADE", "SET NULL", "SET DEFAULT");

        /** Whether deleting a parent changes its children, instead of failing. */
        public boolean cascades() {
            return onDelete != 0;
        }

        public boolean deletesChildren() {
            return ACTIONS.get(onDelete).equals("CASCADE");
        }

        /** The condition that row {@code child} points to row {@code parent}. */
        public String joins(String child, String parent) {
            return Sql.equal(child, columns, parent, parentColumns);
        }

        /**
         * The start of a statement that does to the child rows {@code alias} what deleting their
         * parent does.
         */
        public String effectOn(String alias) {
            String action = ACTIONS.get(onDelete);
            return deletesChildren()
                    ? "DELETE " + alias
                    : columns.stream()
                            .map(column -> Sql.quote(column) + action.replace("SET", " ="))
                            .collect(joining(", ", "UPDATE " + alias + " SET ", ""));
        }

        /** The statement that makes it. */
        public String definition() {
            return Sql.of(
                    "ALTER TABLE {child} ADD CONSTRAINT {name} FOREIGN KEY ({columns}) REFERENCES"
                        + " {parent} ({parentColumns}) ON DELETE {onDelete} ON UPDATE {onUpdate}",
                    child,
                    Sql.quote(name),
                    Sql.quoteAll(columns),
                    parent,
                    Sql.quoteAll(parentColumns),
                    ACTIONS.get(onDelete),
                    ACTIONS.get(onUpdate));
        }
    }

    /** A {@code CHECK} constraint. */
    public record Check(String name, String condition) {}

    public static Constraints read(Session session, TableName table) throws SQLException {
        if (table.isTemp()) {
            return new Constraints(List.of(), List.of(), List.of());
        }
        CatalogViews views = new CatalogViews(session);
        int id = (int) new Ddl(session).objectId(table);
        BatchedQuery<IndexColumn> indexes = IndexColumn.of(new TableGroup(session, List.of(table)));
        BatchedQuery<ForeignKey> references =
                views.batched(
                        """
                        SELECT f.name, OBJECT_SCHEMA_NAME(f.parent_object_id), OBJECT_NAME(f.parent_object_id),
                          COL_NAME(k.parent_object_id, k.parent_column_id),
                          OBJECT_SCHEMA_NAME(f.referenced_object_id), OBJECT_NAME(f.referenced_object_id),
                          COL_NAME(k.referenced_object_id, k.referenced_column_id), f.delete_referential_action,
                          f.update_referential_action
                        FROM sys.foreign_keys AS f JOIN sys.foreign_key_columns AS k ON k.constraint_object_id = f.object_id
                        WHERE (f.parent_object_id = ? OR f.referenced_object_id = ?) AND f.is_disabled = 0
                        ORDER BY f.object_id, k.constraint_column_id\
                        """,
                        row ->
                                new ForeignKey(
                                        row.getString(1),
                                        new TableName(text(row, 2), text(row, 3)),
                                        List.of(text(row, 4)),
                                        new TableName(text(row, 5), text(row, 6)),
                                        List.of(text(row, 7)),
                                        row.getInt(8),
                                        row.getInt(9)),
                        id,
                        id);
        BatchedQuery<Check> checks =
                views.batched(
                        "SELECT name, definition FROM sys.check_constraints WHERE parent_object_id"
                                + " = ? AND is_disabled = 0",
                        row -> new Check(text(row, 1), text(row, 2)),
                        id);
        BatchedQuery.runTogether(session, List.of(indexes, references, checks));
        Map<List<Object>, ForeignKey> foreignKeys = new LinkedHashMap<>();
        for (ForeignKey column : references.answer()) {
            foreignKeys.merge(List.of(column.child(), column.name()), column, Constraints::joined);
        }
        return new Constraints(
                IndexColumn.uniqueKeys(indexes.answer(), index -> !index.ignoresDuplicates()),
                foreignKeys.values().stream().filter(Constraints::isVisible).toList(),
                checks.answer().stream().filter(check -> !check.condition().isEmpty()).toList());
    }

    /** What the login may not see has no name. */
    private static String text(ResultSet row, int column) throws SQLException {
        return Objects.requireNonNullElse(row.getString(column), "");
    }

    private static boolean isVisible(ForeignKey key) {
        return !key.parentColumns().contains("") && !key.columns().contains("");
    }

    private static ForeignKey joined(ForeignKey key, ForeignKey more) {
        return new ForeignKey(
                key.name(),
                key.child(),
                Lists.concat(key.columns(), more.columns()),
                key.parent(),
                Lists.concat(key.parentColumns(), more.parentColumns()),
                key.onDelete(),
                key.onUpdate());
    }
}
