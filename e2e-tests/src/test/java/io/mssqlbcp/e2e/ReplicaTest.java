package io.mssqlbcp.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import io.mssqlbcp.flink.MssqlOptions;
import io.mssqlbcp.flink.common.Lists;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.apache.flink.types.Row;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What a sink of many tables remembers of their sources, from one job to the next. */
class ReplicaTest extends ManyTablesTestBase {
    private static final String SKIP = "sink.on-error=skip";

    /** Loads the lines in one job or in one each, which must come to the same. */
    private void load(boolean apart, String... lines) throws Exception {
        for (List<String> some : Lists.chunks(List.of(lines), apart ? 1 : lines.length)) {
            sync(some);
        }
    }

    /** The job stops, and goes on once the statements after those words have run. */
    private String mended(String after, String... lines) throws Exception {
        String error = assertFails(() -> sync(List.of(lines))).actual();
        db.run(Changes.advised(error, after));
        sync(List.of(lines));
        return error;
    }

    private List<String> rows() {
        return db.lines("SELECT * FROM $.t").stream().sorted().toList();
    }

    private Row status(String table) {
        return session().rows("CALL sys.sync_status()").stream()
                .filter(row -> row.getField(0).toString().endsWith("[" + table + "]"))
                .findFirst()
                .orElseThrow();
    }

