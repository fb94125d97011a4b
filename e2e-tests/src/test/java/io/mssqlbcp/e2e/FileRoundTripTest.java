package io.mssqlbcp.e2e;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.flink.types.Row;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class FileRoundTripTest extends FileTestBase {
    /** Each type, then values of it. */
    private static final List<List<String>> VALUES =
            List.of(
                    List.of("bit", "0", "1"),
                    List.of("tinyint", "0", "255"),
                    List.of("smallint", "-32768", "32767"),
                    List.of("int", "-2147483647", "2147483647"),
                    List.of("bigint", "-9223372036854775807", "9223372036854775807"),
                    List.of("real", "1.234", "-3.4e38", "1.5e-30"),
                    List.of("float", "1.234", "-1.7976931348623157e308", "2.5e-300", "0.1"),
                    List.of("decimal(6,3)", "1.234", "-999.999"),
                    List.of(
                            "decimal(38,10)",
                            // Babelfish is sent no more than 37 digits.
                            "9".repeat(Database.isEmbedded() ? 28 : 27) + ".9999999999",
                            "-0.0000000001"),
                    List.of("money", "922337203685477.5807", "-0.0001"),
                    List.of("smallmoney", "214748.3647", "-1.5"),
                    List.of("char(5)", "'a'", "''", "'1,5'"),
                    List.of("varchar(20)", "'00123'", "'NULL'", "'\\N'", "' a '", "'é'"),
                    List.of("nchar(3)", "N'日'", "'N/A'"),
                    List.of("nvarchar(max)", "N'a,b;\"c\"\t😀'", "'a\r\nb\n'", "''", "' '", "'#'"),
                    List.of("text", "'old'"),
                    List.of("ntext", "N'ältere'"),
                    List.of("binary(3)", "0x0102", "0xFFFFFF"),
                    List.of("varbinary(max)", "0x", "0x00", "0xD31001"),
                    List.of("image", "0xCAFE"),
                    List.of("date", "'0001-01-01'", "'9999-12-31'", "'2024-02-29'"),
                    List.of("time(3)", "'00:00:00'", "'23:59:59.999'"),
                    List.of("time(7)", "'00:00:00'", "'12:30:45.1234567'"),
                    List.of("smalldatetime", "'1900-01-01 00:00'", "'2079-06-06 23:59'"),
                    List.of("datetime", "'1753-01-01 00:00:00.003'", "'9999-12-31 23:59:59.997'"),
                    List.of(
                            "datetime2(3)",
                            "'0001-01-01 00:00:00.001'",
                            "'1969-12-31 23:59:59.999'"),
                    List.of(
                            "datetime2(7)",
                            "'0001-01-01 00:00:00.0000010'",
                            "'9999-12-31 23:59:58.1234567'"),
                    List.of(
                            "datetimeoffset(7)",
                            "'2024-03-01 01:02:03.1234567 +05:30'",
                            "'2000-01-01 00:00:00 +00:00'"),
                    List.of("uniqueidentifier", "'6F9619FF-8B86-D011-B42D-00C04FC964FF'"),
                    List.of("xml", "'<a b=\"1\">c</a>'"));

    private static final List<List<String>> NEWER_VALUES =
            List.of(List.of("json", "'{\"a\":[1,2.50]}'"), List.of("vector(3)", "'[1.5,-2,0.1]'"));

    private void fill(List<List<String>> values) {
        String columns =
                IntStream.range(0, values.size())
                        .mapToObj(i -> "c" + i + " " + values.get(i).get(0) + " NULL")
                        .collect(joining(", "));
        db.run("CREATE TABLE $.source (" + columns + ")", "CREATE TABLE $.t (" + columns + ")");
        // The last row is all NULL.
        for (int row = 1; row <= values.stream().mapToInt(List::size).max().orElseThrow(); row++) {
            int index = row;
            db.run(
                    "INSERT INTO $.source VALUES ("
                            + values.stream()
                                    .map(type -> index < type.size() ? type.get(index) : "NULL")
                                    .collect(joining(", "))
                            + ")");
        }
    }

    private List<Row> export(String path, String arguments) {
        return sql.rows(
                "CALL sys.export_files(source => '$.source', path => '"
                        + path
                        + "'"
                        + arguments
                        + ")");
    }

    private void assertEqualTables() {
        assertThat(db.rows("SELECT * FROM $.t"))
                .isNotEmpty()
                .containsExactlyInAnyOrderElementsOf(db.rows("SELECT * FROM $.source"));
    }

    @ParameterizedTest
    @ValueSource(strings = {"csv", "tsv.gz", "jsonl", "json.gz", "parquet", "parquet.gz"})
    void exportedFilesLoadAsAnEqualTable(String extension) {
        fill(
                Stream.concat(
                                VALUES.stream(),
                                NEWER_VALUES.stream().filter(type -> Database.isEmbedded()))
                        .toList());

        export(folder + "/out." + extension, "");
        copy();

        assertEqualTables();
    }

    @Test
    void exportedQueryLoadsAsAnEqualTable() {
        fill(VALUES);
        sql.rows(
                "CALL sys.export_files(query => 'SELECT * FROM $.source', path => '"
                        + folder
                        + "/out.parquet')");
        copy();
        assertEqualTables();
    }

    @Test
    void singleColumnKeepsItsNullsAndEmptyStrings() {
        fill(List.of(List.of("nvarchar(9)", "'--'", "''", "'\\N'", "'a;b'", "NULL", "' '")));

        export(folder.toString(), "");
        copy();

        assertEqualTables();
    }

    @Test
    void tableThatIsCreatedFromParquetHasTheSameTypes() {
        fill(
                List.of(
                        List.of("int", "1"),
                        List.of("decimal(9,3)", "1.5"),
                        List.of("real", "1.5"),
                        List.of("date", "NULL"),
                        List.of("nvarchar(max)", "'1'")));
        db.run("DROP TABLE $.t");

        export(folder.toString(), ", format => 'parquet'");
        copy();

        assertEqualTables();
        assertThat(sql.lines("DESCRIBE t")).isEqualTo(sql.lines("DESCRIBE source"));
    }

    @Test
    void exportAddsFilesAndOverwriteReplacesOnlyExportedOnes() throws IOException {
        db.run(
                "CREATE TABLE $.source (id int, name nvarchar(9))",
                "INSERT INTO $.source VALUES (1, 'a,b')");
        Path other = write("export-20240131-1.csv", "mine");
        Path first = Path.of((String) export(folder.toString(), "").get(0).getField(0));
        Path second = Path.of((String) export(folder.toString(), "").get(0).getField(0));
        assertThat(first).hasContent("id,name\n1,\"a,b\"\n");
        assertThat(folder.toFile().listFiles())
                .containsExactlyInAnyOrder(other.toFile(), first.toFile(), second.toFile());

        Path third =
                Path.of(
                        (String)
                                export(folder.toString(), ", overwrite => true")
                                        .get(0)
                                        .getField(0));

        assertThat(folder.toFile().listFiles())
                .containsExactlyInAnyOrder(other.toFile(), third.toFile());
    }

    @Test
    void timeWithAnOffsetTakesTheSessionsZone() throws IOException {
        db.run("CREATE TABLE $.t (v datetime2(0))");
        write("a.csv", "v\n2024-07-01T12:00:00Z\n");
        sql.set("table.local-time-zone", "Europe/Berlin");
        copy();

        assertThat(db.column("SELECT v FROM $.t")).containsExactly("2024-07-01 14:00:00");
    }
}
