package io.mssqlbcp.e2e.faults;

import static org.assertj.core.api.Assertions.assertThat;

import io.mssqlbcp.e2e.Rule;
import io.mssqlbcp.e2e.faults.RuleModel.Change;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.flink.api.connector.source.Boundedness;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.table.connector.ChangelogMode;
import org.apache.flink.types.Row;
import org.apache.flink.types.RowKind;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Changes of one key that reach the sink in different loads, some of them early for their parent.
 */
class RuleStreamTest extends StreamTestBase {
    private static final String SKIP = "sink.on-error=skip";
    private static final int LATE_PARENT = 2;
    private static final int NO_PARENT = 9;

    private boolean throughSql;

    @BeforeEach
    void createTables() {
        type = Change.TYPE;
        db.run(
                "CREATE TABLE $.parent (id int PRIMARY KEY)",
                "INSERT INTO $.parent VALUES (1)",
                "CREATE TABLE $.t (id bigint PRIMARY KEY, parent int REFERENCES $.parent (id), note"
                        + " nvarchar(4), qty int, v int, changed datetime2(0), flag bit)");
    }

    @Override
    void attachAll(DataStream<Row> fed, Map<String, String> options) {
        if (throughSql) {
            attachThroughSql(fed, ChangelogMode.upsert(), options);
        } else {
            super.attachAll(fed, options);
        }
    }

    private static Row write(int parent, String note, int v) {
        return new Change(1, false, parent, note, 0, v, 0).row(RowKind.UPDATE_AFTER);
    }

    private static Row delete(Integer v) {
        return Change.delete(1, v, null).row(RowKind.DELETE);
    }

    private List<String> live() {
        return db.lines("SELECT note, v FROM $.t WHERE flag IS NULL OR flag = 0");
    }

    private void addParent() {
        db.run("INSERT INTO $.parent VALUES (" + LATE_PARENT + ")");
    }

    private List<String> retry() {
        return session().lines("CALL sys.retry_rejected('$.t')");
    }