    private String advice(String table) {
        return status(table).getFieldAs(13);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void droppedColumnIsNullInLaterRowsAndComesBackWithoutItsValues(boolean apart)
            throws Exception {
        String with = " t(*id INT; a STRING; c STRING) ";
        String without = " t(*id INT; a STRING) ";
        load(
                apart,
                "insert" + with + "1|a|old",
                "insert" + with + "2|a|old",
                "insert" + with + "3|a|old",
                "insert" + with + "4|a|old",
                "update" + without + "1|b",
                "update" + without + "2|~",
                "delete" + without + "3",
                "insert" + without + "3|b");
        assertThat(rows()).containsExactly("1|b|null", "2|a|null", "3|b|null", "4|a|old");

        load(apart, "update" + with + "1|~|new", "update" + with + "2|c|~");
        assertThat(rows()).containsExactly("1|b|new", "2|c|null", "3|b|null", "4|a|null");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void constantDefaultFillsOlderRowsAlsoIfTheyComeLate(boolean apart) throws Exception {
        String wider = "; n INT NOT NULL=3; s STRING=it's; d DATE=2020-02-03; z INT) ";
        load(
                apart,
                "@1 insert t(*id INT) 1",
                "@1 insert log(id INT) 1",
                "@5 insert t(*id INT" + wider + "2|7|null|null|1",
                "@5 insert log(id INT" + wider + "2|7|null|null|1",
                "@2 insert t(*id INT) 3",
                "@2 insert log(id INT) 3",
                "@6 insert t(*id INT" + wider.replace("z INT", "z INT=9") + "4|8|s|null|9");

        assertThat(rows())
                .containsExactly(
                        "1|3|it's|2020-02-03|null",
                        "2|7|null|null|1",
                        "3|3|it's|2020-02-03|null",
                        "4|8|s|null|9");
        assertThat(db.lines("SELECT * FROM $.log ORDER BY id")).isEqualTo(rows().subList(0, 3));
        assertThat(advice("t")).isNull();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void lateRowBringsNoValueOfAColumnThatHasComeBack(boolean apart) throws Exception {
        load(
                apart,
                "@1 insert t(*id INT; c INT) 1|1",
                "@3 insert t(*id INT) 2",
                "@5 insert t(*id INT; c INT=4) 3|5",
                "@2 insert t(*id INT; c INT) 4|2",
                "@3 insert t(*id INT) 5",
                "@6 insert t(*id INT; c INT=4) 6|6");

        assertThat(rows()).containsExactly("1|4", "2|4", "3|5", "4|4", "5|4", "6|6");
    }

    @ParameterizedTest
    @CsvSource({"false, false", "false, true", "true, false", "true, true"})
    void columnThatVanishesAsAnotherAppearsStopsUntilItIsRenamedOrAdded(
            boolean loaded, boolean renamed) throws Exception {
        String old = "@1 insert t(*id INT; unit STRING) 1|red";
        if (loaded) {
            sync(List.of(old));
        }

        mended(
                renamed ? "If it is, run: " : "If it is not, run: ",
                old,
                "@2 insert t(*id INT; squad STRING) 2|blue");
        sync(List.of(old));

        assertThat(rows())
                .isEqualTo(
                        renamed
                                ? List.of("1|red", "2|blue")
                                : List.of("1|red|null", "2|null|blue"));
        assertThat(advice("t")).isNull();
    }

    @Test
    void renamedKeyIsNoOtherKeyAlsoIfADeleteShowsItFirst() throws Exception {
        String error =
                mended(
                        "If it is, run: ",
                        "insert t(*id INT; n INT) 1|1",
                        "insert t(*id INT; n INT) 2|2",
                        "delete t(*nr INT; n INT) 1|1");

        assertThat(error).doesNotContain("Run: ");
        assertThat(db.lines("SELECT nr, n FROM $.t")).containsExactly("2|2");
    }

    @Test
    void droppedKeyStopsBeforeTwoRowsBecomeOne() throws Exception {
        assertThat(
                        mended(
                                "Run: ",
                                "insert t(*id INT; a STRING) 1|first",
                                "insert t(id INT; a STRING) 1|second"))
                .contains("has been dropped");

        assertThat(rows()).containsExactly("1|first", "1|second");
    }

    @ParameterizedTest
    @ValueSource(strings = {"; line INT NOT NULL) 1|1", ") 1"})
    void keyGrowsByAnOldColumnOrANewOne(String rest) throws Exception {
        sync(List.of("@1 insert t(*id INT" + rest));

        mended(
                "Run: ",
                "@2 insert t(*id INT" + rest.replace(" 1", " 2"),
                "@3 insert t(*id INT; *line INT=1) 1|2");

        assertThat(rows()).containsExactly("1|1", "1|2", "2|1");
    }

    @Test
    void newKeyOnUnsizedTextGetsALength() throws Exception {
        mended("Run: ", "insert t(*id INT; code STRING) 1|a", "insert t(id INT; *code STRING) 1|b");

        assertThat(rows()).containsExactly("1|a", "1|b");
    }

    @Test
    void keyIsWidenedByTheStatementsOfItsError() throws Exception {
        sync(List.of("insert t(*id INT) 1"));
        String wider = "insert t(*id BIGINT) 3000000000";
        if (db.isBabelfish()) {
            sync(List.of(wider));
        } else {
            mended("Run: ", wider);
        }

        assertThat(rows()).containsExactly("1", "3000000000");
        assertFails(() -> db.run("INSERT INTO $.t VALUES (1)")).containsIgnoringCase("duplicate");
    }

    @Test
    void oneErrorHasAllOfATablesChanges() throws Exception {
        sync(
                List.of(
                        "insert t(*id INT; at TIMESTAMP(3); x DOUBLE; rev INT NOT NULL; unit INT)"
                                + " 1|2020-01-02T10:00|0.5|1|7"));
        List<String> lines =
                List.of(
                        "insert t(*id INT; at TIMESTAMP_LTZ(3); x DATE; *rev INT; squad INT)"
                                + " 1|2020-01-02T18:00:00Z|2020-01-02|2|8");

        String error =
                assertFails(() -> sync(lines))
                        .contains(
                                "gained a time zone",
                                "[x] is DATE now",
                                "has become [id], [rev]",
                                "may be a rename")
                        .actual();
        db.run(Changes.advised(error, "Run: "));
        db.run(Changes.advised(error, "If it is, run: "));
        sync(lines);

        assertThat(db.lines("SELECT id, rev, x, squad FROM $.t ORDER BY rev"))
                .containsExactly("1|1|0.5|7", "1|2|2020-01-02|8");
        assertThat(
                        db.count(
                                "$.t WHERE at IN (CAST('2020-01-02 10:00 +00:00' AS"
                                        + " datetimeoffset), CAST('2020-01-02 18:00 +00:00' AS"
                                        + " datetimeoffset))"))
                .isEqualTo(2);
    }

    @Test
    void timestampThatLosesItsZoneStops() throws Exception {
        assertThat(
                        mended(
                                "Run: ",
                                "insert t(*id INT; at TIMESTAMP_LTZ(3)) 1|2020-01-02T10:00:00Z",
                                "insert t(*id INT; at TIMESTAMP(3)) 2|2020-01-02T11:00"))
                .contains("lost its time zone");

        assertThat(rows())
                .containsExactly("1|2020-01-02 10:00:00.000", "2|2020-01-02 11:00:00.000");
    }

    @Test
    void twoKeysNeverBecomeOneByRounding() throws Exception {
        db.run(
                "CREATE TABLE $.coarse (k datetime PRIMARY KEY)",
                "CREATE TABLE $.local (k datetime2(0) PRIMARY KEY)");
        sync(
                List.of(
                        "insert coarse(*k TIMESTAMP(3)) 2020-01-02T00:00:00.010",
                        "insert coarse(*k TIMESTAMP(3)) 2020-01-02T00:00:00.011",
                        "delete coarse(*k TIMESTAMP(3)) 2020-01-02T00:00:00.009",
                        "insert fine(*k TIMESTAMP(9)) 2020-01-02T00:00:00",
                        "insert fine(*k TIMESTAMP(9)) 2020-01-02T00:00:00.00000001",
                        "insert local(*k TIMESTAMP_LTZ(0)) 2024-10-27T00:30:00Z",
                        "insert local(*k TIMESTAMP_LTZ(0)) 2024-10-27T01:30:00Z",
                        "insert local(*k TIMESTAMP_LTZ(0)) 2024-10-27T02:30:00Z"),
                SKIP,
                MssqlOptions.TIME_ZONE.key() + "=Europe/Berlin");

        assertThat(List.of("coarse", "fine", "local"))
                .map(table -> db.count("$." + table))
                .containsOnly(1L);
        assertThat(db.column("SELECT reason FROM $_bcp.rejected_rows"))
                .hasSize(5)
                .allMatch(reason -> reason.contains("cannot tell from another time"));
    }

    @Test
    void fieldsFindTheirColumnsAsInEverySink() throws Exception {
        db.run("CREATE TABLE $.t (AlbumId int PRIMARY KEY, FirstName nvarchar(9))");

        load(
                true,
                "insert t(*album_id INT; first_name STRING) 1|a",
                "update t(*albumId INT; FIRST_NAME STRING) 1|b");

        assertThat(rows()).containsExactly("1|b");
    }

    @Test
    void longValuesGetRoomInAKeyOfManyColumnsAndBeyondTheChosenLength() throws Exception {
        String path = "p".repeat(130);
        sync(
                List.of(
                        "insert t(*a STRING; *b STRING; *c STRING; *d STRING) a|b|c|" + path,
                        "insert u(*id INT; short STRING; long STRING) 1|a|" + path),
                "table.string-length=100");

        assertThat(rows()).containsExactly("a|b|c|" + path);
        assertThat(columns("$.u"))
                .containsExactly("id|int|4|0", "short|nvarchar|200|1", "long|nvarchar|-1|1");
    }

    @Test
    void updateDoesNotKeepAValueThatARejectedChangeHasReplaced() throws Exception {
        String t = " t(*id INT; n INT; body VARCHAR(3)) ";
        sync(
                List.of(
                        "insert" + t + "1|1|old",
                        "insert" + t + "2|1|old",
                        "insert" + t + "3|1|old",
                        "update" + t + "1|2|long",
                        "update" + t + "1|3|~",
                        "update" + t + "2|2|long",
                        "update" + t + "3|2|long"),
                SKIP);
        sync(List.of("update" + t + "2|3|~", "update" + t + "3|3|new"), SKIP);
        sync(List.of("update" + t + "2|4|~", "update" + t + "3|4|~"), SKIP);

        assertThat(rows()).containsExactly("1|1|old", "2|1|old", "3|4|new");
    }

    @Test
    void statusAndHistoryHaveEachTablesOwnFigures() throws Exception {
        assertThat(session().rows("CALL sys.sync_status()")).isEmpty();
        String t = " shop/t(*id INT; a VARCHAR(1)) ";
        sync(
                List.of(
                        "@10 read" + t + "1|a",
                        "@10 last" + t + "2|a",
                        "@11 insert shop/u(*id INT) 1"));
        sync(
                List.of(
                        "@20 update" + t + "1|b",
                        "@21 delete" + t + "2",
                        "@22 insert" + t + "3|long",
                        "@23 insert" + t + "4|more",
                        "@24 bad shop/t(x) it is cut"),
                SKIP);

        Row status = status("t");
        assertThat(Row.project(status, new int[] {1, 2, 3, 4, 7, 8, 9, 10, 11}))
                .isEqualTo(
                        Row.of(
                                "shop.t",
                                false,
                                Instant.ofEpochSecond(24),
                                "at 24",
                                2L,
                                1L,
                                1L,
                                0L,
                                3L));
        assertThat(status.<Long>getFieldAs(6)).isGreaterThan(Duration.ofDays(365).toMillis());
        assertThat(status.<String>getFieldAs(12)).contains("column [a] is nvarchar(1)");
        assertThat(advice("t")).contains("retry_rejected");
        assertThat(Row.project(status("u"), new int[] {2, 7, 11, 13}))
                .isEqualTo(Row.of(true, 1L, 0L, null));
        assertThat(session().rows("CALL sys.load_history('$.t')"))
                .map(row -> Row.project(row, new int[] {3, 4, 5, 7, 8, 9}))
                .containsExactly(
                        Row.of(2L, 0L, "SUCCESS", 2L, 0L, 0L),
                        Row.of(2L, 3L, "PARTIAL", 0L, 1L, 1L));
    }

    @Test
    void tableThatMayLackRowsOrValuesIsNotWholeUntilASnapshotEnds() throws Exception {
        sync(
                List.of(
                        "update x/db/late(*id INT) 1",
                        "read running(*id INT) 1",
                        "insert computed(*id INT) 1",
                        "insert computed(*id INT; n INT=?) 2|2",
                        "insert lost(*id INT; n INT) 1|1",
                        "insert gone(*id INT) 1"));
        db.run("ALTER TABLE $.lost DROP COLUMN n", "DROP TABLE $.gone");
        sync(List.of("insert lost(*id INT; n INT) 2|2", "insert x/db/late(*id INT) 2"));

        assertThat(advice("late"))
                .contains("an update or a delete", "execute-snapshot", "[\"(.*[.])?db[.]late\"]");
        assertThat(advice("running")).isEqualTo("Its snapshot has not ended.");
        assertThat(advice("computed")).contains("values in column [n]");
        assertThat(advice("lost")).contains("[n] was dropped from the target");
        assertThat(advice("gone")).contains("The table is gone");

        sync(
                List.of(
                        "last x/db/late(*id INT) 1",
                        "insert running(*id INT) 2",
                        "truncate computed",
                        "last lost(*id INT; n INT) 1|1",
                        "insert gone(*id INT) 1"));
        assertThat(session().rows("CALL sys.sync_status()"))
                .hasSize(5)
                .allMatch(row -> row.getFieldAs(2));
    }

    @Test
    void nameThatTheServerWouldCutIsRefused() throws Exception {
        List<String> lines = List.of("insert t(*id INT; " + "c".repeat(64) + " STRING) 1|v");
        if (db.isBabelfish()) {
            assertFails(() -> sync(lines)).contains("too long for Babelfish");
        } else {
            sync(lines);
            assertThat(rows()).containsExactly("1|v");
        }
    }

    @Test
    void oldSchemaAmongRecordsWithoutATimeWipesNothing() throws Exception {
        load(
                false,
                "insert t(*id INT) 1",
                "insert t(*id INT; c INT) 2|2",
                "insert t(*id INT) 3",
                "insert t(*id INT; c INT) 4|4");

        assertThat(rows()).containsExactly("1|null", "2|2", "3|null", "4|4");
    }

    @Test
    void oldNameIsFreeOnceItsColumnIsDropped() throws Exception {
        mended(
                "If it is, run: ",
                "@1 insert t(*id INT; a INT) 1|1",
                "@2 insert t(*id INT; b INT) 2|2");

        load(false, "@3 insert t(*id INT) 3", "@4 insert t(*id INT; a INT) 4|4");

        assertThat(db.lines("SELECT id, a, b FROM $.t ORDER BY id"))
                .containsExactly("1|null|1", "2|null|2", "3|null|null", "4|4|null");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void droppedColumnMakesWayForOneThatMayHaveTakenItsName(boolean renamed) throws Exception {
        String[] lines = {
            "insert t(*id INT; a INT; b INT) 1|7|1",
            "insert t(*id INT; b INT) 2|2",
            "insert t(*id INT; a INT) 3|3"
        };
        db.run(
                Changes.advised(
                        assertFails(() -> sync(List.of(lines))).contains("must make way").actual(),
                        "Run: "));

        mended(renamed ? "If it is, run: " : "If it is not, run: ", lines);

        assertThat(db.lines("SELECT id, a FROM $.t ORDER BY id"))
                .isEqualTo(
                        renamed
                                ? List.of("1|1", "2|2", "3|3")
                                : List.of("1|null", "2|null", "3|3"));
    }

    @Test
    void keyOnANewColumnTakesRowsThatHaveNoValueForIt() throws Exception {
        sync(List.of("insert t(n INT) 1", "insert t(n INT) 2"));

        assertThat(mended("Run: ", "insert t(n INT; *id INT NOT NULL) 3|3"))
                .contains("Take a snapshot");
        sync(
                List.of(
                        "read t(n INT; *id INT NOT NULL) 1|1",
                        "read t(n INT; *id INT NOT NULL) 2|2",
                        "last t(n INT; *id INT NOT NULL) 3|3"));
        db.run("DELETE FROM $.t WHERE id IS NULL");

        assertThat(rows()).containsExactly("1|1", "2|2", "3|3");
    }

    @Test
    void changeByAFormerKeyThatComesAgainSparesTheRowsThatShareIt() throws Exception {
        String old = "@1 insert t(*id INT; line INT NOT NULL) 1|1";
        mended("Run: ", old, "@2 insert t(*id INT; *line INT) 1|2");
        assertThat(advice("t")).isNull();

        load(true, old, old.replace("insert", "delete"), old.replace("1|1", "2|1"));

        assertThat(rows()).containsExactly("1|1", "1|2", "2|1");
        assertThat(advice("t")).contains("former key");
    }

    @Test
    void repeatedRowFindsItsRenamedColumnAlsoOnceTheOldNameIsInUseAgain() throws Exception {
        String old = "@1 insert t(*id INT; a INT) 1|1";
        mended("If it is, run: ", old, "@2 insert t(*id INT; b INT) 2|2");
        sync(List.of("@3 insert t(*id INT; b INT; a INT) 3|3|33"));

        sync(List.of(old));

        assertThat(db.lines("SELECT id, a, b FROM $.t ORDER BY id"))
                .containsExactly("1|null|1", "2|null|2", "3|33|3");
    }

    @Test
    void columnThatGetsItsOldNameBackMayBeAnotherOne() throws Exception {
        String[] lines = {
            "@1 insert t(*id INT; a INT) 1|1",
            "@2 insert t(*id INT; b INT) 2|2",
            "@3 insert t(*id INT; a INT) 3|3"
        };
        db.run(
                Changes.advised(
                        assertFails(() -> sync(List.of(lines))).actual(), "If it is, run: "));

        mended("If it is not, run: ", lines);

        assertThat(db.lines("SELECT id, a, b FROM $.t ORDER BY id"))
                .containsExactly("1|null|1", "2|null|2", "3|3|null");
    }

    @Test
    void retriedRowGetsWhatTheSourceHasDoneToItsColumnsSince() throws Exception {
        String first = " t(*id INT; s VARCHAR(1); a INT) ";
        sync(List.of("@1 insert" + first + "1|long|1", "@1 insert" + first + "2|x|2"), SKIP);
        mended("If it is, run: ", "@2 insert t(*id INT; s VARCHAR(9); b INT) 3|x|3");
        sync(List.of("@3 insert t(*id INT; s VARCHAR(9); b INT; n INT=7) 4|x|4|8"));

        session().rows("CALL sys.retry_rejected('$.t', true)");

        assertThat(rows()).containsExactly("1|long|1|7", "2|x|2|7", "3|x|3|7", "4|x|4|8");
    }

    @Test
    void rejectedRowIsHeldOnceItsRenamedColumnsNameIsInUseAgain() throws Exception {
        String first = " t(*id INT; s VARCHAR(1); a INT) ";
        sync(List.of("@1 insert" + first + "1|long|1", "@1 insert" + first + "2|x|2"), SKIP);
        mended("If it is, run: ", "@2 insert t(*id INT; s VARCHAR(9); b INT) 3|x|3");
        sync(List.of("@3 insert t(*id INT; s VARCHAR(9); b INT; a INT) 4|x|4|8"));

        assertThat(session().rows("CALL sys.retry_rejected('$.t', true)"))
                .map(row -> row.getField(0))
                .containsExactly("HELD");
        assertThat(advice("t")).contains("can no longer be retried");
    }
}
