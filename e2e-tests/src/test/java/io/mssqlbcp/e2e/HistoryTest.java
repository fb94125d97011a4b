package io.mssqlbcp.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import java.lang.reflect.Method;
import java.lang.reflect.Parameter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.flink.table.annotation.ArgumentHint;
import org.apache.flink.table.api.SqlParserException;
import org.apache.flink.table.api.TableEnvironment;
import org.apache.flink.table.api.internal.TableEnvironmentInternal;
import org.apache.flink.table.catalog.Catalog;
import org.apache.flink.table.catalog.ObjectPath;
import org.apache.flink.types.Row;
import org.assertj.core.api.Assertions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What a user is told: the history of loads and failures, and messages about options. */
class HistoryTest extends JobTestBase {
    private static List<String> shown(SqlSession sql, String arguments) {
        return sql.rows("CALL sys.load_history(" + arguments + ")").stream()
                .map(
                        row ->
                                row.<String>getFieldAs(13).replaceFirst(".*\\.", "")
                                        + "|"
                                        + row.getField(5)
                                        + "|"
                                        + row.getField(3)
                                        + "|"
                                        + row.getField(1)
                                        + "|"
                                        + row.getField(6))
                .toList();
    }

    @Test
    void historyOfAllTablesHasEachLoadAndEachFailureWithItsCause(@TempDir Path folder)
            throws Exception {
        db.run(
                "CREATE TABLE $.t (id int CONSTRAINT positive CHECK (id > 0), note varchar(4))",
                "CREATE TABLE $.u (id int)");
        SqlSession sql = session();
        assertThat(shown(sql, "")).isEmpty();
        Path good = Files.writeString(folder.resolve("good.csv"), "id\n1\n2\n");
        Path bad = Files.writeString(folder.resolve("bad.csv"), "id\n3\nx\n");
        String fields = "id INT, note STRING";

        Via.DATASTREAM.load(db, "t", fields, List.of(Row.of(1, "ok")));
        assertFails(() -> Via.DATASTREAM.load(db, "t", fields, List.of(Row.of(2, "too long"))));
        for (int restarts = 0; restarts < 2; restarts++) {
            assertFails(() -> Via.DATASTREAM.load(db, "t", fields, List.of(Row.of(-1, "neg"))));
        }
        sql.run("CALL sys.copy_into('$.u', '" + good + "')");
        assertFails(() -> sql.run("CALL sys.copy_into('$.u', '" + bad + "')"));
        assertFails(
                () ->
                        sql.run(
                                "CALL sys.copy_into('$.u',"
                                        + " 'nosuchfs://key:s3cret@bucket/a.csv?sig=s3cret')"));

        List<String> all = shown(sql, "");
        assertThat(all)
                .satisfiesExactly(
                        line -> assertThat(line).startsWith("[t]|SUCCESS|1|"),
                        line ->
                                assertThat(line)
                                        .startsWith("[t]|FAILED|0|")
                                        .contains("[note] is varchar(4)"),
                        line -> assertThat(line).startsWith("[t]|FAILED|0|").contains("positive"),
                        line -> assertThat(line).startsWith("[u]|SUCCESS|2|").contains("good.csv"),
                        line ->
                                assertThat(line)
                                        .startsWith("[u]|FAILED|0|")
                                        .contains("bad.csv, line 3"),
                        line ->
                                assertThat(line)
                                        .startsWith("[u]|FAILED|0|nosuchfs://bucket/a.csv|")
                                        .doesNotContain("s3cret"));
        assertThat(shown(sql, "target => '$.t'")).isEqualTo(all.subList(0, 3));
        assertThat(shown(sql, "max_rows => 2")).isEqualTo(all.subList(4, 6));

        for (String uri : List.of("bucket/a.csv?as=a@b&sig=s3cret", "key:s3cret?@bucket/a.csv")) {
            assertFails(() -> sql.run("CALL sys.copy_into('$.u', 'nosuchfs://" + uri + "')"));
        }
        assertThat(shown(sql, ""))
                .hasSizeGreaterThan(all.size())
                .noneMatch(line -> line.contains("s3cret"));
        assertThat(db.lines("SELECT COUNT(*), SUM(row_count) FROM $_bcp.ledger"))
                .containsExactly("2|3");
    }

