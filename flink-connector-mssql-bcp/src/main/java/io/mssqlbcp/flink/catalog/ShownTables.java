package io.mssqlbcp.flink.catalog;

import io.mssqlbcp.flink.MssqlOptions;
import io.mssqlbcp.flink.MssqlOptions.ColumnTypes;
import io.mssqlbcp.flink.MssqlOptions.TimeTypes;
import io.mssqlbcp.flink.internals.TableUse;
import io.mssqlbcp.flink.options.Options;
import io.mssqlbcp.flink.schema.ExtendedProperties;
import io.mssqlbcp.flink.schema.TableDescription;
import io.mssqlbcp.flink.schema.TableDescription.Column;
import io.mssqlbcp.flink.table.OriginalType;
import io.mssqlbcp.flink.table.ShownTable;
import io.mssqlbcp.flink.types.ShownTypes;
import io.mssqlbcp.flink.types.SqlType;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.apache.flink.table.api.DataTypes;
import org.apache.flink.table.api.Schema;
import org.apache.flink.table.catalog.CatalogTable;
import org.apache.flink.table.factories.FactoryUtil;
import org.apache.flink.table.types.DataType;

/** Shows the server's tables and views as Flink tables. */
final class ShownTables {
    private static final Map<String, String> OPTIONS =
            Map.of(FactoryUtil.CONNECTOR.key(), MssqlOptions.IDENTIFIER);

    private final ShownTypes types;

    ShownTables(Options options) {
        this.types =
                new ShownTypes(
                        options.get(MssqlOptions.COLUMN_TYPES) == ColumnTypes.EXACT,
                        options.get(MssqlOptions.TIME_TYPES) != TimeTypes.LOSSLESS);
    }

    boolean dependOnUse() {
        return types.exact();
    }

    CatalogTable of(TableDescription table, ExtendedProperties properties, TableUse use) {
        String comment = properties.comments().table();
        if (!dependOnUse()) {
            return CatalogTable.newBuilder()
                    .schema(schema(table, properties, TableUse.WRITE))
                    .comment(comment.isEmpty() ? null : comment)
                    .options(OPTIONS)
                    .build();
        }
        return new ShownTable(
                use,
                schema(table, properties, use),
                table.columns().stream()
                        .collect(
                                Collectors.toMap(
                                        Column::name, c -> type(c, properties, TableUse.READ))),
                comment,
                OPTIONS);
    }

    private Schema schema(TableDescription table, ExtendedProperties properties, TableUse use) {
        boolean declaresKey = declaresKey(table, use);
        Schema.Builder schema = Schema.newBuilder();
        for (Column column : countable(table.columns())) {
            DataType type = type(column, properties, use);
            if (showsNotNull(table, column, use)
                    || (declaresKey && table.primaryKey().contains(column.name()))) {
                type = type.notNull();
            }
            String comment = properties.comments().columns().get(column.name());
            if (column.generated()) {
                schema.columnByMetadata(column.name(), type, true);
            } else if (use == TableUse.LIKE && column.type() != null) {
                schema.column(
                        column.name(),
                        new OriginalType(column.type(), holdsInstants(column, properties))
                                .shownAs(type));
            } else {
                schema.column(column.name(), type);
            }
            if (use != TableUse.LIKE) {
                schema.withComment(serverType(column) + (comment == null ? "" : ": " + comment));
            } else if (comment != null) {
                schema.withComment(comment);
            }
        }
        if (declaresKey) {
            schema.primaryKey(table.primaryKey());
        }
        return schema.build();
    }

    /**
     * A statement may leave a column to its default only if Flink takes it to be nullable. A view's
     * description may be older than its tables, and the planner would drop a test for NULL.
     */
    private static boolean showsNotNull(TableDescription table, Column column, TableUse use) {
        return !column.nullable() && use != TableUse.WRITE && !table.view();
    }

    private DataType type(Column column, ExtendedProperties properties, TableUse use) {
        SqlType type = column.type();
        if (type == null) {
            return DataTypes.BYTES();
        }
        boolean instants = holdsInstants(column, properties);
        return use == TableUse.WRITE && dependOnUse()
                ? types.written(type, instants)
                : types.of(type, instants);
    }

    private static boolean holdsInstants(Column column, ExtendedProperties properties) {
        return properties.instantColumns().contains(column.name());
    }

    private boolean declaresKey(TableDescription table, TableUse use) {
        return !table.primaryKey().isEmpty()
                && table.columns().stream()
                        .filter(column -> table.primaryKey().contains(column.name()))
                        .allMatch(column -> servesInKey(column, use));
    }

    private boolean servesInKey(Column column, TableUse use) {
        if (column.generated() || column.type() == null) {
            return false;
        } else if (use == TableUse.LIKE) {
            return true;
        } else if (use == TableUse.READ) {
            // Flink takes a key's values to be distinct, which masked or shortened ones are not.
            return !column.masked() && !types.dropsDigits(column.type());
        }
        // Flink needs a value for each column of a target's key, even one that the server fills.
        return !column.masked() && !column.fillsItself();
    }

    /**
     * For {@code COUNT(*)} Flink reads the first physical column. If that one cannot be read, the
     * unsupported columns go last. No statement can use all of such a table's columns by position.
     */
    private static List<Column> countable(List<Column> columns) {
        boolean unreadable =
                columns.stream()
                        .filter(c -> !c.generated())
                        .limit(1)
                        .anyMatch(c -> c.type() == null);
        return unreadable
                ? columns.stream().sorted(Comparator.comparing(c -> c.type() == null)).toList()
                : columns;
    }

    private static String serverType(Column column) {
        return column.typeName()
                + (column.identity() ? " IDENTITY" : "")
                + (column.nullable() ? "" : " NOT NULL")
                + (column.type() == null ? ", not supported" : "");
    }
}
