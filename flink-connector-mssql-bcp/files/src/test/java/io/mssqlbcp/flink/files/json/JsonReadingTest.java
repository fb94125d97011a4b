package io.mssqlbcp.flink.files.json;

import static org.assertj.core.api.Assertions.assertThat;

import io.mssqlbcp.flink.files.copy.Reading;
import io.mssqlbcp.flink.files.copy.ReadingTestBase;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class JsonReadingTest extends ReadingTestBase {
    @ParameterizedTest
    @ValueSource(
            strings = {
                "{\"id\":1,\"price\":1.234}\n\n{\"ID\":2,\"tags\":[0.10,{\"a\":null}]}\n",
                "\uFEFF[\r\n"
                        + "  {\"id\": 1, \"price\": 1.234, \"tags\": null},\r\n"
                        + "  {\"tags\": [0.10, {\"a\": null}], \"id\": 2},\r\n"
                        + "]"
            })
    void linesAndArraysGiveTheSameRowsUnderEitherExtension(String text) throws Exception {
        for (String name : List.of("a.json", "a.jsonl")) {
            Reading reading = read(name, text, "");

            assertThat(reading.columns())
                    .containsExactly("id bigint", "price decimal(18,3)", "tags nvarchar(max)");
            assertThat(reading.rows())
                    .containsExactly("1|1.234|NULL", "2|NULL|[0.10,{\"a\":null}]");
        }
    }

    @Test
    void stringIsReadAsItsColumnsTypeButNotInferredAsANumber() throws Exception {
        String json = "{\"zip\":\"12345\",\"day\":\"2024-01-31\",\"bytes\":\"yv4=\"}";

        assertThat(read("a.json", json, "zip INT, `day` DATE, `bytes` BYTES").rows())
                .containsExactly("12345|2024-01-31|0xCAFE");
        assertThat(read("a.json", json, "").columns()).startsWith("zip nvarchar(max)", "day date");
    }

    @Test
    void brokenLineIsOnlyABadRow() throws Exception {
        assertThat(
                        read(
                                        "a.jsonl",
                                        "{\"id\":1,\"id\":2}\n"
                                                + "{\"id\":\n"
                                                + "7\n"
                                                + "{\"id\":1,\"ID\":2}\n"
                                                + "{\"id\":3}",
                                        "id INT")
                                .rows())
                .extracting(row -> row.split(":")[0])
                .containsExactly("line 1", "line 2", "line 3", "line 4", "3");
    }

    @Test
    void brokenOrTooDeepDocumentIsRefused() {
        assertRefused(() -> read("a.json", "[{\"id\":1},\n{\"id\":2}", ""))
                .contains("line 2", "not valid JSON");
        assertRefused(() -> read("a.json", "{\"id\":" + "[".repeat(100_000), ""))
                .contains("depth", "100");
    }

    @ParameterizedTest
    @ValueSource(strings = {"$.r[0].\"the rows\"", "r[0].the rows", "$.r[0].\"the rows\"[*]"})
    void rowsInsideWrappersLoadByTheirPath(String path) throws Exception {
        String page =
                "{\"n\":{\"the rows\":[{\"id\":9}]},\"r\":[{\"the rows\":%s}],\"next\":null}\n";
        String pages =
                page.formatted("[{\"id\":1},{\"id\":2}]")
                        + page.formatted("[]")
                        + page.formatted("null")
                        + page.formatted("{\"id\":3}");
        assertThat(read("a.jsonl", pages, "id INT", "json_path=" + path).rows())
                .containsExactly("1", "2", "3");
        assertRefused(() -> read("a.json", pages + "{\"error\":1}", "id INT", "json_path=" + path))
                .contains("line 5", "json_path");
        assertRefused(() -> read("a.json", pages, "id INT"))
                .contains("json_path")
                .doesNotContain("header", "delimiter");
    }
}
