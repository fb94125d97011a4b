package io.mssqlbcp.flink.sink.plan;

import static java.util.Objects.requireNonNull;

import io.mssqlbcp.flink.SourceTable;
import io.mssqlbcp.flink.bcp.Layout;
import io.mssqlbcp.flink.bcp.RowFormat;
import io.mssqlbcp.flink.connection.Sql;
import io.mssqlbcp.flink.schema.Comments;
import io.mssqlbcp.flink.schema.Names;
import io.mssqlbcp.flink.schema.TableDefinition;
import io.mssqlbcp.flink.schema.TableDescription;
import io.mssqlbcp.flink.schema.TableDescription.Column;
import io.mssqlbcp.flink.sink.input.TextValues;
import io.mssqlbcp.flink.types.CreatedTypes;
import io.mssqlbcp.flink.types.Dialect;
import io.mssqlbcp.flink.types.JsonText;
import io.mssqlbcp.flink.types.SqlColumn;
import io.mssqlbcp.flink.types.SqlType;
import io.mssqlbcp.flink.types.Unreadable;
import io.mssqlbcp.flink.types.Widening;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.types.logical.DoubleType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeFamily;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.logical.VarCharType;
import org.apache.flink.table.types.logical.utils.LogicalTypeChecks;
import org.jspecify.annotations.Nullable;

/**
 * How the rows of one version of a source table are encoded. Their layout has the target's own
 * names and types wherever those serve, so that the committer finds nothing to change.
 *
 * @param wanted for each field, the column that a created table would have; empty if it is untyped
 * @param readers for the fields that must be turned into another type first
 */
