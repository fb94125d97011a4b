package io.mssqlbcp.e2e.faults;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.mssqlbcp.e2e.Database;
import io.mssqlbcp.e2e.SqlSession;
import io.mssqlbcp.flink.connection.Sql;
import io.mssqlbcp.flink.connection.TableName;
import io.mssqlbcp.flink.staging.OwnTable;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.flink.types.Row;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Savepoints of earlier builds, each with the server's tables as they then were. Each holds two
 * pending loads, one carried and one staged, after one that was published.
 */
class StoredSavepointTest extends StreamTestBase {
    private static final Path STORED = Path.of("src/test/resources/stored");

    /** A load names its tables, so these cannot be a test's own schemas. */
    private static final String SCHEMA = "stored_savepoint";

    private static final String TARGET = SCHEMA + ".t";
    private static final String[] OPTIONS = {
        "table-name=" + TARGET,
        "staging.schema=" + SCHEMA,
        "sink.on-error=skip",
        "sink.carried.max-size=2kb"
    };

    @BeforeEach
    void createSchema() {
        workload = Workload.SKIP_ERRORS;
        db.run("CREATE SCHEMA " + SCHEMA);
        db.afterTest(
                () -> {
                    tables().forEach(table -> db.run("DROP TABLE " + table));
                    db.run("DROP SCHEMA " + SCHEMA);
                });
    }

    private List<TableName> tables() {
        return db
                .column(
                        "SELECT name FROM sys.tables WHERE schema_id = SCHEMA_ID('"
                                + SCHEMA
                                + "') ORDER BY name")
                .stream()
                .map(name -> new TableName(SCHEMA, name))
                .toList();
    }

    static Stream<Path> formats() throws Exception {
        return Files.list(STORED);
    }

    @ParameterizedTest
    @MethodSource("formats")
    void savepointWithPendingLoadsIsRestored(Path stored) throws Exception {
        db.run(Files.readString(stored.resolve("server.sql")).split(";\n"));

        restore(stored.toAbsolutePath().toString(), OPTIONS).feed(130).stop();

        assertThat(workload.check(db, TARGET, SCHEMA, LongStream.range(0, 130)))
                .isEqualTo(Tally.NONE);
        assertThat(db.column("SELECT MAX(sequence_number) FROM " + SCHEMA + ".ledger"))
                .containsExactly("4");
        assertThat(db.count("(SELECT DISTINCT id FROM " + SCHEMA + ".rejected_rows) AS ids"))
                .isEqualTo(db.count(SCHEMA + ".rejected_rows"));
        assertThat(tables())
                .extracting(TableName::table)
                .containsExactly("ledger", "rejected_rows", "t");
    }

    @Test
    void loginWithoutAlterKeepsRejectedRowsInTheFirstVersionUntilARetryUpgradesIt()
            throws Exception {
        Path stored = STORED.resolve("format-2");
        db.run(Files.readString(stored.resolve("server.sql")).split(";\n"));
        db.needs("grants on a schema that leave out ALTER");
        String password = "Aa1-" + UUID.randomUUID();
        db.run(
                "CREATE LOGIN $_loader WITH PASSWORD = '" + password + "'",
                "CREATE USER $_loader FOR LOGIN $_loader",
                "GRANT SELECT, INSERT, UPDATE, DELETE ON SCHEMA::" + SCHEMA + " TO $_loader");
        db.afterTest(() -> db.run("DROP USER $_loader", "DROP LOGIN $_loader"));
        // The pending load drops them.
        tables().stream()
                .filter(table -> table.table().startsWith("stage"))
                .forEach(table -> db.run("GRANT CONTROL ON " + table + " TO $_loader"));
        String url = db.expand("url=" + proxy.url() + ";user=$_loader;password=" + password);
        String staging = "staging.schema=" + SCHEMA;
        String retry = "CALL sys.retry_rejected('" + TARGET + "')";

        restore(stored.toAbsolutePath().toString(), url, OPTIONS[0], staging, OPTIONS[2])
                .feed(200)
                .stop();

        assertThat(workload.check(db, TARGET, SCHEMA, LongStream.range(0, 200)))
                .isEqualTo(Tally.NONE);
        assertThat(db.rows("SELECT * FROM " + SCHEMA + ".rejected_rows").get(0)).hasSize(7);
        assertFails(() -> session(url, staging).run(retry))
                .contains("GRANT ALTER", "rejected_rows");

        long rejected = db.count(SCHEMA + ".rejected_rows");
        SqlSession owner = session(staging);
        assertThat(owner.lines(retry))
                .singleElement()
                .asString()
                .startsWith("REJECTED|" + rejected)
                .contains("set operation");
        db.run(
                "UPDATE "
                        + SCHEMA
                        + ".rejected_rows SET operation = 'INSERT', row_json = '{\"id\":-' +"
                        + " CAST(id AS varchar(9)) + '}'");
        assertThat(owner.lines(retry)).singleElement().asString().startsWith("LOADED|" + rejected);
        assertThat(db.count(TARGET)).isEqualTo(200);
    }

