package io.mssqlbcp.flink.files.copy;

import io.mssqlbcp.flink.staging.FileHistory.Entry;
import io.mssqlbcp.flink.staging.FileHistory.Recorded;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** What a table's history says about each file. */
final class EarlierLoads {
    private final Map<String, List<Entry>> byName;
    private final Map<InputFile.Likeness, List<Entry>> byLikeness;

    EarlierLoads(List<Recorded> history) {
        this.byName =
                history.stream()
                        .map(Recorded::entry)
                        .collect(Collectors.groupingBy(entry -> entry.attempt().fileName()));
        this.byLikeness =
                history.stream()
                        .map(Recorded::entry)
                        .collect(
                                Collectors.groupingBy(
                                        entry ->
                                                InputFile.Likeness.of(
                                                        entry.attempt().fileName(), entry.size())));
    }

    private List<Entry> of(InputFile file) {
        return byName.getOrDefault(file.name(), List.of());
    }

    /** The loads of what may be this file unpacked or, if it is in no archive, packed. */
    private Stream<Entry> ofOtherForm(InputFile file) {
        boolean packed = ZipArchive.isMember(file.name());
        return byLikeness.getOrDefault(file.likeness(), List.of()).stream()
                .filter(entry -> ZipArchive.isMember(entry.attempt().fileName()) != packed);
    }

    long nextAttempt(InputFile file) {
        return 1 + of(file).stream().mapToLong(entry -> entry.attempt().number()).max().orElse(0);
    }

    /**
     * @param force whether to load the file even if it was loaded
     * @param loadsChanged whether to load it if it has changed since
     */
    Inspection.Request request(InputFile file, boolean force, boolean loadsChanged) {
        Predicate<Entry> counts = entry -> !force && !entry.failed();
        List<Entry> loaded = of(file).stream().filter(counts).toList();
        return new Inspection.Request(
                file,
                Stream.concat(loaded.stream(), ofOtherForm(file).filter(counts))
                        .filter(entry -> entry.size() == file.size())
                        .map(Entry::sha256)
                        .collect(Collectors.toSet()),
                // A file that had no rows yet can be loaded without repeating any.
                !loadsChanged && loaded.stream().anyMatch(entry -> entry.rowsLoaded() > 0));
    }
}