public record SourceFormat(
        RowFormat format,
        List<SqlColumn> wanted,
        Map<Integer, Function<RowData, @Nullable Object>> readers) {
    private static final String RESERVED = "flink_bcp_";

    /**
     * Fits one version of a source table to its target.
     *
     * @param change what the table's earlier layouts need
     * @throws ValidationException if the table cannot follow the source
     */
    public static SourceFormat of(
            SourceTable source, SchemaChange change, SyncPlan plan, @Nullable TextValues untyped) {
        TableDescription target = change.after().orElse(null);
        List<SqlColumn> wanted =
                source.declaredType()
                        .map(type -> created(type, source.key(), plan))
                        .orElse(List.of());
        List<RowType.RowField> read = new ArrayList<>(source.rowType().getFields());
        Map<Integer, Function<RowData, @Nullable Object>> readers = new HashMap<>();
        List<Integer> fields = new ArrayList<>();
        List<SqlColumn> values = new ArrayList<>();
        for (int i = 0; i < read.size(); i++) {
            int field = i;
            String name = read.get(i).getName();
            LogicalType type = read.get(i).getType();
            Column present = target == null ? null : target.column(name).orElse(null);
            if (present != null && present.generated()) {
                continue;
            }
            SqlColumn column;
            if (wanted.isEmpty()) {
                if (present == null || untyped == null) {
                    throw new ValidationException(
                            "its records have no schema, so its target must exist, with a column %s. Create that, or send the schema."
                                    .formatted(Sql.quote(name)));
                }
                column = requireNonNull(target).readable(present.name());
                TextValues.Reader reader = untyped.readerOf(column);
                read.set(i, new RowType.RowField(name, reader.type()));
                readers.put(i, row -> reader.read().apply(row.getString(field)));
            } else {
                column =
                        present == null
                                ? wanted.get(i)
                                : following(
                                        requireNonNull(target).readable(present.name()),
                                        wanted.get(i),
                                        source.declaredType().orElseThrow().getTypeAt(i),
                                        change);
                if (column.type().isText()
                        && !RowFormat.converts(type, column.type())
                        && JsonText.supports(type)) {
                    read.set(i, new RowType.RowField(name, VarCharType.STRING_TYPE));
                    readers.put(
                            i,
                            row ->
                                    StringData.fromString(
                                            JsonText.plain(
                                                    JsonText.field(row, field, type), type)));
                } else if (column.type().kind() == SqlType.Kind.FLOAT
                        && type.isAnyOf(LogicalTypeRoot.BIGINT, LogicalTypeRoot.DECIMAL)) {
                    read.set(i, new RowType.RowField(name, new DoubleType()));
                    readers.put(
                            i,
                            row ->
                                    asFloat(
                                            JsonText.plain(JsonText.field(row, field, type), type),
                                            name));
                }
            }
            if (!RowFormat.converts(read.get(i).getType(), column.type())) {
                throw new ValidationException(
                        "its field %s is %s, which cannot be loaded into a column of %s."
                                .formatted(
                                        Sql.quote(name),
                                        read.get(i).getType().asSummaryString(),
                                        column.type()));
            }
            fields.add(i);
            values.add(column);
        }
        checkNames(values, target);
        List<String> key =
                source.key().isEmpty() && target != null ? target.primaryKey() : source.key();
        Layout layout = new Layout(values, key(key, !source.key().isEmpty(), values, target), true);
        return new SourceFormat(
                new RowFormat(new RowType(read), fields, layout, plan.zone(), plan.dialect()),
                wanted,
                readers);
    }

    private static List<SqlColumn> created(RowType declared, List<String> key, SyncPlan plan) {
        Dialect dialect = plan.dialect();
        return TableDefinition.ofColumns(
                        CreatedTypes.withTimeDigits(declared, dialect.timeDigits()),
                        key,
                        Comments.NONE,
                        plan.settings().options())
                .columns()
                .stream()
                // Such a server could not make it nullable later.
                .map(
                        column ->
                                !dialect.altersNullability() && !key.contains(column.name())
                                        ? new SqlColumn(column.name(), column.type(), true)
                                        : column)
                .toList();
    }

    private static SqlColumn following(
            SqlColumn column, SqlColumn wanted, LogicalType declared, SchemaChange change) {
        SqlType type = Widening.toTake(column.type(), wanted.type()).orElse(null);
        if (type == null) {
            // Rows from before the change may come again, so the new type must take those too.
            change.retype(
                    column.name(),
                    Widening.toTake(wanted.type(), column.type()).isPresent()
                            ? wanted.type()
                            : SqlType.UNICODE_MAX);
            throw new ValidationException(
                    "its column %s is %s now, which the target's %s cannot become without a risk to its values. Run: %s"
                            .formatted(
                                    Sql.quote(column.name()),
                                    declared.asSummaryString(),
                                    column.type(),
                                    change.statements()));
        }
        // A source that states no length says nothing against the column's, until a value does.
        boolean unsized =
                declared.isAnyOf(
                                LogicalTypeFamily.CHARACTER_STRING, LogicalTypeFamily.BINARY_STRING)
                        && LogicalTypeChecks.getLength(declared) == Integer.MAX_VALUE;
        return unsized ? column : new SqlColumn(column.name(), type, column.nullable());
    }

    /** The source may have been a float when the column was made, and have more digits now. */
    private static double asFloat(String exact, String column) {
        double value = Double.parseDouble(exact);
        if (BigDecimal.valueOf(value).compareTo(new BigDecimal(exact)) != 0) {
            throw new Unreadable(
                    "column %s is float, which would round the value %s"
                            .formatted(Sql.quote(column), exact));
        }
        return value;
    }

    private static void checkNames(List<SqlColumn> values, @Nullable TableDescription target) {
        Set<String> present =
                target == null
                        ? Set.of()
                        : target.columns().stream().map(Column::name).collect(Collectors.toSet());
        Map<String, String> seen = new HashMap<>();
        for (SqlColumn value : values) {
            String name = Sql.quote(value.name());
            String other =
                    seen.put(value.name().toLowerCase(Locale.ROOT).stripTrailing(), value.name());
            if (other != null
                    && (other.equals(value.name())
                            || !present.containsAll(List.of(other, value.name())))) {
                throw new ValidationException(
                        "two of its fields would be the column %s. Rename one of them."
                                .formatted(name));
            } else if (value.name().toLowerCase(Locale.ROOT).startsWith(RESERVED)) {
                throw new ValidationException(
                        "the name of its field %s is kept for the connector. Rename it."
                                .formatted(name));
            }
        }
        if (values.isEmpty()
                || Stream.concat(present.stream(), seen.values().stream()).distinct().count()
                        > Layout.MAX_TRACKED_VALUES) {
            throw new ValidationException(
                    "its target must have 1 to %s columns to load."
                            .formatted(Layout.MAX_TRACKED_VALUES));
        }
    }

    /** {@code stated} is false if the source has no key, and the target's own is tried. */
    private static List<Integer> key(
            List<String> key,
            boolean stated,
            List<SqlColumn> values,
            @Nullable TableDescription target) {
        List<SqlColumn> found =
                key.stream()
                        .flatMap(name -> Names.match(name, values, SqlColumn::name).stream())
                        .toList();
        Set<String> names = found.stream().map(SqlColumn::name).collect(Collectors.toSet());
        if (found.size() < key.size() && !stated) {
            return List.of();
        } else if (stated
                && target != null
                && (found.size() < key.size()
                        || (!target.view()
                                && target.uniqueKeys().stream()
                                        .noneMatch(unique -> names.equals(Set.copyOf(unique)))))) {
            // Rows from before a change of the key may come again, and need the old one.
            String advice =
                    target.primaryKey().isEmpty()
                            ? "Run: ALTER TABLE %1$s ADD PRIMARY KEY (%2$s);"
                            : "Keep the old key until a checkpoint has passed the change. Run:"
                                    + " ALTER TABLE %1$s ADD UNIQUE (%2$s);";
            throw new ValidationException(
                    ("its key is %2$s, and %1$s has no such key. %3$s" + advice)
                            .formatted(target.name(), Sql.quoteAll(key), unfit(names, target)));
        }
        return found.stream().map(values::indexOf).toList();
    }

    /** What to change before the server takes a key on these columns; empty if nothing. */
    private static String unfit(Set<String> key, TableDescription target) {
        List<String> unfit =
                target.columns().stream()
                        .filter(column -> key.contains(column.name()))
                        .filter(
                                column ->
                                        (column.type() != null
                                                        && column.type().size() == SqlType.MAX)
                                                || (column.nullable()
                                                        && target.primaryKey().isEmpty()))
                        .map(TableDescription.Column::name)
                        .toList();
        return unfit.isEmpty()
                ? ""
                : "First alter "
                        + Sql.quoteAll(unfit)
                        + ": no key takes a max type, and no primary key a nullable column. ";
    }

    /** The row as {@link #format} has it. Of a delete, only the key is read. */
    public RowData read(RowData row, boolean delete) {
        if (readers.isEmpty()) {
            return row;
        }
        GenericRowData read = new GenericRowData(row.getArity());
        for (int field : delete ? format.keyFields() : format.fields()) {
            Function<RowData, @Nullable Object> reader = readers.get(field);
            if (!row.isNullAt(field)) {
                read.setField(
                        field,
                        reader == null
                                ? JsonText.field(row, field, format.rowType().getTypeAt(field))
                                : reader.apply(row));
            }
        }
        return read;
    }

    /** For rows that leave these fields out. The key stays. */
    public SourceFormat without(List<Integer> fields) {
        Layout layout = format.layout();
        List<Integer> kept =
                IntStream.range(0, layout.values().size())
                        .filter(
                                i ->
                                        layout.key().contains(i)
                                                || !fields.contains(format.fields().get(i)))
                        .boxed()
                        .toList();
        return with(
                kept.stream().map(format.fields()::get).toList(),
                new Layout(
                        kept.stream().map(layout.values()::get).toList(),
                        layout.key().stream().map(kept::indexOf).toList(),
                        true));
    }

    /**
     * With a column made nullable or longer for this row's value, if the source's schema allows
     * that.
     */
    public Optional<SourceFormat> roomier(RowData row, int index) {
        if (wanted.isEmpty()) {
            return Optional.empty();
        }
        Layout layout = format.layout();
        int field = format.fields().get(index);
        SqlColumn column = layout.values().get(index);
        SqlColumn roomier =
                row.isNullAt(field)
                        ? new SqlColumn(
                                column.name(),
                                column.type(),
                                column.nullable()
                                        || (wanted.get(field).nullable()
                                                && !layout.key().contains(index)))
                        : new SqlColumn(
                                column.name(),
                                Widening.toTake(column.type(), wanted.get(field).type())
                                        .orElse(column.type()),
                                column.nullable());
        List<SqlColumn> values = new ArrayList<>(layout.values());
        values.set(index, roomier);
        return roomier.equals(column)
                ? Optional.empty()
                : Optional.of(with(format.fields(), new Layout(values, layout.key(), true)));
    }

    private SourceFormat with(List<Integer> fields, Layout layout) {
        return new SourceFormat(
                new RowFormat(format.rowType(), fields, layout, format.zone(), format.dialect()),
                wanted,
                readers);
    }
}
