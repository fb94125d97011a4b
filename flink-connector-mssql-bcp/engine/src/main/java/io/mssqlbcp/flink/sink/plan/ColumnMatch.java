package io.mssqlbcp.flink.sink.plan;

import static java.util.Objects.requireNonNull;

import io.mssqlbcp.flink.MssqlOptions;
import io.mssqlbcp.flink.MssqlOptions.ExtraColumns;
import io.mssqlbcp.flink.bcp.RowFormat;
import io.mssqlbcp.flink.common.RowTypes;
import io.mssqlbcp.flink.connection.Sql;
import io.mssqlbcp.flink.options.Options;
import io.mssqlbcp.flink.schema.Names;
import io.mssqlbcp.flink.schema.TableDefinition;
import io.mssqlbcp.flink.schema.TableDescription;
import io.mssqlbcp.flink.schema.TableDescription.Column;
import io.mssqlbcp.flink.schema.WrittenName;
import io.mssqlbcp.flink.types.ShownTypes;
import io.mssqlbcp.flink.types.SqlColumn;
import io.mssqlbcp.flink.types.SqlType;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Pairs the input's fields with the target's columns, by name. */
public final class ColumnMatch {
    private static final Logger LOG = LoggerFactory.getLogger(ColumnMatch.class);

    private final SinkRequest request;
    private final Options options;
    private final List<Integer> fields = new ArrayList<>();
    private final List<SqlColumn> columns = new ArrayList<>();

    /** The columns that a field names, whether or not it is loaded. */
    private final Map<String, Integer> fieldOfColumn = new HashMap<>();

    private TableDescription target;
    private @Nullable TableDefinition added;

    public ColumnMatch(SinkRequest request, TableDescription table) {
        this.request = request;
        this.options = request.settings().options();
        this.target = table;
        List<Integer> extra = pair();
        if (fieldOfColumn.isEmpty()) {
            throw new ValidationException(
                    "No matching columns. The input has "
                            + Sql.quoteAll(names(request.namedFields()))
                            + ", and "
                            + table.name()
                            + " has "
                            + Sql.quoteAll(table.columnNames())
                            + ". Columns are matched by name.");
        }
        if (!extra.isEmpty()) {
            settle(extra);
        }
        target.columns().stream()
                .filter(column -> fieldOfColumn.containsKey(column.name()))
                .forEach(this::load);
        if (columns.isEmpty()) {
            throw new ValidationException(
                    "The input has values only for columns of %s that the server fills: %s."
                            .formatted(table.name(), Sql.quoteAll(fieldOfColumn.keySet())));
        }
    }

    /** Returns the fields that have no column. */
    private List<Integer> pair() {
        List<Integer> named = request.namedFields();
        List<String> known = target.columnNames();
        List<Integer> paired = Names.pair(names(named), known);
        List<Integer> extra = new ArrayList<>();
        for (int i = 0; i < named.size(); i++) {
            if (paired.get(i) < 0) {
                extra.add(named.get(i));
            } else {
                assign(known.get(paired.get(i)), named.get(i));
            }
        }
        return extra;
    }

    private void assign(String column, int field) {
        Integer other = fieldOfColumn.put(column, field);
        if (other != null) {
            throw new ValidationException(
                    "Both "
                            + Sql.quote(name(other))
                            + " and "
                            + Sql.quote(name(field))
                            + " match column "
                            + Sql.quote(column)
                            + " of "
                            + target.name()
                            + ". Remove or rename one of them.");
        }
    }

    /** The loaded column that has this name, or that the field of this name fills. */
    Optional<String> loadedColumn(String name) {
        List<String> loaded = SqlColumn.names(columns);
        int field = names(fields).indexOf(name);
        return Names.match(name, loaded, Function.identity())
                .or(() -> field < 0 ? Optional.empty() : Optional.of(loaded.get(field)));
    }

