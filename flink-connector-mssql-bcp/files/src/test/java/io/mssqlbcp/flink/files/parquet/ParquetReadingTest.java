package io.mssqlbcp.flink.files.parquet;

import static org.assertj.core.api.Assertions.assertThat;

import io.mssqlbcp.flink.files.copy.Reading;
import io.mssqlbcp.flink.files.copy.ReadingTestBase;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.time.LocalDate;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;
import org.apache.parquet.conf.PlainParquetConfiguration;
import org.apache.parquet.example.data.Group;
import org.apache.parquet.example.data.simple.SimpleGroup;
import org.apache.parquet.hadoop.ParquetWriter;
import org.apache.parquet.hadoop.example.ExampleParquetWriter;
import org.apache.parquet.io.LocalOutputFile;
import org.apache.parquet.io.api.Binary;
import org.apache.parquet.schema.MessageType;
import org.apache.parquet.schema.MessageTypeParser;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ParquetReadingTest extends ReadingTestBase {
    private static final String SPARK = "org.apache.spark.";

    private Path parquet(String fields, Map<String, String> footer, UnaryOperator<Group> row)
            throws IOException {
        MessageType schema = MessageTypeParser.parseMessageType("message m {" + fields + "}");
        Path file = Files.createTempDirectory(folder, "p").resolve("a.parquet");
        try (ParquetWriter<Group> out =
                ExampleParquetWriter.builder(new LocalOutputFile(file))
                        .withConf(new PlainParquetConfiguration())
                        .withType(schema)
                        .withExtraMetaData(footer)
                        .build()) {
            out.write(row.apply(new SimpleGroup(schema)));
        }
        return file;
    }

    private static Binary bytes(String hex) {
        return Binary.fromConstantByteArray(HexFormat.of().parseHex(hex));
    }

    @Test
    void fieldThatIsNotLoadedBlocksNothing() throws Exception {
        Path file =
                parquet(
                        "required fixed_len_byte_array(12) span (INTERVAL); required int32 id;"
                                + " required binary s (STRING);",
                        Map.of(),
                        row ->
                                row.append("span", bytes("00".repeat(12)))
                                        .append("id", 1)
                                        .append("s", bytes("FF")));
        assertThat(Reading.of(file, "id INT").rows()).containsExactly("1");
        assertThat(Reading.of(file, "", "columns=id").rows()).containsExactly("1");
        assertRefused(() -> Reading.of(file, "")).contains("\"span\"", "INTERVAL", "Pass columns");
        assertRefused(() -> Reading.of(file, "s STRING"))
                .contains("\"s\"", "UTF-8", "Pass columns");
    }

    @ParameterizedTest
    @CsvSource({"003E, 1.5", "FFFB, -65504.0", "0100, 5.9604645E-8"})
    void halfPrecisionNumberLoadsAsReal(String stored, String value) throws Exception {
        Reading reading =
                Reading.of(
                        parquet(
                                "required fixed_len_byte_array(2) h (FLOAT16);",
                                Map.of(),
                                row -> row.append("h", bytes(stored))),
                        "");
        assertThat(reading.columns()).containsExactly("h real");
        assertThat(reading.rows()).containsExactly(value);
    }

    private List<String> dayAndTime(Map<String, String> footer, String day, String time)
            throws Exception {
        return Reading.of(
                        parquet(
                                "required int32 d (DATE); required int64 t"
                                        + " (TIMESTAMP(MILLIS,true));",
                                footer,
                                row ->
                                        row.append("d", (int) LocalDate.parse(day).toEpochDay())
                                                .append("t", Instant.parse(time).toEpochMilli())),
                        "d DATE, t TIMESTAMP(3)")
                .rows();
    }

    @Test
    void sparksLegacyCalendarIsReadRightlyOrRefused() throws Exception {
        Map<String, String> legacy =
                Map.of(
                        SPARK + "version",
                        "3.5.1",
                        SPARK + "legacyDateTime",
                        "",
                        SPARK + "timeZone",
                        "UTC");
        assertThat(dayAndTime(legacy, "1500-01-10", "0000-12-30T10:00:00.5Z"))
                .containsExactly("1500-01-01|0001-01-01T10:00:00.5");
        assertThat(
                        dayAndTime(
                                Map.of(SPARK + "version", "3.5.1"),
                                "1500-01-10",
                                "1500-01-10T10:00:00Z"))
                .containsExactly("1500-01-10|1500-01-10T10:00:00");

        Map<String, String> zoneless = Map.of(SPARK + "version", "2.4.8");
        assertThat(dayAndTime(zoneless, "1500-01-10", "1900-01-01T10:00:00Z"))
                .containsExactly("1500-01-01|1900-01-01T10:00:00");
        assertRefused(() -> dayAndTime(zoneless, "2024-01-31", "1899-01-01T10:00:00Z"))
                .contains("\"t\"", "CORRECTED");
        assertRefused(
                        () ->
                                dayAndTime(
                                        Map.of(SPARK + "sql.parquet.row.metadata", "{}"),
                                        "1500-01-10",
                                        "2024-01-31T10:00:00Z"))
                .contains("\"d\"", "CORRECTED");
    }

    @Test
    void fileInAZipArchiveLoads() throws Exception {
        Path archive = folder.resolve("a.zip");
        try (ZipOutputStream zip = new ZipOutputStream(Files.newOutputStream(archive))) {
            zip.putNextEntry(new ZipEntry("a.parquet"));
            Files.copy(parquet("required int32 id;", Map.of(), row -> row.append("id", 7)), zip);
        }
        assertThat(Reading.of(archive, "").rows()).containsExactly("7");
    }
}
