package io.mssqlbcp.e2e;

import static java.util.stream.Collectors.joining;
import static org.junit.jupiter.api.Assumptions.assumeFalse;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.mssqlbcp.flink.MssqlSink;
import io.mssqlbcp.flink.connection.Sql;
import io.mssqlbcp.testserver.EmbeddedSqlServer;
import java.io.File;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Stream;
import org.apache.flink.util.FileUtils;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/**
 * A schema of its own for each test, on the server of {@code MSSQL_URL} or else the embedded one,
 * and plain JDBC to set it up and read it back. In statements, {@code $} stands for the schema.
 */
public final class Database implements BeforeEachCallback, AfterEachCallback {
    private static final String EXTERNAL_URL = System.getenv("MSSQL_URL");

    private static EmbeddedSqlServer embedded;

    private Connection connection;
    private String schema;
    private final List<Runnable> cleanUps = new ArrayList<>();

    public static synchronized String url() {
        if (EXTERNAL_URL != null && !EXTERNAL_URL.isEmpty()) {
            return EXTERNAL_URL;
        }
        if (embedded == null) {
            embedded = EmbeddedSqlServer.start();
            Runtime.getRuntime().addShutdownHook(new Thread(embedded::close));
        }
        return embedded.url();
    }

    @Override
    public void beforeEach(ExtensionContext context) throws SQLException {
        // Vectors as text, so that getString reads every column.
        connection = DriverManager.getConnection(url() + ";vectorTypeSupport=off");
        schema = "e2e_" + UUID.randomUUID().toString().substring(0, 8);
        run("CREATE SCHEMA $");
    }

    @Override
    public void afterEach(ExtensionContext context) throws SQLException {
        cleanUps.forEach(Runnable::run);
        FileUtils.deleteDirectoryQuietly(folder().toFile());
        for (String name : List.of(schema, staging())) {
            dropSchema(name);
        }
        connection.close();
    }

    /** With all that it holds. */
    public void dropSchema(String name) {
        Map<String, String> kinds =
                Map.of(
                        "V",
                        "VIEW",
                        "SN",
                        "SYNONYM",
                        "P",
                        "PROCEDURE",
                        "U",
                        "TABLE",
                        "SO",
                        "SEQUENCE");
        for (List<String> key :
                rows(
                        "SELECT OBJECT_NAME(parent_object_id), name FROM sys.foreign_keys WHERE"
                                + " schema_id = SCHEMA_ID('"
                                + name
                                + "')")) {
            run(
                    "ALTER TABLE %s.%s DROP CONSTRAINT %s"
                            .formatted(name, Sql.quote(key.get(0)), Sql.quote(key.get(1))));
        }
        // Newest first, so that what uses an object goes before it.
        for (List<String> object :
                rows(
                        "SELECT type, name FROM sys.objects WHERE schema_id = SCHEMA_ID('"
                                + name
                                + "') ORDER BY object_id DESC")) {
            String kind = kinds.get(object.get(0).strip());
            if (kind != null) {
                run(
                        "DROP "
                                + kind
                                + " IF EXISTS "
                                + name
                                + ".["
                                + object.get(1).replace("]", "]]")
                                + "]");
            }
        }
        for (String type :
                column(
                        "SELECT name FROM sys.types WHERE is_user_defined = 1 AND schema_id ="
                                + " SCHEMA_ID('"
                                + name
                                + "')")) {
            run("DROP TYPE " + name + "." + type);
        }
        run("DROP SCHEMA IF EXISTS " + name);
    }

    /** Runs when the test ends, before its schemas are dropped. */
    public void afterTest(Runnable cleanUp) {
        cleanUps.add(cleanUp);
    }

    public String schema() {
        return schema;
    }

    /** The staging schema of this test's sinks; {@code $_bcp} in statements. */
    public String staging() {
        return schema + "_bcp";
    }

    /** The options that connect a sink or a catalog to this test's schemas. */
    public Map<String, String> options() {
        return Map.of("url", url(), "staging.schema", staging());
    }

