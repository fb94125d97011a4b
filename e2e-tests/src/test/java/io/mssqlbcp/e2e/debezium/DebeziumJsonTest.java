package io.mssqlbcp.e2e.debezium;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.mssqlbcp.e2e.SqlSession;
import java.math.BigInteger;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Base64;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Messages one at a time. Their values are as Debezium 3.7 sends them, or as its manual has them.
 */
class DebeziumJsonTest extends DebeziumTestBase {
    private static final String TIME = "io.debezium.time.";
    private static final String DATA = "io.debezium.data.";
    private static final String CONNECT = "org.apache.kafka.connect.data.";
    private static final String UNCHANGED = "__debezium_unavailable_value";
    private static final String SKIP = "sink.on-error=skip";

    /** A field of a schema, a value for it, and what is to come of that. Quotes are single. */
    private record Case(String type, String value, String outcome) {}

    private static String type(String type, String name, String... more) {
        return "'type':'%s','name':'%s'%s"
                .formatted(
                        type, name, Arrays.stream(more).map(each -> "," + each).collect(joining()));
    }

    private static String type(String type) {
        return "'type':'" + type + "'";
    }

    private static String decimal(int precision, int scale) {
        return type(
                "bytes",
                CONNECT + "Decimal",
                "'parameters':{'scale':'%s','connect.decimal.precision':'%s'}"
                        .formatted(scale, precision));
    }

    private static String array(String items) {
        return "'type':'array','items':{" + items + "}";
    }

    /** A change to row {@code id}, whose other fields are c0, c1 and so on. No types, no schema. */
    private static String message(
            String table, String op, int id, List<String> types, List<String> values) {
        String after =
                IntStream.range(0, values.size())
                        .mapToObj(i -> ",'c" + i + "':" + values.get(i))
                        .collect(joining("", "{'id':" + id, "}"));
        String value =
                "{'before':null,'after':%s,'source':{'connector':'postgresql','db':'shop','schema':'public','table':'%s'},'op':'%s'}"
                        .formatted(after, table, op);
        if (!types.isEmpty()) {
            String fields =
                    IntStream.range(0, types.size())
                            .mapToObj(
                                    i ->
                                            ",{%s,'optional':true,'field':'c%d'}"
                                                    .formatted(types.get(i), i))
                            .collect(joining());
            value =
                    "{'schema':{'type':'struct','fields':[{'type':'struct','fields':[{'type':'int32','optional':false,'field':'id'}%s],'field':'after'}]},'payload':%s}"
                            .formatted(fields, value);
        }
        return line("{'id':" + id + "}", value);
    }

    private static String message(
            String table, String op, List<Case> cases, Function<Case, String> value) {
        return message(
                table,
                op,
                1,
                cases.stream().map(Case::type).toList(),
                cases.stream().map(value).toList());
    }

    private void assertRejected(List<String> reasons) {
        List<String> rejected = db.column("SELECT reason FROM $_bcp.rejected_rows");
        assertThat(rejected).hasSameSizeAs(reasons);
        reasons.forEach(
                reason ->
                        assertThat(rejected).anySatisfy(each -> assertThat(each).contains(reason)));
    }

    private static List<Case> encodings() {
        return List.of(
                new Case(decimal(12, 3), "'/h3A'", "-123.456"),
                new Case(decimal(12, 3), "-123.456", "-123.456"),
                new Case(decimal(65, 5), "'Aknw'", "1.50000"),
                new Case(decimal(20, -2), "'ew=='", "12300"),
                new Case(
                        type("struct", DATA + "VariableScaleDecimal"),
                        "{'scale':1,'value':'Dw=='}",
                        "1.500000000000000000"),
                new Case(type("int8"), "-128", "-128"),
                new Case(type("int32", TIME + "Year"), "2026", "2026"),
                new Case(type("int32", CONNECT + "Date"), "-171664", "1500-01-01"),
                new Case(type("string", TIME + "IsoDate"), "'2020-01-02Z'", "2020-01-02"),
                new Case(type("int32", CONNECT + "Time"), "3723456", "01:02:03.456"),
                new Case(type("int64", TIME + "MicroTime"), "3723456789", "01:02:03.456789"),
                new Case(type("int64", TIME + "NanoTime"), "3723456789100", "01:02:03.4567891"),
                new Case(
                        type("string", TIME + "IsoTime"), "'01:02:03.456789Z'", "01:02:03.4567890"),
                new Case(
                        type("string", TIME + "ZonedTime"),
                        "'23:02:03.456789Z'",
                        "23:02:03.456789Z"),
                new Case(
                        type("int64", CONNECT + "Timestamp"),
                        "1577934245678",
                        "2020-01-02 03:04:05.678"),
                new Case(
                        type("int64", TIME + "NanoTimestamp"),
                        "-315521754321099000",
                        "1960-01-02 03:04:05.6789010"),
                new Case(
                        type("string", TIME + "IsoTimestamp"),
                        "'1960-01-02T03:04:05.678901Z'",
                        "1960-01-02 03:04:05.6789010"),
                new Case(type("int64", TIME + "MicroDuration"), "31730403500000", "31730403500000"),
                new Case(
                        type("bytes", DATA + "Bits", "'parameters':{'length':'10'}"),
                        "'AwI='",
                        "0203"),
                new Case(
                        array(type("int32", TIME + "Date")),
                        "[18262,null]",
                        "[\"2020-01-01\",null]"),
                new Case(array(decimal(5, 2)), "['fQ==']", "[1.25]"),
                new Case(
                        type("struct", DATA + "geometry.Point"),
                        "{'x':1.0,'srid':null}",
                        "{\"x\":1.0,\"srid\":null}"),
                new Case(
                        type("string")
                                + ",'parameters':{'__debezium.source.column.type':'VARCHAR','__debezium.source.column.length':'1'}",
                        "'😀'",
                        "😀"));
    }

