package io.mssqlbcp.e2e;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import java.time.LocalDate;
import java.util.List;
import java.util.stream.Stream;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.types.Row;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** History in a dimension that already exists, loaded as a warehouse would. */
class DimensionTest extends JobTestBase {
    private static final String OPEN_END = "'sink.history.open-end' = '9999-12-31'";

    private SqlSession sql;

    @BeforeEach
    void createDimension() {
        db.run(
                "CREATE TABLE $.t (id int NOT NULL, city nvarchar(9), phone int, since date NOT"
                        + " NULL, ended date, live bit)");
        sql = batchSession();
    }

    /** Each row is {@code id, 'city', phone, month}. */
    private void load(String verb, String option, String... rows) {
        sql.run(
                "INSERT %s t /*+ OPTIONS('sink.write-mode' = 'history', 'sink.upsert-key' = 'id', 'sink.history.valid-from' = 'since', 'sink.history.valid-to' = 'ended', 'sink.history.current' = 'live'%s) */ (id, city, phone, since) VALUES %s"
                        .formatted(
                                verb,
                                option.isEmpty() ? "" : ", " + option,
                                Stream.of(rows)
                                        .map(
                                                row ->
                                                        row.replaceFirst(
                                                                "(.*), (\\d)",
                                                                "($1, DATE '2020-0$2-01')"))
                                        .collect(joining(", "))));
    }

    private List<String> versions() {
        return db.lines("SELECT * FROM $.t ORDER BY id, since, live").stream()
                .map(line -> line.replaceAll("2020-0(\\d)-01", "$1"))
                .toList();
    }

    @Test
    void inputThatIsLoadedAgainAddsOnlyItsNewChanges() throws Exception {
        // Two changes have one time, so their order counts. Flink keeps none for a VALUES list.
        List<Row> rows =
                List.of(
                        Row.of(1, "Oslo", 0, LocalDate.of(2020, 1, 1)),
                        Row.of(1, "Riga", 0, LocalDate.of(2020, 2, 1)),
                        Row.of(2, "Oslo", 0, LocalDate.of(2020, 1, 1)),
                        Row.of(2, "Riga", 0, LocalDate.of(2020, 1, 1)),
                        Row.of(1, "Bern", 0, LocalDate.of(2020, 3, 1)));
        for (List<Row> input : List.of(rows.subList(0, 4), rows, rows)) {
            load(
                    "t",
                    Types.ROW_NAMED(
                            new String[] {"id", "city", "phone", "since"},
                            Types.INT,
                            Types.STRING,
                            Types.INT,
                            Types.LOCAL_DATE),
                    input,
                    "sink.write-mode=history",
                    "sink.upsert-key=id",
                    "sink.history.valid-from=since",
                    "sink.history.valid-to=ended",
                    "sink.history.current=live");
        }

        assertThat(versions())
                .containsExactly(
                        "1|Oslo|0|1|2|0",
                        "1|Riga|0|2|3|0",
                        "1|Bern|0|3|null|1",
                        "2|Oslo|0|1|1|0",
                        "2|Riga|0|1|null|1");
    }

    @Test
    void changeFromBeforeAConfirmationIsABadRowUntilThatIsForgotten() {
        load("INTO", "", "1, 'Oslo', 0, 1");
        load("INTO", "", "1, 'Oslo', 0, 5");
        Runnable late = () -> load("INTO", "", "1, 'Turin', 0, 3");
        String error = assertFails(late::run).contains("older than its key's newest").actual();
        assertThat(versions()).containsExactly("1|Oslo|0|1|null|1");

        db.run(error.replaceFirst("(?s).*run: (.*?) The row is.*", "$1"));
        late.run();
        assertThat(versions()).containsExactly("1|Oslo|0|1|3|0", "1|Turin|0|3|null|1");
    }

