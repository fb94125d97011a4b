package io.mssqlbcp.flink.files.csv;

import static org.assertj.core.api.Assertions.assertThat;

import io.mssqlbcp.flink.files.FileText;
import io.mssqlbcp.flink.files.copy.Reading;
import io.mssqlbcp.flink.files.copy.ReadingTestBase;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class CsvLayoutTest extends ReadingTestBase {
    private static final String TABLE = "order_id BIGINT, name STRING, price DECIMAL(18, 1)";

    @ParameterizedTest
    @ValueSource(
            strings = {
                "order_id,name,price\n1,a b,1.5\n2,c,2\n",
                "\uFEFForder_id,name,price\r\n1,a b,1.5\r\n2,c,2",
                "order_id;name;price\n1;a b;1,5\n2;c;2\n",
                "order_id\tname\tprice\r1\ta b\t1.5\r2\tc\t2\r",
                "sep=|\norder_id|name|price\n1|a b|1.5\n2|c|2\n",
                "\"order_id\",\"name\",\"price\"\n\"1\",\"a b\",\"1,5\"\n\"2\",\"c\",\"2\"\n",
                "\norder_id,name,price\n\n1,a b,1.5\n,,\n  \n2,c,2\n\n\n",
                "Sales report,,\n"
                        + "Exported:,2024-01-31,\n"
                        + ",,\n"
                        + "order_id,name,price\n"
                        + "1,a b,1.5\n"
                        + "2,c,2\n",
                "# Sales, by day\norder_id,name,price\n1,a b,1.5\n2,c,2\n",
                " Order ID , \"NAME\", Price\n1, \"a b\" , 1.5\n2, c, 2\n",
                "order_id,name,price,\n1,a b,1.5,\n2,c,2,\n",
                "order_id,,name,price\n1,,a b,1.5\n2,,c,2\n"
            })
    void fileAsPeopleSaveItGivesTheSameRows(String text) throws Exception {
        assertThat(csv(text, TABLE)).containsExactly("1|a b|1.5", "2|c|2.0");
        assertThat(csv(text, "")).containsExactly("1|a b|1.5", "2|c|2.0");
    }

    @Test
    void emptyFieldIsNullUnlessQuotedAndTextIsKeptAsItIs() throws Exception {
        assertThat(csv("order_id,name\n1,\n2,\"\"\n3, NULL \n4,\"a\r\n\"\"b\"\"\"\n", TABLE))
                .containsExactly("1|NULL", "2|", "3| NULL ", "4|a\r\n\"b\"");
        assertThat(csv("order_id,name\n1,-\n2,\"-\"\n", TABLE, "null_value=-"))
                .containsExactly("1|NULL", "2|-");
    }

    @Test
    void rowWithTooFewOrTooManyFieldsIsBad() throws Exception {
        assertThat(csv("order_id,name,price\n1,a\n2,b,1,5\n3,c,4\n", TABLE))
                .satisfiesExactly(
                        row -> assertThat(row).startsWith("line 2: the row has 2 fields"),
                        row -> assertThat(row).startsWith("line 3: the row has 4 fields"),
                        row -> assertThat(row).isEqualTo("3|c|4.0"));
    }

    @Test
    void fileWithoutAHeaderMatchesByPositionAndNeverLosesItsFirstRow() throws Exception {
        assertThat(csv("1,a,2\n", TABLE, "header=false")).containsExactly("1|a|2.0");
        assertThat(
                        read("a.csv", "a,1\n", TABLE, "header=false", "columns=name, order_id")
                                .columns())
                .containsExactly("name nvarchar(max)", "order_id bigint");
        assertRefused(() -> csv("1,a,2\n3,b,4\n", TABLE)).contains("header => false");
        assertRefused(() -> csv("1,a,2\n3,b,4\n", "")).contains("header => false");
        assertRefused(() -> csv("1,a\n", TABLE, "header=false")).contains("2 fields", "3 columns");
    }

    @Test
    void argumentsChooseTheColumnsAndHowTheyMatch() throws Exception {
        assertThat(csv("order_id,name,price\n1,a,x\n", TABLE, "columns=ORDER_ID,name"))
                .containsExactly("1|a");
        assertThat(csv("order id,order_id\n1,\n", TABLE, "columns=order_id"))
                .containsExactly("NULL");
        assertThat(csv("x,y,z\n1,a,2\n", TABLE, "match_by=position")).containsExactly("1|a|2.0");
        assertThat(csv("a \"b\",\"c\norder_id\n1\n", TABLE, "skip_lines=1")).containsExactly("1");
        assertRefused(
                        () ->
                                csv(
                                        "order_id,NAME,price\n1,a,2\n",
                                        TABLE,
                                        "match_by=name-case-sensitive"))
                .contains("\"NAME\"", "[name]");
        assertRefused(() -> csv("order_id,nmae,price\n1,a,2\n", TABLE))
                .contains("\"nmae\"", "typo");
    }

    @Test
    void rowOfTotalsIsBadUntilToldWhatToDo() throws Exception {
        String text = "name,price\na,1\nTotal,1\n";

        assertThat(csv(text, TABLE)).last().asString().contains("line 3", "total_rows");
        assertThat(csv(text, TABLE, "total_rows=skip")).containsExactly("a|1.0");
        assertThat(csv(text, TABLE, "total_rows=load")).containsExactly("a|1.0", "Total|1.0");
    }

    @Test
    void headerOfOneColumnIsNotTakenForATitle() throws Exception {
        String text = "tags\nred|blue\ngreen|black\n";

        assertRefused(() -> csv(text, "")).contains("line 1", "delimiter", "skip_lines");
        assertThat(csv(text, "", "delimiter=,")).containsExactly("red|blue", "green|black");
        assertThat(read("a.csv", text, "", "skip_lines=1").columns())
                .containsExactly("red nvarchar(max)", "blue nvarchar(max)");
        assertThat(csv("Sales\nid,name\n1,a\n", "")).containsExactly("1|a");
        assertThat(csv("Staff\n\nname,city\na,b\n", "")).containsExactly("a|b");
    }

    @Test
    void twoPossibleDelimitersAreRefusedUntilOneIsNamed() throws Exception {
        assertRefused(() -> csv("a,b;c\nx,y;z\n", "")).contains("delimiter");
        assertThat(csv("a,b;c\nx,y;z\n", "", "delimiter=;")).containsExactly("x,y|z");
    }

    @ParameterizedTest
    @ValueSource(strings = {"windows-1252", "UTF-16BE", "UTF-16LE"})
    void otherEncodingIsRefusedUntilItIsNamed(String encoding) throws Exception {
        Path file =
                Files.writeString(
                        folder.resolve("a.csv"),
                        "order_id,name\n1,Zoë\n",
                        Charset.forName(encoding));

        assertRefused(() -> Reading.of(file, TABLE)).contains("a.csv", "encoding =>");
        assertThat(Reading.of(file, TABLE, "encoding=" + encoding).rows()).containsExactly("1|Zoë");
    }

    @Test
    void recordPastALimitIsRefused() {
        assertRefused(
                        () ->
                                csv(
                                        "name\na\n\""
                                                + "x".repeat(FileText.MAX_RECORD_CHARS + 100_000),
                                        TABLE))
                .contains("line 3", "limit");
        assertRefused(() -> csv("order_id,name\n1,a\n" + ",".repeat(5000), TABLE))
                .contains("line 3", "limit");
    }

    @ParameterizedTest
    @ValueSource(strings = {"UTF-8", "UTF-16LE", "UTF-16BE", "UTF-32BE"})
    void byteOrderMarkSettlesTheEncoding(String encoding) throws Exception {
        Path file =
                Files.writeString(
                        folder.resolve("a.csv"),
                        "\uFEFForder_id,name\r\n1,Zoë\r\n",
                        Charset.forName(encoding));
        assertThat(Reading.of(file, TABLE).rows()).containsExactly("1|Zoë");
        assertThat(Reading.of(file, TABLE, "encoding=windows-1252").rows())
                .containsExactly("1|Zoë");
    }

    @Test
    void littleEndianMarkIsUtf16UnlessUtf32IsNamed() throws Exception {
        Path file = folder.resolve("a.dat");
        Files.writeString(file, "\uFEFF\0\tZoë\r\nb\tc\r\n", Charset.forName("UTF-16LE"));
        assertThat(Reading.of(file, "", "header=false", "encoding=UTF-16LE").rows())
                .containsExactly("|Zoë", "b|c");
        assertThat(Reading.of(file, "", "header=false").rows()).containsExactly("|Zoë", "b|c");

        Files.writeString(file, "\uFEFForder_id,name\n1,Zoë\n", Charset.forName("UTF-32LE"));
        assertRefused(() -> Reading.of(file, TABLE)).contains("encoding =>");
        assertThat(Reading.of(file, TABLE, "encoding=UTF-32").rows()).containsExactly("1|Zoë");
    }
}
