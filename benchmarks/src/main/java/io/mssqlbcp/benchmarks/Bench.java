package io.mssqlbcp.benchmarks;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/** What a suite works with: its servers, its sizes and a place for its figures. */
public final class Bench {
    private final boolean quick;
    private final List<Figure> figures = new ArrayList<>();

    private Bench(boolean quick) {
        this.quick = quick;
    }

    /** Runs one suite. Takes its name, and whether the run is quick. */
    public static void main(String[] args) throws Exception {
        Suite suite =
                Suites.all().stream()
                        .filter(each -> each.name().equals(args[0]))
                        .findFirst()
                        .orElseThrow();
        Bench bench = new Bench(Boolean.parseBoolean(args[1]));
        Jvm.exitOnFailure();
        suite.run(bench);
        Results.save(suite, bench.figures);
        Cluster.stop();
        System.exit(0);
    }

    /** The rows to use where a full run uses {@code full}. */
    long rows(long full) {
        return quick ? full / 3 : full;
    }

    /** Warms up, then lets the contestants take turns at loading {@code rows} rows. */
    List<Timing> race(long rows, Contestant... contestants) throws Exception {
        return race(rows, rows, quick ? 3 : 5, contestants);
    }

    /**
     * For runs of half a minute and more, which vary less, and need only a part of their rows to
     * warm up.
     */
    List<Timing> longRace(long rows, Contestant... contestants) throws Exception {
        return race(rows, rows / 8, 3, contestants);
    }

    private List<Timing> race(long rows, long warmUp, int runs, Contestant... contestants)
            throws Exception {
        for (Contestant contestant : contestants) {
            contestant.run(Math.max(1, warmUp / 4));
            contestant.run(Math.max(1, warmUp / 2));
        }
        List<List<Timing>> rounds = new ArrayList<>();
        for (int round = 0; round < runs; round++) {
            List<Timing> timings = new ArrayList<>();
            for (Contestant contestant : contestants) {
                timings.add(contestant.run(rows));
            }
            rounds.add(timings);
        }
        return IntStream.range(0, contestants.length)
                .mapToObj(i -> Timing.median(rounds.stream().map(round -> round.get(i)).toList()))
                .toList();
    }

    void figure(String name, double value, String unit, Server server) {
        add(new Figure(name, value, unit, server.name()));
    }

    void rate(String name, Timing timing, Server server) {
        figure(name, timing.rowsPerSecond(), "rows/s", server);
    }

    void millis(String name, double seconds, Server server) {
        figure(name, seconds * 1000, "ms", server);
    }

    void cpu(String name, Timing timing, Server server) {
        figure(name, timing.cpuNanosPerRow(), "CPU ns/row", server);
    }

    void ratio(String name, double value, Server server) {
        figure(name, value, Figure.RATIO, server);
    }

    void add(Figure figure) {
        figures.add(figure);
        System.out.println(figure);
    }
}
