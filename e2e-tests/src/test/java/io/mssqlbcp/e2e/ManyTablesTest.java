package io.mssqlbcp.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** One sink for many tables, with input that ends. */
class ManyTablesTest extends ManyTablesTestBase {

    @ParameterizedTest
    @EnumSource
    void tablesAreCreatedAndFollowTheirSources(Route route) throws Exception {
        String first =
                "shop/Orders(*id INT; n INT NOT NULL; note VARCHAR(3); born DATE; gone INT NOT"
                        + " NULL)";
        String second =
                "shop/Orders(*id INT; n DECIMAL(5, 2); note STRING; born TIMESTAMP(3); extra STRING"
                        + " NOT NULL)";
        sync(
                List.of(
                        "insert " + first + " 1|10|abc|2020-01-02|7",
                        "insert " + first + " 2|20|b|null|8",
                        "insert log(line STRING) same",
                        "insert log(line STRING) same",
                        "insert codes(*code STRING) a",
                        "insert codes(*code STRING) A",
                        "schema empty(*id BIGINT)",
                        "insert skipped(*id INT) 1",
                        "insert other/Orders(*id INT) 1"),
                route.option(),
                "sync.exclude-tables=sk*ed, other.*");
        String notNull = db.isBabelfish() ? "1" : "0";
        assertThat(columns("$.Orders"))
                .containsExactly(
                        "id|int|4|0",
                        "n|int|4|" + notNull,
                        "note|nvarchar|6|1",
                        "born|date|3|1",
                        "gone|int|4|" + notNull);

        db.run("ALTER TABLE $.Orders ADD extra nvarchar(max)");
        sync(
                List.of(
                        "@2 update " + second + " 2|null|longer|2021-01-02T03:04:05.678|x",
                        "@3 insert " + second + " 3|1.25|c|null|y",
                        // An old schema may come again.
                        "@1 update " + first + " 3|33|old|null|9",
                        "@4 insert " + second + " 4|4.5|d|null|z",
                        "insert log(line STRING; level INT) more|1"),
                route.option());

        assertThat(
                        db.lines(
                                "SELECT id, n, note, CAST(born AS date), gone, extra FROM $.Orders"
                                        + " ORDER BY id"))
                .containsExactly(
                        "1|10.00|abc|2020-01-02|7|null",
                        "2|null|longer|2021-01-02|null|x",
                        "3|33.00|old|null|9|y",
                        "4|4.50|d|null|null|z");
        assertThat(
                        db.count(
                                "$.Orders WHERE born = CAST('2021-01-02 03:04:05.678' AS"
                                        + " datetime2(3))"))
                .isOne();
        assertThat(db.lines("SELECT * FROM $.log"))
                .containsExactlyInAnyOrder("same|null", "same|null", "more|1");
        assertThat(db.column("SELECT code FROM $.codes")).containsExactlyInAnyOrder("a", "A");
        assertThat(db.count("$.empty")).isZero();
        assertThat(db.exists("$.skipped")).isFalse();
        assertThat(db.stagingTables()).isEmpty();
    }

    @Test
    void existingColumnsChangeOnlyAsFarAsTheyMust() throws Exception {
        db.run(
                "CREATE TABLE $.t (ID int PRIMARY KEY, a varchar(5) NOT NULL, b varchar(5) %s, g uniqueidentifier, twice AS ID * 2, d int NOT NULL DEFAULT 42, x xml DEFAULT CAST('<a/>' AS xml))"
                        .formatted(db.isBabelfish() ? "NULL" : "NOT NULL"));
        String table = "t(*id INT; a STRING; b STRING; g STRING; twice INT";
        String guid = "6F9619FF-8B86-D011-B42D-00C04FC964FF";

        sync(
                List.of(
                        "insert " + table + ") 1|a|b|" + guid + "|0",
                        "insert " + table + "; d INT; x STRING) 2|a|longer than five|null|0|2|<b/>",
                        "insert " + table + ") 3|a|null|null|0"),
                "sync.target=" + db.schema().toUpperCase(Locale.ROOT) + ".{table}");

        assertThat(columns("$.t").subList(1, 3)).containsExactly("a|varchar|5|0", "b|varchar|-1|1");
        assertThat(db.lines("SELECT * FROM $.t ORDER BY ID"))
                .containsExactly(
                        "1|a|b|" + guid + "|2|42|<a/>",
                        "2|a|longer than five|null|4|2|<b/>",
                        "3|a|null|null|6|42|<a/>");
    }

