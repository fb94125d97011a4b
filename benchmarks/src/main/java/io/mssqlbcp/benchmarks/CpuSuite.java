package io.mssqlbcp.benchmarks;

import java.util.List;

/** The client's CPU per row: the driver's own bulk copy against the connector's writer. */
record CpuSuite(Shape shape) implements Suite {
    @Override
    public String name() {
        return "cpu-" + shape.name();
    }

    @Override
    public String description() {
        return "`SQLServerBulkCopy`'s client CPU per row over the connector's. It can send dates"
                + " and times as text, for the server to parse, or in binary, as the connector"
                + " does: the main ratio is against whichever is cheaper";
    }

    @Override
    public boolean isQuick() {
        return true;
    }

    @Override
    public void run(Bench bench) throws Exception {
        try (Server server = Server.draining();
                Target target = new Target(server, shape).create();
                LoadPath ours = new LoadPath(target);
                DriverBulkCopy text = new DriverBulkCopy(target, true);
                DriverBulkCopy binary = new DriverBulkCopy(target, false)) {
            Contestant readyMade = ours.readyMade();
            // The system counts CPU time in hundredths of a second, so the faster side gets more
            // rows.
            List<Timing> timings =
                    bench.race(
                            bench.rows(shape.usualRows()) / 2,
                            rows -> target.loadedBy(ours::load).run(5 * rows),
                            target.loadedBy(text::load),
                            target.loadedBy(binary::load),
                            rows -> readyMade.run(5 * rows));
            bench.cpu("connector", timings.get(0), server);
            bench.cpu("SQLServerBulkCopy, times as text", timings.get(1), server);
            bench.cpu("SQLServerBulkCopy, times in binary", timings.get(2), server);
            bench.cpu("ready-made bytes: the driver, TLS and the socket", timings.get(3), server);
            double peer =
                    Math.min(timings.get(1).cpuNanosPerRow(), timings.get(2).cpuNanosPerRow());
            bench.ratio(name(), peer / timings.get(0).cpuNanosPerRow(), server);
            bench.ratio(
                    name() + "-binary-times",
                    timings.get(2).cpuNanosPerRow() / timings.get(0).cpuNanosPerRow(),
                    server);
        }
    }
}