    @Test
    void tableWithAFarDateIsRefusedUntilTheOptionNamesIt() {
        db.run(
                "INSERT INTO $.t VALUES (1, 'Oslo', 0, '2020-01-01', '9999-12-31', 1), (2, 'Bern',"
                        + " 0, '2020-01-01', '9999-12-31', 1)");
        String[] rows = {"1, 'Turin', 0, 2", "2, 'Bern', 0, 2", "3, 'Riga', 0, 2"};
        assertFails(() -> load("INTO", "", rows)).contains(OPEN_END);

        load("INTO", OPEN_END, rows);
        assertThat(versions())
                .containsExactly(
                        "1|Oslo|0|1|2|0",
                        "1|Turin|0|2|9999-12-31|1",
                        "2|Bern|0|1|9999-12-31|1",
                        "3|Riga|0|2|9999-12-31|1");
    }

    @ParameterizedTest
    @CsvSource({"datetime, ''", "datetime2(0), ''", "datetimeoffset(3), +01:00"})
    void advisedFarDateWorksWithEveryTimeType(String type, String offset) {
        db.run(
                "ALTER TABLE $.t ALTER COLUMN ended " + type,
                "INSERT INTO $.t VALUES (1, 'Oslo', 0, '2020-01-01', '9999-12-31T23:59:59"
                        + offset
                        + "', 1)");
        String error =
                assertFails(() -> load("INTO", "", "1, 'Turin', 0, 2"))
                        .contains("open-end")
                        .actual();

        load("INTO", error.replaceFirst("(?s).*Set (.*')\\.", "$1"), "1, 'Turin', 0, 2");
        assertThat(db.lines("SELECT city, YEAR(ended), live FROM $.t ORDER BY since"))
                .containsExactly("Oslo|2020|0", "Turin|9999|1");
    }

    @Test
    void overwriteClosesTheKeysThatItLacksAndKeepsAllVersions() {
        load("INTO", "", "1, 'Oslo', 0, 1", "2, 'Bern', 0, 1", "3, 'Riga', 0, 1");
        String[] extract = {"1, 'Oslo', 0, 2", "3, 'Turin', 0, 2"};
        load("OVERWRITE", "", extract);
        List<String> once = versions();
        load("OVERWRITE", "", extract);

        assertThat(versions())
                .isEqualTo(once)
                .hasSize(4)
                .contains("1|Oslo|0|1|null|1", "3|Riga|0|1|2|0", "3|Turin|0|2|null|1");
        assertThat(db.count("$.t WHERE id = 2 AND live = 0 AND ended > '2025-01-01'")).isOne();
    }

    @Test
    void overwriteKeepsAKeyCurrentWhoseRowIsBad() {
        load("INTO", "", "1, 'Oslo', 0, 1", "2, 'Bern', 0, 1");
        load("OVERWRITE", "'sink.on-error' = 'skip'", "1, 'Oslo', 0, 2", "2, 'far too long', 0, 2");

        assertThat(versions()).containsExactly("1|Oslo|0|1|null|1", "2|Bern|0|1|null|1");
    }

    @Test
    void changeOfAnOverwrittenColumnReachesAllVersionsAndMakesNone() {
        String phone = "'sink.history.overwrite-columns' = 'phone'";
        String[] rows = {"1, 'Oslo', 7, 1", "1, 'Turin', 7, 2", "1, 'Turin', 8, 3"};
        load("INTO", phone, rows[0], rows[1]);
        load("INTO", phone, rows[2]);
        assertThat(versions()).containsExactly("1|Oslo|8|1|2|0", "1|Turin|8|2|null|1");

        load("INTO", phone, rows);
        assertThat(versions()).containsExactly("1|Oslo|8|1|2|0", "1|Turin|8|2|null|1");
    }

    @Test
    void farDateIsRefusedAlsoByALoadThatAddsAColumn() {
        db.run("INSERT INTO $.t VALUES (1, 'Oslo', 0, '2020-01-01', '9999-12-31', 1)");

        assertFails(
                        () ->
                                load(
                                        "t",
                                        Types.ROW_NAMED(
                                                new String[] {"id", "zip"}, Types.INT, Types.INT),
                                        List.of(Row.of(1, 5)),
                                        "sink.write-mode=history",
                                        "sink.upsert-key=id",
                                        "sink.history.valid-from=since",
                                        "sink.history.valid-to=ended",
                                        "sink.extra-columns=add"))
                .contains("open-end");
    }
}
