package io.mssqlbcp.flink.common;

import java.io.IOException;
import java.time.Instant;
import org.apache.flink.core.memory.DataInputView;
import org.apache.flink.core.memory.DataOutputView;

/**
 * When a source made a change.
 *
 * @param rank orders the changes of one millisecond, as a log's offset does; 0 if nothing does
 */
public record SourceTime(long millis, long rank) implements Comparable<SourceTime> {
    /** It is before all others. */
    public static final SourceTime UNKNOWN = new SourceTime(Long.MIN_VALUE, 0);

    private static final long LAST_MILLIS = Instant.parse("9999-12-31T23:59:59Z").toEpochMilli();

    /** Some sources send 0 for none, and the server takes no time after the year 9999. */
    public static SourceTime of(long millis, long rank) {
        return millis > 0 && millis <= LAST_MILLIS ? new SourceTime(millis, rank) : UNKNOWN;
    }

    public boolean isKnown() {
        return millis != UNKNOWN.millis;
    }

    /** Whether one of the two is known to be the earlier. */
    public boolean isToldFrom(SourceTime other) {
        return isKnown() && other.isKnown() && !equals(other);
    }

    /** False unless both are known. */
    public boolean isBefore(SourceTime other) {
        return isKnown() && compareTo(other) < 0;
    }

    /** How long ago a known one was. A source's clock may be ahead of this one. */
    public long ageMillis() {
        return Math.max(0, System.currentTimeMillis() - millis);
    }

    public SourceTime orLater(SourceTime other) {
        return compareTo(other) < 0 ? other : this;
    }

    @Override
    public int compareTo(SourceTime other) {
        return millis == other.millis
                ? Long.compare(rank, other.rank)
                : Long.compare(millis, other.millis);
    }

    public void write(DataOutputView out) throws IOException {
        out.writeLong(millis);
        out.writeLong(rank);
    }

    public static SourceTime read(DataInputView in) throws IOException {
        return new SourceTime(in.readLong(), in.readLong());
    }
}