    @Test
    void everyEncodingIsReadAndNoPlaceholderIsStored() throws Exception {
        List<Case> kinds = encodings();
        // Here the outcome is the placeholder.
        String base64 = "'X19kZWJleml1bV91bmF2YWlsYWJsZV92YWx1ZQ=='";
        String numbers =
                UNCHANGED.chars().mapToObj(String::valueOf).collect(joining(",", "[", "]"));
        List<Case> large =
                List.of(
                        new Case(type("string"), "'a'", "'" + UNCHANGED + "'"),
                        new Case(type("bytes"), "'AQI='", base64),
                        new Case(
                                type("string", DATA + "Json"),
                                "'{}'",
                                "'{\\'%1$s\\':\\'%1$s\\'}'".formatted(UNCHANGED)),
                        new Case(type("map"), "{'a':'1'}", "{'%1$s':'%1$s'}".formatted(UNCHANGED)),
                        new Case(array(type("string")), "['a']", "['" + UNCHANGED + "']"),
                        new Case(array(type("bytes")), "['AQI=']", "[" + base64 + "]"),
                        new Case(array(type("int32", TIME + "Date")), "[0]", numbers),
                        new Case(
                                array(type("double")), "[0.5]", numbers.replaceAll("\\d+", "$0.0")),
                        new Case(array(decimal(5, 2)), "['fQ==']", inBase64(numbers, "'%s'", 100)),
                        new Case(
                                array(type("struct", DATA + "VariableScaleDecimal")),
                                "[]",
                                inBase64(numbers, "{'scale':0,'value':'%s'}", 1)),
                        new Case(
                                array(type("string", DATA + "Uuid")),
                                "[]",
                                "['b68a35a7-17ad-35b3-af2a-ae46edb4545a']"));

        apply(
                List.of(
                        message("kinds", "r", kinds, Case::value),
                        message("large", "c", large, Case::value),
                        message("large", "u", large, Case::outcome),
                        // MySQL has no schema, and a routed key has a field that is no column.
                        message("mysql", "c", 1, List.of(type("int32")), List.of("5"))
                                .replace("\"schema\":\"public\",", "")
                                .replaceFirst("}", ",\"__dbz__physicalTableIdentifier\":\"a\"}"),
                        line("{'id':1}", null),
                        line("{'id':1}", "null"),
                        line("{'id':1}", "{'schema':null,'payload':null}"),
                        line(
                                "{'prefix':'a'}",
                                "{'op':'m','source':{'table':''},'message':{'prefix':'a'}}"),
                        line(
                                "{'databaseName':'shop'}",
                                "{'source':{'db':'shop','table':'mysql'},'ts_ms':1,'databaseName':'shop','schemaName':null,'ddl':'DROP"
                                    + " TABLE mysql','tableChanges':[]}")));

        // Babelfish ends at microseconds.
        List<String> read =
                db.rows("SELECT * FROM $.kinds").get(0).stream()
                        .skip(1)
                        .map(DebeziumJsonTest::toMicros)
                        .toList();
        assertThat(read)
                .containsExactlyElementsOf(
                        kinds.stream().map(Case::outcome).map(DebeziumJsonTest::toMicros).toList());
        assertThat(db.lines("SELECT * FROM $.large"))
                .containsExactly(
                        "1|a|0102|{}|{\"a\":\"1\"}|[\"a\"]|[\"AQI=\"]|[\"1970-01-01\"]|[0.5]|[1.25]|[]|[]");
        assertThat(db.lines("SELECT * FROM $.mysql")).containsExactly("1|5");
    }

