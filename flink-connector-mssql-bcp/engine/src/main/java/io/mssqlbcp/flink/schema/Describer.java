package io.mssqlbcp.flink.schema;

import static java.util.Objects.requireNonNull;

import io.mssqlbcp.flink.common.Lists;
import io.mssqlbcp.flink.connection.BatchedQuery;
import io.mssqlbcp.flink.connection.DatabaseException;
import io.mssqlbcp.flink.connection.PermanentException;
import io.mssqlbcp.flink.connection.Retries;
import io.mssqlbcp.flink.connection.Session;
import io.mssqlbcp.flink.connection.Sql;
import io.mssqlbcp.flink.connection.TableName;
import io.mssqlbcp.flink.connection.TransientException;
import io.mssqlbcp.flink.schema.TableDescription.Column;
import io.mssqlbcp.flink.schema.TableDescription.Rules;
import io.mssqlbcp.flink.types.SqlType;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads tables' descriptions from the catalog views. */
public record Describer(Session session) {
    private static final Retries RETRIES = new Retries(Duration.ofSeconds(10));

    /** Each is nine of a request's 2,100 parameters. */
    private static final int MAX_TOGETHER = 200;

    /** Tables that the same queries describe: one temp table, or any others. */
    private record Group(CatalogViews views, List<TableName> names) {
        boolean isTemp() {
            return names.get(0).isTemp();
        }

        /** The schema of the catalog views that describe them. */
        String sys() {
            return isTemp() ? "tempdb.sys" : "sys";
        }

        /** A query in which each {@code IDS} stands for their ids. */
        <T> BatchedQuery<T> query(String sql, Session.RowReader<T> reader) throws SQLException {
            String[] pieces = sql.split("IDS", -1);
            return views.batched(
                    String.join(
                            String.join(", ", Collections.nCopies(names.size(), "OBJECT_ID(?)")),
                            pieces),
                    reader,
                    Collections.nCopies(pieces.length - 1, names).stream()
                            .flatMap(List::stream)
                            .map(TableName::forObjectId)
                            .toArray());
        }
    }

    private record Found(int id, TableName name, String type, boolean memoryOptimized) {
        boolean isView() {
            return type.equals("V");
        }
    }

    /** No statement may name an {@code internal} column, such as the ids of a graph table. */
    private record Listed(int table, Column column, boolean internal) {}

    private record IndexColumn(
            int table,
            int index,
            boolean primary,
            boolean unique,
            boolean ignoresDuplicates,
            boolean clusteredColumnstore,
            @Nullable String column) {}

    private record Rule(int table, String kind, String name) {}

    private record ForeignKey(
            String name, int child, int parentId, TableName parent, boolean cascades) {}

    /** Empty if there is no such table, view or synonym, or the login may not see it. */
    public Optional<TableDescription> describe(TableName name) throws SQLException {
        return describeAll(List.of(name)).get(0);
    }

    /** For a table that a load has rows for. */
    public TableDescription require(TableName name) throws SQLException {
        return describe(name).orElseThrow(() -> gone(name));
    }

    static PermanentException gone(TableName name) {
        return new PermanentException(
                "The table is gone, or the login may no longer see it. Create %s again."
                        .formatted(name));
    }

    /** Like {@link #describe(TableName)}, with another query in its round trip. */
    public Optional<TableDescription> describe(TableName name, BatchedQuery<?> alongside)
            throws SQLException {
        return describe(List.of(name), List.of(alongside)).get(0);
    }

    /** In one round trip for hundreds of them, and another for each synonym. */
    public List<Optional<TableDescription>> describeAll(List<TableName> names) throws SQLException {
        return describe(names, List.of());
    }

    private List<Optional<TableDescription>> describe(
            List<TableName> names, List<BatchedQuery<?>> alongside) throws SQLException {
        try {
            // A retry would roll a transaction back, so that is left to the transaction's owner.
            return session.isTransactional()
                    ? read(names, alongside)
                    : RETRIES.runOrFail(
                            session,
                            () -> read(names, alongside),
                            (e, mayPass) -> e.is(DatabaseException.Kind.CATALOG_CHANGED));
        } catch (PermanentException e) {
            throw e.is(DatabaseException.Kind.CATALOG_CHANGED)
                    ? new TransientException(
                            "Another table was changed while "
                                    + names.get(0)
                                    + " was described. Try again.")
                    : e;
        }
    }

