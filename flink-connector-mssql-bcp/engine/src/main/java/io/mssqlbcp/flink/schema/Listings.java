package io.mssqlbcp.flink.schema;

import io.mssqlbcp.flink.connection.Session;
import io.mssqlbcp.flink.connection.Sql;
import io.mssqlbcp.flink.connection.TableName;
import java.sql.SQLException;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.stream.Stream;

/** The names of what a database holds. */
public record Listings(Session session) {
    /** The schemas that users make tables in: not the system's, nor those of the fixed roles. */
    public List<String> schemas() throws SQLException {
        Set<String> system =
                Set.of(
                        "sys",
                        "information_schema",
                        "guest",
                        "db_owner",
                        "db_accessadmin",
                        "db_securityadmin",
                        "db_ddladmin",
                        "db_backupoperator",
                        "db_datareader",
                        "db_datawriter",
                        "db_denydatareader",
                        "db_denydatawriter");
        List<String> all =
                new CatalogViews(session).texts("SELECT name FROM sys.schemas ORDER BY name");
        return all.stream()
                .filter(name -> !system.contains(name.toLowerCase(Locale.ROOT)))
                .toList();
    }

    public List<String> tables(String schema) throws SQLException {
        return names("U", schema);
    }

    public List<String> views(String schema) throws SQLException {
        return names("V", schema);
    }

    /**
     * Those of every schema whose names begin with one of the prefixes, which have no wildcard but
     * {@code _}.
     */
    public List<TableName> tablesBeginning(String... prefixes) throws SQLException {
        String sql =
                Sql.of(
                        "SELECT SCHEMA_NAME(schema_id), name FROM {tablesWhere} ({beginsSo}) ORDER"
                                + " BY name",
                        session.dialect().objects("U"),
                        String.join(" OR ", Collections.nCopies(prefixes.length, "name LIKE ?")));
        Object[] patterns = Stream.of(prefixes).map(prefix -> prefix + "%").toArray();
        return new CatalogViews(session)
                .query(sql, row -> new TableName(row.getString(1), row.getString(2)), patterns);
    }

    public boolean hasTables(String schema) throws SQLException {
        return !tables(schema).isEmpty() || !views(schema).isEmpty();
    }

    /** The server's running estimate, which reads no row; 0 if it has none. */
    public long rowCount(TableName table) throws SQLException {
        return session.number(session.dialect().rowEstimate(), table.toString());
    }

    private List<String> names(String type, String schema) throws SQLException {
        String objectsWhere = session.dialect().objects(type);
        String sql = "SELECT name FROM " + objectsWhere + " schema_id = SCHEMA_ID(?) ORDER BY name";
        return new CatalogViews(session).texts(sql, schema);
    }
}