    private void settle(List<Integer> extra) {
        String lacks =
                target.name() + " has no column for the input's " + Sql.quoteAll(names(extra));
        Optional<ExtraColumns> choice = options.find(MssqlOptions.EXTRA_COLUMNS);
        List<String> unmatched = unmatched().map(Column::name).toList();
        if (choice.isEmpty() && !unmatched.isEmpty()) {
            throw new ValidationException(
                    "%s, and the input has nothing for its %s. That looks like a typo or a rename. Fix the names, or set 'sink.extra-columns' to 'ignore' or 'add'."
                            .formatted(lacks, Sql.quoteAll(unmatched)));
        }
        switch (choice.orElse(ExtraColumns.IGNORE)) {
            case FAIL ->
                    throw new ValidationException(lacks + ", and 'sink.extra-columns' is 'fail'.");
            case IGNORE -> LOG.warn("{}, which will not be loaded.", lacks);
            case ADD -> add(extra, lacks);
        }
    }

    private void add(List<Integer> extra, String lacks) {
        if (target.view()) {
            throw new ValidationException(lacks + ", and columns cannot be added to a view.");
        }
        // The rows that are there already have no value for them.
        RowType nullable =
                RowTypes.of(
                        extra,
                        this::name,
                        field -> request.declaredType().getTypeAt(field).copy(true));
        added = TableDefinition.ofColumns(nullable, List.of(), request.comments(), options);
        target = target.with(added.describeAs(target.name()).columns());
        extra.forEach(field -> fieldOfColumn.put(name(field), field));
    }

    private void load(Column column) {
        int field = requireNonNull(fieldOfColumn.get(column.name()));
        if (column.generated() || (column.identity() && !options.get(MssqlOptions.KEEP_IDENTITY))) {
            LOG.info(
                    "The server fills column {} of {}, so the input's values for it will not be"
                            + " loaded.",
                    Sql.quote(column.name()),
                    target.name());
            return;
        }
        SqlType type = column.supportedType(target.name());
        LogicalType source = request.rowType().getTypeAt(field);
        if (!RowFormat.converts(source, type)) {
            throw new ValidationException(
                    "Cannot load "
                            + source.asSummaryString()
                            + " into column "
                            + Sql.quote(column.name())
                            + " of "
                            + target.name()
                            + ", which is "
                            + type
                            + ". CAST it to "
                            + new ShownTypes(true, false).of(type, false)
                            + ".");
        }
        fields.add(field);
        columns.add(new SqlColumn(column.name(), type, column.nullable()));
    }

    /** Refuses a load whose every new row the server would refuse. */
    void requireMandatoryColumns(boolean couldUpdate) {
        // A view does not show its base table's defaults.
        List<String> missing =
                unmatched()
                        .filter(column -> !column.nullable() && !target.view())
                        .map(Column::name)
                        .toList();
        if (!missing.isEmpty()) {
            throw new ValidationException(
                    "The input has nothing for "
                            + Sql.quoteAll(missing)
                            + " of "
                            + target.name()
                            + ", which is NOT NULL and has no default."
                            + " Give it a value or a default"
                            + (couldUpdate
                                    ? ", or set 'sink.write-mode' = 'upsert' if the input only"
                                            + " updates rows."
                                    : "."));
        }
    }

    private Stream<Column> unmatched() {
        return target.columns().stream()
                .filter(
                        column ->
                                !fieldOfColumn.containsKey(column.name())
                                        && !column.fillsItself()
                                        && !isFilledBySink(column));
    }

    private boolean isFilledBySink(Column column) {
        return request.settings().rule().ownColumns().stream()
                .flatMap(written -> WrittenName.columns(written).stream())
                .anyMatch(name -> target.column(name).equals(Optional.of(column)));
    }

    private String name(int field) {
        return request.rowType().getFields().get(field).getName();
    }

    private List<String> names(List<Integer> someFields) {
        return someFields.stream().map(this::name).toList();
    }

    public TableDescription target() {
        return target;
    }

    public @Nullable TableDefinition added() {
        return added;
    }

    /** The loaded columns, in the table's order. */
    public List<SqlColumn> columns() {
        return columns;
    }

    /** The field for each of {@link #columns}. */
    public List<Integer> fields() {
        return fields;
    }
}