    private List<Optional<TableDescription>> read(
            List<TableName> names, List<BatchedQuery<?>> alongside) throws SQLException {
        Map<TableName, Optional<TableDescription>> described = new HashMap<>();
        List<BatchedQuery<?>> others = alongside;
        for (Group group : groups(names)) {
            BatchedQuery<int[]> ids =
                    group.query(
                            "SELECT IDS",
                            row -> {
                                int[] all = new int[group.names().size()];
                                for (int i = 0; i < all.length; i++) {
                                    all[i] = row.getInt(i + 1);
                                }
                                return all;
                            });
            BatchedQuery<Found> objects = objects(group);
            Details details =
                    new Details(columns(group), indexes(group), rules(group), foreignKeys(group));
            List<BatchedQuery<?>> queries = new ArrayList<>(List.of(ids, details.columns()));
            if (group.isTemp()) {
                queries.add(details.indexes());
            } else if (!session.dialect().enforcesKeys()) {
                queries.add(objects);
            } else {
                queries.addAll(
                        List.of(
                                details.indexes(),
                                objects,
                                details.rules(),
                                details.foreignKeys()));
            }
            queries.addAll(others);
            others = List.of();
            BatchedQuery.runTogether(session, queries);
            for (int i = 0; i < group.names().size(); i++) {
                TableName name = group.names().get(i);
                int id = ids.answer().get(0)[i];
                Optional<Found> object =
                        group.isTemp() && id != 0
                                ? Optional.of(new Found(id, name, "U", false))
                                : objects.answer().stream()
                                        .filter(any -> any.id() == id)
                                        .findFirst();
                described.put(
                        name,
                        switch (object.map(Found::type).orElse("")) {
                            case "SN" ->
                                    read(List.of(baseOf(object.orElseThrow())), List.of()).get(0);
                            case "U", "V" ->
                                    Optional.of(description(object.orElseThrow(), details));
                            default -> Optional.empty();
                        });
            }
        }
        return names.stream().map(name -> requireNonNull(described.get(name))).toList();
    }

    private List<Group> groups(List<TableName> names) {
        CatalogViews views = new CatalogViews(session);
        List<Group> groups = new ArrayList<>();
        names.stream()
                .filter(TableName::isTemp)
                .forEach(name -> groups.add(new Group(views, List.of(name))));
        List<TableName> others = names.stream().filter(name -> !name.isTemp()).toList();
        Lists.chunks(others, MAX_TOGETHER).forEach(some -> groups.add(new Group(views, some)));
        return groups;
    }

    private static BatchedQuery<Found> objects(Group group) throws SQLException {
        return group.query(
                "SELECT object_id, SCHEMA_NAME(schema_id), name, type, OBJECTPROPERTY(object_id,"
                        + " 'TableIsMemoryOptimized') FROM sys.objects WHERE object_id IN (IDS)",
                row ->
                        new Found(
                                row.getInt(1),
                                new TableName(row.getString(2), row.getString(3)),
                                row.getString(4).strip(),
                                row.getInt(5) == 1));
    }

    private record Details(
            BatchedQuery<Listed> columns,
            BatchedQuery<IndexColumn> indexes,
            BatchedQuery<Rule> rules,
            BatchedQuery<ForeignKey> foreignKeys) {}

    private TableName baseOf(Found synonym) throws SQLException {
        String base =
                new CatalogViews(session)
                        .query(
                                "SELECT base_object_name FROM sys.synonyms WHERE object_id = ?",
                                row -> row.getString(1),
                                synonym.id())
                        .get(0);
        return WrittenName.parse(base).in(session, "");
    }

