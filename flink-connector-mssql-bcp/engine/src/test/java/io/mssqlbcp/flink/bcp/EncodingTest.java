package io.mssqlbcp.flink.bcp;

import static java.nio.charset.StandardCharsets.UTF_16LE;
import static org.assertj.core.api.Assertions.assertThat;

import io.mssqlbcp.flink.types.Dialect;
import io.mssqlbcp.flink.types.SqlColumn;
import io.mssqlbcp.flink.types.SqlType;
import io.mssqlbcp.flink.types.SqlType.Kind;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeParseException;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.flink.core.memory.MemorySegmentFactory;
import org.apache.flink.table.data.DecimalData;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.table.data.binary.BinaryRowData;
import org.apache.flink.table.runtime.typeutils.RowDataSerializer;
import org.apache.flink.table.types.logical.DecimalType;
import org.apache.flink.table.types.logical.IntType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.logical.TimestampType;
import org.apache.flink.table.types.logical.VarBinaryType;
import org.apache.flink.table.types.logical.VarCharType;
import org.junit.jupiter.api.Test;

/** The encoders that read bytes in place agree with the JDK, whatever form a row has. */
class EncodingTest {
    private static final String REFUSED = "refused";
    private static final LogicalType STRING = VarCharType.STRING_TYPE;
    private static final HexFormat HEX = HexFormat.of();

    private final Random random = new Random(7);

    @Test
    void decimalsAreExactUpToTheColumnsLimitAndRefusedPastIt() {
        for (int precision = 2; precision <= 38; precision++) {
            BigInteger limit = BigInteger.TEN.pow(precision);
            List<BigInteger> magnitudes =
                    Stream.concat(
                                    Stream.of(
                                                    limit,
                                                    BigInteger.ONE.shiftLeft(63),
                                                    BigInteger.ONE.shiftLeft(64))
                                            .flatMap(
                                                    edge ->
                                                            Stream.of(
                                                                    edge,
                                                                    edge.subtract(BigInteger.ONE))),
                                    random.ints(20, 0, 127)
                                            .mapToObj(bits -> new BigInteger(bits, random)))
                            .toList();
            for (BigInteger magnitude : magnitudes) {
                for (BigInteger unscaled : List.of(magnitude, magnitude.negate())) {
                    String expected =
                            magnitude.compareTo(limit) >= 0
                                    ? REFUSED
                                    : (unscaled.signum() < 0 ? "1100" : "1101")
                                            + littleEndian(magnitude);
                    for (int digits : List.of(18, 38)) {
                        DecimalData value =
                                DecimalData.fromBigDecimal(new BigDecimal(unscaled, 2), digits, 2);
                        if (value != null) {
                            assertThat(
                                            encode(
                                                    new DecimalType(digits, 2),
                                                    value,
                                                    SqlType.of(Kind.DECIMAL, precision, 2)))
                                    .as("%s into %s digits", value, precision)
                                    .isEqualTo(expected);
                        }
                    }
                }
            }
        }
    }

    private static String littleEndian(BigInteger magnitude) {
        return HEX.toHexDigits(Long.reverseBytes(magnitude.longValue()))
                + HEX.toHexDigits(Long.reverseBytes(magnitude.shiftRight(64).longValue()));
    }

    @Test
    void moneyTakesItsWholeRangeAndNoMore() {
        Function<String, String> money =
                text ->
                        encode(
                                new DecimalType(38, 4),
                                DecimalData.fromBigDecimal(new BigDecimal(text), 38, 4),
                                SqlType.of(Kind.MONEY, 19, 4));
        assertThat(money.apply("922337203685477.5807")).isEqualTo("08ffffff7fffffffff");
        assertThat(money.apply("-922337203685477.5808")).isEqualTo("080000008000000000");
        assertThat(money.apply("922337203685477.5808")).isEqualTo(REFUSED);
        assertThat(money.apply("-922337203685477.5809")).isEqualTo(REFUSED);
    }

    @Test
    void stringsAndBytesOfEveryShortLengthArriveWhole() {
        for (int length = 0; length < 40; length++) {
            byte[] bytes = new byte[length];
            random.nextBytes(bytes);
            assertThat(
                            encode(new VarBinaryType(40), bytes, SqlType.of(Kind.VARBINARY, 40, 0))
                                    .substring(4))
                    .isEqualTo(HEX.formatHex(bytes));
            for (String other : List.of("", "é", "日", "😀")) {
                String text =
                        new StringBuilder(HEX.formatHex(bytes).substring(length))
                                .insert(random.nextInt(length + 1), other)
                                .toString();
                assertThat(
                                encode(
                                                STRING,
                                                StringData.fromString(text),
                                                SqlType.of(Kind.NVARCHAR, 50, 0))
                                        .substring(4))
                        .isEqualTo(HEX.formatHex(text.getBytes(UTF_16LE)));
            }
        }
    }

