package io.mssqlbcp.flink.sink.state;

import io.mssqlbcp.flink.bcp.Layout;
import io.mssqlbcp.flink.common.SourceTime;
import io.mssqlbcp.flink.connection.TableName;
import io.mssqlbcp.flink.sink.input.Origin;
import io.mssqlbcp.flink.sink.plan.SourceMemory;
import java.nio.ByteBuffer;
import java.util.List;

/** What a writer hands the collector: a {@link Batch} of rows, or news of a table. */
public sealed interface Message
        permits Batch,
                Message.Source,
                Message.Schema,
                Message.Truncation,
                Message.Version,
                Message.Progress,
                Message.Gap,
                Message.Piece {
    /** The table that it is, or was, meant for. */
    TableName table();

    /** Names the source table that fills it. */
    record Source(TableName table, List<String> name) implements Message {}

    /** The table is to fit rows of this layout, even if none come. */
    record Schema(TableName table, Layout layout) implements Message {}

    /** Removes the table's rows, and those with a lower order number. */
    record Truncation(TableName table, long order) implements Message {}

    /**
     * The source has this schema in the row with that order number. Those that follow have it too,
     * unless they are late.
     */
    record Version(TableName table, SourceMemory.Version version, long order) implements Message {}

    /**
     * How far the table's source has been read. Each load has one for every table that a writer has
     * had records of.
     *
     * @param newest the origin of the newest of those records
     * @param schemaTime the time of the newest row of the current schema
     * @param streams whether one of them was a row from no snapshot
     * @param rejected how many of them the writer has rejected
     */
    record Progress(
            TableName table,
            List<String> source,
            Origin newest,
            SourceTime schemaTime,
            boolean streams,
            long rejected)
            implements Message {}

    /** From here on, the table has that one of the {@link Gaps}. */
    record Gap(TableName table, String reason) implements Message {}

    /**
     * Some bytes of a spool file on their way to the committer's disk. They come before the file's
     * batches, and no checkpoint has them.
     */
    record Piece(TableName table, String file, boolean first, ByteBuffer bytes)
            implements Message {}

    /** Format 1 names no table, so its batches have this until their load or collector is known. */
    TableName UNNAMED = new TableName("?", "?");

    /** The same, for that table if it names none. */
    default Message orInto(TableName target) {
        return this instanceof Batch batch && table().equals(UNNAMED)
                ? batch.sentTo(target, batch.destination())
                : this;
    }

    /** Whether it is a batch with one of these destinations. */
    default boolean isFor(Batch.Destination... any) {
        return this instanceof Batch batch && List.of(any).contains(batch.destination());
    }

    /** The bytes of rows that it adds to a checkpoint. */
    default long carriedBytes() {
        return this instanceof Batch.Carried carried ? carried.rows().remaining() : 0;
    }

    static <M extends Message> List<M> only(Class<M> kind, List<? extends Message> messages) {
        return messages.stream().filter(kind::isInstance).map(kind::cast).toList();
    }
}
