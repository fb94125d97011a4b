package io.mssqlbcp.flink.files.csv;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.mssqlbcp.flink.files.copy.Reading;
import io.mssqlbcp.flink.files.copy.ReadingTestBase;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class CsvDialectTest extends ReadingTestBase {
    private static final String TABLE = "id INT, name STRING, qty INT";
    private static final String[] TERMINATORS = {"delimiter=+|", "row_delimiter=&|\\n"};

    @ParameterizedTest
    @ValueSource(strings = {"\t", ",", "|"})
    void strayQuotesThatWouldJoinRowsAreRefusedUntilSettled(String delimiter) throws Exception {
        String text = "id,name,qty\n1,\"open,4\n\n2,plain,5\n3,12\",6\n".replace(",", delimiter);
        assertRefused(() -> csv(text, TABLE)).contains("line 2", "quote_char => ''");
        assertThat(csv(text, TABLE, "quote_char="))
                .containsExactly("1|\"open|4", "2|plain|5", "3|12\"|6");
        assertThat(csv(text, TABLE, "quote_char=\"")).hasSize(1);
    }

    @Test
    void quotedLineBreaksAreNotTakenForStrayQuotes() throws Exception {
        assertThat(csv("id,name\n1,\"12 Main St\nSpringfield, IL\"\n", TABLE))
                .containsExactly("1|12 Main St\nSpringfield, IL");
        assertThat(csv("id\tname\tqty\n1\t\"a\nb\"\t2\n", TABLE)).containsExactly("1|a\nb|2");
    }

    @Test
    void malformedQuoteNamesTheArgumentsThatLoadIt() throws Exception {
        String word = "id\tname\n1\t\"Blue\" album\n";
        assertRefused(() -> csv(word, TABLE)).contains("line 2", "quote_char", "escape_char");
        assertThat(csv(word, TABLE, "quote_char=")).containsExactly("1|\"Blue\" album");
        assertRefused(() -> csv("1\t\"Blue\" album\n", "", "header=false")).contains("quote_char");
        assertThat(csv("id,name\n1,'a,''b'\n", TABLE, "quote_char='")).containsExactly("1|a,'b");
    }

    @Test
    void escapeCountsInsideQuotesOrWhereThereAreNone() throws Exception {
        assertThat(
                        csv(
                                "name,id\n"
                                        + "\"<p a=\\\"x\\\">\",1\n"
                                        + "\"a,\\\\\",2\n"
                                        + "\\\\host\\,3\n"
                                        + "\"\",4\n",
                                TABLE,
                                "escape_char=\\"))
                .containsExactly("<p a=\"x\">|1", "a,\\|2", "\\\\host\\|3", "|4");
        assertThat(
                        csv(
                                "id,name\n1,a\\,b\\\\\n2,c\\\nd\\te\n3,\\N\n",
                                TABLE,
                                "escape_char=\\",
                                "quote_char=",
                                "null_value=\\N"))
                .containsExactly("1|a,b\\", "2|c\nd\te", "3|NULL");
    }

    @ParameterizedTest
    @ValueSource(strings = {"&|\n", "&|\r\n"})
    void terminatorsOfSeveralCharactersLoadOnceTheyAreNamed(String end) throws Exception {
        String text = "1+|\"a\" b|\r\nc+|3" + end + "2+|+|4&|";
        String[] rows = {"1|\"a\" b|\r\nc|3", "2|NULL|4"};
        assertThat(csv(text, TABLE, TERMINATORS)).containsExactly(rows);
        assertThat(csv(text, "", "delimiter=+|", "row_delimiter=&|")).containsExactly(rows);
    }

    @Test
    void halfOfATerminatorIsNeverLoaded() {
        String text = "1+|a+|3&|\n2+|b+|4&|\n";
        assertRefused(() -> csv(text, "")).contains("\"+|\"", "row_delimiter");
        assertRefused(() -> csv(text, "", "header=false")).contains("\"+|\"");
        assertRefused(() -> csv(text, "", "delimiter=+|")).contains("row_delimiter");
        assertRefused(() -> csv(text, "", "delimiter=+|", "row_delimiter=##"))
                .contains("another row_delimiter");
        assertRefused(() -> csv("a+|b&|\nc+|d&|\n", "", TERMINATORS)).contains("header => false");
        assertRefused(() -> csv("country+|2024&|\nx+|1&|\n", "", TERMINATORS))
                .contains("header => true");
        assertRefused(() -> csv("1+|\"a\"+|3&|\n", TABLE, TERMINATORS)).contains("quote_char");
    }

    @Test
    void anyValueSurvivesWhereverTheBuffersEnd() throws Exception {
        Random random = new Random(3);
        List<String> pieces =
                List.of(
                        "a",
                        "\n",
                        "\r",
                        "\r\n",
                        "&|",
                        "&|\n",
                        "&|\r\n",
                        "\\",
                        "\"",
                        "+|",
                        "\uD800\uDC00",
                        "\uD83D\uDFFF");
        StringBuilder text = new StringBuilder();
        List<String> rows = new ArrayList<>();
        for (int id = 0; id < 20_000; id++) {
            String value =
                    random.ints(random.nextInt(9), 0, pieces.size())
                            .mapToObj(pieces::get)
                            .collect(joining());
            text.append(
                    id + "+|\"" + value.replace("\\", "\\\\").replace("\"", "\\\"") + "\"+|1&|\n");
            rows.add(id + "|" + value + "|1");
        }
        assertThat(csv(text.toString(), TABLE, TERMINATORS[0], TERMINATORS[1], "escape_char=\\"))
                .isEqualTo(rows);
    }

    @Test
    void bcpNeedsNoArgumentsAndItsNulIsAnEmptyValue() throws Exception {
        String text = "1\t\0\t\0\t.5000\r\n2\t\t\t-.2500\r\n";
        assertThat(read("a.dat", text, "id INT, name STRING, b BYTES, price DECIMAL(9, 4)").rows())
                .containsExactly("1||0x|0.5000", "2|NULL|NULL|-0.2500");
        assertThat(read("a.txt", text, "").rows())
                .containsExactly("1|||0.5000", "2|NULL|NULL|-0.2500");
        assertRefused(() -> csv("country\t2023\t2024\nx\t1\t2\n", "")).contains("header => true");
    }

    @Test
    void quotesInBcpsFilesAreNeverTakenOff() throws Exception {
        assertThat(csv("1\t\n3\tb\n2\t\"Blue\" album\n", "", "header=false"))
                .containsExactly("1|NULL", "3|b", "2|\"Blue\" album");
        assertRefused(() -> csv("1\t\"Blue\"\n", "")).contains("quote_char");
        assertThat(csv("1\t\"Blue\"\n", "", "quote_char=")).containsExactly("1|\"Blue\"");
        assertThat(csv("1\t\"Blue\"\n", "", "quote_char=\"")).containsExactly("1|Blue");
    }

    @Test
    void bcpRowOfNullsIsNeverDropped() throws Exception {
        String text = "1\ta\t2\n\t\t\n";
        assertRefused(() -> csv(text, TABLE)).contains("line 2", "quote_char");
        assertThat(csv(text, TABLE, "quote_char=")).containsExactly("1|a|2", "NULL|NULL|NULL");
        assertThat(csv("1\n\n2\n", "id INT", "header=false", "row_delimiter=\\n"))
                .containsExactly("1", "NULL", "2");
    }

    @Test
    void lineBreakBeforeTheLastFieldIsPartOfAValueAsForBulkInsert() throws Exception {
        String text = "1\ta\r\n\nb\t2\r\n3\tc\t4\r\n5\td\n";
        assertThat(csv(text, TABLE, "delimiter=\\t", "row_delimiter=0x0a"))
                .satisfiesExactly(
                        row -> assertThat(row).isEqualTo("1|a\r\n\nb|2"),
                        row -> assertThat(row).isEqualTo("3|c|4"),
                        row -> assertThat(row).startsWith("line 5: the row has 2 fields"));
        assertRefused(() -> csv("1\ta\n2\tb\n", TABLE, "row_delimiter=\\n"))
                .contains("2 fields", "columns");
    }

    @Test
    void emptyNameInColumnsPassesOverAField() throws Exception {
        assertThat(csv("1,x,2\n", TABLE, "header=false", "columns=id,,qty")).containsExactly("1|2");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "id,name,qty\n--,----,---\n1,\"a\",3\n2,NULL,NULL\n3,,5\n",
                "Changed database context to 'shop'.\r\n"
                        + "id,name,qty\r\n"
                        + "--,----,---\r\n"
                        + "1,\"a\",3\r\n"
                        + "2,NULL,NULL\r\n"
                        + "3,,5\r\n\r\n"
                        + "(3 rows affected)\r\n",
                "id  ,name  ,qty  \n"
                        + "----,------,-----\n"
                        + "   1,\"a\"   ,    3\n"
                        + "   2,NULL  , NULL\n"
                        + "   3,      ,    5\n\n"
                        + "(3 rows affected)\n"
            })
    void sqlcmdOutputLoadsAsItsRows(String text) throws Exception {
        Reading reading = read("a.csv", text, "");
        assertThat(reading.columns())
                .containsExactly("id bigint", "name nvarchar(max)", "qty bigint");
        assertThat(reading.rows()).containsExactly("1|\"a\"|3", "2|NULL|NULL", "3||5");
        assertThat(csv(text, "id INT, name INT, qty INT").get(1)).isEqualTo("2|NULL|NULL");
    }

    @Test
    void sqlcmdRowCountIsChecked() throws Exception {
        assertThat(csv("name\n----\n\na\n\n\n(3 rows affected)\n", TABLE))
                .containsExactly("", "a", "");
        assertThat(csv("1,a,2\n\n(1 rows affected)\n", TABLE, "header=false"))
                .containsExactly("1|a|2");
        assertRefused(() -> csv("name\n----\na\nb\n\n(1 row affected)\n", TABLE))
                .contains("but has 2", "total_rows");
        assertRefused(() -> csv("name\n----\na\n\n(1 row affected)\nname\n----\n", TABLE))
                .contains("goes on");
    }

    @Test
    void dashesThatMayBeValuesAreNotDropped() throws Exception {
        assertThat(csv("id,name\n-,-\n", "")).containsExactly("-|-");
        assertThat(csv("id\n\"--\"\n", "")).containsExactly("--");
        assertRefused(() -> csv("renamed,name\n--,----\n1,a\n", "")).contains("line 2", "sqlcmd");
        assertThat(csv("renamed,name\n--,----\n1,a\n", "", "quote_char=")).containsExactly("1|a");
        assertRefused(() -> csv("id,name,note\n--,----,ok\n", "")).contains("sqlcmd");
        assertRefused(() -> csv("id,name\n--,----\n1,a\n\nid,name\n--,----\n", ""))
                .contains("line 6", "another header");
        assertRefused(() -> csv("x,y\n-,-\n", "")).contains("sqlcmd", "quote_char");
        assertThat(csv("x,y\n-,-\n", "", "quote_char=\"")).containsExactly("-|-");
    }

    @Test
    void strayQuotesAreRefusedInRowsWithBlanksOrOnlyText() throws Exception {
        String blank = "1,\"Blue,5\n2,pipe 12\",\n";
        assertRefused(() -> csv(blank, TABLE, "header=false", "delimiter=,"))
                .contains("quote_char");
        assertRefused(() -> csv("id,name,qty\n" + blank, TABLE)).contains("quote_char");
        assertThat(csv(blank, TABLE, "header=false", "quote_char="))
                .containsExactly("1|\"Blue|5", "2|pipe 12\"|NULL");
        assertRefused(() -> csv("a,\"b,c\nd,e\",f\n", "", "header=false")).contains("quote_char");
        assertThat(csv("1,\"a\nb\",2\n", TABLE, "header=false")).containsExactly("1|a\nb|2");
    }

    @Test
    void singleColumnWithoutAHeaderLosesNoRow() throws Exception {
        String gap = "1\n\n3\n";
        String quotes = "\"abc\ndef\n5\"\n";
        assertThat(read("a.dat", gap, "id INT", "header=false", "delimiter=\\t").rows())
                .containsExactly("1", "NULL", "3");
        assertRefused(() -> read("a.dat", quotes, "s STRING", "header=false", "delimiter=\\t"))
                .contains("quote_char");
        for (String text : List.of(gap, quotes)) {
            assertRefused(() -> csv(text, "s STRING", "header=false")).contains("quote_char");
            assertThat(csv(text, "s STRING", "header=false", "quote_char=")).hasSize(3);
        }
        assertThat(csv(gap, "id INT", "header=false", "quote_char=\"")).containsExactly("1", "3");
    }

    @Test
    void lineThatMayEndOneRowOrStartTheNextIsRefused() {
        assertRefused(
                        () ->
                                csv(
                                        "A\tline1\nline2\nB\tx\n",
                                        "a STRING, b STRING",
                                        "header=false",
                                        "row_delimiter=\\n"))
                .contains("line 2", "row_delimiter");
    }

    @Test
    void bcpFileOfMostlyEmptyStringsIsText() throws Exception {
        String text = "1\t\0\t\0\t\0\n2\t\0\t\0\t\0\n";
        assertThat(csv(text, "")).containsExactly("1|||", "2|||");
        assertThat(csv(text, "id INT, a STRING, b STRING, c STRING", "header=false"))
                .containsExactly("1|||", "2|||");
    }
}
