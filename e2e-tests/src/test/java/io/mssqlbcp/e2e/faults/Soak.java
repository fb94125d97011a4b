package io.mssqlbcp.e2e.faults;

import io.mssqlbcp.e2e.Database;
import java.io.PrintStream;
import java.lang.management.ManagementFactory;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.ToLongFunction;
import org.apache.flink.runtime.jobmaster.JobResult;
import org.apache.flink.streaming.api.graph.StreamGraph;

/** One long job with one-second checkpoints and a few faults, watched for anything that grows. */
final class Soak {
    private static final int SAMPLE_SECONDS = 15;
    private static final int WRITERS = 2;

    private record Sample(long heapMib, long connections, long stagingTables, long threads) {}

    private Soak() {}

    static boolean isFlatAndClean(TrialCluster cluster, int minutes, long seed, PrintStream out)
            throws Exception {
        Trial trial =
                new Trial(
                        Workload.APPEND,
                        Trial.Mode.ALIGNED,
                        minutes * 60,
                        WRITERS,
                        Trial.Sinks.ONE,
                        Map.of("sink.carried.max-size", "6kb"));
        Schedule schedule = new Schedule();
        List<Sample> samples = new ArrayList<>();
        Database db = new Database();
        db.beforeEach(null);
        try (FaultProxy proxy = new FaultProxy(Database.url(), schedule)) {
            trial.workload().createTable(db);
            StreamGraph graph =
                    trial.graph(db, proxy.url(), Map.of("execution.checkpointing.interval", "1 s"));
            // All in the first quarter or so: a restart would hide a leak.
            schedule.addRandom(new SplittableRandom(seed), trial.checkpoints() / 8);
            CompletableFuture<JobResult> result = cluster.start(graph, db, schedule);
            for (long start = System.nanoTime(); !result.isDone(); ) {
                long seconds = TimeUnit.NANOSECONDS.toSeconds(System.nanoTime() - start);
                System.gc();
                Sample sample =
                        new Sample(
                                ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed()
                                        >> 20,
                                proxy.connections(),
                                db.stagingTables().size(),
                                Thread.activeCount());
                samples.add(sample);
                out.printf("%5d s %s faults=%d%n", seconds, sample, schedule.fired().size());
                result.copy().completeOnTimeout(null, SAMPLE_SECONDS, TimeUnit.SECONDS).get();
            }
            result.get().toJobExecutionResult(Soak.class.getClassLoader());
            boolean flat =
                    isFlat("heap (MiB)", samples, Sample::heapMib, 8, out)
                            & isFlat("connections", samples, Sample::connections, 1, out)
                            & isFlat(
                                    "staging tables",
                                    samples,
                                    Sample::stagingTables,
                                    2 * WRITERS,
                                    out)
                            & isFlat("threads", samples, Sample::threads, 8, out);
            Tally tally = trial.check(db, schedule.fired().size());
            out.println(tally);
            return flat && tally.isClean();
        } finally {
            db.afterEach(null);
        }
    }

    /** Compares the medians of the second quarter, when all has warmed up, and of the last. */
    private static boolean isFlat(
            String name,
            List<Sample> samples,
            ToLongFunction<Sample> measure,
            int slack,
            PrintStream out) {
        int quarter = samples.size() / 4;
        long early = median(samples.subList(quarter, 2 * quarter), measure);
        long late = median(samples.subList(3 * quarter, samples.size()), measure);
        boolean flat = late <= early + slack;
        out.printf("%s: %d, then %d: %s%n", name, early, late, flat ? "flat" : "GROWING");
        return flat;
    }

    private static long median(List<Sample> samples, ToLongFunction<Sample> measure) {
        return samples.stream().mapToLong(measure).sorted().toArray()[samples.size() / 2];
    }
}
