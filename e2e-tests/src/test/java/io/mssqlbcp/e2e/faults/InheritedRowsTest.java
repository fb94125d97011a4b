package io.mssqlbcp.e2e.faults;

import static org.assertj.core.api.Assertions.assertThat;

import io.mssqlbcp.e2e.Rule;
import io.mssqlbcp.e2e.faults.RuleModel.Change;
import java.util.List;
import java.util.UUID;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.types.Row;
import org.apache.flink.types.RowKind;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Rows that a stopped job has left waiting meet the changes of jobs and statements that know
 * nothing of them.
 */
class InheritedRowsTest extends StreamTestBase {
    private static final int LATE_PARENT = 2;
    private static final Row TOMBSTONE = Change.delete(1, null, null).row(RowKind.DELETE);

    private void tables(String key) {
        type = Change.TYPE;
        db.run(
                "CREATE TABLE $.parent (id int PRIMARY KEY)",
                "INSERT INTO $.parent VALUES (1)",
                "CREATE TABLE $.t (id bigint %s, parent int REFERENCES $.parent (id), note nvarchar(4), qty int, v int, changed datetime2(0), ended datetime2(0), flag bit)"
                        .formatted(key));
    }

    private void rowWithAChild() {
        tables("PRIMARY KEY");
        db.run(
                "INSERT INTO $.t (id, parent, note, v) VALUES (1, 1, 'old', 5)",
                "CREATE TABLE $.child (id bigint REFERENCES $.t (id))",
                "INSERT INTO $.child VALUES (1)");
    }

    private static Row write(int id, int parent, String note, int v) {
        return new Change(id, false, parent, note, 0, v, v).row(RowKind.INSERT);
    }

    private Job loaded(Row change, String... options) throws Exception {
        script = List.of(change);
        return start(options).load(1);
    }

    private void addParent() {
        db.run("INSERT INTO $.parent VALUES (" + LATE_PARENT + ")");
    }

    private List<String> rows() {
        return db.lines("SELECT id, note, v FROM $.t ORDER BY id, v");
    }

