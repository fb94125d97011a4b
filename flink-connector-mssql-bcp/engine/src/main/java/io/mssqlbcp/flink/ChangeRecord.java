package io.mssqlbcp.flink;

import io.mssqlbcp.flink.common.SourceTime;
import io.mssqlbcp.flink.sink.input.ChangeRecordType;
import io.mssqlbcp.flink.sink.input.Origin;
import java.time.Instant;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.TreeSet;
import org.apache.flink.annotation.Internal;
import org.apache.flink.annotation.PublicEvolving;
import org.apache.flink.api.common.typeinfo.TypeInfo;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.StringData;
import org.jspecify.annotations.Nullable;

/**
 * One change to one table, for {@link MssqlDatabaseSink}. Its row must not be changed afterwards,
 * and the row's own {@code RowKind} is ignored.
 */
@TypeInfo(ChangeRecordType.Factory.class)
@PublicEvolving
public final class ChangeRecord {
    /** The type of a stream of these, for where Flink cannot infer it. */
    public static final TypeInformation<ChangeRecord> TYPE = new ChangeRecordType(false);

    private static final RowData NO_ROW = new GenericRowData(0);

    /** What a record does. Streams store these by position. */
    public enum Kind {
        INSERT,
        UPDATE,
        DELETE,
        TRUNCATE,
        SCHEMA,
        BAD
    }

    private final Kind kind;
    private final SourceTable table;
    private final RowData row;
    private final List<Integer> unchanged;
    private final Origin origin;
    private final @Nullable ChangeRecord intent;

    private ChangeRecord(
            Kind kind,
            SourceTable table,
            RowData row,
            List<Integer> unchanged,
            Origin origin,
            @Nullable ChangeRecord intent) {
        this.kind = kind;
        this.table = table;
        this.row = row;
        this.unchanged = unchanged;
        this.origin = origin;
        this.intent = intent;
    }

    /** Any record, from what its getters return. */
    @Internal
    public static ChangeRecord of(
            Kind kind, SourceTable table, RowData row, List<Integer> unchanged) {
        int fields = table.rowType().getFieldCount();
        if (kind != Kind.SCHEMA && row.getArity() != fields) {
            throw new IllegalArgumentException(
                    "A row of %s has %s fields, and its schema %s."
                            .formatted(table, row.getArity(), fields));
        }
        return new ChangeRecord(kind, table, row, unchanged, Origin.UNKNOWN, null);
    }

    /** A new row. In a table with a key, it replaces any row that has its key. */
    public static ChangeRecord insert(SourceTable table, RowData row) {
        return of(Kind.INSERT, table, row, List.of());
    }

    /** A row's new values. A change of its key is a {@link #delete} and an {@link #insert}. */
    public static ChangeRecord update(SourceTable table, RowData row) {
        return of(Kind.UPDATE, table, row, List.of());
    }

    /**
     * An update that keeps the stored values of some fields, given by position. It is a bad row if
     * the target lacks its key.
     */
    public static ChangeRecord update(
            SourceTable table, RowData row, Collection<Integer> unchanged) {
        for (int field : unchanged) {
            Objects.checkIndex(field, row.getArity());
        }
        return of(Kind.UPDATE, table, row, List.copyOf(new TreeSet<>(unchanged)));
    }

    /** Removes the row with this key. Its other fields may be null. */
    public static ChangeRecord delete(SourceTable table, RowData row) {
        return of(Kind.DELETE, table, row, List.of());
    }

    /** Removes the rows that came before it. */
    public static ChangeRecord truncate(List<String> table) {
        return of(Kind.TRUNCATE, SourceTable.named(table), NO_ROW, List.of());
    }

    /** Creates or changes the target without a row. Rows do that too, so this is optional. */
    public static ChangeRecord schema(SourceTable table) {
        return of(Kind.SCHEMA, table, NO_ROW, List.of());
    }

    /**
     * A message that could not be read, for {@code sink.on-error} to deal with.
     *
     * @param table empty if it is not known
     * @param json the message, as {@code rejected_rows} is to have it
     */
    public static ChangeRecord bad(List<String> table, String json, String reason) {
        return of(
                Kind.BAD,
                SourceTable.untyped(table, List.of("json", "reason"), List.of()),
                GenericRowData.of(StringData.fromString(json), StringData.fromString(reason)),
                List.of());
    }

    /**
     * The same record, with the time at which the source made the change. The sink shows the lag
     * from that, and tells a late record with an old schema from a change of the schema.
     *
     * @param position its place in the source's log, as {@code sync_status} is to show it; empty
     *     for none
     */
    public ChangeRecord at(Instant time, String position) {
        return from(new Origin(SourceTime.of(time.toEpochMilli(), 0), position, origin.phase()));
    }

    /**
     * The same record, as a row of a snapshot of its table. The table is whole once the {@code
     * last} one is loaded.
     */
    public ChangeRecord inSnapshot(boolean last) {
        return from(origin.in(last ? Origin.Phase.SNAPSHOT_END : Origin.Phase.SNAPSHOT));
    }

    /** The same record, from that place in the source's log. */
    @Internal
    public ChangeRecord from(Origin other) {
        return new ChangeRecord(kind, table, row, unchanged, other, intent);
    }

    /**
     * The same {@link #bad} record, with the change that it was to be. Only the key of that is
     * read.
     */
    @Internal
    public ChangeRecord meantAs(@Nullable ChangeRecord change) {
        return new ChangeRecord(kind, table, row, unchanged, origin, change);
    }

    /** What {@link #from} was given. */
    @Internal
    public Origin origin() {
        return origin;
    }

    /** What {@link #meantAs} was given. */
    @Internal
    public @Nullable ChangeRecord intent() {
        return intent;
    }

    /** What it does. */
    public Kind kind() {
        return kind;
    }

    /** The table that it is about. */
    public SourceTable table() {
        return table;
    }

    /** Its values. Those of a {@link #bad} record are the message and the reason. */
    public RowData row() {
        return row;
    }

    /** The positions of the fields that keep their stored values, in rising order. */
    public List<Integer> unchanged() {
        return unchanged;
    }

    @Override
    public String toString() {
        return kind + " " + table;
    }
}