    private static String inBase64(String numbers, String form, int factor) {
        return Pattern.compile("\\d+")
                .matcher(numbers)
                .replaceAll(
                        number ->
                                form.formatted(
                                        Base64.getEncoder()
                                                .encodeToString(
                                                        BigInteger.valueOf(
                                                                        factor
                                                                                * Long.parseLong(
                                                                                        number
                                                                                                .group()))
                                                                .toByteArray())));
    }

    private static String toMicros(String value) {
        return value.replaceFirst("(:\\d\\d\\.\\d{6})\\d$", "$1");
    }

    @Test
    void unreadableOrAmbiguousMessageIsABadRowThatNamesTheCause() throws Exception {
        List<Case> values =
                List.of(
                        new Case(
                                type("string") + ",'default':'new'",
                                "'new'",
                                "replace.null.with.default=false"),
                        new Case(array(type("double")), "null", "'debezium.trust-nulls'"),
                        new Case(
                                type("int32", TIME + "Date"),
                                "2146033979",
                                "2146033979 of field \"c0\" is infinity"),
                        new Case(
                                type("int64", TIME + "NanoTimestamp"),
                                "9223372036854775807",
                                "807 of field \"c0\" is infinity"),
                        new Case(type("int64", TIME + "MicroTime"), "86400000000", "before 24:00"),
                        new Case(type("double"), "'NaN'", "is not a finite number"),
                        new Case(type("int32"), "1.5", "is not a whole number"),
                        new Case(type("bytes"), "'?'", "is not Base64"),
                        new Case(
                                type("struct", DATA + "VariableScaleDecimal"),
                                "{'scale':50,'value':'AQ=='}",
                                "decimal.handling.mode=string"),
                        new Case(decimal(12, 3), "'n/a'", "is not a number in Base64"),
                        new Case(decimal(12, 3), "1e999999999", "is out of its range"),
                        new Case(
                                type("struct", TIME + "StructuredDate"),
                                "{}",
                                "time.precision.mode"));
        String good = message("t", "c", 1, List.of(type("string")), List.of("'a'"));
        Map<String, String> messages = new LinkedHashMap<>();
        values.forEach(
                each -> messages.put(message("t", "u", List.of(each), Case::value), each.outcome));
        messages.put(good.substring(0, good.length() - 1), "its value is not JSON");
        messages.put(good + "{}", "more than one JSON value");
        messages.put(good.replaceFirst(".*\t", "Struct{id=1}\t"), "key.converter");
        messages.put(good.replaceFirst("id", "no"), "which its row lacks");
        messages.put(good.replace("\"c\"}", "\"x\"}"), "unknown \"op\" \"x\"");
        messages.put(good.replace("\"c0\":", "\"c1\":"), "the fields of its schema");
        messages.put(good.replace("\"a\"", '"' + UNCHANGED + '"'), "as after a change of its key");
        messages.put(line("{'id':1}", "{'id':1,'c0':'a'}"), "ExtractNewRecordState");
        messages.put(
                message("t", "c", 1, List.of(), Collections.nCopies(4096, "0")),
                "more than 4096 fields");
        messages.put(line(null, "[1]"), "its value is not a JSON object");
        messages.put(line(null, " "), "its value is empty");
        for (String value : List.of("{}", "{'schema':null}", "{'schema':null,'payload':{}}")) {
            messages.put(line("{'id':1}", value), "it has no \"op\"");
        }

        apply(Stream.concat(Stream.of(good), messages.keySet().stream()).toList(), SKIP);

        assertRejected(List.copyOf(messages.values()));
        assertThat(db.lines("SELECT * FROM $.t")).containsExactly("1|a");
        assertThat(db.column("SELECT row_json FROM $_bcp.rejected_rows"))
                .contains("{\"record_key\":null,\"record_value\":\"[1]\"}");
    }

    @Test
    void optionsTrustWhatWasAmbiguous() throws Exception {
        apply(
                List.of(
                        message(
                                "t",
                                "u",
                                1,
                                List.of(
                                        type("string") + ",'default':'new'",
                                        array(type("double")),
                                        type("struct", DATA + "VariableScaleDecimal"),
                                        type("string")),
                                List.of(
                                        "'new'",
                                        "null",
                                        "{'scale':30,'value':'AQ=='}",
                                        "'" + UNCHANGED + "'"))),
                "debezium.trust-defaults=true",
                "debezium.trust-nulls=true",
                "debezium.variable-scale=30",
                "debezium.unavailable.value.placeholder=hex:2d");

        assertThat(loaded())
                .containsExactly(
                        "t {c0=new, c2=0." + "0".repeat(29) + "1, c3=" + UNCHANGED + ", id=1}");
    }

