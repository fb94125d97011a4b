package io.mssqlbcp.flink.internals;

import java.time.Duration;
import org.apache.flink.FlinkVersion;
import org.apache.flink.streaming.api.environment.CheckpointConfig;

/**
 * From Flink 2.1 on, a checkpoint that is unaligned from its start overtakes a split that is on its
 * way to a source. Neither the enumerator nor the reader then stores that split, and a restore
 * loses all of its rows. A checkpoint that starts aligned waits for it.
 */
public final class UnalignedCheckpoints {
    private UnalignedCheckpoints() {}

    /** Too late once Flink builds the job graph, from a copy of the settings. */
    public static void startAligned(CheckpointConfig checkpoints) {
        if (mayLoseSplits(checkpoints)) {
            checkpoints.setAlignedCheckpointTimeout(Duration.ofMillis(1));
        }
    }

    public static boolean mayLoseSplits(CheckpointConfig checkpoints) {
        return checkpoints.isUnalignedCheckpointsEnabled()
                && checkpoints.getAlignedCheckpointTimeout().toMillis() == 0
                && FlinkVersion.byCode("2.1").isPresent();
    }
}