    @Test
    void changeThatIsNotFollowedStopsWithTheStatementThatLetsItGoOn() throws Exception {
        List<String> lines =
                List.of(
                        "insert t(*id INT; n INT) 1|1",
                        "insert t(*id INT; n INT; x DOUBLE) 2|2|0.5",
                        "insert t(*id INT; n INT; x TIMESTAMP(3)) 3|3|2020-01-02T03:04:05");
        List<String> statements = new ArrayList<>();
        for (int stops = 0; stops < 3; stops++) {
            String message = assertFails(() -> sync(lines, "sync.schema-changes=fail")).actual();
            statements.add(
                    message.substring(message.indexOf("Run: ") + 5).replace(db.schema(), "$"));
            db.run(statements.get(stops));
            assertThat(db.count("$.t")).isZero();
        }
        sync(lines, "sync.schema-changes=fail");

        assertThat(statements.subList(1, 3))
                .containsExactly(
                        "ALTER TABLE [$].[t] ADD [x] float NULL;",
                        "ALTER TABLE [$].[t] ALTER COLUMN [x] nvarchar(max)"
                                + (db.isBabelfish() ? ";" : " NULL;"));
        assertThat(db.lines("SELECT * FROM $.t ORDER BY id"))
                .containsExactly("1|1|null", "2|2|0.5", "3|3|2020-01-02T03:04:05");
    }

    @ParameterizedTest
    @EnumSource
    void rowsWithTheOldKeyAreLoadedBeforeThoseWithTheNew(Route route) throws Exception {
        db.run("CREATE TABLE $.t (id int PRIMARY KEY, code int NOT NULL, n int)");
        List<String> lines =
                List.of(
                        "insert t(*id INT; code INT; n INT) 1|10|1",
                        "insert t(*id INT; code INT; n INT) 2|20|1",
                        "update t(id INT; *code INT; n INT) 1|10|2");
        String message = assertFails(() -> sync(lines)).contains("[id] has become [code]").actual();
        db.run(Changes.advised(message, "Run: "));
        sync(lines, route.option());
        assertThat(db.lines("SELECT * FROM $.t ORDER BY id")).containsExactly("1|10|2", "2|20|1");
    }

    @Test
    void floatColumnTakesOnlyTheExactNumbersThatItHolds() throws Exception {
        sync(
                List.of(
                        "insert t(*id INT; x DOUBLE) 1|0.5",
                        "insert t(*id INT; x DECIMAL(30, 12)) 2|0.1",
                        "insert t(*id INT; x DECIMAL(30, 12)) 3|1234567890.123456789012",
                        "insert t(*id INT; x BIGINT) 4|9007199254740993"),
                "sink.on-error=skip");

        assertThat(db.lines("SELECT * FROM $.t ORDER BY id")).containsExactly("1|0.5", "2|0.1");
        assertThat(db.column("SELECT reason FROM $_bcp.rejected_rows"))
                .hasSize(2)
                .allMatch(reason -> reason.contains("would round"));
    }

    @Test
    void failedLoadLeavesNoneOfItsDdl() {
        db.run("CREATE TABLE $.old (id int PRIMARY KEY CHECK (id > 0))");

        assertFails(
                        () ->
                                sync(
                                        List.of(
                                                "insert fresh(*id INT) 1",
                                                "insert old(*id INT; more INT) -1|1")))
                .contains("Cannot load [" + db.schema() + "].[old]");

        assertThat(db.exists("$.fresh")).isFalse();
        assertThat(columns("$.old")).hasSize(1);
    }

