package io.mssqlbcp.flink.catalog;

import io.mssqlbcp.flink.MssqlOptions;
import io.mssqlbcp.flink.options.Options;
import io.mssqlbcp.flink.schema.TableDefinition;
import io.mssqlbcp.flink.table.DeclaredTable;
import io.mssqlbcp.flink.table.OpenCatalog;
import io.mssqlbcp.flink.table.OriginalType;
import io.mssqlbcp.flink.types.SqlType;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.table.api.Schema;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.catalog.CatalogBaseTable;
import org.apache.flink.table.catalog.ObjectPath;
import org.apache.flink.table.catalog.ResolvedCatalogTable;
import org.apache.flink.table.catalog.ResolvedSchema;
import org.apache.flink.table.factories.FactoryUtil;

/** Defines the server's tables from Flink's. */
record CreatedTables(OpenCatalog catalog) {
    private static final String DEFINING_PREFIX = "table.";

    /** Refuses whatever the server could not give back. */
    TableDefinition define(ObjectPath path, CatalogBaseTable table) {
        if (!(table instanceof ResolvedCatalogTable resolved)) {
            throw new ValidationException(
                    "This catalog holds only SQL Server's tables. Use CREATE TEMPORARY VIEW, or"
                            + " CALL sys.exec_sql('CREATE VIEW ...').");
        }
        DeclaredTable declared = new DeclaredTable(path, resolved, catalog, new Configuration());
        Options merged = declared.options();
        for (String key : resolved.getOptions().keySet()) {
            if (!key.equals(FactoryUtil.CONNECTOR.key()) && !key.startsWith(DEFINING_PREFIX)) {
                throw notStored(key);
            }
        }
        ResolvedSchema schema = resolved.getResolvedSchema();
        if (!schema.getWatermarkSpecs().isEmpty()
                || schema.getColumnCount() != declared.physicalType().getFieldCount()) {
            throw onlyPhysicalColumns();
        }
        if (resolved.isPartitioned() || resolved.getDistribution().isPresent()) {
            throw TablesOnlyCatalog.unsupported("create partitioned or distributed tables");
        }
        TableDefinition definition =
                TableDefinition.of(
                        declared.physicalType(),
                        declared.primaryKey(),
                        declared.comments(),
                        merged);
        boolean recollates = resolved.getOptions().containsKey(MssqlOptions.COLLATION.key());
        for (Schema.UnresolvedColumn column : resolved.getUnresolvedSchema().getColumns()) {
            OriginalType original = OriginalType.of(column).orElse(null);
            if (original != null
                    && !(recollates && original.type().isText())
                    && !(original.type().size() == SqlType.MAX
                            && definition.primaryKey().contains(column.getName()))) {
                definition =
                        definition.with(column.getName(), original.type(), original.instants());
            }
        }
        return definition;
    }

    static ValidationException notStored(String option) {
        return new ValidationException(
                "SQL Server does not store '"
                        + option
                        + "' with a table, so later statements would not see it. Set it on the"
                        + " catalog, or in a statement's /*+ OPTIONS(...) */ hint.");
    }

    static ValidationException onlyPhysicalColumns() {
        return new ValidationException(
                "SQL Server cannot store Flink's computed columns, metadata columns or watermarks."
                        + " Declare them in a temporary table or view. With LIKE, add (EXCLUDING"
                        + " METADATA).");
    }
}