    @Test
    void guidsHaveTheirFirstThreeGroupsReversed() {
        Function<String, String> guid =
                text ->
                        encode(
                                STRING,
                                StringData.fromString(text),
                                SqlType.of(Kind.UNIQUEIDENTIFIER));
        String text = "6F9619FF-8b86-D011-B42D-00C04FC964FF";
        assertThat(Stream.of(text, "{" + text + "}").map(guid))
                .containsOnly("10ff19966f868b11d0b42d00c04fc964ff");
        assertThat(
                        Stream.of(
                                        "",
                                        text + "0",
                                        "{" + text + "0",
                                        text.replace('F', 'G'),
                                        text.replace("FF", "é"),
                                        text.replace('-', '0'))
                                .map(guid))
                .containsOnly(REFUSED);
    }

    @Test
    void mistypedTimestampsAreReadOrRefusedAsJavaTimeWould() {
        SqlType target = SqlType.of(Kind.DATETIME2, 0, 7);
        int read = 0;
        for (int i = 0; i < 3000; i++) {
            StringBuilder text =
                    new StringBuilder(
                            Instant.ofEpochSecond(
                                            random.nextLong(4_000_000_000L),
                                            random.nextInt(1_000_000_000))
                                    .atOffset(
                                            ZoneOffset.ofTotalSeconds(60 * random.nextInt(1, 840)))
                                    .toString());
            text.setCharAt(
                    random.nextInt(text.length()), "0123456789:x".charAt(random.nextInt(12)));
            String expected;
            try {
                TimestampData parsed =
                        TimestampData.fromLocalDateTime(
                                OffsetDateTime.parse(text).toLocalDateTime());
                expected = encode(new TimestampType(9), parsed, target);
                read++;
            } catch (DateTimeParseException e) {
                expected = REFUSED;
            }
            assertThat(encode(STRING, StringData.fromString(text.toString()), target))
                    .as("%s", text)
                    .isEqualTo(expected);
        }
        assertThat(read).isBetween(500, 2500);
    }

    @Test
    void offsetsKeepTheirSign() {
        Function<String, String> offset =
                text ->
                        encode(
                                STRING,
                                StringData.fromString(text),
                                SqlType.of(Kind.DATETIMEOFFSET, 0, 0));
        // Each is midnight of 2024-01-15 in UTC.
        assertThat(offset.apply(" 2024-01-15 01:30 +01:30 ")).isEqualTo("0800000053460b5a00");
        assertThat(offset.apply("2024-01-14T23:30:00-00:30")).isEqualTo("0800000053460be2ff");
        assertThat(Stream.of("2024-01-15T00:00Z", "2024-01-15").map(offset))
                .containsOnly("0800000053460b0000");
    }

    /** The value's bytes, which must be the same from a generic, a binary and an off-heap row. */
    private static String encode(LogicalType source, Object value, SqlType target) {
        RowType type = RowType.of(new IntType(), source, new IntType());
        RowFormat format =
                new RowFormat(
                        type,
                        List.of(1),
                        new Layout(List.of(new SqlColumn("c", target, true)), List.of()),
                        ZoneOffset.UTC,
                        Dialect.SQL_SERVER);
        RowData generic = GenericRowData.of(1, value, 2);
        String encoded = encode(format, generic);
        byte[] bytes =
                new RowDataSerializer(type).toBinaryRow(generic).copy().getSegments()[0].getArray();
        for (var segment :
                List.of(
                        MemorySegmentFactory.allocateUnpooledSegment(bytes.length + 24),
                        MemorySegmentFactory.allocateUnpooledOffHeapMemory(bytes.length + 24))) {
            segment.put(24, bytes);
            BinaryRowData binary = new BinaryRowData(3);
            binary.pointTo(segment, 24, bytes.length);
            assertThat(encode(format, binary)).isEqualTo(encoded);
        }
        return encoded;
    }

    private static String encode(RowFormat format, RowData row) {
        RowBuffer buffer = new RowBuffer(format, 1024);
        try {
            buffer.add(row);
        } catch (BadValueException e) {
            return REFUSED;
        }
        return HEX.formatHex(new RowEncoder().encodeAll(buffer)).substring(2);
    }
}