    @ParameterizedTest
    @EnumSource
    void truncatesAndUnchangedValuesTakeEffectInTheirPlaces(Route route) throws Exception {
        db.run(
                "CREATE TABLE $.t (id int PRIMARY KEY, a nvarchar(9), b nvarchar(9))",
                "INSERT INTO $.t VALUES (1, 'a1', 'b1'), (2, 'a2', 'b2'), (5, 'a5', 'b5')",
                "CREATE TABLE $.cut (id int PRIMARY KEY, a nvarchar(9), b nvarchar(9))",
                "INSERT INTO $.cut SELECT * FROM $.t",
                "CREATE TABLE $.log (n int)",
                "INSERT INTO $.log VALUES (1)",
                "CREATE TABLE $.emptied (n int)",
                "INSERT INTO $.emptied VALUES (1)");
        String t = " t(*id INT; a STRING; b STRING) ";
        String cut = " cut(*id INT; a STRING; b STRING) ";

        sync(
                List.of(
                        "update" + t + "1|A|~",
                        "update" + t + "2|~|B",
                        "update" + t + "2|A|~",
                        "insert" + t + "3|a3|b3",
                        "update" + t + "3|~|~",
                        "update" + t + "3|A|~",
                        "insert" + t + "4|a4|b4",
                        "update" + t + "4|A|~",
                        "update" + t + "4|last|null",
                        "delete t(*id INT) 5",
                        "update" + t + "5|lost|~",
                        "update" + t + "6|lost|~",
                        "insert" + cut + "3|a|b",
                        "truncate cut",
                        "insert" + cut + "4|a|b",
                        "truncate cut",
                        "insert" + cut + "2|new|null",
                        "update" + cut + "1|lost|~",
                        "insert log(n INT) 2",
                        "truncate log",
                        "insert log(n INT) 3",
                        "truncate emptied",
                        "truncate missing"),
                route.option(),
                "sink.on-error=skip");

        assertThat(db.lines("SELECT * FROM $.t ORDER BY id"))
                .containsExactly("1|A|b1", "2|A|B", "3|A|b3", "4|last|null");
        assertThat(db.lines("SELECT * FROM $.cut")).containsExactly("2|new|null");
        assertThat(db.lines("SELECT * FROM $.log")).containsExactly("3");
        assertThat(db.count("$.emptied")).isZero();
        assertThat(db.exists("$.missing")).isFalse();
        assertThat(db.column("SELECT row_json FROM $_bcp.rejected_rows WHERE hold IS NOT NULL"))
                .hasSize(3)
                .allMatch(json -> json.contains("lost"));
        assertFails(() -> sync(List.of("update" + t + "7|lost|~")))
                .contains("has no row with its key", "\"id\":7");
    }

    @Test
    void relatedTablesAreLoadedAndTruncatedInTheOrderOfTheirKeys() throws Exception {
        db.run(
                "CREATE TABLE $.parent (id int PRIMARY KEY)",
                "CREATE TABLE $.child (id int PRIMARY KEY, p int REFERENCES $.parent (id))",
                "INSERT INTO $.parent VALUES (1), (2)",
                "INSERT INTO $.child VALUES (1, 1), (2, 2)");

        sync(
                List.of(
                        "truncate parent",
                        "truncate child",
                        "insert child(*id INT; p INT) 3|3",
                        "insert child(*id INT; p INT; x INT) 4|2|0",
                        "insert parent(*id INT) 2",
                        "insert parent(*id INT; name STRING) 3|c"));

        assertThat(db.lines("SELECT * FROM $.parent ORDER BY id")).containsExactly("2|null", "3|c");
        assertThat(db.lines("SELECT * FROM $.child ORDER BY id"))
                .containsExactly("3|3|null", "4|2|0");
    }

    @Test
    void rowIsNotLostToAKeyThatTheTargetHoldsEqual() throws Exception {
        db.run(
                "CREATE TABLE $.t (k nvarchar(9) PRIMARY KEY, n int)",
                "INSERT INTO $.t VALUES ('a', 0), ('b', 0)");
        String t = " t(*k STRING; n INT) ";
        assertFails(() -> sync(List.of("insert" + t + "A|1")))
                .contains("differs from another row's", "\"k\":\"A\"");

        sync(
                List.of(
                        "insert" + t + "A|1",
                        "insert" + t + "B|2",
                        "delete" + t + "b",
                        "insert" + t + "c|3",
                        "insert" + t + "C|4"),
                "sink.on-error=skip");
        sync(List.of("delete" + t + "A"));

        assertThat(db.lines("SELECT * FROM $.t ORDER BY n")).containsExactly("a|0", "B|2", "c|3");
        assertThat(db.count("$_bcp.rejected_rows WHERE hold IS NOT NULL")).isEqualTo(2);
        assertFails(
                        () ->
                                sync(
                                        List.of(
                                                "insert new(*k STRING; n INT) a|1",
                                                "insert new(*k STRING; n INT) a |2")))
                .contains("trailing spaces");
    }

