package io.mssqlbcp.flink;

import io.mssqlbcp.flink.sink.input.ChangeRecordType;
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

    private ChangeRecord(Kind kind, SourceTable table, RowData row, List<Integer> unchanged) {
        this.kind = kind;
        this.table = table;
        this.row = row;
        this.unchanged = unchanged;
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
        return new ChangeRecord(kind, table, row, unchanged);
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