    private void retry() {
        session().run("CALL sys.retry_rejected('$.t')");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void waitingTombstoneLetsItsKeysVersionsStartAgain(boolean childStays) throws Exception {
        rowWithAChild();
        loaded(TOMBSTONE, Rule.VERSION.options()).stop();
        db.run("DELETE FROM $.child WHERE 0 = " + (childStays ? 1 : 0));

        loaded(write(1, 1, "new", 1), Rule.VERSION.options()).drain();

        assertThat(rows()).containsExactly("1|new|1");
        assertThat(db.stagingTables()).isEmpty();
    }

    @Test
    void waitingDeleteFreesItsUniqueValueFirst() throws Exception {
        rowWithAChild();
        db.run("ALTER TABLE $.t ADD UNIQUE (note)");
        loaded(TOMBSTONE).stop();
        db.run("DELETE FROM $.child");

        loaded(write(2, 1, "old", 1)).drain();

        assertThat(rows()).containsExactly("2|old|1");
    }

    @Test
    void rowWhoseUniqueValueTheJobFreesIsNotRejectedFirst() throws Exception {
        tables("PRIMARY KEY");
        db.run("ALTER TABLE $.t ADD UNIQUE (note)", "INSERT INTO $.t (id, note) VALUES (5, 'x')");
        loaded(write(1, LATE_PARENT, "x", 1)).stop();
        addParent();

        loaded(Change.delete(5, null, null).row(RowKind.DELETE)).drain();

        assertThat(rows()).containsExactly("1|x|1");
    }

    @Test
    void waitingDeleteYieldsToAWriteOfItsRowByAnotherKey() throws Exception {
        rowWithAChild();
        db.run("ALTER TABLE $.t ADD UNIQUE (note)");
        loaded(TOMBSTONE).stop();

        load(
                "t",
                Types.ROW_NAMED(new String[] {"note", "v"}, Types.STRING, Types.INT),
                List.of(Row.of("old", 6)),
                "sink.upsert-key=note");
        db.run("DELETE FROM $.child");
        retry();

        assertThat(rows()).containsExactly("1|old|6");
    }

    @Test
    void waitingVersionOfHistoryGoesBeforeALaterOne() throws Exception {
        tables("NOT NULL");
        loaded(write(1, LATE_PARENT, "jan", 1), Rule.HISTORY.options()).stop();
        addParent();

        loaded(write(1, 1, "feb", 2), Rule.HISTORY.options()).drain();

        assertThat(rows()).containsExactly("1|jan|1", "1|feb|2");
    }

    @Test
    void jobThatBringsTheParentPublishesTheRow() throws Exception {
        tables("PRIMARY KEY");
        loaded(write(1, LATE_PARENT, "one", 1)).stop();

        batchSession()
                .run(
                        "EXECUTE STATEMENT SET BEGIN INSERT INTO parent VALUES (2); INSERT INTO t"
                                + " (id, v) VALUES (2, 2); END");

        assertThat(rows()).containsExactly("1|one|1", "2|null|2");
    }

    @Test
    void overwriteOfARangeDropsTheRowsThatWaitInThatRangeAlone() throws Exception {
        tables("");
        script = List.of(write(1, LATE_PARENT, "in", 1), write(2, LATE_PARENT, "out", 2));
        start().load(2).stop();

        batchSession()
                .run(
                        "INSERT OVERWRITE t /*+ OPTIONS('sink.replace-where' = 'v = 1') */ (id,"
                                + " parent, note, v) VALUES (1, 1, 'anew', 1)");
        addParent();
        retry();

        assertThat(rows()).containsExactly("1|anew|1", "2|out|2");
    }

    @Test
    void updateOfSomeColumnsLeavesAWaitingRowItsOthers() throws Exception {
        tables("PRIMARY KEY");
        db.run("INSERT INTO $.t (id, parent, note, v) VALUES (1, 1, 'old', 1)");
        loaded(write(1, LATE_PARENT, "new", 2)).stop();

        batchSession().run("UPDATE t SET v = 3 WHERE id = 1");
        addParent();
        retry();

        assertThat(rows()).containsExactly("1|new|3");
    }

    @Test
    void updateStatementDoesNotBringBackARowWhoseDeleteWaits() throws Exception {
        rowWithAChild();
        loaded(TOMBSTONE).stop();

        batchSession().run("UPDATE t SET v = 6 WHERE id = 1");
        db.run("DELETE FROM $.child");
        retry();

        assertThat(rows()).isEmpty();
    }

    @Test
    void loginThatMayNotPublishThemLoadsItsOwnRows() throws Exception {
        db.needs("grants on schemas");
        tables("PRIMARY KEY");
        db.run("INSERT INTO $.t (id, parent, note, v) VALUES (1, 1, 'old', 1)");
        loaded(write(1, LATE_PARENT, "new", 2)).stop();
        addParent();
        String password = "Aa1-" + UUID.randomUUID();
        db.run(
                "CREATE LOGIN $_l WITH PASSWORD = '" + password + "'",
                "CREATE USER $_l FOR LOGIN $_l",
                "GRANT SELECT, INSERT ON $.t TO $_l",
                "GRANT SELECT, INSERT, UPDATE, DELETE ON SCHEMA::$_bcp TO $_l");
        db.afterTest(() -> db.run("DROP USER $_l", "DROP LOGIN $_l"));

        loaded(
                        write(7, 1, "own", 1),
                        "url=" + proxy.url() + ";user=$_l;password=" + password,
                        "sink.write-mode=append")
                .drain();
        assertThat(rows()).containsExactly("1|old|1", "7|own|1");

        retry();
        assertThat(rows()).containsExactly("1|new|2", "7|own|1");
    }

    @Test
    void sinkThatSkipsConstraintsLoadsItsOrphanBesideARowThatWaits() throws Exception {
        db.needs("NOCHECK CONSTRAINT");
        tables("PRIMARY KEY");
        loaded(write(1, LATE_PARENT, "wait", 1)).stop();

        loaded(write(2, LATE_PARENT, "free", 2), "sink.check-constraints=false").stop();

        assertThat(rows()).containsExactly("2|free|2");
    }
}
