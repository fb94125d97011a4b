package io.mssqlbcp.e2e.faults;

import static org.assertj.core.api.Assertions.assertThat;

import io.mssqlbcp.e2e.SqlSession;
import io.mssqlbcp.flink.connection.TableName;
import io.mssqlbcp.flink.staging.OwnTable;
import io.mssqlbcp.flink.staging.WaitingRows;
import io.mssqlbcp.flink.types.Dialect;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.flink.types.Row;
import org.apache.flink.types.RowKind;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** The connector's own tables as earlier builds left them, with rows in them. */
class StoredTablesTest extends StreamTestBase {
    private static final Path STORED = Path.of("src/test/resources/stored-tables");
    private static final String WAITING = "waiting_rows-";
    private static final Path REJECTED = STORED.resolve("rejected_rows-2.sql");

    /** Stored rows name their tables, so this cannot be a test's own schema. */
    private static final String SCHEMA = "stored_tables";

    private static final String[] OPTIONS = {
        "table-name=" + SCHEMA + ".t", "staging.schema=" + SCHEMA
    };
    private static final List<String> TARGETS =
            List.of(
                    "CREATE TABLE stored_tables.t (id bigint PRIMARY KEY, body nvarchar(9) NOT NULL"
                            + " UNIQUE)",
                    "CREATE TABLE stored_tables.child (id bigint PRIMARY KEY, body nvarchar(9)"
                            + " REFERENCES stored_tables.t (body))",
                    "INSERT INTO stored_tables.t VALUES (1, 'a')");

    @BeforeEach
    void createSchema() {
        db.run("CREATE SCHEMA " + SCHEMA);
        db.afterTest(() -> db.dropSchema(SCHEMA));
    }

    private void streamOfEarlyRows() {
        secondTable = SCHEMA + ".child";
        script =
                List.of(
                        Row.of(100L, "a"),
                        Row.of(101L, "é"),
                        Row.of(102L, "b"),
                        Row.ofKind(RowKind.DELETE, 1L, "a"),
                        Row.of(2L, "é"),
                        Row.of(3L, "b"),
                        Row.ofKind(RowKind.DELETE, 100L, "a"));
    }

    static IntStream waitingFormats() {
        return IntStream.rangeClosed(1, WaitingRows.FORMAT_VERSION);
    }

    @ParameterizedTest
    @MethodSource("waitingFormats")
    void rowsAndDeletesThatWaitAreAppliedOnceTheyCan(int format) throws Exception {
        Path stored = STORED.resolve(WAITING + format);
        streamOfEarlyRows();
        db.run(Files.readString(stored.resolve("server.sql")).split(";\n"));

        Job job = restore(stored.toAbsolutePath().toString(), OPTIONS).feed(7);
        // Under another collation than the stored one, the rows that have waited go first, and wait
        // again.
        job.checkpoint().until(() -> db.count(SCHEMA + ".child WHERE id = 100") == 0).stop();

        assertThat(db.lines("SELECT * FROM " + SCHEMA + ".t ORDER BY id"))
                .containsExactly("2|é", "3|b");
        assertThat(db.lines("SELECT * FROM " + SCHEMA + ".child ORDER BY id"))
                .containsExactly("101|é", "102|b");
        assertThat(tables()).containsExactly("child", "ledger", "t", "waiting_rows");
        assertThat(db.count(SCHEMA + ".waiting_rows")).isZero();
    }

    /** With version 3 of the ledger, and version 1 of failed_loads. */
    @Test
    void rejectedRowsAreRetriedAndFailuresListed() throws Exception {
        db.run(Files.readString(REJECTED).split(";\n"));
        db.run("ALTER TABLE " + SCHEMA + ".child ALTER COLUMN body nvarchar(20)");
        SqlSession sql = session(OPTIONS[1]);

        assertThat(sql.rows("CALL sys.load_history()"))
                .extracting(row -> row.getField(5))
                .containsExactly("PARTIAL", "FAILED");
        assertThat(sql.rows("CALL sys.retry_rejected('" + SCHEMA + ".child')"))
                .extracting(row -> row.getField(0))
                .containsExactly("LOADED", "HELD");
        assertThat(db.lines("SELECT * FROM " + SCHEMA + ".child ORDER BY id"))
                .containsExactly("1|far too long", "2|newer");
    }

