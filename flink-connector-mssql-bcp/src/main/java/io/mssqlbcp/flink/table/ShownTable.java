package io.mssqlbcp.flink.table;

import io.mssqlbcp.flink.internals.TableUse;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.flink.table.api.Schema;
import org.apache.flink.table.catalog.CatalogTable;
import org.apache.flink.table.types.DataType;

/**
 * A catalog's table that remembers, also when hints are added, which use its schema is for.
 *
 * @param exactTypes each column's type with its own size
 */
public record ShownTable(
        TableUse use,
        Schema schema,
        Map<String, DataType> exactTypes,
        String comment,
        Map<String, String> options)
        implements CatalogTable {

    @Override
    public Schema getUnresolvedSchema() {
        return schema;
    }

    @Override
    public Map<String, String> getOptions() {
        return options;
    }

    @Override
    public String getComment() {
        return comment;
    }

    @Override
    public Optional<String> getDescription() {
        return Optional.of(getComment());
    }

    @Override
    public Optional<String> getDetailedDescription() {
        return Optional.empty();
    }

    @Override
    public boolean isPartitioned() {
        return false;
    }

    @Override
    public List<String> getPartitionKeys() {
        return List.of();
    }

    @Override
    public CatalogTable copy() {
        return this;
    }

    @Override
    public CatalogTable copy(Map<String, String> newOptions) {
        return new ShownTable(use, schema, exactTypes, comment, newOptions);
    }
}
