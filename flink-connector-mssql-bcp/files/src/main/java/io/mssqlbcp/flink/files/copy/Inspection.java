package io.mssqlbcp.flink.files.copy;

import static java.util.Objects.requireNonNull;

import io.mssqlbcp.flink.files.ReadSettings;
import io.mssqlbcp.flink.files.infer.FileProfile;
import java.io.IOException;
import java.io.Serializable;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What is known of a file before the load is planned.
 *
 * @param profile null unless the file is new and can be read
 * @param error why a new file cannot be read
 */
record Inspection(InputFile file, Verdict verdict, @Nullable FileProfile profile, String error)
        implements Serializable {
    enum Verdict {
        NEW,
        LOADED,
        CHANGED
    }

    /**
     * A file to inspect.
     *
     * @param loadedHashes of the loaded contents that it may have
     * @param loadedBefore whether any content was loaded from its path, and another is not to be
     * @param unpacked for a file in a zip archive, the call's files outside one that may be its
     *     copies
     */
    record Request(
            InputFile file,
            Set<String> loadedHashes,
            boolean loadedBefore,
            List<InputFile> unpacked)
            implements Serializable {
        /** Whether the call also has the file outside its archive. */
        boolean isAlsoUnpacked() throws IOException {
            String hash = unpacked.isEmpty() ? "" : file.sha256();
            for (InputFile other : unpacked) {
                if (other.sha256().equals(hash)) {
                    return true;
                }
            }
            return false;
        }
    }

    /** {@code infers} is whether every value is needed, and not only the names. */
    static Inspection of(
            Request request, ReadSettings settings, List<String> tableColumns, boolean infers) {
        InputFile file = request.file();
        try {
            if (!request.loadedHashes().isEmpty()
                    && request.loadedHashes().contains(file.sha256())) {
                return new Inspection(file, Verdict.LOADED, null, "");
            } else if (request.loadedBefore()) {
                return new Inspection(file, Verdict.CHANGED, null, "");
            } else if (request.isAlsoUnpacked()) {
                return new Inspection(file, Verdict.LOADED, null, "");
            }
            // Any object of a JSON file may bring a new key.
            boolean whole = infers || requireNonNull(file.format()).isJson();
            return new Inspection(
                    file,
                    Verdict.NEW,
                    file.profile(
                            settings, tableColumns, whole ? Long.MAX_VALUE : 0, settings::mayLoad),
                    "");
        } catch (IOException e) {
            return new Inspection(
                    file, Verdict.NEW, null, String.valueOf(file.unreadable(e, null).getMessage()));
        }
    }
}
