package io.mssqlbcp.benchmarks;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.flink.api.connector.source.util.ratelimit.RateLimiterStrategy;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.types.Row;

/** What small loads cost, near the server and far from it. */
final class LatencySuite implements Suite {
    private static final Duration DELAY = Duration.ofMillis(20);
    private static final int ROWS_PER_CHECKPOINT = 10;
    private static final int MANY_TABLES = 50;

    @Override
    public String name() {
        return "latency";
    }

    @Override
    public String description() {
        return "Small loads, also through a proxy that adds 20 ms to each round trip";
    }

    @Override
    public void run(Bench bench) throws Exception {
        try (Server server = Server.draining();
                Target target = new Target(server, Shapes.NARROW);
                DelayProxy proxy = new DelayProxy(server, DELAY)) {
            SqlJobs near = SqlJobs.withCatalog(target, 1);
            near.run(SqlJobs.table("nowhere", target.shape(), Map.of("connector", "blackhole")));
            Contestant direct = target.loadedBy(near.insertInto(target.inCatalog()));
            Contestant far =
                    target.loadedBy(
                            SqlJobs.withCatalog(target, 1, Map.of("url", proxy.url()), Map.of())
                                    .insertInto(target.inCatalog()));
            Contestant blackhole = rows -> Timing.of(rows, near.insertInto("nowhere"));
            // One row warms up little, so the first race is not counted.
            bench.race(1, blackhole, direct);
            List<Timing> one = bench.race(1, blackhole, direct, far);
            bench.millis("one-row INSERT into blackhole", one.get(0).seconds(), server);
            bench.millis(
                    "one-row INSERT, beyond that",
                    one.get(1).seconds() - one.get(0).seconds(),
                    server);
            bench.millis(
                    "one-row INSERT with delay, beyond that",
                    one.get(2).seconds() - one.get(0).seconds(),
                    server);

            long trips = proxy.roundTrips();
            long logins = proxy.connections();
            far.run(1);
            bench.figure(
                    "one-row INSERT", (double) (proxy.roundTrips() - trips), "round trips", server);
            bench.figure(
                    "one-row INSERT", (double) (proxy.connections() - logins), "logins", server);

            checkpoints(bench, "a small checkpoint", List.of(target), proxy);
            List<Target> many =
                    IntStream.range(0, MANY_TABLES)
                            .mapToObj(i -> new Target(server, Shapes.NARROW, "_" + i))
                            .toList();
            checkpoints(bench, "a small checkpoint of " + MANY_TABLES + " tables", many, proxy);

            List<Timing> large = bench.race(bench.rows(target.shape().usualRows()), direct, far);
            bench.rate("narrow rows", large.get(0), server);
            bench.rate("narrow rows with delay", large.get(1), server);
        }
    }

    private record Cost(long trips, long loads) {}

    private static void checkpoints(
            Bench bench, String name, List<Target> targets, DelayProxy proxy) throws Exception {
        // The difference between two jobs leaves out what a job does only once.
        Cost few = stream(targets, proxy, 3);
        Cost many = stream(targets, proxy, 13);
        bench.figure(
                name,
                (double) (many.trips - few.trips) * targets.size() / (many.loads - few.loads),
                "round trips",
                targets.get(0).server());
    }

    private static Cost stream(List<Target> targets, DelayProxy proxy, int checkpoints)
            throws Exception {
        Server server = targets.get(0).server();
        long trips = proxy.roundTrips();
        long loads = server.loads();
        long rows = (long) checkpoints * ROWS_PER_CHECKPOINT;
        DataStream<Row> stream =
                new StreamJobs(targets.get(0), 1)
                        .stream(rows, RateLimiterStrategy.perCheckpoint(ROWS_PER_CHECKPOINT));
        for (Target target : targets) {
            new StreamJobs(target.create(), 1).attachConnector(stream, Map.of("url", proxy.url()));
        }
        stream.getExecutionEnvironment().enableCheckpointing(200).execute();
        for (Target target : targets) {
            target.check(rows);
        }
        return new Cost(proxy.roundTrips() - trips, server.loads() - loads);
    }
}
