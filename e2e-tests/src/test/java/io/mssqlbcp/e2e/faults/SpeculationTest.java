package io.mssqlbcp.e2e.faults;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.flink.api.common.functions.RichMapFunction;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.types.Row;
import org.junit.jupiter.api.Test;

/** Two attempts of one writer at once. */
class SpeculationTest extends StreamTestBase {
    private static final int ROWS = 400;
    private static final AtomicBoolean STRAGGLED = new AtomicBoolean();

    /** The first attempt of the first subtask stages most of its rows, and then hangs. */
    private static final class Straggler extends RichMapFunction<Long, Row> {
        private int seen;

        @Override
        public Row map(Long position) throws InterruptedException {
            var task = getRuntimeContext().getTaskInfo();
            if (task.getIndexOfThisSubtask() == 0
                    && task.getAttemptNumber() == 0
                    && ++seen == 150) {
                STRAGGLED.set(true);
                Thread.sleep(Long.MAX_VALUE);
            }
            return Workload.APPEND.row(position);
        }
    }

    @Test
    void onlyTheAttemptThatFinishesIsPublished() throws Exception {
        workload.createTable(db);
        StreamExecutionEnvironment env = environment("execution.runtime-mode=BATCH");
        db.sink("t")
                .options(
                        options(
                                Route.STAGED.option(),
                                "sink.parallelism=2",
                                "sink.buffer-flush.max-size=1kb",
                                "sink.buffer-flush.max-rows=20"))
                .build()
                .attachTo(
                        env.fromSequence(0, ROWS - 1)
                                .rebalance()
                                .map(new Straggler())
                                .setParallelism(2)
                                .returns(Workload.TYPE));

        Configuration speculative =
                configuration(
                        "execution.batch.speculative.enabled=true",
                        // The cluster has one node, so it must not be barred.
                        "execution.batch.speculative.block-slow-node-duration=0s",
                        "slow-task-detector.check-interval=100ms",
                        "slow-task-detector.execution-time.baseline-ratio=0.5",
                        "slow-task-detector.execution-time.baseline-lower-bound=0s");

        try (TrialCluster flink = new TrialCluster(speculative)) {
            flink.start(env.getStreamGraph(), db, schedule)
                    .get()
                    .toJobExecutionResult(getClass().getClassLoader());
        }

        assertThat(STRAGGLED).isTrue();
        assertHoldsExactly(ROWS);
        assertThat(db.stagingTables()).isEmpty();
    }
}
