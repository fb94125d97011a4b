package io.mssqlbcp.e2e.faults;

import static org.assertj.core.api.Assertions.assertThat;

import io.mssqlbcp.e2e.JobTestBase;
import io.mssqlbcp.e2e.SqlSession;
import io.mssqlbcp.flink.connection.TableName;
import io.mssqlbcp.flink.staging.OwnTable;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.core.execution.SavepointFormatType;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.runtime.testutils.CommonTestUtils;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.api.CompiledPlan;
import org.apache.flink.table.api.PlanReference;
import org.apache.flink.table.api.TableResult;
import org.apache.flink.test.junit5.InjectMiniCluster;
import org.apache.flink.types.Row;
import org.apache.flink.types.RowKind;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Savepoints of SQL jobs. */
class SqlSavepointTest extends JobTestBase {
    private static final Path STORED = Path.of("src/test/resources/stored-sql/format-1");

    /** A load and a plan name their tables, so this cannot be a test's own schema. */
    private static final String SCHEMA = "stored_sql";

    private static final String NUMBERS =
            "CREATE TEMPORARY TABLE n (id INT) WITH ('connector' = 'datagen', 'rows-per-second' ="
                    + " '20', %s 'fields.id.kind' = 'sequence', 'fields.id.start' = '1',"
                    + " 'fields.id.end' = '%s')";
    private static final List<String> TARGETS =
            List.of(
                    "CREATE TABLE " + SCHEMA + ".log (id int)",
                    "CREATE TABLE " + SCHEMA + ".latest (code varchar(9) PRIMARY KEY, id int)");

    @TempDir private Path dir;

    private SqlSession streaming(String... catalogOptions) {
        return session(catalogOptions)
                .set("execution.checkpointing.interval", "100ms")
                .set("table.dml-sync", "false");
    }

    private SqlSession inStoredSchema() {
        db.run("CREATE SCHEMA " + SCHEMA);
        db.afterTest(() -> db.dropSchema(SCHEMA));
        TARGETS.forEach(db::run);
        return streaming("staging.schema=" + SCHEMA)
                .set("parallelism.default", "1")
                .run("USE mssql." + SCHEMA, NUMBERS.formatted("", 120));
    }

    private String stop(TableResult result, MiniCluster cluster) throws Exception {
        JobClient job = result.getJobClient().orElseThrow();
        CommonTestUtils.waitForAllTaskRunning(cluster, job.getJobID(), false);
        return job.stopWithSavepoint(false, dir.toString(), SavepointFormatType.CANONICAL).get();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {"sink.write-mode=append", "sink.write-mode=upsert", "sink.parallelism=2"})
    void plainJobIsRestoredAtAnyParallelism(String option, @InjectMiniCluster MiniCluster cluster)
            throws Exception {
        db.run("CREATE TABLE $.t (id int " + (option.endsWith("upsert") ? "PRIMARY KEY)" : ")"));
        String savepoint = null;
        long rows = 0;
        for (String parallelism : List.of("2", "1", "9")) {
            SqlSession sql =
                    streaming(option)
                            .set("parallelism.default", parallelism)
                            .run(NUMBERS.formatted("", 20_000));
            if (savepoint != null) {
                sql.set("execution.state-recovery.path", savepoint);
            }
            // An operator with state, which the writers can be chained to.
            TableResult job =
                    sql.env()
                            .executeSql(
                                    "INSERT INTO t SELECT id FROM (SELECT id, ROW_NUMBER() OVER"
                                            + " (PARTITION BY id ORDER BY PROCTIME()) AS r FROM n)"
                                            + " WHERE r = 1");
            long before = rows;
            await(job.getJobClient().orElseThrow(), () -> db.count("$.t") > before);
            savepoint = stop(job, cluster);
            rows = db.count("$.t");
        }

        assertThat(db.lines("SELECT COUNT(DISTINCT id) FROM $.t"))
                .containsExactly(String.valueOf(rows));
        assertThat(db.column("SELECT DISTINCT lineage FROM $_bcp.ledger")).hasSize(1);
    }

