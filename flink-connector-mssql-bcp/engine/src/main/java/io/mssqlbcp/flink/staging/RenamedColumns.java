package io.mssqlbcp.flink.staging;

import io.mssqlbcp.flink.connection.Session;
import io.mssqlbcp.flink.connection.TableName;
import io.mssqlbcp.flink.schema.CatalogViews;
import io.mssqlbcp.flink.schema.Ddl;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/**
 * The table that lists the columns which a user has been asked to rename, by their ids. Rows with
 * the old name come again once the job restarts, and must find the column under its new one.
 */
public record RenamedColumns(Session session, StagingSchema schema) {
    /** Lists these columns, and commits. */
    public void expect(TableName target, List<String> columns) throws SQLException {
        schema.ensure(session, OwnTable.RENAMED_COLUMNS);
        int id = (int) new Ddl(session).objectId(target);
        for (String name : columns) {
            for (int column :
                    new CatalogViews(session)
                            .query(
                                    "SELECT column_id FROM sys.columns WHERE object_id = ? AND name"
                                            + " = ?",
                                    row -> row.getInt(1),
                                    id,
                                    name)) {
                if (!session.hasRows(
                        " FROM "
                                + table()
                                + " WHERE table_id = ? AND column_id = ? AND old_name = ?",
                        id,
                        column,
                        name)) {
                    session.update(
                            "INSERT INTO "
                                    + table()
                                    + " (table_id, column_id, old_name) VALUES (?, ?, ?)",
                            id,
                            column,
                            name);
                }
            }
        }
        session.commit();
    }

    /** The present names of those that have been renamed, by their old ones. */
    public Map<String, String> of(TableName target) throws SQLException {
        Map<String, String> names = new HashMap<>();
        if (schema.exists(session, OwnTable.RENAMED_COLUMNS)) {
            session
                    .query(
                            "SELECT old_name, COL_NAME(table_id, column_id) FROM "
                                    + table()
                                    + " WHERE table_id = OBJECT_ID(?)",
                            row ->
                                    Map.entry(
                                            row.getString(1),
                                            Objects.requireNonNullElse(
                                                    row.getString(2), row.getString(1))),
                            target.toString())
                    .stream()
                    .filter(name -> !name.getKey().equals(name.getValue()))
                    .forEach(name -> names.put(name.getKey(), name.getValue()));
        }
        return names;
    }

    private TableName table() {
        return schema.table(OwnTable.RENAMED_COLUMNS);
    }
}
