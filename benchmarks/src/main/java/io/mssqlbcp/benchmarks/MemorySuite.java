package io.mssqlbcp.benchmarks;

import java.util.List;
import java.util.Locale;
import java.util.Map;

/** A job in a heap that its rows would fill many times over. */
record MemorySuite(
        String name, String description, Shape shape, long rows, Map<String, String> options)
        implements Suite {
    static final Suite STAGED =
            new MemorySuite(
                    "memory",
                    "Narrow rows through SQL, with two writers",
                    Shapes.NARROW,
                    10_000_000,
                    Map.of());
    static final Suite SPOOLED =
            new MemorySuite(
                    "spool-memory",
                    "20 GB of wide rows through SQL and spool files, with two writers. It needs"
                            + " that much room in the temporary directory",
                    Shapes.WIDE,
                    14_500_000,
                    Map.of("sink.staging", "files"));

    @Override
    public boolean isQuick() {
        return options.isEmpty();
    }

    @Override
    public List<String> jvmOptions() {
        return List.of("-Xmx512m", "-XX:+ExitOnOutOfMemoryError");
    }

    @Override
    public void run(Bench bench) throws Exception {
        try (Server server = Server.draining();
                Target target = new Target(server, shape)) {
            Timing timing =
                    target.loadedBy(
                                    SqlJobs.withCatalog(target, 2, options, Map.of())
                                            .insertInto(target.inCatalog()))
                            .run(rows);
            bench.figure(
                    String.format(Locale.ROOT, "%,d rows in a 512 MiB heap, from a cold JVM", rows),
                    timing.seconds(),
                    "s",
                    server);
        }
    }
}
