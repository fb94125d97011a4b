package io.mssqlbcp.flink.table;

import static java.util.Objects.requireNonNull;

import io.mssqlbcp.flink.MssqlOptions;
import io.mssqlbcp.flink.MssqlOptions.TimeTypes;
import io.mssqlbcp.flink.common.RowTypes;
import io.mssqlbcp.flink.connection.ConnectionFactory;
import io.mssqlbcp.flink.connection.Sessions;
import io.mssqlbcp.flink.connection.TableName;
import io.mssqlbcp.flink.internals.TableUse;
import io.mssqlbcp.flink.options.Options;
import io.mssqlbcp.flink.options.SessionZone;
import io.mssqlbcp.flink.schema.Comments;
import io.mssqlbcp.flink.schema.TableDescription;
import io.mssqlbcp.flink.temp.NamedTable;
import io.mssqlbcp.flink.temp.TempTables;
import java.time.ZoneId;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import org.apache.flink.api.common.RuntimeExecutionMode;
import org.apache.flink.configuration.ExecutionOptions;
import org.apache.flink.configuration.ReadableConfig;
import org.apache.flink.configuration.RestartStrategyOptions;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.catalog.ObjectIdentifier;
import org.apache.flink.table.catalog.ObjectPath;
import org.apache.flink.table.catalog.ResolvedCatalogTable;
import org.apache.flink.table.catalog.UniqueConstraint;
import org.apache.flink.table.factories.DynamicTableFactory;
import org.apache.flink.table.types.logical.RowType;
import org.jspecify.annotations.Nullable;

/**
 * A table as a statement sees it.
 *
 * @param catalog the one that it is in; null for a table declared by hand
 * @param config the session's
 */
public record DeclaredTable(
        ObjectPath path,
        ResolvedCatalogTable table,
        @Nullable OpenCatalog catalog,
        ReadableConfig config) {
    static DeclaredTable of(DynamicTableFactory.Context context, @Nullable OpenCatalog catalog) {
        ObjectIdentifier name = context.getObjectIdentifier();
        // A table that is declared by hand may be anonymous, and then has no database.
        ObjectPath path =
                catalog == null
                        ? new ObjectPath(TableName.DEFAULT_SCHEMA, name.getObjectName())
                        : name.toObjectPath();
        return new DeclaredTable(
                path, context.getCatalogTable(), catalog, context.getConfiguration());
    }

    /** Refuses a schema that the catalog made for another use, which would give wrong values. */
    DeclaredTable shownFor(TableUse use) {
        if (table.getOrigin() instanceof ShownTable shown && shown.use() != use) {
            throw new ValidationException(
                    "Flink wants to "
                            + use.name().toLowerCase(Locale.ROOT)
                            + " "
                            + name()
                            + ", but did not ask the catalog for it in a way that the connector"
                            + " knows, so its types could change values. Name the table in the"
                            + " statement, on a supported version of Flink, or declare it with"
                            + " CREATE TEMPORARY TABLE.");
        }
        return this;
    }

    /** Whether a job should fail rather than drop a part of a time. */
    boolean guardsTimes() {
        return options().get(MssqlOptions.TIME_TYPES) != TimeTypes.NATIVE;
    }

    /** The session's time zone. */
    ZoneId zone() {
        return SessionZone.of(config);
    }

    /**
     * Whether a read error that no restart can cure should end the job. With checkpoints, Flink's
     * default is to restart for ever. Only a stream has a reason to ask for restarts, and outside
     * batch mode a scan cannot tell whether its job is one.
     */
    boolean failsFast() {
        return config.getOptional(RestartStrategyOptions.RESTART_STRATEGY).isEmpty()
                || config.get(ExecutionOptions.RUNTIME_MODE) == RuntimeExecutionMode.BATCH;
    }

    /** The table's own options and hints, over the catalog's. */
    public Options options() {
        if (catalog == null
                && !table.getOptions().containsKey(MssqlOptions.URL.key())
                && !table.getOptions().containsKey(MssqlOptions.TABLE_NAME.key())) {
            throw new ValidationException(
                    "The options 'url' and 'table-name' are required. If this is a catalog's table"
                        + " in a saved plan, the session must have that catalog, and the table must"
                        + " exist.");
        }
        return catalog == null
                ? new Options(table.getOptions())
                : new CatalogDefaults(catalog.options())
                        .forTable(name().toString(), table.getOptions());
    }

    /** The same, once all that a catalog's table has of its own are known to serve that use. */
    Options optionsFor(TableUse use) {
        Options options = options();
        if (catalog != null) {
            CatalogDefaults.checkTakeEffect(table.getOptions().keySet(), use);
        }
        return options;
    }

    Sessions sessions() {
        return catalog != null ? catalog : Sessions.fresh(new ConnectionFactory(options()));
    }

    TableDescription describe() {
        return onServer().describe(sessions());
    }

    NamedTable onServer() {
        Options options = options();
        return new NamedTable(options, options.get(MssqlOptions.TABLE_NAME), temps());
    }

    @Nullable TempTables temps() {
        return catalog == null ? null : catalog.tempTables();
    }

    private TableName name() {
        return new TableName(path.getDatabaseName(), path.getObjectName());
    }

    public RowType physicalType() {
        return (RowType) table.getResolvedSchema().toPhysicalRowDataType().getLogicalType();
    }

    /** The same fields, as a table that replaces this one should hold them. */
    RowType exactType() {
        if (!(table.getOrigin() instanceof ShownTable shown)) {
            return physicalType();
        }
        return RowTypes.of(
                physicalType().getFields(),
                RowType.RowField::getName,
                field ->
                        requireNonNull(shown.exactTypes().get(field.getName()))
                                .getLogicalType()
                                .copy(field.getType().isNullable()));
    }

    public List<String> primaryKey() {
        return table.getResolvedSchema()
                .getPrimaryKey()
                .map(UniqueConstraint::getColumns)
                .orElse(List.of());
    }

    public Comments comments() {
        Map<String, String> columns = new HashMap<>();
        table.getResolvedSchema()
                .getColumns()
                .forEach(
                        column ->
                                column.getComment()
                                        .ifPresent(
                                                comment -> columns.put(column.getName(), comment)));
        return new Comments(Objects.requireNonNullElse(table.getComment(), ""), columns);
    }
}
