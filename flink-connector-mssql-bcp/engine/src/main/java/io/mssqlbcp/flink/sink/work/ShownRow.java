package io.mssqlbcp.flink.sink.work;

import io.mssqlbcp.flink.connection.Sql;
import io.mssqlbcp.flink.types.JsonText;
import io.mssqlbcp.flink.types.ResultRows;
import io.mssqlbcp.flink.types.ShownTypes;
import io.mssqlbcp.flink.types.SqlColumn;
import java.sql.SQLException;
import java.time.ZoneOffset;
import java.util.List;
import org.apache.flink.table.types.logical.RowType;

/** A work table's row as a JSON object, with the order number that it arrived with. */
public record ShownRow(long number, String json, long origin, boolean delete) {
    private static final int SHOWN_LENGTH = 500;

    /** The first rows that meet a condition. */
    static List<ShownRow> read(WorkTable work, String condition, int most) throws SQLException {
        List<SqlColumn> values =
                work.changes().layout().values().stream().map(SqlColumn::staged).toList();
        RowType rowType = new ShownTypes(false, false).rowOf(values);
        ResultRows reader = new ResultRows(values, rowType, ZoneOffset.UTC);
        return work.target()
                .session()
                .query(
                        work.sql(
                                """
                                SELECT TOP ({most}) {values}, {origin}, {row}, CASE WHEN {isDelete} THEN 1 ELSE 0 END \
                                FROM {work} AS w WHERE {condition} ORDER BY {row}\
                                """,
                                most,
                                Sql.selected(values),
                                work.rule().isDelete(),
                                condition),
                        result -> {
                            String json = JsonText.json(reader.read(result), rowType);
                            long origin = result.getLong(values.size() + 1);
                            return new ShownRow(
                                    result.getLong(values.size() + 2),
                                    json,
                                    origin,
                                    result.getInt(values.size() + 3) == 1);
                        });
    }

    /** For a message. */
    @Override
    public String toString() {
        return JsonText.abbreviated(json, SHOWN_LENGTH);
    }
}