    @Test
    void tombstoneDeletesWhateverVersionFlinkGivesIt() throws Exception {
        throughSql = true;
        script = List.of(write(1, "new", 7), write(1, "late", 6), delete(null));
        Job job = start(Rule.VERSION.options()).load(1).load(2);
        assertThat(live()).containsExactly("new|7");

        job.feed(3).stop();
        assertThat(live()).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 1})
    void softDeleteOfAMissingKeyOutranksALateInsert(int firstLoad) throws Exception {
        script = List.of(delete(2), write(1, "late", 1));
        start(Rule.SOFT_DELETE_BY_VERSION.options()).load(firstLoad).feed(2).stop();

        assertThat(live()).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2})
    void insertBelowItsKeysDeleteIsABadRowWhoseAdviceWorks(int secondLoad) throws Exception {
        script = List.of(write(1, "old", 5), delete(5), write(1, "anew", 1));
        start(Rule.VERSION.options(SKIP)).load(1).load(secondLoad).feed(3).stop();

        assertThat(live()).isEmpty();
        String reason = db.column("SELECT reason FROM $_bcp.rejected_rows").get(0);
        assertThat(reason).contains("late", "started again");
        assertThat(retry()).singleElement().asString().startsWith("REJECTED|1");

        db.run(reason.replaceFirst(".*run: ", ""));
        assertThat(retry()).singleElement().asString().startsWith("LOADED|1");
        assertThat(live()).containsExactly("anew|1");
    }

    @Test
    void rowThatStartsAgainWaitsForItsParentWithoutLosingItsDelete() throws Exception {
        script = List.of(write(1, "old", 5), delete(null), write(LATE_PARENT, "anew", 1));
        Job job = start(Rule.VERSION.options()).load(1).load(3);
        addParent();
        job.drain();

        assertThat(live()).containsExactly("anew|1");
    }

    @Test
    void restoredRetractionIsCancelledByANewRowThatTheRuleIgnores() throws Exception {
        Row retraction = write(1, "new", 7);
        retraction.setKind(RowKind.UPDATE_BEFORE);
        script = List.of(write(1, "new", 7), retraction, write(1, "late", 6));
        String savepoint = start(Rule.VERSION.options()).load(1).feed(2).stop();
        restore(savepoint, Rule.VERSION.options()).feed(3).drain();

        assertThat(live()).containsExactly("new|7");
    }

    @ParameterizedTest
    @ValueSource(ints = {3, 4})
    void retractionWhoseVersionDoesNotFitIsABadRow(int secondLoad) throws Exception {
        db.run("ALTER TABLE $.t ALTER COLUMN v smallint");
        Row retraction = write(1, "bad", 70_000);
        retraction.setKind(RowKind.UPDATE_BEFORE);
        script =
                List.of(
                        write(1, "old", 1),
                        write(1, "bad", 70_000),
                        retraction,
                        write(1, "new", 2));
        start(Rule.VERSION.options(SKIP)).load(1).load(secondLoad).feed(4).drain();

        assertThat(live()).containsExactly("new|2");
        assertThat(db.column("SELECT operation FROM $_bcp.rejected_rows"))
                .containsExactlyInAnyOrder("UPSERT", "DELETE");
    }

    @ParameterizedTest
    @CsvSource({"SOFT_DELETE, true", "SOFT_DELETE, false", "VERSION, true", "VERSION, false"})
    void waitingRowYieldsToAChangeWithOtherColumns(Rule rule, boolean deletes) throws Exception {
        script = List.of(write(LATE_PARENT, "old", 1), deletes ? delete(2) : write(1, "longer", 2));
        String savepoint = start(rule.options()).load(1).stop();
        db.run("ALTER TABLE $.t ALTER COLUMN note nvarchar(9)");
        Job job = restore(savepoint, rule.options()).load(2);
        addParent();
        job.drain();

        assertThat(live()).isEqualTo(deletes ? List.of() : List.of("longer|2"));
    }

    @Test
    void insertStaysIfItsUpdateNeverGetsAParent() throws Exception {
        script = List.of(write(1, "good", 1), write(NO_PARENT, "lost", 2));
        start(SKIP).load(2).drain();

        assertThat(live()).containsExactly("good|1");
        assertThat(db.column("SELECT row_json FROM $_bcp.rejected_rows"))
                .singleElement()
                .asString()
                .contains("lost");
    }

    @Test
    void waitingRowYieldsToItsRetriedUpdate() throws Exception {
        script = List.of(write(LATE_PARENT, "old", 1), write(1, "too long", 2));
        Job job = start(SKIP).load(1).load(2);
        db.run("UPDATE $_bcp.rejected_rows SET row_json = REPLACE(row_json, 'too long', 'new')");
        retry();
        addParent();
        job.drain();

        assertThat(live()).containsExactly("new|2");
    }

    @Test
    void waitingRowYieldsToADeleteStatement() throws Exception {
        script = List.of(write(1, "old", 1), write(LATE_PARENT, "new", 2));
        Job job = start().load(1).load(2);
        batchSession().run("DELETE FROM t WHERE id = 1");
        addParent();
        job.drain();

        assertThat(live()).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void rowOfAStoppedJobIsShownAndPublishedByARetryOrAnotherJob(boolean byJob) throws Exception {
        script = List.of(write(LATE_PARENT, "kept", 1));
        start().load(1).stop();
        String history = "CALL sys.load_history('$.t')";
        assertThat(session().lines(history))
                .anyMatch(line -> line.contains("|WAITING|1 rows wait"));
        assertThat(retry()).singleElement().asString().startsWith("WAITING|1");

        addParent();
        if (byJob) {
            session().run("INSERT INTO t (id, flag) VALUES (2, TRUE)");
        } else {
            assertThat(retry()).singleElement().asString().startsWith("LOADED|1");
        }

        assertThat(live()).containsExactly("kept|1");
        assertThat(session().lines(history)).noneMatch(line -> line.contains("WAITING"));
        assertThat(db.stagingTables()).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(strings = {"sink.write-mode=upsert", "sink.write-mode=append"})
    void overwriteThatIsRestoredWithAWiderColumnStillKeepsTheRowsThatHaveChildren(String mode)
            throws Exception {
        db.run(
                "CREATE TABLE $.child (id bigint REFERENCES $.t (id) ON DELETE CASCADE)",
                "INSERT INTO $.t (id) VALUES (1), (7)",
                "INSERT INTO $.child VALUES (1)");
        boundedness = Boundedness.BOUNDED;
        script =
                Stream.of(
                                new Change(2, false, 1, "two", 0, 2, 0),
                                new Change(1, false, 1, "longer", 0, 1, 0))
                        .map(change -> change.row(RowKind.INSERT))
                        .toList();
        String savepoint = start(mode, "sink.truncate=true").feed(1).stop();
        db.run("ALTER TABLE $.t ALTER COLUMN note nvarchar(9)");
        restore(savepoint, mode, "sink.truncate=true").feed(2).drain();

        assertThat(live()).containsExactlyInAnyOrder("longer|1", "two|2");
        assertThat(db.count("$.child")).isOne();
    }

    @Test
    void restoreDoesNotRenewAWait() throws Exception {
        script = List.of(write(NO_PARENT, "lost", 1));
        String savepoint = start().load(1).stop();
        // The wait is shorter than the time since, and longer than the restored job's first load
        // takes.
        Thread.sleep(3000);
        Job restored = restore(savepoint, "sink.foreign-key.wait=3s");

        assertFails(() -> restored.load(1)).contains("has waited", "no more time");
    }

    @Test
    void orphanWhoseKeyKeepsChangingExpires() throws Exception {
        script = IntStream.range(0, 10_000).mapToObj(v -> write(NO_PARENT, "lost", v)).toList();
        Job job = start(SKIP, "sink.foreign-key.wait=1s");
        AtomicInteger position = new AtomicInteger();
        job.until(
                () ->
                        job.load(position.incrementAndGet()) != null
                                && db.count("$_bcp.rejected_rows") > 0);

        assertThat(db.column("SELECT TOP (1) row_json FROM $_bcp.rejected_rows ORDER BY id").get(0))
                .contains("lost");
        assertThat(live()).isEmpty();
    }
}
