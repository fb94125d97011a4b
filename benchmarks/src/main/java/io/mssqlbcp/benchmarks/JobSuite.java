package io.mssqlbcp.benchmarks;

import java.util.List;
import java.util.Locale;
import java.util.Map;

/** A whole job, exactly once and untuned, against Flink's JDBC sink, at least once and tuned. */
record JobSuite(Route route, Shape shape) implements Suite {
    static final Map<String, String> PARALLEL =
            Map.of("sink.staging", "files", "sink.commit.parallelism", "2");

    /** The interface and the server. */
    enum Route {
        DATASTREAM("DataStream, one writer", 1),
        SQL("SQL, one writer", 1),
        SERVER("SQL, two writers", 2),
        PARALLEL(
                "narrow rows through SQL with two writers, spooled and published on two"
                        + " connections",
                2);

        private final String text;
        private final int writers;

        Route(String text, int writers) {
            this.text = text;
            this.writers = writers;
        }
    }

    @Override
    public String name() {
        return route == Route.PARALLEL
                ? "server-parallel"
                : route.name().toLowerCase(Locale.ROOT) + "-" + shape.name();
    }

    @Override
    public String description() {
        return "The connector's rows/s over the Flink JDBC sink's: " + route.text;
    }

    @Override
    public boolean isQuick() {
        return !needsRealServer();
    }

    @Override
    public boolean needsRealServer() {
        return route == Route.SERVER || route == Route.PARALLEL;
    }

    @Override
    public void run(Bench bench) throws Exception {
        try (Server server = needsRealServer() ? Server.storing() : Server.draining();
                Target target = new Target(server, shape)) {
            if (route == Route.DATASTREAM) {
                StreamJobs jobs = new StreamJobs(target, route.writers);
                compare(bench, target, jobs::loadWithConnector, jobs::loadWithJdbcSink);
            } else {
                try (JdbcSqlSink peer = new JdbcSqlSink(target, route.writers)) {
                    compare(
                            bench,
                            target,
                            SqlJobs.withCatalog(
                                            target,
                                            route.writers,
                                            route == Route.PARALLEL ? PARALLEL : Map.of(),
                                            Map.of())
                                    .insertInto(target.inCatalog()),
                            peer);
                }
            }
        }
    }

    private void compare(Bench bench, Target target, Timing.Work ours, Timing.Work peer)
            throws Exception {
        Server server = target.server();
        long rows = bench.rows(shape.usualRows());
        // Against a real server, our runs are long enough for the fixed cost to be under a
        // twentieth. The peer's is smaller.
        List<Timing> timings =
                server.drains()
                        ? bench.race(rows, target.loadedBy(ours), target.loadedBy(peer))
                        : bench.longRace(
                                rows,
                                n ->
                                        target.loadedBy(ours)
                                                .run(n * (shape.equals(Shapes.WIDE) ? 7 : 5) / 2),
                                target.loadedBy(peer));
        if (!server.drains()) {
            bench.millis(
                    "connector, fixed cost: one row",
                    bench.race(1, target.loadedBy(ours)).get(0).seconds(),
                    server);
        }
        bench.rate("connector", timings.get(0), server);
        bench.rate("Flink JDBC sink", timings.get(1), server);
        bench.cpu("connector, with Flink", timings.get(0), server);
        bench.cpu("Flink JDBC sink, with Flink", timings.get(1), server);
        bench.ratio(name(), timings.get(0).timesFasterThan(timings.get(1)), server);
    }
}