    @Test
    void stoppedFiniteLoadKeepsItsStagingTablesAndIsFinishedLater(
            @InjectMiniCluster MiniCluster cluster) throws Exception {
        db.run("CREATE TABLE $.t (id int)");
        String numbers = NUMBERS.formatted("'number-of-rows' = '160',", 160);
        SqlSession sql =
                streaming(Route.STAGED.option()).set("parallelism.default", "1").run(numbers);
        TableResult job = sql.env().executeSql("INSERT INTO t SELECT id FROM n");
        await(job.getJobClient().orElseThrow(), () -> !db.stagingTables().isEmpty());
        String savepoint = stop(job, cluster);

        assertThat(sql.lines("CALL sys.clean_staging(older_than => '0 s', dry_run => false)"))
                .isNotEmpty()
                .allMatch(line -> line.contains("|kept|"));
        sql.set("execution.state-recovery.path", savepoint)
                .env()
                .executeSql("INSERT INTO t SELECT id FROM n")
                .await();
        assertThat(db.lines("SELECT COUNT(*), COUNT(DISTINCT id) FROM $.t"))
                .containsExactly("160|160");
        assertThat(db.stagingTables()).isEmpty();
    }

    @Test
    void storedSavepointOfACompiledPlanIsRestored() throws Exception {
        SqlSession sql =
                inStoredSchema()
                        .set("execution.state-recovery.path", STORED.toAbsolutePath().toString());
        db.run(Files.readString(STORED.resolve("server.sql")).split(";\n"));

        sql.env().executePlan(PlanReference.fromFile(STORED.resolve("plan.json"))).await();

        assertThat(db.lines("SELECT COUNT(*), COUNT(DISTINCT id) FROM " + SCHEMA + ".log"))
                .containsExactly("120|120");
        assertThat(db.lines("SELECT * FROM " + SCHEMA + ".latest ORDER BY id"))
                .containsExactly("K1|118", "K2|119", "K0|120");
        // Babelfish hashes other bytes than SQL Server, as which the spellings were recorded.
        if (!db.isBabelfish()) {
            StreamExecutionEnvironment env = environment();
            db.sink("t")
                    .table(SCHEMA + ".latest")
                    .option("staging.schema", SCHEMA)
                    .build()
                    .attachTo(
                            env.fromData(
                                    List.of(Row.ofKind(RowKind.DELETE, "k1")),
                                    Types.ROW_NAMED(new String[] {"code"}, Types.STRING)));
            env.execute();
            assertThat(db.count(SCHEMA + ".latest"))
                    .as("after the late delete of an old spelling")
                    .isEqualTo(3);
        }
    }

    @Test
    @EnabledIfSystemProperty(named = "store.sql", matches = "true")
    void storeThisBuildsSavepoint() throws Exception {
        SqlSession sql = inStoredSchema();

        CompiledPlan plan =
                sql.env()
                        .createStatementSet()
                        .addInsertSql("INSERT INTO log SELECT id FROM n")
                        .addInsertSql(
                                "INSERT INTO latest SELECT IF(id <= 20, 'k', 'K') || CAST(MOD(id,"
                                        + " 3) AS STRING), id FROM n")
                        .compilePlan();
        Files.createDirectories(STORED);
        Files.writeString(STORED.resolve("plan.json"), plan.asJsonString());
        JobClient job = plan.execute().getJobClient().orElseThrow();
        await(job, () -> db.count(SCHEMA + ".log") >= 60);
        String savepoint =
                job.stopWithSavepoint(false, dir.toString(), SavepointFormatType.CANONICAL).get();
        Files.copy(
                Path.of(URI.create(savepoint)).resolve("_metadata"),
                STORED.resolve("_metadata"),
                StandardCopyOption.REPLACE_EXISTING);

        List<String> script =
                new ArrayList<>(
                        List.of(
                                OwnTable.LEDGER.definition(
                                        new TableName(SCHEMA, OwnTable.LEDGER.tableName())),
                                OwnTable.OLD_SPELLINGS.definition(
                                        new TableName(
                                                SCHEMA, OwnTable.OLD_SPELLINGS.tableName()))));
        for (String table : List.of("ledger", "log", "latest")) {
            script.addAll(StoredSavepointTest.inserts(db, SCHEMA + "." + table));
        }
        for (String hash : db.column("SELECT key_hash FROM " + SCHEMA + ".old_spellings")) {
            script.add(
                    "INSERT INTO %1$s.old_spellings VALUES (OBJECT_ID('%1$s.latest'), 0x%2$s, 1)"
                            .formatted(SCHEMA, hash));
        }
        Files.writeString(STORED.resolve("server.sql"), String.join(";\n", script) + ";\n");
    }
}