    private static TableDescription description(Found table, Details details) {
        List<Listed> columns =
                details.columns().answer().stream()
                        .filter(listed -> listed.table() == table.id())
                        // A scan without locks can meet a row twice.
                        .distinct()
                        .toList();
        List<IndexColumn> indexed =
                details.indexes().answer().stream()
                        .filter(entry -> entry.table() == table.id() && !table.isView())
                        .toList();
        Map<Integer, List<String>> uniqueKeys = new TreeMap<>();
        List<String> primaryKey = new ArrayList<>();
        for (IndexColumn entry : indexed) {
            if (entry.unique() && entry.column() != null) {
                uniqueKeys
                        .computeIfAbsent(entry.index(), index -> new ArrayList<>())
                        .add(entry.column());
                if (entry.primary()) {
                    primaryKey.add(entry.column());
                }
            }
        }
        List<String> internal = only(columns, true).stream().map(Column::name).toList();
        return new TableDescription(
                table.name(),
                table.isView(),
                only(columns, false),
                Collections.disjoint(primaryKey, internal) ? primaryKey : List.of(),
                uniqueKeys.values().stream()
                        .filter(key -> Collections.disjoint(key, internal))
                        .toList(),
                table.isView() || !indexed.stream().allMatch(IndexColumn::clusteredColumnstore)
                        ? TableDescription.Storage.INDEXED
                        : indexed.isEmpty()
                                ? TableDescription.Storage.BARE_HEAP
                                : TableDescription.Storage.BARE_COLUMNSTORE,
                indexed.stream().anyMatch(IndexColumn::ignoresDuplicates),
                table.isView() ? Rules.NONE : rulesOf(table, details));
    }

    private static List<Column> only(List<Listed> columns, boolean internal) {
        return columns.stream()
                .filter(listed -> listed.internal() == internal)
                .map(Listed::column)
                .toList();
    }

    private BatchedQuery<IndexColumn> indexes(Group tables) throws SQLException {
        // COL_NAME looks only in the current database.
        String columnName =
                tables.isTemp()
                        ? "(SELECT c.name FROM tempdb.sys.columns AS c WHERE c.object_id ="
                                + " i.object_id AND c.column_id = k.column_id)"
                        : "COL_NAME(i.object_id, k.column_id)";
        return tables.query(
                Sql.of(
                        """
                        SELECT i.index_id, i.is_primary_key, i.is_unique, i.{filterColumn}, i.ignore_dup_key, {columnName}, i.is_disabled, i.type, i.object_id
                        FROM {sys}.indexes AS i
                        LEFT JOIN {sys}.index_columns AS k ON k.object_id IN (IDS) AND k.object_id = i.object_id AND k.index_id = i.index_id AND k.key_ordinal > 0
                        WHERE i.object_id IN (IDS) AND i.type <> 0 AND i.is_hypothetical = 0
                        ORDER BY i.index_id, k.key_ordinal\
                        """,
                        session.dialect().filterColumn(),
                        columnName,
                        tables.sys()),
                row ->
                        new IndexColumn(
                                row.getInt(9),
                                row.getInt(1),
                                row.getBoolean(2),
                                row.getBoolean(3) && !row.getBoolean(4) && !row.getBoolean(7),
                                row.getBoolean(5),
                                row.getInt(8) == TableStructure.CLUSTERED_COLUMNSTORE,
                                row.getString(6)));
    }

    private BatchedQuery<Listed> columns(Group tables) throws SQLException {

        return tables.query(
                Sql.of(
                        """
                        SELECT name, TYPE_NAME(user_type_id), TYPE_NAME(system_type_id), max_length, precision, scale, collation_name,
                          {codePage}, is_nullable, is_identity, is_computed,
                          generated_always_type, default_object_id, encryption_type, is_masked, is_hidden, object_id
                        FROM {sys}.columns WHERE object_id IN (IDS) ORDER BY column_id\
                        """,
                        session.dialect().codePage(),
                        tables.sys()),
                // A period column may be hidden too, but can be read by name.
                row ->
                        new Listed(
                                row.getInt(17),
                                column(row, tables),
                                row.getBoolean(16) && row.getInt(12) == 0));
    }

