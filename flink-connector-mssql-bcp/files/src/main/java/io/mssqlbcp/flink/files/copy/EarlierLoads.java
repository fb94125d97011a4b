package io.mssqlbcp.flink.files.copy;

import io.mssqlbcp.flink.common.Lists;
import io.mssqlbcp.flink.files.copy.InputFile.Likeness;
import io.mssqlbcp.flink.staging.FileHistory.Entry;
import io.mssqlbcp.flink.staging.FileHistory.Recorded;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Where each file's rows may be already: in a load of the table's history, or in another file of
 * the call.
 */
final class EarlierLoads {
    private final Map<String, List<Entry>> byName;
    private final Map<Likeness, List<Entry>> byLikeness;

    /** The call's files that are in no archive. */
    private final Map<Likeness, List<InputFile>> unpacked;

    EarlierLoads(List<Recorded> history, List<InputFile> files) {
        List<Entry> entries = history.stream().map(Recorded::entry).toList();
        this.byName = Lists.groupBy(entries, entry -> entry.attempt().fileName());
        this.byLikeness =
                Lists.groupBy(
                        entries, entry -> Likeness.of(entry.attempt().fileName(), entry.size()));
        this.unpacked =
                files.stream()
                        .filter(file -> file.entry() == null)
                        .collect(Collectors.groupingBy(InputFile::likeness));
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
                !loadsChanged && loaded.stream().anyMatch(entry -> entry.rowsLoaded() > 0),
                file.entry() == null
                        ? List.of()
                        : unpacked.getOrDefault(file.likeness(), List.of()));
    }
}