    @Test
    @EnabledIfSystemProperty(named = "store.tables", matches = "waiting_rows")
    void storeThisBuildsWaitingRows() throws Exception {
        Path stored = STORED.resolve(WAITING + WaitingRows.FORMAT_VERSION);
        streamOfEarlyRows();
        db.run(TARGETS.toArray(String[]::new));
        Job job = start(OPTIONS).feed(1).checkpoint().checkpoint();
        Path savepoint = Path.of(URI.create(job.feed(4).stop()));
        assertThat(db.column("SELECT SUM(row_count) FROM " + SCHEMA + ".waiting_rows"))
                .containsExactly("3");

        Files.copy(
                savepoint.resolve("_metadata"),
                Files.createDirectories(stored).resolve("_metadata"),
                StandardCopyOption.REPLACE_EXISTING);
        List<String> script = new ArrayList<>(TARGETS);
        script.add(OwnTable.LEDGER.definition(new TableName(SCHEMA, OwnTable.LEDGER.tableName())));
        script.add(
                OwnTable.WAITING_ROWS.definition(
                        new TableName(SCHEMA, OwnTable.WAITING_ROWS.tableName())));
        for (String heap : db.column("SELECT table_name FROM " + SCHEMA + ".waiting_rows")) {
            script.add(
                    "CREATE TABLE "
                            + SCHEMA
                            + "."
                            + heap
                            + " (id bigint NULL, body nvarchar(9) NULL, flink_bcp_order bigint"
                            + " NULL, flink_bcp_deleted bit NULL)");
        }
        store(stored.resolve("server.sql"), script);
    }

    @Test
    @EnabledIfSystemProperty(named = "store.tables", matches = "rejected_rows")
    void storeThisBuildsRejectedRows() throws Exception {
        List<String> script =
                new ArrayList<>(
                        List.of(
                                "CREATE TABLE "
                                        + SCHEMA
                                        + ".child (id bigint PRIMARY KEY, body nvarchar(9))"));
        db.run(script.get(0));
        List<Row> rows =
                List.of(
                        Row.of(1L, "far too long"),
                        Row.of(2L, "far too long"),
                        Row.of(2L, "newer"));
        String table = "table-name=" + SCHEMA + ".child";
        load(
                "t",
                Workload.TYPE,
                rows,
                table,
                OPTIONS[1],
                "sink.on-error=skip",
                "sink.parallelism=1");
        assertFails(() -> load("t", Workload.TYPE, rows, table, OPTIONS[1], "sink.parallelism=1"));

        TableName rejected = new TableName(SCHEMA, OwnTable.REJECTED_ROWS.tableName());
        script.addAll(
                List.of(
                        OwnTable.LEDGER.definition(
                                new TableName(SCHEMA, OwnTable.LEDGER.tableName())),
                        OwnTable.REJECTED_ROWS.definition(rejected),
                        OwnTable.REJECTED_ROWS
                                .afterDefinition(rejected, Dialect.SQL_SERVER)
                                .orElseThrow(),
                        OwnTable.FAILED_LOADS.definition(
                                new TableName(SCHEMA, OwnTable.FAILED_LOADS.tableName()))));
        store(REJECTED, script);
    }

    private List<String> tables() {
        return db
                .column("SELECT name FROM sys.tables WHERE schema_id = SCHEMA_ID('" + SCHEMA + "')")
                .stream()
                .sorted()
                .toList();
    }

    private void store(Path file, List<String> script) throws Exception {
        for (String table : tables()) {
            if (!table.equals("t")) {
                // The hex digits of a stored batch are bytes.
                StoredSavepointTest.inserts(db, SCHEMA + "." + table)
                        .forEach(
                                insert ->
                                        script.add(
                                                insert.replaceAll(
                                                        "N'(\\p{XDigit}{100,})'", "0x$1")));
            }
        }
        Files.createDirectories(file.getParent());
        Files.writeString(file, String.join(";\n", script) + ";\n");
    }
}