    public MssqlSink.Builder sink(String table) {
        return MssqlSink.builder().options(options()).table(schema + "." + table);
    }

    public String expand(String sql) {
        return sql.replace("$", schema);
    }

    public void run(String... statements) {
        for (String sql : statements) {
            try (Statement statement = connection.createStatement()) {
                statement.execute(expand(sql));
            } catch (SQLException e) {
                throw new IllegalStateException(expand(sql), e);
            }
        }
    }

    /** Returns false if a constraint or a column's size refuses the statement. */
    public boolean attempt(String statement) {
        try {
            run(statement);
            return true;
        } catch (IllegalStateException refused) {
            if (!Set.of(515, 547, 2601, 2627, 2628, 8152)
                    .contains(((SQLException) refused.getCause()).getErrorCode())) {
                throw refused;
            }
            return false;
        }
    }

    /** Each row's values as the driver's text, with null for NULL. */
    public List<List<String>> rows(String sql) {
        try (Statement statement = connection.createStatement();
                ResultSet result = statement.executeQuery(expand(sql))) {
            List<List<String>> rows = new ArrayList<>();
            while (result.next()) {
                List<String> row = new ArrayList<>();
                for (int i = 1; i <= result.getMetaData().getColumnCount(); i++) {
                    row.add(result.getString(i));
                }
                rows.add(row);
            }
            return rows;
        } catch (SQLException e) {
            throw new IllegalStateException(expand(sql), e);
        }
    }

    /** Each row as {@code a|b|null}. */
    public List<String> lines(String sql) {
        return rows(sql).stream()
                .map(row -> row.stream().map(String::valueOf).collect(joining("|")))
                .toList();
    }

    public List<String> column(String sql) {
        return rows(sql).stream().map(row -> row.get(0)).toList();
    }

    public long count(String table) {
        return Long.parseLong(column("SELECT COUNT(*) FROM " + table).get(0));
    }

    public boolean exists(String table) {
        return column("SELECT OBJECT_ID('" + table + "')").get(0) != null;
    }

    public List<String> stagingTables() {
        return column(
                "SELECT name FROM sys.tables WHERE schema_id IN (SCHEMA_ID('$'),"
                    + " SCHEMA_ID('$_bcp')) AND (name LIKE 'flink_bcp_load%' OR name LIKE"
                    + " 'flink_bcp_swap%' OR name LIKE 'stage%' OR (name LIKE 'waiting%' AND name"
                    + " <> 'waiting_rows'))");
    }

    /** For the test's spool files and checkpoints. It is not there until something makes it. */
    public Path folder() {
        return Path.of(System.getProperty("java.io.tmpdir"), schema);
    }

    /**
     * Those of the connector's anywhere in {@link #folder}, marks too. Some may be coming and
     * going.
     */
    public List<Path> spoolFiles() {
        return filesIn(folder().toFile())
                .filter(file -> file.getName().startsWith("mssql-bcp-"))
                .map(File::toPath)
                .sorted()
                .toList();
    }

    public List<Path> rowFiles() {
        return spoolFiles().stream().filter(file -> file.toString().endsWith(".rows")).toList();
    }

    private static Stream<File> filesIn(File folder) {
        return Stream.ofNullable(folder.listFiles())
                .flatMap(Stream::of)
                .flatMap(file -> file.isDirectory() ? filesIn(file) : Stream.of(file));
    }

    public boolean isBabelfish() {
        return column("SELECT @@VERSION").get(0).contains("Babelfish");
    }

    public static boolean isEmbedded() {
        return !url().equals(EXTERNAL_URL);
    }

    /** Skips the test on Babelfish, which lacks what it needs. */
    public void needs(String feature) {
        assumeFalse(isBabelfish(), "Babelfish lacks " + feature);
    }

    void needsMemoryOptimizedTables() {
        needs("memory-optimized tables");
        assumeTrue(
                isEmbedded()
                        || count(
                                        "sys.databases WHERE database_id = DB_ID() AND"
                                                + " is_memory_optimized_elevate_to_snapshot_on = 1")
                                > 0,
                "needs a database that is set up for memory-optimized tables");
    }
}
