package io.mssqlbcp.flink.schema;

import static java.util.stream.Collectors.joining;

import io.mssqlbcp.flink.connection.Session;
import io.mssqlbcp.flink.connection.Sql;
import io.mssqlbcp.flink.connection.TableName;
import java.sql.SQLException;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Collectors;

/**
 * An index or a key, as far as the connector can build one.
 *
 * @param name empty for a key, whose name must be unique in its schema and so is made up
 */
public record Index(String name, Kind kind, boolean clustered, List<Column> columns) {
    static final Index COLUMNSTORE = new Index("columnstore", Kind.COLUMNSTORE, true, List.of());

    /** What an index is for. */
    public enum Kind {
        PRIMARY_KEY,
        UNIQUE_KEY,
        UNIQUE,
        PLAIN,
        COLUMNSTORE
    }

    /** A column of its key, or one that it includes. */
    public record Column(String name, boolean descending, boolean included) {}

    public static Index primaryKey(List<String> columns, boolean clustered) {
        return new Index(
                "",
                Kind.PRIMARY_KEY,
                clustered,
                columns.stream().map(name -> new Column(name, false, false)).toList());
    }

    /** A key is named as the server would name one of {@code namesake}. */
    public void create(Session session, TableName table, TableName namesake) throws SQLException {
        session.update(
                new Index(isKey() ? keyName(namesake) : name, kind, clustered, columns)
                        .definition(table));
    }

    /** Whether it is a constraint. */
    public boolean isKey() {
        return kind == Kind.PRIMARY_KEY || kind == Kind.UNIQUE_KEY;
    }

    public boolean isUnique() {
        return isKey() || kind == Kind.UNIQUE;
    }

    /** Whether its key has just these columns, in any order. */
    public boolean isOn(Collection<String> names) {
        return Set.copyOf(names)
                .equals(
                        columns.stream()
                                .filter(column -> !column.included())
                                .map(Column::name)
                                .collect(Collectors.toSet()));
    }

    /** The statement that drops it. */
    public String removal(TableName table) {
        return isKey()
                ? Sql.of("ALTER TABLE {table} DROP CONSTRAINT {name}", table, Sql.quote(name))
                : Sql.of("DROP INDEX {name} ON {table}", Sql.quote(name), table);
    }

    /** The statement that makes it. */
    public String definition(TableName table) {
        String layout = clustered ? "CLUSTERED" : "NONCLUSTERED";
        String included = list(true);
        return switch (kind) {
            case PRIMARY_KEY, UNIQUE_KEY ->
                    Sql.of(
                            "ALTER TABLE {table} ADD CONSTRAINT {name} {kind} {layout} ({columns})",
                            table,
                            Sql.quote(name),
                            kind == Kind.PRIMARY_KEY ? "PRIMARY KEY" : "UNIQUE",
                            layout,
                            list(false));
            case UNIQUE, PLAIN ->
                    Sql.of(
                            "CREATE {unique}{layout} INDEX {name} ON {table} ({columns}){included}",
                            kind == Kind.UNIQUE ? "UNIQUE " : "",
                            layout,
                            Sql.quote(name),
                            table,
                            list(false),
                            included.isEmpty() ? "" : " INCLUDE (" + included + ")");
            case COLUMNSTORE ->
                    Sql.of(
                            "CREATE CLUSTERED COLUMNSTORE INDEX {name} ON {table}",
                            Sql.quote(name),
                            table);
        };
    }

    private String keyName(TableName table) {
        return "%s__%.8s__%016X"
                .formatted(
                        kind == Kind.PRIMARY_KEY ? "PK" : "UQ",
                        table.table().replaceAll("\\W", "_"),
                        UUID.randomUUID().getLeastSignificantBits());
    }

    private String list(boolean included) {
        return columns.stream()
                .filter(column -> column.included() == included)
                .map(column -> Sql.quote(column.name()) + (column.descending() ? " DESC" : ""))
                .collect(joining(", "));
    }
}
