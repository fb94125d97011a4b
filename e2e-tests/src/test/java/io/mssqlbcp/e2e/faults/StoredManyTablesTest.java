package io.mssqlbcp.e2e.faults;

import static org.assertj.core.api.Assertions.assertThat;

import io.mssqlbcp.e2e.Changes;
import io.mssqlbcp.flink.connection.ConnectionFactory;
import io.mssqlbcp.flink.connection.Session;
import io.mssqlbcp.flink.connection.Sql;
import io.mssqlbcp.flink.connection.TableName;
import io.mssqlbcp.flink.options.Options;
import io.mssqlbcp.flink.schema.Describer;
import io.mssqlbcp.flink.schema.TableDescription;
import io.mssqlbcp.flink.staging.OwnTable;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.datastream.DataStreamSink;
import org.apache.flink.types.Row;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Savepoints of a sink of many tables by earlier builds, each with the server's tables as they then
 * were. Each holds two pending loads, one carried and one staged, after one that was published.
 */
class StoredManyTablesTest extends StreamTestBase {
    private static final Path STORED = Path.of("src/test/resources/stored-many-tables");

    /** A load names its tables, so these cannot be a test's own schemas. */
    private static final String SCHEMA = "stored_many";

    private static final String STAGING = "stored_many_bcp";
    private static final String[] OPTIONS = {
        "sync.target=" + SCHEMA + ".{table}",
        "staging.schema=" + STAGING,
        "sink.on-error=skip",
        "sink.carried.max-size=2kb"
    };
    private static final String OLD = "(*id INT; body STRING) ";
    private static final String NEW = "(*id INT; body STRING; n INT) ";
    private static final String BODY = "enough of these need a staging table: é";

    private static final List<String> PUBLISHED =
            List.of(
                    "insert a/idle(*id INT) 1",
                    "insert a/t" + OLD + "1|gone",
                    "insert a/u" + OLD + "1|stored");
    private static final List<String> CARRIED =
            List.of(
                    "truncate a/t",
                    "insert a/t" + OLD + "2|kept",
                    "update a/u" + NEW + "1|~|7",
                    "bad a/t(garbled) It is no row.",
                    "insert a/log(line STRING) once");
    private static final List<String> STAGED =
            IntStream.range(0, 40).mapToObj(id -> "insert a/big" + OLD + id + "|" + BODY).toList();
    private static final List<String> LATER =
            List.of("delete a/big" + OLD + "39", "insert b/idle(*id INT) 2");

    @BeforeEach
    void createSchemas() {
        script =
                Stream.of(PUBLISHED, CARRIED, STAGED, LATER)
                        .flatMap(List::stream)
                        .map(line -> Row.of(0L, line))
                        .toList();
        for (String schema : List.of(SCHEMA, STAGING)) {
            db.run("CREATE SCHEMA " + schema);
            db.afterTest(() -> db.dropSchema(schema));
        }
    }

    @Override
    DataStreamSink<?> attach(DataStream<Row> rows, Map<String, String> options) {
        return Changes.sink(db, options)
                .attachTo(
                        rows.map(row -> Changes.parse((String) row.getField(1))).setParallelism(1));
    }

    static Stream<Path> formats() throws Exception {
        return Files.list(STORED);
    }

    @ParameterizedTest
    @MethodSource("formats")
    void pendingRowsAndDdlAreAppliedAndEachTargetKeepsItsSource(Path stored) throws Exception {
        db.run(Files.readString(stored.resolve("server.sql")).split(";\n"));

        Job job = restore(stored.toAbsolutePath().toString(), OPTIONS).feed(script.size() - 1);
        job.checkpoint().until(() -> db.count(STAGING + ".ledger") == 4);

        assertThat(rows("t")).containsExactly("2|kept");
        assertThat(rows("u")).containsExactly("1|stored|7");
        assertThat(rows("log")).containsExactly("once");
        assertThat(rows("big"))
                .containsExactlyInAnyOrderElementsOf(
                        IntStream.range(0, 39).mapToObj(id -> id + "|" + BODY).toList());
        assertThat(db.column("SELECT row_json FROM " + STAGING + ".rejected_rows"))
                .containsExactly("garbled");
        assertThat(tables(STAGING)).noneMatch(table -> table.table().startsWith("stage"));
        assertFails(() -> job.feed(script.size()).checkpoint().until(() -> rows("idle").size() > 1))
                .contains("source table b.idle", "is that of a.idle");
    }

    @Test
    @EnabledIfSystemProperty(named = "store.format", matches = "\\d+")
    void storeThisBuildsSavepoint() throws Exception {
        Job job = start(OPTIONS).feed(PUBLISHED.size()).checkpoint().checkpoint();
        job.feed(PUBLISHED.size() + CARRIED.size()).savepoint();
        Path savepoint = Path.of(URI.create(job.feed(script.size() - LATER.size()).savepoint()));
        job.cancel();
        assertThat(db.count(STAGING + ".ledger")).isOne();
        assertThat(tables(STAGING)).anyMatch(table -> table.table().startsWith("stage"));

        Path stored =
                Files.createDirectories(
                        STORED.resolve("format-" + System.getProperty("store.format")));
        Files.copy(
                savepoint.resolve("_metadata"),
                stored.resolve("_metadata"),
                StandardCopyOption.REPLACE_EXISTING);
        List<String> statements = new ArrayList<>();
        for (String schema : List.of(SCHEMA, STAGING)) {
            for (TableName table : tables(schema)) {
                statements.add(definition(table));
                statements.addAll(StoredSavepointTest.inserts(db, table.toString()));
            }
        }
        Files.writeString(stored.resolve("server.sql"), String.join(";\n", statements) + ";\n");
    }

    private List<String> rows(String table) {
        return db.lines("SELECT * FROM " + new TableName(SCHEMA, table));
    }

    private List<TableName> tables(String schema) {
        return db
                .column(
                        "SELECT name FROM sys.tables WHERE schema_id = SCHEMA_ID('"
                                + schema
                                + "') ORDER BY name")
                .stream()
                .map(name -> new TableName(schema, name))
                .toList();
    }

    private String definition(TableName name) throws SQLException {
        for (OwnTable own : OwnTable.values()) {
            if (name.table().equals(own.tableName())) {
                return own.definition(name);
            }
        }
        try (Session session =
                Session.autoCommit(new ConnectionFactory(new Options(db.options())))) {
            TableDescription table = new Describer(session).require(name);
            return "CREATE TABLE %s (%s%s)"
                    .formatted(
                            name,
                            Sql.definitions(
                                    name,
                                    table.columns().stream()
                                            .map(column -> table.readable(column.name()))
                                            .toList()),
                            table.primaryKey().isEmpty()
                                    ? ""
                                    : ", PRIMARY KEY (" + Sql.quoteAll(table.primaryKey()) + ")");
        }
    }
}
