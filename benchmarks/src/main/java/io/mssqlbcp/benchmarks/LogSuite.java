package io.mssqlbcp.benchmarks;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.apache.flink.api.common.functions.MapFunction;
import org.apache.flink.api.connector.source.util.ratelimit.RateLimiterStrategy;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.types.Row;
import org.apache.flink.util.FileUtils;

/**
 * What exactly-once costs the server's log. No other session may write to the database meanwhile.
 */
record LogSuite(boolean streams) implements Suite {
    private static final long ROWS = 3_000_000;
    private static final int ROWS_PER_SECOND = 100_000;
    private static final int WRITERS = 2;

    @Override
    public String name() {
        return streams ? "server-log-stream" : "server-log";
    }

    @Override
    public String description() {
        return "A direct, at-least-once load's bytes of log over the connector's, for narrow rows: "
                + (streams
                        ? "100,000 a second through DataStream, with default options and a"
                                + " checkpoint every 10 s in a directory"
                        : "the load of `server-parallel`");
    }

    @Override
    public boolean needsRealServer() {
        return true;
    }

    @Override
    public void run(Bench bench) throws Exception {
        try (Server server = Server.storing();
                Target target = new Target(server, Shapes.NARROW)) {
            long rows = bench.rows(ROWS);
            double direct =
                    logPerRow(target, rows, Map.of("sink.delivery-guarantee", "at-least-once"));
            double ours = logPerRow(target, rows, streams ? Map.of() : JobSuite.PARALLEL);
            bench.figure("direct", direct, "bytes/row", server);
            bench.figure("connector", ours, "bytes/row", server);
            bench.figure(
                    "connector, with `sink.staging` = `server`",
                    logPerRow(target, rows, Map.of("sink.staging", "server")),
                    "bytes/row",
                    server);
            bench.ratio(name(), direct / ours, server);
        }
    }

    private double logPerRow(Target target, long rows, Map<String, String> options)
            throws Exception {
        target.create();
        long before = target.server().logBytes();
        if (streams) {
            stream(target, rows, options);
        } else {
            SqlJobs.withCatalog(target, WRITERS, options, Map.of())
                    .insertInto(target.inCatalog())
                    .run(rows);
        }
        long logged = target.server().logBytes() - before;
        target.check(rows);
        return (double) logged / rows;
    }

    private static void stream(Target target, long rows, Map<String, String> options)
            throws Exception {
        Path checkpoints = Files.createTempDirectory("checkpoints");
        try {
            StreamJobs jobs =
                    new StreamJobs(
                            target,
                            WRITERS,
                            Map.of(
                                    "execution.checkpointing.interval",
                                    "10 s",
                                    "execution.checkpointing.dir",
                                    checkpoints.toUri().toString()));
            DataStream<Row> all = jobs.stream(rows, RateLimiterStrategy.noOp());
            jobs.attachConnector(all.map(new Pace(), all.getType()), options);
            all.getExecutionEnvironment().execute();
        } finally {
            FileUtils.deleteDirectory(checkpoints.toFile());
        }
    }

    /** Flink's own limiter waits for each row, and would not reach the rate. */
    private static final class Pace implements MapFunction<Row, Row> {
        private static final long serialVersionUID = 1L;
        private static final int ROWS_PER_PAUSE = 1000;

        private long start;
        private long count;

        @Override
        public Row map(Row row) throws InterruptedException {
            start = count == 0 ? System.nanoTime() : start;
            if (++count % ROWS_PER_PAUSE == 0) {
                TimeUnit.NANOSECONDS.sleep(
                        start
                                + TimeUnit.SECONDS.toNanos(count * WRITERS) / ROWS_PER_SECOND
                                - System.nanoTime());
            }
            return row;
        }
    }
}
