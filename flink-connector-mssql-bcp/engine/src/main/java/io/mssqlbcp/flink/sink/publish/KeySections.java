package io.mssqlbcp.flink.sink.publish;

import static java.util.Objects.requireNonNull;

import io.mssqlbcp.flink.bcp.Layout;
import io.mssqlbcp.flink.common.Lists;
import io.mssqlbcp.flink.connection.Sql;
import io.mssqlbcp.flink.schema.TableDescription;
import io.mssqlbcp.flink.sink.state.Batch;
import io.mssqlbcp.flink.sink.state.Message;
import io.mssqlbcp.flink.sink.work.LayoutMerge;
import io.mssqlbcp.flink.sink.work.Target;
import io.mssqlbcp.flink.sink.work.WorkSql;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Set;

/**
 * Divides the changes of a table that follows a source, whose layouts may alternate. All of them
 * make one load, until their key changes.
 */
final class KeySections {
    private static final long NOT_TRUNCATED = Long.MIN_VALUE;

    /**
     * A stretch of the stream in which all changes have one key, from the order number {@code
     * first} on.
     */
    private record Stretch(Object key, long first) {}

    private final Target target;
    private final long truncated;
    private final Layout keyOnly;
    private final Object primaryKey;

    /**
     * Whether the truncation is one delete for each key. {@code TRUNCATE} can neither set a soft
     * delete's flag, nor wait for child rows.
     */
    private final boolean byDeletes;

    /** The batches of each shape, by their key's columns or, without a key, their layout. */
    private final Map<Object, List<List<Batch>>> byKey = new LinkedHashMap<>();

    KeySections(Target target, List<Message> messages) throws SQLException {
        TableDescription table = target.table();
        this.target = target;
        this.truncated =
                Message.only(Message.Truncation.class, messages).stream()
                        .mapToLong(Message.Truncation::order)
                        .max()
                        .orElse(NOT_TRUNCATED);
        this.keyOnly =
                new Layout(
                        table.readable(table.primaryKey()),
                        Lists.indexes(table.primaryKey().size()),
                        true);
        this.primaryKey = Set.copyOf(keyOnly.values());
        this.byDeletes =
                truncated != NOT_TRUNCATED
                        && keyOnly.isUpsert()
                        && (table.isRelated() || !target.rule().removesRows());
        List<Batch> batches = Batch.changes(messages);
        if (byDeletes || (empties() && Batch.rowsIn(batches) == 0)) {
            byKey.put(primaryKey, new ArrayList<>());
        }
        for (List<Batch> alike : Batch.byShape(batches)) {
            Layout layout = alike.get(0).layout();
            if (Batch.rowsIn(alike) > 0) {
                // Appended rows have no order to keep.
                byKey.computeIfAbsent(
                                layout.isUpsert()
                                        ? Set.copyOf(target.current(layout).keyColumns())
                                        : layout,
                                any -> new ArrayList<>())
                        .add(alike);
            }
        }
    }

    /** Whether the table is to be emptied before the first section. */
    boolean empties() {
        return truncated != NOT_TRUNCATED && !byDeletes;
    }

    /** In their order. */
    List<TableInput.Section> sections() throws SQLException {
        List<Stretch> stretches = stretches();
        // If each key has one stretch, no order number is needed to tell them apart.
        boolean bounded =
                stretches.stream().map(Stretch::key).distinct().count() < stretches.size();
        List<TableInput.Section> sections = new ArrayList<>();
        for (int i = 0; i < stretches.size(); i++) {
            Object key = stretches.get(i).key();
            List<List<Batch>> shapes = requireNonNull(byKey.get(key));
            long after = bounded ? stretches.get(i).first() - 1 : Long.MIN_VALUE;
            long until =
                    bounded && i + 1 < stretches.size()
                            ? stretches.get(i + 1).first() - 1
                            : Long.MAX_VALUE;
            boolean deletesAll =
                    byDeletes && key.equals(primaryKey) && truncated > after && truncated <= until;
            sections.add(
                    new TableInput.Section(
                            shapes,
                            shapes.isEmpty() ? keyOnly : LayoutMerge.union(target.current(shapes)),
                            Math.max(after, start(key)),
                            until,
                            deletesAll ? OptionalLong.of(truncated) : OptionalLong.empty(),
                            List.of()));
        }
        return sections;
    }

    /** Rows from before the truncation matter only if its deletes find them, and mark them. */
    private long start(Object key) {
        return byDeletes && (key.equals(primaryKey) || !target.rule().removesRows())
                ? NOT_TRUNCATED
                : truncated;
    }

    private List<Stretch> stretches() throws SQLException {
        List<Object> keys = List.copyOf(byKey.keySet());
        List<Stretch> whole = keys.stream().map(key -> new Stretch(key, 0)).toList();
        if (keys.size() < 2 || keys.stream().allMatch(Layout.class::isInstance)) {
            return whole;
        }
        List<String> changes = new ArrayList<>();
        for (Object key : keys) {
            for (List<Batch> alike : requireNonNull(byKey.get(key))) {
                changes.add(
                        WorkSql.of(
                                "SELECT {keyNumber} AS k, {order} AS o FROM ({rows}) AS w WHERE"
                                        + " {order} > {after}",
                                keys.indexOf(key),
                                target.scratch().stage(alike).query(),
                                start(key)));
            }
        }
        if (byDeletes) {
            changes.add(
                    Sql.of(
                            "SELECT {keyNumber} AS k, CAST({truncated} AS bigint) AS o",
                            keys.indexOf(primaryKey),
                            truncated));
        }
        List<Stretch> found =
                target.session()
                        .query(
                                Sql.of(
                                        "SELECT k, o FROM (SELECT k, o, LAG(k) OVER (ORDER BY o) AS"
                                            + " previous FROM ({changes}) AS c) AS r WHERE previous"
                                            + " IS NULL OR previous <> k ORDER BY o",
                                        String.join(" UNION ALL ", changes)),
                                row -> new Stretch(keys.get(row.getInt(1)), row.getLong(2)));
        return found.isEmpty() ? whole.subList(0, 1) : found;
    }
}
