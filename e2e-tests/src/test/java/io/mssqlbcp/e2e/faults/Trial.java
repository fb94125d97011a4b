package io.mssqlbcp.e2e.faults;

import io.mssqlbcp.e2e.Changes;
import io.mssqlbcp.e2e.Database;
import io.mssqlbcp.flink.ChangeRecord;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.random.RandomGenerator;
import java.util.stream.LongStream;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.connector.source.util.ratelimit.RateLimiterStrategy;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.connector.datagen.source.DataGeneratorSource;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.sink.v2.DiscardingSink;
import org.apache.flink.streaming.api.functions.source.legacy.SourceFunction;
import org.apache.flink.streaming.api.graph.StreamGraph;
import org.apache.flink.types.Row;

/**
 * One bounded job. It has two sources, of which the second finishes early. With checkpoints they
 * give so many rows for each, so a slow machine changes little.
 *
 * @param checkpoints how many checkpoints' worth of rows there are
 * @param sinks which sinks the job has, all in one transaction group
 */
record Trial(
        Workload workload,
        Mode mode,
        int checkpoints,
        int writers,
        Sinks sinks,
        Map<String, String> options) {
    static final int ROWS_PER_CHECKPOINT = 60;

    private static final long SECOND_SOURCE_START = 150_000_000;
    private static final int SECOND_SOURCE_ROWS = 2 * ROWS_PER_CHECKPOINT;

    enum Sinks {
        ONE,
        /** Each source has its own, into the same table. */
        TWO,
        /**
         * Another table gets the same upserts, ahead of the target or behind it, and points to it.
         */
        WITH_CHILD,
        /** One sink for the tables of a {@link SourceDatabase}, in place of the workload. */
        MANY_TABLES
    }

    /** How Flink runs the job. */
    enum Mode {
        ALIGNED(Map.of()),
        UNALIGNED(Map.of("execution.checkpointing.unaligned.enabled", "true")),
        CONCURRENT(Map.of("execution.checkpointing.max-concurrent-checkpoints", "3")),
        NO_CHECKPOINTS(Map.of()),
        BATCH(Map.of("execution.runtime-mode", "BATCH"));

        private final Map<String, String> config;

        Mode(Map<String, String> config) {
            this.config = config;
        }

        boolean checkpointed() {
            return this != NO_CHECKPOINTS && this != BATCH;
        }
    }

    /** Consecutive numbers go through every workload in every mode; the rest is drawn. */
    static Trial number(long number, RandomGenerator random) {
        Workload workload = Workload.values()[Math.floorMod(number, Workload.values().length)];
        Mode mode = Mode.values()[Math.floorMod(number, Mode.values().length)];
        Map<String, String> options = new TreeMap<>();
        options.put("sink.carried.max-size", List.of("2mb", "0", "6kb").get(random.nextInt(3)));
        if (random.nextInt(4) == 0) {
            // The input is finite, so this makes it one load.
            options.put("sink.publish", "auto");
        }
        boolean overwrites = workload == Workload.OVERWRITE;
        // Staged rows are swapped in: as a new table, or by SWITCH where the server has it.
        if (overwrites && number % 8 == 2) {
            options.putAll(Map.of("sink.truncate", "false", "sink.create-table", "replace"));
        }
        boolean child = workload == Workload.UPSERT && number % 12 != 9;
        if (!overwrites && random.nextInt(3) == 0 && !child) {
            options.put("sink.commit.max-rows", mode.checkpointed() ? "40" : "100");
        }
        if (number % 3 != 0 || number % 8 == 0) {
            options.put("sink.staging", mode.checkpointed() && number % 3 == 2 ? "auto" : "files");
            options.replace("sink.carried.max-size", "2mb", "1kb");
        }
        if (!overwrites && workload != Workload.UPSERT && number % 8 != 4) {
            options.put("sink.commit.parallelism", "3");
        }
        Trial trial =
                new Trial(
                        workload,
                        mode,
                        10,
                        1 + random.nextInt(3),
                        !overwrites && random.nextInt(4) == 0 && !child
                                ? Sinks.TWO
                                : child ? Sinks.WITH_CHILD : Sinks.ONE,
                        options);
        return number % 7 == 5 ? trial.withManyTables() : trial;
    }

    /** The same job with a sink for many tables, which has no parts. */
    Trial withManyTables() {
        Map<String, String> kept = new TreeMap<>(options);
        kept.remove("sink.commit.max-rows");
        kept.remove("sink.commit.parallelism");
        kept.put("sync.buffer.max-size", kept.containsValue("2mb") ? "64mb" : "60kb");
        return new Trial(Workload.APPEND, mode, checkpoints, writers, Sinks.MANY_TABLES, kept);
    }

    void createTables(Database db) {
        if (sinks != Sinks.MANY_TABLES) {
            workload.createTable(db);
        }
        if (sinks == Sinks.WITH_CHILD) {
            db.run(
                    workload.definition("$.child"),
                    "ALTER TABLE $.child ADD FOREIGN KEY (id) REFERENCES $.t (id)");
        }
    }

    StreamGraph graph(Database db, String url, Map<String, String> config) {
        Map<String, String> all = new HashMap<>(mode.config);
        all.put("parallelism.default", String.valueOf(writers));
        all.put("restart-strategy.type", "fixed-delay");
        all.put("restart-strategy.fixed-delay.attempts", "150");
        all.put("restart-strategy.fixed-delay.delay", "10 ms");
        if (mode.checkpointed()) {
            all.put("execution.checkpointing.interval", "100 ms");
            // After a restart, Flink may start a checkpoint that never reaches the sources.
            all.put("execution.checkpointing.timeout", "45 s");
            all.put("execution.checkpointing.tolerable-failed-checkpoints", "100");
        }
        if ("auto".equals(options.get("sink.staging"))) {
            all.put("execution.checkpointing.dir", db.folder().toUri().toString());
        }
        all.putAll(config);
        StreamExecutionEnvironment env = new StreamExecutionEnvironment(Configuration.fromMap(all));
        if (mode.checkpointed() && options.containsKey("sink.staging")) {
            // Only a job with a stream restarts after it has met a damaged file.
            env.addSource(new EmptyStream(), Workload.TYPE).sinkTo(new DiscardingSink<>());
        }
        DataStream<Row> first = source(env, 0, firstSourceRows(), ROWS_PER_CHECKPOINT);
        DataStream<Row> second =
                source(env, SECOND_SOURCE_START, SECOND_SOURCE_ROWS, ROWS_PER_CHECKPOINT);
        if (sinks == Sinks.MANY_TABLES) {
            Map<String, String> sinkOptions = sinkOptions(db);
            sinkOptions.put("url", url);
            DataStream<ChangeRecord> changes = records(first).union(records(second));
            Planning.retried(() -> Changes.sink(db, sinkOptions).attachTo(changes));
            return env.getStreamGraph();
        }
        for (DataStream<Row> rows :
                sinks == Sinks.TWO ? List.of(first, second) : List.of(first.union(second))) {
            Planning.attach(db.sink("t").url(url).options(sinkOptions(db)), rows);
        }
        if (sinks == Sinks.WITH_CHILD) {
            Planning.attach(
                    db.sink("child").url(url).options(sinkOptions(db)),
                    source(env, 0, firstSourceRows(), ROWS_PER_CHECKPOINT * 3 / 2)
                            .union(
                                    source(
                                            env,
                                            SECOND_SOURCE_START,
                                            SECOND_SOURCE_ROWS,
                                            ROWS_PER_CHECKPOINT / 3)));
        }
        return env.getStreamGraph();
    }

    private static final class EmptyStream implements SourceFunction<Row> {
        private static final long serialVersionUID = 1L;

        @Override
        public void run(SourceContext<Row> out) {}

        @Override
        public void cancel() {}
    }

    private static DataStream<ChangeRecord> records(DataStream<Row> positions) {
        return positions
                .map(row -> SourceDatabase.record((long) row.getField(0)))
                .setParallelism(1);
    }

    private Map<String, String> sinkOptions(Database db) {
        Map<String, String> all = new HashMap<>();
        if ("files".equals(options.get("sink.staging"))) {
            all.put("staging.dir", db.folder().toString());
        }
        all.put("sink.parallelism", String.valueOf(writers));
        all.put("sink.buffer-flush.max-size", mode.checkpointed() ? "2kb" : "16kb");
        all.put("statement-timeout", "3 s");
        all.put("lock-timeout", "2 s");
        all.put("sink.publish", "checkpoint");
        all.putAll(workload.options);
        all.putAll(options);
        return all;
    }

    private long firstSourceRows() {
        return (long) checkpoints * ROWS_PER_CHECKPOINT;
    }

    /** One subtask, so that a key's changes have an order. */
    private DataStream<Row> source(
            StreamExecutionEnvironment env, long start, long rows, int perCheckpoint) {
        Workload kind = workload;
        return env.fromSource(
                        new DataGeneratorSource<>(
                                index -> kind.row(start + index),
                                rows,
                                mode.checkpointed()
                                        ? RateLimiterStrategy.perCheckpoint(perCheckpoint)
                                        : RateLimiterStrategy.noOp(),
                                Workload.TYPE),
                        WatermarkStrategy.noWatermarks(),
                        "rows from " + start)
                .setParallelism(1);
    }

    /** What the finished job left on the server, and in its folder. */
    Tally check(Database db, long faults) {
        Tally tally =
                new Tally(1, faults, 0, 0, db.stagingTables().size() + db.spoolFiles().size());
        if (sinks == Sinks.MANY_TABLES) {
            return tally.plus(SourceDatabase.check(db, positions()));
        }
        for (String table :
                sinks == Sinks.WITH_CHILD ? List.of("$.t", "$.child") : List.of("$.t")) {
            tally = tally.plus(workload.check(db, table, "$_bcp", positions()));
        }
        return tally;
    }

    private LongStream positions() {
        return LongStream.concat(
                LongStream.range(0, firstSourceRows()),
                LongStream.range(SECOND_SOURCE_START, SECOND_SOURCE_START + SECOND_SOURCE_ROWS));
    }
}
