package io.mssqlbcp.flink.files.parse;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.mssqlbcp.flink.files.copy.Reading;
import io.mssqlbcp.flink.files.copy.ReadingTestBase;
import java.math.BigDecimal;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SpellingsTest extends ReadingTestBase {
    /** A column {@code v} of the values, which {@code ~} separates. */
    private static String column(String values) {
        return Arrays.stream(values.split("~", -1))
                .map(value -> "\"" + value + "\"\n")
                .collect(joining("", "v\n", ""));
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            quoteCharacter = '"',
            textBlock =
                    """
                    DECIMAL(12, 2) | 1,234.5~1.234,5~1 234,5~1'234.50 | 1234.50~1234.50~1234.50~1234.50
                    DECIMAL(12, 2) | (5)~5-~−5~+5~.5~5E-1          | -5.00~-5.00~-5.00~5.00~0.50~0.50
                    DECIMAL(12, 3) | 1,234~2,5                     | 1.234~2.500
                    DECIMAL(12, 3) | 1,234~2.5                     | 1234.000~2.500
                    DECIMAL(12, 3) | 1.234~2,5                     | 1234.000~2.500
                    DECIMAL(12, 3) | 1.234~2                       | 1.234~2.000
                    BIGINT         | 1,234~1,23,456~7.0~007~N/A~   | 1234~123456~7~7~NULL~NULL
                    DECIMAL(12, 2) | $1,234~-$2.50~($3)~１２．５         | 1234.00~-2.50~-3.00~12.50
                    BOOLEAN        | TRUE~no~Y~0                   | true~false~true~false
                    DATE           | 2024/1/31~20240131~31.01.2024 | 2024-01-31~2024-01-31~2024-01-31
                    DATE           | 31-Jan-2024~January 31, 2024  | 2024-01-31~2024-01-31
                    DATE           | 01/02/2024~13/02/2024         | 2024-02-01~2024-02-13
                    DATE           | 01/02/2024~02/13/2024         | 2024-01-02~2024-02-13
                    TIMESTAMP(3)   | 1/31/2024 12:05 AM~2024-01-31T10:00:00,5+0200 | 2024-01-31T00:05:00~2024-01-31T08:00:00.5
                    """)
    void commonSpellingIsRead(String type, String values, String expected) throws Exception {
        assertThat(csv(column(values), "v " + type)).containsExactly(expected.split("~"));
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            textBlock =
                    """
                    BIGINT         | 1.5        | decimal_mark
                    BIGINT         | 12 kg      | null_value
                    BIGINT         | 1e30       | range
                    DECIMAL(12, 2) | 1,23,4     | not a number
                    DOUBLE         | 1e999      | range
                    BOOLEAN        | 2          | not a boolean
                    DATE           | 2023-02-29 | date_format
                    DATE           | 1/2/24     | date_format
                    DATE           | 45322      | date_format
                    """)
    void badValueIsABadRow(String type, String value, String cause) throws Exception {
        assertThat(csv(column(value), "v " + type))
                .singleElement()
                .asString()
                .contains("line 2", "[v]", value, cause);
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            textBlock =
                    """
                    DECIMAL(9, 3) | 1,234~5                          | decimal_mark=.         | 1234.000
                    DECIMAL(9, 3) | 1,234~2.5~2,5                    | decimal_mark=,         | 1.234
                    DATE          | 01/02/2024~3/3/2024              | date_format=MM/dd/yyyy | 2024-01-02
                    DATE          | 1/2/2024~13/02/2024~02/13/2024   | date_format=DD/MM/YYYY | 2024-02-01
                    """)
    void ambiguousColumnIsRefusedWithTheArgumentThatSettlesIt(
            String type, String values, String argument, String first) throws Exception {
        assertRefused(() -> csv(column(values), "v " + type))
                .contains("line 2", "[v]", argument.split("=")[0]);
        assertThat(csv(column(values), "v " + type, argument)).startsWith(first);
    }

    @Test
    void valueIsSettledByOneFarBelowItOrByAnotherTypedColumn() throws Exception {
        assertThat(csv("v\n" + "01/02/2024\n".repeat(12_000) + "13/02/2024\n", "v DATE"))
                .startsWith("2024-02-01");
        assertThat(csv("a;b\n1.234;2,5\n", "a INT, b DECIMAL(3, 1)")).containsExactly("1234|2.5");
        assertRefused(() -> csv("a;b\n1.234;2,5\n", "a INT, b STRING")).contains("decimal_mark");
    }

    @Test
    void dottedCodeStaysTextAndSettlesNoOtherColumn() throws Exception {
        assertThat(csv("host,load\n192.168.10.101,1.250\n", ""))
                .containsExactly("192.168.10.101|1.250");
        assertThat(csv("v\n1.250\n1.234.567\n", "v INT")).containsExactly("1250", "1234567");
    }

    @Test
    void countIsADateOnlyByItsFormat() throws Exception {
        assertThat(csv("v\n45322.4375\n", "v TIMESTAMP", "date_format=excel-serial"))
                .containsExactly("2024-01-31T10:30:00");
        assertThat(csv("v\n1706697000500\n", "v TIMESTAMP", "date_format=epoch-millis"))
                .containsExactly("2024-01-31T10:30:00.5");
    }

    @Test
    void secondCurrencyInAColumnIsABadValue() throws Exception {
        assertThat(csv("v\n$1\n2 €\n", "v INT"))
                .last()
                .asString()
                .contains("line 3", "another currency");
    }

    @Test
    void lateValueThatContradictsHowEarlierOnesWereReadFailsTheFile() {
        assertRefused(() -> csv("v\n" + "1.234\n".repeat(12_000) + "\"2,5\"\n", "v DECIMAL(9, 3)"))
                .contains("line 12002", "decimal_mark");
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            textBlock =
                    """
                    1~-9223372036854775808~N/A            | bigint
                    1~9223372036854775808                 | decimal(38,0)
                    1~0.10~-12345.678                     | decimal(18,3)
                    1.5e300~0.1                           | float
                    1.5e300~0.12345678901234567890        | nvarchar(max)
                    1~00123                               | nvarchar(max)
                    1~+4930123                            | nvarchar(max)
                    1~12E3                                | nvarchar(max)
                    1~$2                                  | nvarchar(max)
                    1~x                                   | nvarchar(max)
                    N/A                                   | nvarchar(max)
                    NO~NA                                 | nvarchar(max)
                    true~No                               | bit
                    2024-01-31~31 Jan 2024                | date
                    2024-01-31~2024-01-31 10:00:00.5      | datetime2(7)
                    2024-01-31 10:00:00.123456789         | nvarchar(max)
                    2024-01-31T10:00Z                     | datetimeoffset(7)
                    2024-01-31T10:00Z~2024-01-31 10:00    | nvarchar(max)
                    10:00~23:59:59.1234567                | time(7)
                    """)
    void inferredTypeLosesNothing(String values, String type) throws Exception {
        Reading reading = read("a.csv", column(values), "");

        assertThat(reading.columns()).containsExactly("v " + type);
        assertThat(reading.rows()).noneMatch(row -> row.startsWith("line"));
    }

    @Test
    void fastPathsAgreeWithTheGeneralOnes() {
        Random random = new Random(7);
        int numbers = 0;
        int timestamps = 0;
        for (int i = 0; i < 20_000; i++) {
            String number =
                    random.ints(random.nextInt(20) + 1, 0, 13)
                            .mapToObj(c -> "" + "0123456789..-".charAt(c))
                            .collect(joining());
            long unscaled = WrittenNumber.unscaled(number, 4);
            if (unscaled != WrittenNumber.OTHER) {
                numbers++;
                assertThat(WrittenNumber.parse(number).ambiguous()).as(number).isFalse();
                assertThat(WrittenNumber.parse(number).value('.'))
                        .as(number)
                        .isEqualByComparingTo(BigDecimal.valueOf(unscaled, 4));
            }
            StringBuilder text =
                    new StringBuilder(
                            "2024-02-29 13:59:00.123456789".substring(0, 10 + random.nextInt(20)));
            text.setCharAt(
                    random.nextInt(text.length()), "0123456789 :-".charAt(random.nextInt(13)));
            // With slashes, it takes the general path.
            String slashed = text.toString().replaceFirst("^(\\d{4})-(\\d\\d)-", "$1/$2/");
            DateTimeParser.WrittenDateTime dateTime =
                    new DateTimeParser(null).parse(text.toString());
            assertThat(dateTime).as(slashed).isEqualTo(new DateTimeParser(null).parse(slashed));
            timestamps += dateTime == null ? 0 : 1;
        }
        assertThat(List.of(numbers, timestamps)).allMatch(compared -> compared > 1000);
    }
}
