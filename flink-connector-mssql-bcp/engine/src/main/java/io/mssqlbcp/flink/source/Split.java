package io.mssqlbcp.flink.source;

import io.mssqlbcp.flink.source.query.KeyRange;
import io.mssqlbcp.flink.types.ValueText;
import java.util.List;
import org.apache.flink.api.connector.source.SourceSplit;

/**
 * The rows of a scan that one reader has yet to emit.
 *
 * @param key the definition of the key that the range is on
 * @param resumable false once rows were emitted that the range does not leave out
 */
record Split(int id, String key, KeyRange range, boolean resumable) implements SourceSplit {
    @Override
    public String splitId() {
        return Integer.toString(id);
    }

    /** What is left once the row with that key, which is empty if unknown, has been emitted. */
    Split after(List<String> emitted) {
        return !emitted.isEmpty() && emitted.stream().allMatch(ValueText::isIntact)
                ? new Split(id, key, new KeyRange(emitted, range.upTo()), true)
                : new Split(id, key, range, false);
    }
}