    @Test
    void withoutSchemasOnlyWhatHasOneMeaningIsStored() throws Exception {
        db.run(
                "CREATE TABLE $.t (id int PRIMARY KEY, c0 decimal(9,2), c1 datetime2(3), c2"
                        + " varbinary(9))");
        List<String> messages =
                List.of(
                        message(
                                "t",
                                "c",
                                1,
                                List.of(),
                                List.of("'12.34'", "'2020-01-02T03:04:05Z'", "'AQI='")),
                        message("t", "c", 2, List.of(), List.of("'1234'", "null", "null")),
                        message("t", "c", 3, List.of(), List.of("1.5", "1577934245678000", "null")),
                        message("t", "c", 4, List.of(), List.of("null", "null", "'0102'")),
                        message("t", "c", 5, List.of(), List.of("1.235", "null", "null")),
                        message(
                                "t",
                                "c",
                                6,
                                List.of(),
                                List.of("1.2300", "'2020-01-02T03:04:05.6789+02:00'", "null")));

        apply(messages, SKIP);
        assertThat(loaded())
                .containsExactly(
                        "t {c0=1.23, c1=2020-01-02T03:04:05.679, id=6}",
                        "t {c0=12.34, c1=2020-01-02T03:04:05, c2=0102, id=1}");
        assertRejected(
                List.of(
                        "the value 1.235 would be rounded in column [c0], which is decimal(9,2)",
                        "'debezium.decimal.handling.mode'",
                        "'debezium.time.precision.mode'",
                        "'debezium.binary.handling.mode'"));

        apply(
                messages.subList(1, 4),
                "debezium.decimal.handling.mode=string",
                "debezium.time.precision.mode=microseconds",
                "debezium.binary.handling.mode=hex");
        assertThat(loaded())
                .contains(
                        "t {c0=1234, id=2}",
                        "t {c0=1.5, c1=2020-01-02T03:04:05.678, id=3}",
                        "t {c2=0102, id=4}");
    }

    @Test
    void rowsWithoutAKeyGoByTheTargets() throws Exception {
        db.run(
                "CREATE TABLE $.t (id int PRIMARY KEY, n int)",
                "INSERT INTO $.t VALUES (1, 1), (2, 2), (3, 3)");
        String source = "'source':{'db':'shop','table':'t'}";

        apply(
                List.of(
                        line(
                                null,
                                "{'op':'u','before':{'id':1,'n':1},'after':{'id':4,'n':1},"
                                        + source
                                        + "}"),
                        line(
                                null,
                                "{'op':'u','before':{'id':3,'n':3},'after':{'id':3,'n':9},"
                                        + source
                                        + "}"),
                        line(null, "{'op':'d','before':{'id':2,'n':2}," + source + "}")),
                "debezium.trust-order=true");

        assertThat(db.lines("SELECT * FROM $.t ORDER BY id")).containsExactly("3|9", "4|1");
    }

    @Test
    void sameTableOfTwoServersIsRefused() throws Exception {
        String message = message("t", "c", 1, List.of(type("int32")), List.of("5"));
        List<String> messages =
                Stream.of("eu", "us")
                        .map(
                                server ->
                                        message.replace(
                                                "\"db\":", "\"name\":\"" + server + "\",\"db\":"))
                        .toList();
        assertFails(() -> apply(messages))
                .contains("source table us.shop.public.t", "is that of eu.shop.public.t");
        apply(messages, "sync.exclude-tables=us.*.*.*");
        assertThat(db.lines("SELECT * FROM $.t")).containsExactly("1|5");
    }

    @Test
    void scanThatWouldBeDealtOutIsRefused() {
        SqlSession sql = session().set("parallelism.default", "2");
        assertFails(
                        () ->
                                sql.run(
                                        "CREATE TEMPORARY TABLE topic (k STRING, v STRING) WITH"
                                            + " ('connector' = 'datagen', 'number-of-rows' = '1',"
                                            + " 'scan.parallelism' = '1')",
                                        "INSERT INTO sys.debezium_json SELECT k, v FROM topic WHERE"
                                                + " k <> ''"))
                .contains("would lose their order");
    }

    @Test
    void savedPlanRunsAndStopsAtAMessagePastTheLimit(@TempDir Path folder) {
        SqlSession sql = session();

        assertFails(
                        () ->
                                sql.run(
                                        "COMPILE PLAN '"
                                                + folder
                                                + "/plan.json' FOR INSERT INTO sys.debezium_json"
                                                + " SELECT '', REPEAT(' ', n) FROM (VALUES"
                                                + " (34000000), (0)) AS t(n)",
                                        "EXECUTE PLAN '" + folder + "/plan.json'"))
                .contains("larger than the limit of 32 MiB");
        assertFails(() -> sql.rows("SELECT * FROM sys.debezium_json")).contains("holds no rows");
    }
}
