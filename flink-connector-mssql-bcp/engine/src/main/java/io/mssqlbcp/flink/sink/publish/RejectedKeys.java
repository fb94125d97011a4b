package io.mssqlbcp.flink.sink.publish;

import io.mssqlbcp.flink.bcp.Layout;
import io.mssqlbcp.flink.common.Lists;
import io.mssqlbcp.flink.connection.Session;
import io.mssqlbcp.flink.connection.Sql;
import io.mssqlbcp.flink.connection.TableName;
import io.mssqlbcp.flink.schema.ExactMatch;
import io.mssqlbcp.flink.sink.state.Batch;
import io.mssqlbcp.flink.sink.state.CarriedRows;
import io.mssqlbcp.flink.sink.work.ScratchTables;
import io.mssqlbcp.flink.sink.work.WorkSql;
import io.mssqlbcp.flink.staging.RejectedRows;
import io.mssqlbcp.flink.staging.RowJson;
import io.mssqlbcp.flink.staging.StagedRows;
import io.mssqlbcp.flink.types.JsonObject;
import io.mssqlbcp.flink.types.SqlColumn;
import io.mssqlbcp.flink.types.SqlType;
import io.mssqlbcp.flink.types.Unreadable;
import java.sql.SQLException;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.StringData;

/**
 * The keys of rejected changes in a temp table, so that the server compares them as it does the
 * table's.
 */
public record RejectedKeys(StagedRows rows, List<String> key) {
    public static final String NEWER_CHANGE = "A newer change of its key has come since.";

    private static final SqlColumn ID = SqlColumn.of("flink_bcp_id", SqlType.Kind.BIGINT, false);

    /** A key that does not fit these columns is left out. */
    public static RejectedKeys stage(
            Session session,
            ScratchTables scratch,
            TableName table,
            List<SqlColumn> key,
            List<RejectedRows.Key> keys)
            throws SQLException {
        List<SqlColumn> values = Lists.concat(key, List.of(ID));

        CarriedRows rows =
                new CarriedRows(
                        table,
                        Batch.Destination.TARGET,
                        RowJson.format(
                                new Layout(values, List.of(), true),
                                ZoneOffset.UTC,
                                session.dialect()));
        for (RejectedRows.Key each : keys) {
            try {
                GenericRowData row = RowJson.read(JsonObject.parse(each.json()), values);
                row.setField(key.size(), StringData.fromString(Long.toString(each.id())));
                rows.add(row, each.order(), false);
            } catch (Unreadable e) {
                // No row can have this key.
            }
        }
        return new RejectedKeys(scratch.stage(rows.take()), SqlColumn.names(key));
    }

    /** A query for the ids of the keys that one of these rows has too. */
    public String idsIn(String relation) {
        return ids(relation, "");
    }

    /** A query for the ids of the keys that the table has only in another spelling. */
    public String idsSpelledOtherwiseIn(TableName table) {
        List<SqlColumn> text =
                rows.layout().values().stream().filter(column -> column.type().isText()).toList();
        return ids(table.toString(), " AND NOT (" + ExactMatch.of("c", "k", text) + ")");
    }

    /** Like {@link #idsIn}, if that row has a higher order number. */
    public String idsOlderThan(StagedRows changes) {
        return ids("(" + changes.query() + ")", WorkSql.of(" AND c.{order} > k.{order}"));
    }

    /** Whether each key meets a condition on its columns, by its id. */
    Map<Long, Boolean> meet(Session session, String condition) throws SQLException {
        return session
                .query(
                        Sql.of(
                                "SELECT {id}, CASE WHEN {condition} THEN 1 ELSE 0 END FROM ({rows})"
                                        + " AS k",
                                ID.name(),
                                condition,
                                rows.query()),
                        row -> Map.entry(row.getLong(1), row.getInt(2) == 1))
                .stream()
                .collect(Collectors.toMap(Map.Entry::getKey, Map.Entry::getValue));
    }

    private String ids(String relation, String condition) {
        return Sql.of(
                """
                SELECT k.{id} FROM ({rows}) AS k WHERE EXISTS (SELECT 1 FROM {relation} AS c \
                WHERE {sameKey}{condition})\
                """,
                ID.name(),
                rows.query(),
                relation,
                Sql.equal("c", "k", key),
                condition);
    }
}
