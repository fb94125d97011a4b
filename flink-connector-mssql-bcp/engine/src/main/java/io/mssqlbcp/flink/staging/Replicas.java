package io.mssqlbcp.flink.staging;

import static java.util.stream.Collectors.joining;

import io.mssqlbcp.flink.common.SourceTime;
import io.mssqlbcp.flink.connection.BatchedUpdate;
import io.mssqlbcp.flink.connection.Session;
import io.mssqlbcp.flink.connection.Sql;
import io.mssqlbcp.flink.connection.TableName;
import io.mssqlbcp.flink.schema.WrittenName;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.UUID;
import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;

/**
 * The table with a row for each target of a sink of many tables, and for each source that has
 * filled it. A load's transaction writes it.
 */
public record Replicas(Session session, StagingSchema schema) {
    private static final int MAX_SOURCE = 4000;
    private static final int MAX_TEXT = 400;
    private static final DateTimeFormatter TIME =
            DateTimeFormatter.ofPattern("uuuu-MM-dd HH:mm:ss.SSS", Locale.ROOT)
                    .withZone(ZoneOffset.UTC);

    /**
     * One of its rows.
     *
     * @param source its name's parts, joined by dots
     * @param table how the target is related to the table that was loaded last
     * @param memory the bytes of what is remembered of the source's schema
     * @param gap why the target may lack some of its source's content; empty if it is whole
     * @param loads how many there have been
     */
    public record Replica(
            TableName target,
            String source,
            Table table,
            UUID sinkId,
            ByteBuffer memory,
            String gap,
            long loads) {}

    /** What has become of the table that a row was written for. */
    public enum Table {
        /** There was none, as all of its rows were bad. */
        NONE,
        SAME,
        GONE,
        /** Another table has its name. */
        REPLACED
    }

    /**
     * How a replica stands.
     *
     * @param lagMillis how long after the source's last change that was loaded
     */
    public record Status(
            Replica replica,
            @Nullable Instant sourceTime,
            String position,
            @Nullable Long lagMillis,
            Instant loadedAt,
            Ledger.Effects total) {}

    /** The name that {@link Replica#source} has. */
    public static String sourceOf(List<String> name) {
        return StringUtils.left(String.join(".", name), MAX_SOURCE);
    }

    /** Those of these tables, and of any whose names differ only in case. The table must exist. */
    public List<Replica> of(Collection<TableName> targets) throws SQLException {
        return targets.isEmpty()
                ? List.of()
                : read(
                                targets.stream()
                                        .map(target -> Sql.literal(WaitingRows.idOf(target)))
                                        .collect(joining(", ", " WHERE target_id IN (", ")")))
                        .stream()
                        .map(Status::replica)
                        .toList();
    }

    /** The row of a source and its present target. */
    public Optional<Replica> find(TableName target, List<String> source) throws SQLException {
        return of(List.of(target)).stream()
                .filter(row -> row.source().equals(sourceOf(source)) && row.table() == Table.SAME)
                .findFirst();
    }

    public boolean exists() throws SQLException {
        return schema.exists(session, OwnTable.REPLICAS);
    }

    public List<Status> all() throws SQLException {
        return exists()
                ? read("").stream()
                        .sorted(
                                Comparator.comparing(
                                        row -> row.replica().target() + row.replica().source()))
                        .toList()
                : List.of();
    }

    private List<Status> read(String selection) throws SQLException {
        return session.query(
                Sql.of(
                        """
                        SELECT target, source, table_id, OBJECT_ID(target), sink_id, source_schema, gap, load_count, source_time,
                          source_position, lag_ms, loaded_at, inserted_count, updated_count, deleted_count FROM {table}{selection}\
                        """,
                        schema.table(OwnTable.REPLICAS),
                        selection),
                Replicas::status);
    }

    private static Status status(ResultSet row) throws SQLException {
        int recorded = row.getInt(3);
        int present = row.getInt(4);
        Table table =
                recorded == 0
                        ? Table.NONE
                        : present == recorded
                                ? Table.SAME
                                : present == 0 ? Table.GONE : Table.REPLACED;
        LocalDateTime sourceTime = row.getObject(9, LocalDateTime.class);
        return new Status(
                new Replica(
                        WrittenName.parse(row.getString(1)).table(),
                        row.getString(2),
                        table,
                        UUID.fromString(row.getString(5)),
                        ByteBuffer.wrap(row.getBytes(6)),
                        row.getString(7),
                        row.getLong(8)),
                sourceTime == null ? null : sourceTime.toInstant(ZoneOffset.UTC),
                row.getString(10),
                row.getObject(11, Long.class),
                row.getObject(12, LocalDateTime.class).toInstant(ZoneOffset.UTC),
                new Ledger.Effects(row.getLong(13), row.getLong(14), row.getLong(15), 0));
    }

    /** Adds a row for one that has none. An {@link #update} must follow. */
    public BatchedUpdate insert(Replica replica) {
        return new BatchedUpdate(
                Sql.of(
                        """
                        INSERT INTO {table} (target_id, source_id, target, source, table_id, sink_id, source_schema, source_position, gap,
                          load_count, inserted_count, updated_count, deleted_count, loaded_at)
                        VALUES (CAST(? AS uniqueidentifier), CAST(? AS uniqueidentifier), '', ?, 0, CAST(? AS uniqueidentifier), 0x, '', '', 0, 0, 0, 0, SYSUTCDATETIME())\
                        """,
                        schema.table(OwnTable.REPLICAS)),
                List.of(
                        targetId(replica),
                        sourceId(replica),
                        replica.source(),
                        replica.sinkId().toString()));
    }

    /** Records a load. Without a known {@code time} the last one stays, and so does its lag. */
    public BatchedUpdate update(
            Replica replica, SourceTime time, String position, Ledger.Effects effects) {
        List<Object> parameters =
                new ArrayList<>(
                        List.of(
                                replica.target().toString(),
                                replica.target().toString(),
                                replica.sinkId().toString(),
                                replica.memory().array(),
                                StringUtils.left(replica.gap(), MAX_TEXT),
                                effects.inserted(),
                                effects.updated(),
                                effects.deleted()));
        if (time.isKnown()) {
            parameters.addAll(
                    List.of(
                            TIME.format(Instant.ofEpochMilli(time.millis())),
                            time.ageMillis(),
                            StringUtils.left(position, MAX_TEXT)));
        }
        parameters.addAll(List.of(targetId(replica), sourceId(replica)));
        return new BatchedUpdate(
                Sql.of(
                        """
                        UPDATE {table} SET target = ?, table_id = COALESCE(OBJECT_ID(?), 0), sink_id = CAST(? AS uniqueidentifier), source_schema = ?,
                          gap = ?, load_count = load_count + 1, inserted_count = inserted_count + ?, updated_count = updated_count + ?,
                          deleted_count = deleted_count + ?, loaded_at = SYSUTCDATETIME(){progress}
                        WHERE target_id = CAST(? AS uniqueidentifier) AND source_id = CAST(? AS uniqueidentifier)\
                        """,
                        schema.table(OwnTable.REPLICAS),
                        time.isKnown()
                                ? ", source_time = CAST(? AS datetime2(3)), lag_ms = ?,"
                                        + " source_position = ?"
                                : ""),
                parameters);
    }

    private static String targetId(Replica replica) {
        return WaitingRows.idOf(replica.target()).toString();
    }

    private static String sourceId(Replica replica) {
        return UUID.nameUUIDFromBytes(replica.source().getBytes(StandardCharsets.UTF_8)).toString();
    }
}
