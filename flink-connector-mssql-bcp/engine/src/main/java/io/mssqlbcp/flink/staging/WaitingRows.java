package io.mssqlbcp.flink.staging;

import static java.util.stream.Collectors.joining;

import io.mssqlbcp.flink.connection.Session;
import io.mssqlbcp.flink.connection.Sql;
import io.mssqlbcp.flink.connection.TableName;
import io.mssqlbcp.flink.connection.TransientException;
import io.mssqlbcp.flink.schema.Ddl;
import io.mssqlbcp.flink.schema.WrittenName;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.sql.SQLException;
import java.util.Collection;
import java.util.List;
import java.util.Locale;
import java.util.UUID;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The table that lists, for each target, the tables in which its early rows wait. A load takes
 * those out and leaves new ones in its own transaction, so a row is always in exactly one place.
 *
 * <p>Format 1 lists them under their sink's id. Format 2 lists them under an id of their target, so
 * that any load of that table finds them without a scan, which would wait for other tables' loads.
 */
public record WaitingRows(Session session, StagingSchema schema) {

    public static final int FORMAT_VERSION = 2;
    static final Pattern HEAP = Pattern.compile("waiting_\\p{XDigit}{32}");

    /** A row of the table. Its {@code batch} has the bytes of its {@code format}. */
    public record Entry(
            UUID listedUnder,
            TableName heap,
            TableName target,
            long rowCount,
            int format,
            ByteBuffer batch) {}

    private TableName table() {
        return schema.table(OwnTable.WAITING_ROWS);
    }

    static UUID idOf(TableName target) {
        return UUID.nameUUIDFromBytes(
                target.toString().toLowerCase(Locale.ROOT).getBytes(StandardCharsets.UTF_8));
    }

    private static String isListedUnder(Collection<UUID> ids) {
        return ids.stream().map(Sql::literal).collect(joining(", ", " WHERE sink_id IN (", ")"));
    }

    public boolean exists() throws SQLException {
        return schema.exists(session, OwnTable.WAITING_ROWS);
    }

    public TableName newHeap() {
        return schema.table("waiting_" + UUID.randomUUID().toString().replace("-", ""));
    }

    /**
     * Those of some tables, if it {@link #exists}. It waits for a load that has taken or added
     * some, even where readers get snapshots.
     */
    public List<Entry> of(Collection<TableName> targets) throws SQLException {
        return of(targets, null);
    }

    /** The same, and those that a sink has left in format 1. */
    public List<Entry> of(Collection<TableName> targets, @Nullable UUID sink) throws SQLException {
        List<UUID> ids =
                Stream.concat(targets.stream().map(WaitingRows::idOf), Stream.ofNullable(sink))
                        .toList();
        return ids.isEmpty()
                ? List.of()
                : read(" WITH (READCOMMITTEDLOCK)" + isListedUnder(ids)).stream()
                        // Two names that differ only in case have one id.
                        .filter(
                                entry ->
                                        entry.listedUnder().equals(sink)
                                                || targets.contains(entry.target()))
                        .toList();
    }

    /** All but those that a load has taken just now. */
    public List<Entry> all() throws SQLException {
        return schema.isReadable(session, OwnTable.WAITING_ROWS)
                ? read(Ledger.PAST_CLAIMS)
                : List.of();
    }

    private List<Entry> read(String selection) throws SQLException {
        return session.query(
                Sql.of(
                        "SELECT sink_id, table_name, target, row_count, format_version, batch FROM"
                                + " {table}{selection} ORDER BY target, ordinal",
                        table(),
                        selection),
                row ->
                        new Entry(
                                UUID.fromString(row.getString(1)),
                                schema.table(row.getString(2)),
                                WrittenName.parse(row.getString(3)).table(),
                                row.getLong(4),
                                row.getInt(5),
                                ByteBuffer.wrap(row.getBytes(6))));
    }

    /** Only one transaction can take an entry, which must then drop its table. */
    public void take(Entry entry) throws SQLException {
        String sql = "DELETE FROM " + table() + isListedUnder(List.of(entry.listedUnder()));
        if (session.change(sql + " AND table_name = ?", entry.heap().table()) != 1) {
            throw new TransientException("Another session has taken the waiting rows.");
        }
    }

    public void add(TableName heap, TableName target, long rowCount, byte[] batch)
            throws SQLException {
        session.update(
                Sql.of(
                        """
                        INSERT INTO {table} (sink_id, ordinal, table_name, target, row_count, batch, format_version)
                        VALUES (CAST(? AS uniqueidentifier), ?, ?, ?, ?, ?, {formatVersion})\
                        """,
                        table(),
                        FORMAT_VERSION),
                idOf(target).toString(),
                // It only keeps the entries of a target apart, whichever jobs add them.
                heap.table().hashCode(),
                heap.table(),
                target.toString(),
                rowCount,
                batch);
    }

    public void discard(Entry entry) throws SQLException {
        take(entry);
        new Ddl(session).dropIfExists(entry.heap());
    }

    /** Drops a table's waiting rows, since something later has replaced all of its content. */
    void discard(TableName target) throws SQLException {
        for (Entry entry : readableOf(target)) {
            discard(entry);
        }
    }

    /** Has a table's rows follow it to its new name. */
    void rename(TableName from, TableName to) throws SQLException {
        for (Entry entry : readableOf(from)) {
            take(entry);
            add(entry.heap(), to, entry.rowCount(), entry.batch().array());
        }
    }

    /** Like {@link #of}, for a login that may have no business in the staging schema. */
    public List<Entry> readableOf(TableName target) throws SQLException {
        return schema.isReadable(session, OwnTable.WAITING_ROWS) ? of(List.of(target)) : List.of();
    }
}
