package io.mssqlbcp.flink.schema;

import static java.util.Objects.requireNonNull;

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
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** Reads tables' descriptions from the catalog views. */
public record Describer(Session session) {
    private static final Retries RETRIES = new Retries(Duration.ofSeconds(10));

    private record Found(int id, TableName name, String type, boolean memoryOptimized) {
        boolean isView() {
            return type.equals("V");
        }
    }

    /** No statement may name an {@code internal} column, such as the ids of a graph table. */
    private record Listed(int table, Column column, boolean internal) {}

    /** A trigger, or a {@code CHECK} constraint. */
    private record Rule(int table, String kind, String name) {
        boolean isCheck() {
            return kind.equals("constraint");
        }

        boolean isSystem() {
            return kind.equals("system");
        }
    }

    private record ForeignKey(
            String name, int child, int parentId, TableName parent, boolean cascades) {}

    private record Details(
            BatchedQuery<Listed> columns,
            BatchedQuery<IndexColumn> indexes,
            BatchedQuery<Rule> rules,
            BatchedQuery<ForeignKey> foreignKeys) {}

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

    /** In one round trip for hundreds of them, and another for each synonym. */
    public List<Optional<TableDescription>> describeAll(List<TableName> names) throws SQLException {

        try {
            // A retry would roll a transaction back, so that is left to the transaction's owner.
            return session.isTransactional()
                    ? read(names)
                    : RETRIES.runOrFail(
                            session,
                            () -> read(names),
                            e -> e.is(DatabaseException.Kind.CATALOG_CHANGED));
        } catch (PermanentException e) {
            throw e.is(DatabaseException.Kind.CATALOG_CHANGED)
                    ? new TransientException(
                            "Another table was changed while "
                                    + names.get(0)
                                    + " was described. Try again.")
                    : e;
        }
    }

    private List<Optional<TableDescription>> read(List<TableName> names) throws SQLException {
        Map<TableName, Optional<TableDescription>> described = new HashMap<>();
        for (TableGroup group : TableGroup.of(session, names)) {
            BatchedQuery<List<Integer>> ids = group.ids();
            BatchedQuery<Found> objects = objects(group);
            Details details =
                    new Details(
                            columns(group),
                            IndexColumn.of(group),
                            rules(group),
                            foreignKeys(group));
            List<BatchedQuery<?>> queries = new ArrayList<>(List.of(ids, details.columns()));
            if (group.isTemp()) {
                queries.add(details.indexes());
            } else if (!session.dialect().enforcesKeys()) {
                queries.add(objects);
            } else {
                Collections.addAll(
                        queries,
                        details.indexes(),
                        objects,
                        details.rules(),
                        details.foreignKeys());
            }
            BatchedQuery.runTogether(session, queries);
            for (int i = 0; i < group.names().size(); i++) {
                TableName name = group.names().get(i);
                int id = ids.answer().get(0).get(i);
                Optional<Found> object =
                        group.isTemp() && id != 0
                                ? Optional.of(new Found(id, name, "U", false))
                                : objects.answer().stream()
                                        .filter(any -> any.id() == id)
                                        .findFirst();
                described.put(
                        name, object.isEmpty() ? Optional.empty() : resolve(object.get(), details));
            }
        }
        return names.stream().map(name -> requireNonNull(described.get(name))).toList();
    }

