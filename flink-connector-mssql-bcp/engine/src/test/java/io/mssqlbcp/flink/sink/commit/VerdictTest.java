package io.mssqlbcp.flink.sink.commit;

import static org.assertj.core.api.Assertions.assertThat;

import io.mssqlbcp.flink.connection.TableName;
import io.mssqlbcp.flink.sink.plan.SinkRequest;
import io.mssqlbcp.flink.sink.state.Load;
import io.mssqlbcp.flink.staging.Ledger;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.UUID;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What a committer does when it cannot claim a part of load number 5. */
class VerdictTest {
    private static final UUID OURS = new UUID(0, 1);

    @ParameterizedTest
    @CsvSource({
        // part, the ledger's newest load, its row 5, whether the job has no checkpoints
        "0, 4, none,        false, CLAIM_AGAIN",
        "1, 4, none,        false, ROWS_LOST",
        "0, 3, none,        false, ROWS_LOST",
        "0, 0, none,        true,  ROWS_LOST",
        "0, 5, none,        false, ROWS_REPEATED",
        "0, 6, none,        false, ROWS_REPEATED",
        "0, 5, ours,        false, GO_ON",
        "1, 9, ours,        false, GO_ON",
        "0, 5, ours,        true,  GO_ON",
        "0, 5, another,     false, ROWS_REPEATED",
        "0, 5, another,     true,  FINISH_RECORDED",
        "0, 5, ours open,   false, CANNOT_TELL",
        "0, 5, another open, true, CANNOT_TELL"
    })
    void ledgerDecides(int part, long newest, String row, boolean wholeRun, Verdict expected) {
        Load load =
                new Load(
                        new Load.Sender("sink", OURS),
                        new Ledger.Key(new UUID(1, 1), 5),
                        OURS,
                        7,
                        false,
                        true,
                        new TableName("dbo", "t"),
                        SinkRequest.Purpose.INSERT,
                        List.of(List.of(), List.of()));
        Ledger.Entry entry =
                row.equals("none")
                        ? null
                        : new Ledger.Entry(
                                row.startsWith("ours") ? OURS : new UUID(0, 2),
                                2,
                                1,
                                row.endsWith("open"),
                                ByteBuffer.allocate(0));

        assertThat(Verdict.of(new NextPart(load, part), newest, entry, wholeRun))
                .isEqualTo(expected);
    }
}
