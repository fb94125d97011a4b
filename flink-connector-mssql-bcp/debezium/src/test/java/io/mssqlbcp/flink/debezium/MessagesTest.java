package io.mssqlbcp.flink.debezium;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.mssqlbcp.flink.ChangeRecord;
import io.mssqlbcp.flink.options.Options;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** What is known by its bytes must not change what is read. */
class MessagesTest {
    private static final String MESSAGE =
            """
            {"before":{"id":1,"n":"}"},"after":{"id":2,"n":"\\"source\\":{"},"source":{"ts":-1.5E+3,\
            "sequence":"[null,\\"\\\\","db":"db","nested":{"table":"no"},"schema":"é😀",\
            "table":"t1","list":[{},"]"],"xmin":null},"transaction":{"op":"d"},"op":"u","last":true}\
            """;

    private final Messages reader = new Messages(new Options(Map.of()));

    private ChangeRecord read(String key, byte[] value) {
        List<ChangeRecord> records = reader.read(key.getBytes(UTF_8), value).changes();
        assertThat(records).as(new String(value, UTF_8)).hasSize(1);
        return records.get(0);
    }

    @Test
    void messageThatEndsLikeAnEarlierOneHasItsOwnTable() {
        for (String table : List.of("t1", "t2", "t:", "t/", "t", "t10", "t99", "1", "9")) {
            String message = MESSAGE.replace("t1", table);
            for (String spelling :
                    List.of(
                            message,
                            " "
                                    + message.replace(",\"", " \r\n,\t\"")
                                            .replace("\":\"", "\" : \"")
                                    + "\n",
                            "{\"schema\":null,\"payload\":" + message + "}")) {
                ChangeRecord record = read("{\"id\":2}", spelling.getBytes(UTF_8));

                assertThat(record.kind()).as(spelling).isEqualTo(ChangeRecord.Kind.UPDATE);
                assertThat(record.table().name()).containsExactly("db", "é😀", table);
                assertThat(record.row().getString(0)).hasToString("2");
            }
        }
    }

    @Test
    void messageThatIsCutShortAnywhereIsABadRow() {
        byte[] message = MESSAGE.getBytes(UTF_8);
        read("{\"id\":2}", message);
        for (int length = 0; length < message.length; length++) {
            ChangeRecord record = read("{\"id\":2}", Arrays.copyOf(message, length));

            assertThat(record.kind()).isEqualTo(ChangeRecord.Kind.BAD);
            assertThat(record.row().getString(1).toString())
                    .contains(length == 0 ? "is empty" : "is not JSON (");
        }
    }

    @Test
    void escapedNameOrRowAfterTheSourceIsReadEachTime() {
        for (int digit = 1; digit <= 3; digit++) {
            String escaped = MESSAGE.replace("t1", "t\\u003" + digit);
            String rowLast =
                    "{\"source\":{\"table\":\"t\"},\"op\":\"c\",\"after\":{\"id\":" + digit + "}}";

            assertThat(read("{\"id\":2}", escaped.getBytes(UTF_8)).table().name())
                    .endsWith("t" + digit);
            assertThat(read("{\"id\":2}", rowLast.getBytes(UTF_8)).row().getString(0))
                    .hasToString("" + digit);
        }
    }

    @Test
    void whatIsRefusedAtFirstIsRefusedAfterASimilarMessage() {
        String message =
                "{\"after\":{\"id\":2},\"source\":{\"table\":\"t\",\"ts\":12},\"op\":\"c\"}";
        String escaped = message.replace("table", "\\u0074able");
        List<List<String>> refused = new ArrayList<>();
        for (String id : List.of("2", "}", "02}", "x}", "2}}", "\"}", "\"\\\"}", "\"\"\"}")) {
            refused.add(List.of("{\"id\":" + id, message));
        }
        refused.add(List.of("{\"id\":2}", message.replace("12", "02")));
        refused.add(List.of("{\"id\":2}", escaped.replace("0074", "0075")));

        assertThat(refused)
                .filteredOn(
                        each -> {
                            read("{\"id\":2}", message.getBytes(UTF_8));
                            read("{\"id\":2}", escaped.getBytes(UTF_8));
                            return read(each.get(0), each.get(1).getBytes(UTF_8)).kind()
                                    != ChangeRecord.Kind.BAD;
                        })
                .isEmpty();
    }

    @Test
    void rowWithANullPayloadIsNoTombstone() {
        ChangeRecord record = read("{\"id\":2}", "{\"id\":2,\"payload\":null}".getBytes(UTF_8));

        assertThat(record.row().getString(1).toString()).contains("ExtractNewRecordState");
    }

    @Test
    void keyThatStartsLikeTheLastHasItsOwnFields() {
        assertThat(
                        List.of(
                                "{\"id\":2}",
                                "{\"id\":22}",
                                "{\"id\":2,\"n\":1}",
                                "{\"n\":2}",
                                "{\"id\":2}"))
                .map(key -> String.join("+", read(key, MESSAGE.getBytes(UTF_8)).table().key()))
                .containsExactly("id", "id", "id+n", "n", "id");
    }
}
