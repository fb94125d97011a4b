package io.mssqlbcp.flink.sink.input;

import io.mssqlbcp.flink.common.SourceTime;
import java.io.IOException;
import java.util.List;
import org.apache.flink.core.memory.DataInputView;
import org.apache.flink.core.memory.DataOutputView;
import org.apache.flink.types.StringValue;

/**
 * Where in its source's log a record comes from.
 *
 * @param position only for people to read; empty if it is not known
 */
public record Origin(SourceTime time, String position, Phase phase) {
    public static final Origin UNKNOWN = new Origin(SourceTime.UNKNOWN, "", Phase.CHANGE);

    private static final List<Phase> PHASES = List.of(Phase.values());

    /** Streams store these by position. */
    public enum Phase {
        CHANGE,
        SNAPSHOT,
        /** The last row that a snapshot has of its table. */
        SNAPSHOT_END,
        /**
         * A change that has come after a later delete in its table, so it may be a repeat whose row
         * is gone.
         */
        OVERTAKEN
    }

    public Origin in(Phase other) {
        return new Origin(time, position, other);
    }

    /** Of two with one time, or with none, the one that has come later. */
    public Origin orNewer(Origin later) {
        return later.time.compareTo(time) < 0 ? this : later;
    }

    public boolean isSnapshot() {
        return phase == Phase.SNAPSHOT || phase == Phase.SNAPSHOT_END;
    }

    public void write(DataOutputView out) throws IOException {
        time.write(out);
        StringValue.writeString(position, out);
        out.writeByte(PHASES.indexOf(phase));
    }

    public static Origin read(DataInputView in) throws IOException {
        return new Origin(
                SourceTime.read(in), StringValue.readString(in), PHASES.get(in.readByte()));
    }
}
