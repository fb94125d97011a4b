package io.mssqlbcp.benchmarks;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toMap;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** Writes the figures between the markers of {@code docs/benchmarks.md} and of the README. */
final class FiguresPage {
    private static final String START = "<!-- figures: written by benchmarks/run -->";
    private static final String END = "<!-- end of figures -->";

    /**
     * A row of the README's table: the ratios of a suite of narrow rows, and of one of wide rows if
     * there is one.
     */
    private record Headline(String narrow, String wide, String text) {}

    private static final List<Headline> HEADLINES =
            List.of(
                    new Headline(
                            "server-narrow",
                            "server-wide",
                            "Rows/s in SQL: ours over the Flink JDBC sink's"),
                    new Headline(
                            "server-parallel", "", "The same with `sink.commit.parallelism` = 2"),
                    new Headline("server-upsert", "", "Upserts/s: ours over batched JDBC's"),
                    new Headline(
                            "server-log-stream",
                            "",
                            "A stream's log: a direct bulk load's over ours"),
                    new Headline(
                            "sql-narrow",
                            "sql-wide",
                            "Rows/s in SQL, where the client is the limit"),
                    new Headline("datastream-narrow", "datastream-wide", "The same in DataStream"),
                    new Headline(
                            "cpu-narrow",
                            "cpu-wide",
                            "Client CPU per row: `SQLServerBulkCopy`'s over ours"));

    private FiguresPage() {}

    static void refresh() throws IOException {
        List<Figure> ratios = new ArrayList<>();
        StringBuilder details = new StringBuilder();
        for (Suite suite : Suites.all()) {
            List<Figure> figures = Results.of(suite);
            figures.stream()
                    .filter(figure -> figure.isRatio() && figure.name().equals(suite.name()))
                    .forEach(ratios::add);
            details.append("\n### `" + suite.name() + "`\n\n" + suite.description() + ".\n\n");
            details.append(figures.isEmpty() ? "Not measured.\n" : table(figures));
        }
        Path page = Jvm.HOME.resolve("../docs/benchmarks.md");
        write(page, machine() + "\n" + details);
        Files.writeString(page.resolveSibling("benchmarks.svg"), Chart.of(ratios));
        write(Jvm.HOME.resolve("../README.md"), headlines(ratios));
    }

    private static void write(Path page, String figures) throws IOException {
        String text = Files.readString(page);
        Files.writeString(
                page,
                text.substring(0, text.indexOf(START) + START.length())
                        + "\n\n"
                        + figures
                        + "\n"
                        + text.substring(text.indexOf(END)));
    }

    private static String machine() {
        return "Measured on %s %s cores, on %s with Java %s."
                .formatted(
                        Runtime.getRuntime().availableProcessors(),
                        System.getProperty("os.arch"),
                        System.getProperty("os.name"),
                        Runtime.version().feature());
    }

    private static String headlines(List<Figure> ratios) {
        Map<String, Figure> byName = ratios.stream().collect(toMap(Figure::name, f -> f));
        StringBuilder table =
                new StringBuilder("| | 4 columns | 44 columns | Server |\n|---|--:|--:|---|\n");
        for (Headline line : HEADLINES) {
            Figure narrow = byName.get(line.narrow);
            Figure wide = byName.get(line.wide);
            table.append(
                    narrow == null
                            ? row(line.text, "", "", "not measured")
                            : row(
                                    line.text,
                                    narrow.number(),
                                    wide == null ? "" : wide.number(),
                                    narrow.server()));
        }
        return table.toString();
    }

    private static String table(List<Figure> figures) {
        return "| | Measured | Unit | Server |\n|---|--:|---|---|\n"
                + figures.stream()
                        .map(f -> row(f.name(), f.number(), f.unit(), f.server()))
                        .collect(joining());
    }

    private static String row(String... cells) {
        return "| " + String.join(" | ", cells) + " |\n";
    }
}