    private static BatchedQuery<Found> objects(TableGroup group) throws SQLException {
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

    private Optional<TableDescription> resolve(Found object, Details details) throws SQLException {
        return switch (object.type()) {
            case "SN" -> read(List.of(baseOf(object))).get(0);
            case "U", "V" -> Optional.of(description(object, details));
            default -> Optional.empty();
        };
    }

    private TableName baseOf(Found synonym) throws SQLException {
        String sql = "SELECT base_object_name FROM sys.synonyms WHERE object_id = ?";
        String base = new CatalogViews(session).texts(sql, synonym.id()).get(0);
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
        List<String> internal = only(columns, true).stream().map(Column::name).toList();
        Predicate<IndexColumn> unfiltered = index -> !index.filtered();
        List<List<String>> primary =
                namableKeys(indexed, unfiltered.and(IndexColumn::primary), internal);
        return new TableDescription(
                table.name(),
                table.isView(),
                only(columns, false),
                primary.isEmpty() ? List.of() : primary.get(0),
                namableKeys(indexed, unfiltered, internal),
                table.isView() || !indexed.stream().allMatch(IndexColumn::clusteredColumnstore)
                        ? TableDescription.Storage.INDEXED
                        : indexed.isEmpty()
                                ? TableDescription.Storage.BARE_HEAP
                                : TableDescription.Storage.BARE_COLUMNSTORE,
                indexed.stream().anyMatch(IndexColumn::ignoresDuplicates),
                table.isView() ? Rules.NONE : rulesOf(table, details));
    }

    private static List<List<String>> namableKeys(
            List<IndexColumn> indexed, Predicate<IndexColumn> wanted, List<String> internal) {
        return IndexColumn.uniqueKeys(indexed, wanted).stream()
                .filter(key -> Collections.disjoint(key, internal))
                .toList();
    }

    private static List<Column> only(List<Listed> columns, boolean internal) {
        return columns.stream()
                .filter(listed -> listed.internal() == internal)
                .map(Listed::column)
                .toList();
    }

    private BatchedQuery<Listed> columns(TableGroup tables) throws SQLException {
        return tables.query(
                Sql.of(
                        """
                        SELECT name, TYPE_NAME(user_type_id), TYPE_NAME(system_type_id), max_length, precision, scale, collation_name,
                          {codePage}, is_nullable, is_identity, is_computed,
                          generated_always_type, default_object_id, encryption_type, is_masked, is_hidden, object_id, is_sparse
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

    private Column column(ResultSet row, TableGroup tables) throws SQLException {
        String name = row.getString(1);
        String declared = Objects.requireNonNullElse(row.getString(2), "");
        // An alias has its base type's system id; so has a vector, that of varbinary.
        String base =
                declared.equals("vector")
                        ? declared
                        : Objects.requireNonNullElse(row.getString(3), declared);
        int size = base.equals("vector") ? dimensions(tables, row.getInt(17), name) : row.getInt(4);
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
                row.getBoolean(15),
                row.getBoolean(18));
    }

    private int dimensions(TableGroup tables, int table, String column) throws SQLException {
        String from = " FROM " + tables.sys() + ".columns WHERE object_id = ? AND name = ?";
        return (int)
                new CatalogViews(session).number("SELECT vector_dimensions" + from, table, column);
    }

    private static BatchedQuery<Rule> rules(TableGroup tables) throws SQLException {
        return tables.query(
                """
                SELECT parent_id, CASE WHEN is_ms_shipped = 1 THEN 'system' ELSE 'trigger' END, name
                FROM sys.triggers WHERE parent_id IN (IDS) AND is_disabled = 0
                UNION ALL SELECT parent_object_id, 'constraint', name FROM sys.check_constraints WHERE parent_object_id IN (IDS) AND is_disabled = 0\
                """,
                row -> new Rule(row.getInt(1), row.getString(2), row.getString(3)));
    }

    private static BatchedQuery<ForeignKey> foreignKeys(TableGroup tables) throws SQLException {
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
                        .sorted(Comparator.comparing(Rule::isSystem).thenComparing(Rule::name))
                        .toList();
        List<ForeignKey> foreignKeys = details.foreignKeys().answer();
        List<ForeignKey> own =
                foreignKeys.stream().filter(key -> key.child() == table.id()).toList();
        List<ForeignKey> others =
                foreignKeys.stream()
                        .filter(key -> key.parentId() == table.id() && key.child() != table.id())
                        .toList();
        Stream<String> checks = rules.stream().filter(Rule::isCheck).map(Rule::name);
        return new Rules(
                rules.stream()
                        .filter(rule -> !rule.isCheck())
                        .map(rule -> new TableDescription.Trigger(rule.name(), rule.isSystem()))
                        .toList(),
                Stream.concat(checks, own.stream().map(ForeignKey::name)).sorted().toList(),
                own.stream().map(ForeignKey::parent).toList(),
                !others.isEmpty(),
                others.stream().anyMatch(ForeignKey::cascades),
                table.memoryOptimized());
    }
}