    /**
     * A release kept ASCII text in a varchar twin of its column. The pending load has values in
     * both.
     */
    @Test
    void stagingTableWithAsciiTwinsIsPublished() throws Exception {
        Path stored = Path.of("src/test/resources/stored-tables/ascii-twins");
        db.run(Files.readString(stored.resolve("server.sql")).split(";\n"));
        script =
                LongStream.range(0, 71)
                        .mapToObj(
                                id ->
                                        Row.of(
                                                id,
                                                id % 10 == 9
                                                        ? null
                                                        : "the text of row "
                                                                + id
                                                                + (id % 10 == 0 ? " я" : "")))
                        .toList();

        restore(stored.toAbsolutePath().toString(), OPTIONS[0], OPTIONS[1]).feed(71).stop();

        assertThat(db.lines("SELECT * FROM " + TARGET + " ORDER BY id"))
                .isEqualTo(
                        script.stream()
                                .map(row -> row.getField(0) + "|" + row.getField(1))
                                .toList());
        assertThat(tables()).extracting(TableName::table).containsExactly("ledger", "t");
    }

    /** Each sink had a committer of its own then, and each has loads pending. */
    @Test
    void savepointOfTwoSinksIsRestoredAsOneGroup() throws Exception {
        Path stored = Path.of("src/test/resources/stored-two-sinks/format-1");
        db.run(Files.readString(stored.resolve("server.sql")).split(";\n"));
        secondTable = SCHEMA + ".u";

        restore(stored.toAbsolutePath().toString(), OPTIONS).feed(130).stop();

        String both =
                "(SELECT * FROM %s UNION ALL SELECT * FROM %s) AS x".formatted(TARGET, secondTable);
        assertThat(workload.check(db, both, SCHEMA, LongStream.range(0, 130)))
                .isEqualTo(Tally.NONE);
        assertThat(db.column("SELECT DISTINCT lineage FROM " + SCHEMA + ".ledger")).hasSize(2);
        assertThat(tables())
                .extracting(TableName::table)
                .containsExactly("ledger", "rejected_rows", "t", "u");
    }

    @Test
    @EnabledIfSystemProperty(named = "store.format", matches = "\\d+")
    void storeThisBuildsSavepoint() throws Exception {
        db.run(definition(new TableName(SCHEMA, "t")));
        Job job = start(OPTIONS).feed(10).checkpoint().checkpoint();
        job.feed(20).savepoint();
        Path savepoint = Path.of(URI.create(job.feed(120).savepoint()));
        job.cancel();

        assertThat(tables()).as("with staging tables").hasSizeGreaterThan(3);
        Path stored =
                Files.createDirectories(
                        STORED.resolve("format-" + System.getProperty("store.format")));
        Files.copy(
                savepoint.resolve("_metadata"),
                stored.resolve("_metadata"),
                StandardCopyOption.REPLACE_EXISTING);
        List<String> script = new ArrayList<>();
        for (TableName table : tables()) {
            script.add(definition(table) + ";");
            inserts(db, table.toString()).forEach(insert -> script.add(insert + ";"));
        }
        Files.write(stored.resolve("server.sql"), script);
    }

    /** The statements that give a table its present rows. */
    static List<String> inserts(Database db, String table) {
        List<List<String>> columns =
                db.rows(
                        "SELECT QUOTENAME(name), TYPE_NAME(user_type_id) FROM sys.columns WHERE"
                                + " is_identity = 0 AND object_id = OBJECT_ID('"
                                + table
                                + "') ORDER BY column_id");
        return db
                .rows(
                        "SELECT "
                                + columns.stream()
                                        .map(column -> column.get(0))
                                        .collect(joining(", "))
                                + " FROM "
                                + table)
                .stream()
                .map(
                        row ->
                                IntStream.range(0, row.size())
                                        .mapToObj(
                                                i ->
                                                        row.get(i) == null
                                                                ? "NULL"
                                                                : columns.get(i)
                                                                                .get(1)
                                                                                .equals("varbinary")
                                                                        ? "0x" + row.get(i)
                                                                        : Sql.literal(row.get(i)))
                                        .collect(
                                                joining(
                                                        ", ",
                                                        "INSERT INTO " + table + " VALUES (",
                                                        ")")))
                .toList();
    }

    private String definition(TableName table) {
        return switch (table.table()) {
            case "ledger" -> OwnTable.LEDGER.definition(table);
            case "rejected_rows" -> OwnTable.REJECTED_ROWS.definition(table);
            case "t" -> workload.definition(TARGET);
            default -> "CREATE TABLE " + table + " (id bigint NULL, body nvarchar(100) NULL)";
        };
    }
}
