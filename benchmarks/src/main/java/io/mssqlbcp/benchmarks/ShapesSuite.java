package io.mssqlbcp.benchmarks;

import java.util.HashMap;
import java.util.Map;
import java.util.stream.LongStream;

/** Tables and settings unlike those of the main suites. */
final class ShapesSuite implements Suite {
    @Override
    public String name() {
        return "shapes";
    }

    @Override
    public String description() {
        return "Other tables and settings, through SQL with one writer";
    }

    @Override
    public void run(Bench bench) throws Exception {
        try (Server server = Server.draining()) {
            for (Shape shape : Shapes.OTHERS) {
                Target target = new Target(server, shape);
                measure(bench, shape.name(), target, SqlJobs.withCatalog(target, 1));
            }
            Target many = new Target(server, Shapes.named("500 columns"));
            measure(
                    bench,
                    "500 columns, with `pipeline.object-reuse`",
                    many,
                    SqlJobs.withCatalog(
                            many, 1, Map.of(), Map.of("pipeline.object-reuse", "true")));
            Map<String, String> declared = new HashMap<>(server.options());
            declared.putAll(Map.of("connector", "mssql-bcp", "table-name", many.qualified()));
            SqlJobs uncast = new SqlJobs(many.shape(), 1, Map.of());
            uncast.run(SqlJobs.table("target", many.shape(), declared));
            bench.rate(
                    "500 columns, into a declared table",
                    bench.race(
                                    bench.rows(many.shape().usualRows()),
                                    many.loadedBy(uncast.insertInto("target")))
                            .get(0),
                    server);
            Target narrow = new Target(server, Shapes.NARROW);
            measure(
                    bench,
                    "narrow, a checkpoint a second",
                    narrow,
                    SqlJobs.withCatalog(
                            narrow,
                            1,
                            Map.of("sink.publish", "checkpoint"),
                            Map.of("execution.checkpointing.interval", "1 s")));
            measure(
                    bench,
                    "narrow, spooled",
                    narrow,
                    SqlJobs.withCatalog(narrow, 1, Map.of("sink.staging", "files"), Map.of()));
            measure(
                    bench,
                    "narrow, batch mode",
                    narrow,
                    SqlJobs.withCatalog(narrow, 1, Map.of(), SqlJobs.BATCH));
            measure(
                    bench,
                    "narrow, at least once",
                    narrow,
                    SqlJobs.withCatalog(
                            narrow,
                            1,
                            Map.of("sink.delivery-guarantee", "at-least-once"),
                            Map.of()));
            skipErrors(bench, new Target(server, Shapes.FLAWED));
        }
    }

    private static void measure(Bench bench, String name, Target target, SqlJobs jobs)
            throws Exception {
        Contestant load = target.loadedBy(jobs.insertInto(target.inCatalog()));
        bench.rate(
                name,
                bench.race(bench.rows(target.shape().usualRows()), load).get(0),
                target.server());
    }

    private static void skipErrors(Bench bench, Target target) throws Exception {
        Timing.Work load =
                SqlJobs.withCatalog(target, 1, Map.of("sink.on-error", "skip"), Map.of())
                        .insertInto(target.inCatalog());
        Contestant skipping =
                rows -> {
                    target.create();
                    Timing timing = Timing.of(rows, load);
                    target.check(
                            LongStream.range(0, rows)
                                    .filter(
                                            n ->
                                                    ((String) target.shape().values(n)[1]).length()
                                                            <= 32)
                                    .count());
                    return timing;
                };
        bench.rate(
                "one short string, 1% skipped as too long",
                bench.race(bench.rows(target.shape().usualRows()), skipping).get(0),
                target.server());
    }
}