    @Test
    void deletesAndTruncatesAreSoft() throws Exception {
        String t = " t(*id INT; a STRING) ";
        sync(
                List.of(
                        "insert" + t + "1|a",
                        "insert" + t + "2|b",
                        "delete" + t + "2",
                        "insert log(n INT) 1"),
                "sink.soft-delete-column=gone");
        assertThat(db.lines("SELECT * FROM $.t ORDER BY id")).containsExactly("1|a|0", "2|b|1");

        sync(
                List.of("insert" + t + "3|c", "truncate t", "insert" + t + "2|B", "truncate log"),
                "sink.soft-delete-column=gone",
                "sink.on-error=skip");

        assertThat(db.lines("SELECT * FROM $.t ORDER BY id"))
                .containsExactly("1|a|1", "2|B|0", "3|c|1");
        assertThat(db.lines("SELECT * FROM $.log")).containsExactly("1");
        assertThat(db.column("SELECT reason FROM $_bcp.rejected_rows"))
                .singleElement()
                .asString()
                .contains("no primary key");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void truncateByDeletesTakesEverySpellingOfAKey(boolean soft) throws Exception {
        db.run(
                "CREATE TABLE $.t (k nvarchar(9) PRIMARY KEY, gone bit NOT NULL DEFAULT 0)",
                "CREATE TABLE $.child (k nvarchar(9) REFERENCES $.t (k))",
                "INSERT INTO $.t (k) VALUES ('a'), ('B'), ('c '), ('f')");
        List<String> lines = new ArrayList<>();
        for (String key : List.of("A", "b", "c", "d", "D", "E", "e", "g", "g ", "h", "H")) {
            lines.add("insert t(*k STRING) " + key);
        }
        lines.addAll(List.of("delete t(*k STRING) f", "insert t(*k STRING) F"));
        lines.addAll(List.of("truncate t", "insert t(*k STRING) h"));

        sync(lines, soft ? "sink.soft-delete-column=gone" : "sync.schema-changes=fail");

        assertThat(db.lines("SELECT k FROM $.t WHERE gone = 0")).containsExactly("h");
    }

    @Test
    void badRecordsAreKeptWithTheirTablesOrFailTheJob() throws Exception {
        db.run("CREATE TABLE $.t (id int PRIMARY KEY CHECK (id <> 3), a nvarchar(2))");
        List<String> lines =
                List.of(
                        "insert t(*id INT; a VARCHAR(2)) 1|long",
                        "insert t(*id INT; a VARCHAR(2)) 2|ok",
                        "insert t(*id INT; a VARCHAR(2)) 3|no",
                        "delete log(n INT) 1",
                        "bad t({) it is cut short.",
                        "bad (?) it is no JSON");

        sync(lines, "sink.on-error=skip");

        assertThat(db.lines("SELECT * FROM $.t")).containsExactly("2|ok");
        assertThat(
                        db.column("SELECT target FROM $_bcp.rejected_rows").stream()
                                .map(name -> name.replace(db.schema(), "$")))
                .containsExactlyInAnyOrder(
                        "[$].[t]", "[$].[t]", "[$].[t]", "[$].[log]", "[$].[{table}]");
        assertFails(() -> sync(lines.subList(0, 1)))
                .contains("[t]: column [a] is nvarchar(2)", "id=1", "'sink.on-error' = 'skip'");
        assertFails(() -> sync(lines.subList(4, 5)))
                .contains("[t]: it is cut short. Fix the message");
        assertFails(() -> sync(lines, "sink.on-error=skip", "sink.max-errors=4"))
                .contains("sink.max-errors");
    }

    @Test
    void namesStayTextAndWithinThePattern() throws Exception {
        // Babelfish takes no bracket within a name.
        String bracket = db.isBabelfish() ? "" : "]";
        String odd = "x" + bracket + ".[y'; DROP TABLE t--{schema}";
        sync(
                List.of("insert a.b/" + odd + "(*i" + bracket + "d INT) 1"),
                "sync.target=$.{schema}_{table}");
        assertThat(db.count("$.[a.b_" + odd.replace("]", "]]") + "]")).isOne();

        assertFails(
                        () ->
                                sync(
                                        List.of(
                                                "insert "
                                                        + db.staging().toUpperCase(Locale.ROOT)
                                                        + " /ledger(*id INT) 1"),
                                        "sync.target={schema}.{table}"))
                .contains("staging schema");
        assertFails(() -> sync(List.of("insert #t(*id INT) 1"))).contains("temp table");
        assertFails(() -> sync(List.of("insert t(*id INT) 1"), "sync.target=$.{schema}_{table}"))
                .contains("no part for the {schema}");
        assertFails(() -> sync(List.of("insert t(*id INT; a INT; A INT) 1|2|3")))
                .contains("two of its fields");
        assertFails(() -> sync(List.of("insert a/t(*id INT) 1", "insert b/T(*id INT) 1")))
                .contains("source table b.T", "is that of a.t");
        assertThat(db.exists("$.t")).isFalse();
    }

    @Test
    void optionsThatCannotServeAreRefused() {
        for (String option :
                List.of(
                        "sync.target=dbo.orders",
                        "sync.target=dbo.{table}{db}",
                        "sync.target=other.dbo.{table}",
                        "sync.tables=public\\..*",
                        "sync.tables=a,,b",
                        "sink.write-mode=append",
                        "table-name=t")) {
            assertFails(() -> Changes.sink(db, options(option)))
                    .contains("'" + option.split("=")[0] + "'");
        }
    }
}
