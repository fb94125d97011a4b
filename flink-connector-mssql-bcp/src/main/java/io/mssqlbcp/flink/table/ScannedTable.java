package io.mssqlbcp.flink.table;

import io.mssqlbcp.flink.MssqlOptions;
import io.mssqlbcp.flink.connection.ConnectionFactory;
import io.mssqlbcp.flink.connection.ServerErrors;
import io.mssqlbcp.flink.connection.Session;
import io.mssqlbcp.flink.schema.TableDescription;
import io.mssqlbcp.flink.source.Reading;
import io.mssqlbcp.flink.source.query.Condition;
import io.mssqlbcp.flink.source.query.NativeQuery;
import io.mssqlbcp.flink.source.query.Query;
import io.mssqlbcp.flink.source.query.Select;
import io.mssqlbcp.flink.source.query.Totals;
import io.mssqlbcp.flink.types.ResultRows;
import io.mssqlbcp.flink.types.SqlColumn;
import io.mssqlbcp.flink.types.TimeGuard;
import java.sql.SQLException;
import java.time.ZoneOffset;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.apache.flink.table.catalog.Column.MetadataColumn;
import org.apache.flink.table.types.DataType;
import org.apache.flink.table.types.logical.RowType;
import org.jspecify.annotations.Nullable;

/** Finds a statement's fields on the server. The planner's copies of a source share one. */
final class ScannedTable {
    private final DeclaredTable table;
    private final Set<Select> probed = new HashSet<>();
    private @Nullable TableDescription description;

    ScannedTable(DeclaredTable table) {
        this.table = table;
    }

    boolean isNativeQuery() {
        return table.options().has(MssqlOptions.SCAN_QUERY);
    }

    TableDescription description() {
        if (description == null) {
            description = table.describe();
        }
        return description;
    }

    /** The columns that only the server writes are metadata, under their own names. */
    Map<String, DataType> metadata() {
        Map<String, DataType> columns = new LinkedHashMap<>();
        table.table().getResolvedSchema().getColumns().stream()
                .filter(MetadataColumn.class::isInstance)
                .forEach(column -> columns.put(nameOf(column.getName()), column.getDataType()));
        return columns;
    }

    private String nameOf(String field) {
        return table.table().getResolvedSchema().getColumn(field).orElse(null)
                        instanceof MetadataColumn metadata
                ? metadata.getMetadataKey().orElse(field)
                : field;
    }

    /**
     * Empty if the table lacks it, its type is not supported, or a mask may hide the values that
     * the server compares.
     */
    Optional<SqlColumn> supportedColumn(String field) {
        return description()
                .column(nameOf(field))
                .filter(column -> column.type() != null && !column.masked())
                .map(column -> column(field));
    }

    private SqlColumn column(String field) {
        return description().readable(nameOf(field));
    }

    /** Refuses, before the job starts, what the server's description shows cannot be read. */
    Reading reading(RowType rowType, Condition filter, long limit) {

        List<String> fields = rowType.getFieldNames();
        Query query =
                isNativeQuery()
                        ? new NativeQuery(
                                table.options().get(MssqlOptions.SCAN_QUERY),
                                fields.stream().map(this::nameOf).toList())
                        : Select.of(
                                description(),
                                fields.stream().map(this::column).toList(),
                                filter,
                                limit);
        if (query instanceof Select select) {
            // It refuses a column that cannot be read as its field's type.
            new ResultRows(select.columns(), rowType, ZoneOffset.UTC);
        }
        return reading(query, rowType);
    }

    Reading totals(RowType rowType, Condition filter, List<Totals.Total> totals) {
        return reading(
                new Totals(Select.of(description(), List.of(), filter, Select.NO_LIMIT), totals),
                rowType);
    }

    private Reading reading(Query query, RowType rowType) {
        return new Reading(
                new ConnectionFactory(table.options()),
                query,
                rowType,
                table.zone(),
                table.catalog() != null && table.guardsTimes() ? TimeGuard.on() : TimeGuard.OFF,
                table.failsFast());
    }

    /** Meets a lasting error before the job starts. The planner asks for one reading many times. */
    void probe(Reading reading) {
        if (reading.query() instanceof Select select && !probed.contains(select)) {
            try (Session session = Session.autoCommit(reading.connector())) {
                select.probe(session);
            } catch (SQLException e) {
                throw ServerErrors.refusal(e);
            }
            probed.add(select);
        }
    }
}