    private Column column(ResultSet row, Group tables) throws SQLException {
        String name = row.getString(1);
        String declared = Objects.requireNonNullElse(row.getString(2), "");
        // An alias has its base type's system id; so has a vector, that of varbinary.
        String base =
                declared.equals("vector")
                        ? declared
                        : Objects.requireNonNullElse(row.getString(3), declared);
        int size =
                base.equals("vector")
                        ? tables.views()
                                .query(
                                        "SELECT vector_dimensions FROM "
                                                + tables.sys()
                                                + ".columns WHERE object_id = ? AND name = ?",
                                        found -> found.getInt(1),
                                        row.getInt(17),
                                        name)
                                .get(0)
                        : row.getInt(4);
        boolean encrypted = row.getInt(14) != 0;
        SqlType type =
                encrypted
                        ? null
                        : SqlType.described(
                                        base,
                                        size,
                                        row.getInt(5),
                                        row.getInt(6),
                                        Objects.requireNonNullElse(row.getString(7), ""),
                                        row.getInt(8))
                                .orElse(null);
        boolean generated =
                row.getBoolean(11)
                        || row.getInt(12) != 0
                        || (type != null && type.kind() == SqlType.Kind.ROWVERSION);
        return new Column(
                name,
                type != null ? type.toString() : encrypted ? "Always Encrypted" : base,
                type,
                row.getBoolean(9),
                row.getBoolean(10),
                generated,
                row.getInt(13) != 0,
                row.getBoolean(15));
    }

    private static BatchedQuery<Rule> rules(Group tables) throws SQLException {
        return tables.query(
                """
                SELECT parent_id, CASE WHEN is_ms_shipped = 1 THEN 'system' ELSE 'trigger' END, name
                FROM sys.triggers WHERE parent_id IN (IDS) AND is_disabled = 0
                UNION ALL SELECT parent_object_id, 'constraint', name FROM sys.check_constraints WHERE parent_object_id IN (IDS) AND is_disabled = 0\
                """,
                row -> new Rule(row.getInt(1), row.getString(2), row.getString(3)));
    }

    private static BatchedQuery<ForeignKey> foreignKeys(Group tables) throws SQLException {
        return tables.query(
                """
                SELECT name, parent_object_id, referenced_object_id, OBJECT_SCHEMA_NAME(referenced_object_id), OBJECT_NAME(referenced_object_id), delete_referential_action
                FROM sys.foreign_keys WHERE (parent_object_id IN (IDS) OR referenced_object_id IN (IDS)) AND is_disabled = 0 ORDER BY object_id\
                """,
                row ->
                        new ForeignKey(
                                row.getString(1),
                                row.getInt(2),
                                row.getInt(3),
                                // A parent that the login may not see has no name.
                                new TableName(
                                        Objects.requireNonNullElse(row.getString(4), "?"),
                                        Objects.requireNonNullElse(row.getString(5), "?")),
                                row.getInt(6) != 0));
    }

    private static Rules rulesOf(Found table, Details details) {
        List<Rule> rules =
                details.rules().answer().stream()
                        .filter(rule -> rule.table() == table.id())
                        .toList();
        List<ForeignKey> foreignKeys = details.foreignKeys().answer();
        List<ForeignKey> own =
                foreignKeys.stream().filter(key -> key.child() == table.id()).toList();
        List<ForeignKey> others =
                foreignKeys.stream()
                        .filter(key -> key.parentId() == table.id() && key.child() != table.id())
                        .toList();
        return new Rules(
                Stream.of("trigger", "system")
                        .flatMap(
                                kind ->
                                        names(rules, kind)
                                                .map(
                                                        name ->
                                                                new TableDescription.Trigger(
                                                                        name,
                                                                        kind.equals("system"))))
                        .toList(),
                Stream.concat(names(rules, "constraint"), own.stream().map(ForeignKey::name))
                        .sorted()
                        .toList(),
                own.stream().map(ForeignKey::parent).toList(),
                !others.isEmpty(),
                others.stream().anyMatch(ForeignKey::cascades),
                table.memoryOptimized());
    }

    private static Stream<String> names(List<Rule> rules, String kind) {
        return rules.stream().filter(rule -> rule.kind().equals(kind)).map(Rule::name).sorted();
    }
}
