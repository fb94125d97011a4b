package io.mssqlbcp.flink.files.infer;

import io.mssqlbcp.flink.files.parse.DateTimeParser;
import java.io.IOException;
import java.util.function.IntPredicate;
import org.jspecify.annotations.Nullable;

/**
 * Settles a value that reads two ways by the rest of its file. It reads the file a second time, but
 * only once such a value turns up, and only the first rows if those tell.
 */
public final class AmbiguityResolver {
    private static final int SAMPLED_ROWS = 10_000;

    /** Reads up to so many rows. */
    public interface Profiler {
        FileProfile profile(long maxRows) throws IOException;
    }

    private final Profiler profiler;
    private final IntPredicate typedFields;
    private @Nullable FileProfile profile;

    /** {@code typedFields} are those that are not loaded as text, whose spelling is evidence. */
    public AmbiguityResolver(Profiler profiler, IntPredicate typedFields) {
        this.profiler = profiler;
        this.typedFields = typedFields;
    }

    /** The decimal mark of a field in which {@code written} stands before three digits. */
    public char decimalMark(int field, char written) throws IOException {
        char shown = sample().convention(field, '.', ',', typedFields);
        return shown == 0 && written == sample().usualMark() ? written : settle(field, '.', ',');
    }

    public char dateOrder(int field) throws IOException {
        return settle(field, DateTimeParser.DAY_FIRST, DateTimeParser.MONTH_FIRST);
    }

    private char settle(int field, char one, char other) throws IOException {
        if (!sample().complete() && sample().convention(field, one, other, peer -> false) == 0) {
            profile = profiler.profile(Long.MAX_VALUE);
        }
        return sample().convention(field, one, other, typedFields);
    }

    private FileProfile sample() throws IOException {
        if (profile == null) {
            profile = profiler.profile(SAMPLED_ROWS);
        }
        return profile;
    }
}
