package io.mssqlbcp.flink.source;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.mssqlbcp.flink.common.VersionedFormat;
import io.mssqlbcp.flink.source.query.KeyRange;
import java.io.IOException;
import java.util.HexFormat;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Savepoints hold these bytes, so they are never to be edited. */
class ScanFormatTest {
    private static final Split SPLIT =
            new Split(7, "([k] int)", new KeyRange(List.of("é", "-1"), List.of()), true);
    private static final String SPLIT_V1 =
            "00000007" + "0009285b6b5d20696e7429" + "000000020002c3a900022d31" + "00000000" + "01";
    private static final String UNASSIGNED_V1 =
            "00000001" + SPLIT_V1 + "00000001" + SPLIT_V1 + "00000000000186a0";

    private static <T> void assertStoredAs(VersionedFormat<T> format, T value, String hex)
            throws IOException {
        assertThat(format.deserialize(1, HexFormat.of().parseHex(hex))).isEqualTo(value);
        assertThat(HexFormat.of().formatHex(format.serialize(value))).isEqualTo(hex);
    }

    @Test
    void stateOfTheFirstFormatIsRead() throws IOException {
        assertStoredAs(ScanFormat.SPLIT, SPLIT, SPLIT_V1);
        assertStoredAs(
                ScanFormat.UNASSIGNED,
                new PendingSplits(List.of(SPLIT), SPLIT, 100_000),
                UNASSIGNED_V1);
        assertStoredAs(
                ScanFormat.UNASSIGNED, new PendingSplits(List.of(), null, 0), "00".repeat(16));
    }

    @Test
    void stateOfANewerFormatIsRefused() {
        assertThatThrownBy(() -> ScanFormat.SPLIT.deserialize(2, new byte[0]))
                .hasMessageContaining("newer release");
    }

    @Test
    void keyThatTheDriverCouldNotDecodeIsNotResumedFrom() {
        assertThat(SPLIT.after(List.of("a\uFFFD", "1")).resumable()).isFalse();
    }
}
