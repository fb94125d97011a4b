package io.mssqlbcp.flink.temp;

import io.mssqlbcp.flink.common.SqlVocabulary;
import io.mssqlbcp.flink.connection.Session;
import io.mssqlbcp.flink.connection.Sql;
import io.mssqlbcp.flink.connection.TableName;
import io.mssqlbcp.flink.schema.Ddl;
import io.mssqlbcp.flink.schema.TableDefinition;
import io.mssqlbcp.flink.schema.TableDescription;
import io.mssqlbcp.flink.sink.work.ChangeStatements;
import io.mssqlbcp.flink.staging.StagedRows;
import io.mssqlbcp.flink.types.SqlColumn;
import java.sql.SQLException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * How a finished job's rows get from their stand-in into a temp table.
 *
 * @param columns those that the job loads
 * @param upsertKey empty to append
 * @param created the table's definition, if the load creates or replaces it
 * @param overwrites whether the table's rows go first
 */
public record TempTableLoad(
        TableDescription target,
        List<SqlColumn> columns,
        List<String> upsertKey,
        @Nullable TableDefinition created,
        boolean overwrites) {
    /** With the table's own key, a stand-in makes the job fail on a duplicate. */
    List<String> standInKey() {
        if (!upsertKey.isEmpty()) {
            return upsertKey;
        }
        List<String> loaded = SqlColumn.names(columns);
        return loaded.containsAll(target.primaryKey()) ? target.primaryKey() : List.of();
    }

    void from(TableName standIn, PinnedSession pinned) throws SQLException {
        SqlVocabulary words =
                SqlVocabulary.NONE
                        .with("target", target.name())
                        .with("standIn", standIn)
                        .with("sameKey", Sql.equal("t", "w", upsertKey));
        pinned.atomically(
                session -> {
                    if (created != null) {
                        new Ddl(session).dropIfExists(target.name());
                        pinned.create(target.name(), created);
                    } else if (overwrites) {
                        new Ddl(session).truncate(target.name());
                    }
                    update(session, words);
                    insert(session, words);
                });
    }

    private void update(Session session, SqlVocabulary words) throws SQLException {
        List<String> changed =
                columns.stream()
                        .filter(c -> !upsertKey.contains(c.name()) || c.type().isText())
                        .map(SqlColumn::name)
                        .filter(name -> !target.isIdentity(name))
                        .toList();
        if (!upsertKey.isEmpty() && !changed.isEmpty()) {
            Map<String, String> values = new LinkedHashMap<>();
            changed.forEach(name -> values.put(name, "w." + Sql.quote(name)));
            String matched = words.fill(" FROM {target} AS t JOIN {standIn} AS w ON {sameKey}");
            session.update(ChangeStatements.update(values, matched));
        }
    }

    private void insert(Session session, SqlVocabulary words) throws SQLException {
        String unlessThere =
                words.fill(" WHERE NOT EXISTS (SELECT 1 FROM {target} AS t WHERE {sameKey})");
        String insert =
                StagedRows.insertInto(target.name(), columns, false)
                        + words.fill(
                                "SELECT {columns} FROM {standIn} AS w", Sql.names("w.", columns))
                        + (upsertKey.isEmpty() ? "" : unlessThere);
        if (columns.stream().noneMatch(column -> target.isIdentity(column.name()))) {
            session.update(insert);
            return;
        }
        StagedRows.setIdentityInsert(session, target.name(), true);
        try {
            session.update(insert);
        } finally {
            StagedRows.setIdentityInsert(session, target.name(), false);
        }
    }
}
