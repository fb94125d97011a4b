package io.mssqlbcp.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import io.mssqlbcp.testserver.EmbeddedSqlServer;
import java.nio.file.Files;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Loads that end, with their rows in files. The same statement through staging tables is the
 * oracle.
 */
class SpooledLoadsTest extends FileTestBase {
    private static final String COLUMNS =
            "(id int NOT NULL PRIMARY KEY, amount decimal(19,4), note nvarchar(max), code"
                    + " varchar(9), bytes varbinary(max), at datetime2(3))";
    private static final String ROWS =
            """
            SELECT id, NULLIF(id, 7) / 4.0, NULLIF(REPEAT('é', MOD(id, 50) * 100), REPEAT('é', 100)), NULLIF(CAST(MOD(id, 3) AS STRING), '1'),
            CAST(NULLIF(REPEAT('b', MOD(id, 3)), 'b') AS BYTES), TIMESTAMP '2020-01-02 03:04:05.678' FROM numbers\
            """;

    private List<String> rows(String table) {
        return db.lines("SELECT * FROM $." + table + " ORDER BY id");
    }

    @ParameterizedTest
    @ValueSource(strings = {"STREAMING", "BATCH"})
    void everyKindOfLoadStoresWhatItWouldThroughStagingTables(String mode) throws Exception {
        for (String staging : List.of("server", "files")) {
            db.run(
                    "CREATE TABLE $." + staging + COLUMNS,
                    "CREATE TABLE $.copied_" + staging + COLUMNS);
            SqlSession session =
                    sessionIn(
                                    mode,
                                    "sink.staging=" + staging,
                                    "staging.dir=" + db.folder(),
                                    "sink.buffer-flush.max-size=200kb",
                                    Route.STAGED.option())
                            .numbers("numbers", 900);
            session.run(
                    "INSERT INTO %s %s WHERE id < 100".formatted(staging, ROWS),
                    "INSERT OVERWRITE %s %s WHERE id BETWEEN 5 AND 600".formatted(staging, ROWS),
                    "INSERT INTO %s /*+ OPTIONS('sink.write-mode' = 'upsert') */ %s WHERE id > 500"
                            .formatted(staging, ROWS),
                    "CREATE TABLE made_%s AS SELECT * FROM %1$s".formatted(staging));
            write(
                    "a.csv",
                    "id,amount,note,code,at\n1,1.5,,x,\n2,,%s,,2020-01-02 03:04:05\n3,0,\"\",y,\n"
                            .formatted("é".repeat(9000)));
            assertThat(copy(session, "copied_" + staging, folder.toString()))
                    .containsExactly("a.csv|SUCCESS|3|0");
        }

        assertThat(rows("files"))
                .hasSize(896)
                .isEqualTo(rows("server"))
                .isEqualTo(rows("made_files"));
        assertThat(rows("copied_files")).isEqualTo(rows("copied_server"));
        assertThat(db.folder()).isEmptyDirectory();
    }

    @ParameterizedTest
    @CsvSource({"3, false", "5, true", "8, true"})
    void serverThatLimitsItsLogGetsNoStagingTable(int edition, boolean spools) throws Exception {
        try (OwnServer own = OwnServer.start(EmbeddedSqlServer.builder().engineEdition(edition))) {
            own.run(db.expand("CREATE SCHEMA $"), db.expand("CREATE TABLE $.t (id int)"));

            session(own.option(), "staging.dir=" + db.folder(), Route.STAGED.option())
                    .numbers("numbers", 100)
                    .run("INSERT INTO t SELECT * FROM numbers");

            assertThat(own.number(db.expand("SELECT SUM(id) FROM $.t"))).isEqualTo(5050);
            assertThat(Files.exists(db.folder())).isEqualTo(spools);
        }
    }

    @Test
    void sinksThatPublishApartEachShipTheirOwnFiles() {
        db.run("CREATE TABLE $.a (id int)", "CREATE TABLE $.b (id int)");

        session("sink.staging=files", Route.STAGED.option())
                .numbers("numbers", 10)
                .declare(
                        "other",
                        "id INT",
                        "b",
                        "sink.staging=files",
                        "url=" + Database.url() + ";applicationName=other")
                .run(
                        "EXECUTE STATEMENT SET BEGIN INSERT INTO a SELECT * FROM numbers; INSERT"
                                + " INTO other SELECT * FROM numbers; END");

        assertThat(db.count("$.a") + db.count("$.b")).isEqualTo(20);
    }
}