    @Test
    void atLeastOnceLoadLeavesItsFailures() {
        db.run(
                "CREATE TABLE $.t (id int PRIMARY KEY, note varchar(4))",
                "INSERT INTO $.t VALUES (1, 'old')");
        for (Row row : List.of(Row.of(2, "too long"), Row.of(1, "same"))) {
            assertFails(
                    () ->
                            Via.DATASTREAM.load(
                                    db,
                                    "t",
                                    "id INT, note STRING",
                                    List.of(row),
                                    "sink.delivery-guarantee=at-least-once"));
        }

        assertThat(shown(session(), "'$.t'"))
                .satisfiesExactly(
                        line ->
                                assertThat(line)
                                        .startsWith("[t]|FAILED|")
                                        .contains("[note] is varchar(4)"),
                        line ->
                                assertThat(line)
                                        .startsWith("[t]|FAILED|")
                                        .contains("duplicate key"));
    }

    @Test
    void everyArgumentOfEveryProcedureCanBeNamedWithoutQuotes() throws Exception {
        TableEnvironment env = session().env();
        Catalog catalog = env.getCatalog("mssql").orElseThrow();
        List<String> refused = new ArrayList<>();
        int named = 0;
        for (String procedure : catalog.listProcedures("sys")) {
            for (Method call :
                    catalog.getProcedure(new ObjectPath("sys", procedure))
                            .getClass()
                            .getMethods()) {
                for (Parameter parameter : call.getParameters()) {
                    for (ArgumentHint argument :
                            parameter.getAnnotationsByType(ArgumentHint.class)) {
                        named++;
                        String statement =
                                "CALL sys." + procedure + "(" + argument.name() + " => NULL)";
                        if (Assertions.catchThrowable(
                                        () ->
                                                ((TableEnvironmentInternal) env)
                                                        .getParser()
                                                        .parse(statement))
                                instanceof SqlParserException) {
                            refused.add(statement);
                        }
                    }
                }
            }
        }
        assertThat(named).isGreaterThan(30);
        assertThat(refused).isEmpty();
    }

    @Test
    void optionThatIsUnknownOrCannotTakeEffectIsRefusedBriefly() {
        db.run("CREATE TABLE $.t (id int)");
        SqlSession sql = session();
        Map.of(
                        "sink.on-eror",
                                "Unknown option 'sink.on-eror'. Did you mean 'sink.on-error'?",
                        "on_error", "Did you mean 'sink.on-error'?",
                        "sink.buffer-flush.maxrows", "Did you mean 'sink.buffer-flush.max-rows'?",
                        "frobnicate", "page on options",
                        "default-database", "Set it on the catalog",
                        "scan.parallelism", "no effect on a table that is written")
                .forEach(
                        (key, message) ->
                                assertFails(
                                                () ->
                                                        sql.env()
                                                                .explainSql(
                                                                        "INSERT INTO t /*+"
                                                                                + " OPTIONS('"
                                                                                + key
                                                                                + "' = '1') */"
                                                                                + " VALUES (1)"))
                                        .contains(message)
                                        .hasSizeLessThan(200));
        Map.of(
                        "catalog.time-types' = 'lossless",
                        "Set it on the catalog",
                        "catalog.column-types' = 'roomy",
                        "Set it on the catalog",
                        "sink.on-error' = 'skip",
                        "no effect on a table that is read")
                .forEach(
                        (hint, message) ->
                                assertFails(
                                                () ->
                                                        sql.env()
                                                                .explainSql(
                                                                        "INSERT INTO t SELECT id"
                                                                                + " FROM t /*+"
                                                                                + " OPTIONS('"
                                                                                + hint
                                                                                + "') */"))
                                        .contains(message));
    }
}
