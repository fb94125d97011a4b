package io.mssqlbcp.flink.debezium;

import io.mssqlbcp.flink.common.SourceTime;
import io.mssqlbcp.flink.common.VersionedFormat;
import io.mssqlbcp.flink.types.JsonObject;
import java.io.IOException;
import java.util.List;
import java.util.Objects;
import org.apache.flink.core.memory.DataInputView;
import org.apache.flink.core.memory.DataOutputView;
import org.apache.flink.types.StringValue;

/**
 * How far one table's messages have come. After a crash, Kafka Connect sends those since its last
 * stored offset again. A keyed change can be applied twice, but a row without a key would be there
 * twice.
 */
final class TableLog {
    /**
     * A repeat has waited for a restart, while rows with one place in the log follow each other at
     * once.
     */
    private static final long RESTART_MILLIS = 1000;

    static final VersionedFormat<TableLog> FORMAT =
            new VersionedFormat<>(1, TableLog::write, (version, in) -> read(in));

    /** What to do with a message. */
    enum Verdict {
        APPLY,
        /** It has been applied. */
        SKIP,
        /** It begins another snapshot of a table without a key, whose rows it would double. */
        START_OVER
    }

    final List<String> table;

    /** How many messages it has seen. Of two copies, the one with more is the newer. */
    private long messages;

    /**
     * Whether it has had a message that the user has promised to be on a topic with one partition.
     */
    private boolean onePartition;

    private SourceTime lastDelete = SourceTime.UNKNOWN;
    private long snapshotMillis;
    private boolean inSnapshot;

    // These are about the furthest place in the log, and the changes that it has.
    private String order = "";
    private long millis;
    private int changes;
    private int firstHash;
    private long firstSentMillis;
    private long firstSentMicros;

    /** How many of those a repeat has still to bring. */
    private int toRepeat;

    TableLog(List<String> table) {
        this.table = table;
    }

    /** Whether a later delete or truncate has come before this change. */
    boolean isOvertaken(SourceTime time) {
        return time.isKnown() && time.compareTo(lastDelete) <= 0;
    }

    void deletedAt(SourceTime time) {
        lastDelete = lastDelete.orLater(time);
    }

    /** Its verdict holds only for a sink that may trust the order of messages without a key. */
    Verdict judge(Envelope message, boolean keyed) {
        boolean seenBefore = messages++ > 0;
        onePartition |= !keyed;
        String mark = message.place().snapshot();
        if (!message.op().equals("r")) {
            inSnapshot = false;
            return isRepeat(message) && onePartition ? Verdict.SKIP : Verdict.APPLY;
        }
        // A table's only row is marked as its last.
        boolean begins = mark.startsWith("first") || (mark.startsWith("last") && !inSnapshot);
        boolean again = begins && seenBefore && message.place().millis() != snapshotMillis;
        snapshotMillis = message.place().millis();
        inSnapshot = !mark.startsWith("last");
        return again && !keyed ? Verdict.START_OVER : Verdict.APPLY;
    }

    private boolean isRepeat(Envelope message) {
        String place = message.place().order();
        long time = message.place().millis();
        // After a failover a log may start again, but its times go on.
        int further = place.isEmpty() || time > millis ? 1 : place.compareTo(order);
        if (further > 0) {
            order = place;
            millis = Math.max(millis, time);
            changes = 1;
            toRepeat = 0;
            firstHash = onePartition ? hash(message) : 0;
            firstSentMillis = message.sentMillis;
            firstSentMicros = message.sentMicros;
            return false;
        } else if (further < 0 || (toRepeat == 0 && repeatsTheFirst(message))) {
            toRepeat = further < 0 ? changes : changes - 1;
            return true;
        } else if (toRepeat > 0) {
            toRepeat--;
            return true;
        }
        changes++;
        return false;
    }

    /**
     * One statement can insert equal rows at one place, so only the time at which a message was
     * made tells a repeat from those.
     */
    private boolean repeatsTheFirst(Envelope message) {
        return hash(message) == firstHash
                && (message.sentMillis - firstSentMillis > RESTART_MILLIS
                        || (message.sentMicros != 0 && message.sentMicros == firstSentMicros));
    }

    private static int hash(Envelope message) {
        JsonObject row =
                Objects.requireNonNullElse(
                        message.after,
                        Objects.requireNonNullElse(message.before, JsonObject.EMPTY));
        return Objects.hash(message.op(), message.place().detail(), row.select(row.names()));
    }

    /** After a restore, each subtask has the copies of all. */
    TableLog merge(TableLog other) {
        TableLog newer = other.messages > messages ? other : this;
        newer.lastDelete = lastDelete.orLater(other.lastDelete);
        return newer;
    }

    private void write(DataOutputView out) throws IOException {
        VersionedFormat.writeTexts(out, table);
        out.writeLong(messages);
        out.writeBoolean(onePartition);
        lastDelete.write(out);
        out.writeLong(snapshotMillis);
        out.writeBoolean(inSnapshot);
        StringValue.writeString(order, out);
        out.writeLong(millis);
        out.writeInt(changes);
        out.writeInt(firstHash);
        out.writeLong(firstSentMillis);
        out.writeLong(firstSentMicros);
        out.writeInt(toRepeat);
    }

    private static TableLog read(DataInputView in) throws IOException {
        TableLog log = new TableLog(VersionedFormat.readTexts(in));
        log.messages = in.readLong();
        log.onePartition = in.readBoolean();
        log.lastDelete = SourceTime.read(in);
        log.snapshotMillis = in.readLong();
        log.inSnapshot = in.readBoolean();
        log.order = StringValue.readString(in);
        log.millis = in.readLong();
        log.changes = in.readInt();
        log.firstHash = in.readInt();
        log.firstSentMillis = in.readLong();
        log.firstSentMicros = in.readLong();
        log.toRepeat = in.readInt();
        return log;
    }
}
