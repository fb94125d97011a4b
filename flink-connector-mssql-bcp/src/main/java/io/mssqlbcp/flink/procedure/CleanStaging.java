package io.mssqlbcp.flink.procedure;

import static java.util.stream.Collectors.toSet;

import io.mssqlbcp.flink.MssqlOptions;
import io.mssqlbcp.flink.connection.Session;
import io.mssqlbcp.flink.connection.TableName;
import io.mssqlbcp.flink.schema.Ddl;
import io.mssqlbcp.flink.sink.state.WaitingBatch;
import io.mssqlbcp.flink.staging.DroppedTables;
import io.mssqlbcp.flink.staging.Heap;
import io.mssqlbcp.flink.staging.HeapName;
import io.mssqlbcp.flink.staging.KeptTable;
import io.mssqlbcp.flink.staging.Ledger;
import io.mssqlbcp.flink.staging.Marks;
import io.mssqlbcp.flink.staging.StagingSchema;
import io.mssqlbcp.flink.staging.StandInName;
import io.mssqlbcp.flink.staging.WaitingRows;
import io.mssqlbcp.flink.table.OpenCatalog;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import org.apache.flink.table.annotation.ArgumentHint;
import org.apache.flink.table.annotation.DataTypeHint;
import org.apache.flink.table.annotation.ProcedureHint;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.procedure.ProcedureContext;
import org.apache.flink.table.procedures.Procedure;
import org.apache.flink.types.Row;
import org.apache.flink.util.TimeUtils;
import org.jspecify.annotations.Nullable;

/**
 * {@code CALL sys.clean_staging()} lists the staging tables. With {@code dry_run => false} it drops
 * those of runs that have staged nothing for {@code older_than} and the dropped tables whose time
 * is up, and prunes the ledger.
 *
 * <p>The server cannot know whether a job or a savepoint still needs a table, so nothing is dropped
 * unasked.
 */
public record CleanStaging(OpenCatalog catalog) implements Procedure {
    private static final String DEFAULT_AGE = "7 d";
    private static final String HELD_NOTE =
            "Its job publishes when its input ends, so every savepoint of it needs these rows, also"
                    + " one from a stop. Once you have given the job up, drop it by run_id.";

    @ProcedureHint(
            output =
                    @DataTypeHint(
                            "ROW<table_name STRING, run_id STRING, created_at TIMESTAMP_LTZ(0),"
                                    + " row_count BIGINT, action STRING, note STRING>"))
    public Row[] call(
            ProcedureContext context,
            @ArgumentHint(name = "older_than", isOptional = true) @Nullable String olderThan,
            @ArgumentHint(name = "dry_run", isOptional = true) @Nullable Boolean dryRun,
            @ArgumentHint(name = "run_id", isOptional = true) @Nullable String runId) {
        Duration age = parse(Objects.requireNonNullElse(olderThan, DEFAULT_AGE));
        boolean drop = Boolean.FALSE.equals(dryRun);
        return catalog.call(false, session -> clean(session, age, drop, runId));
    }

    private Row[] clean(Session session, Duration age, boolean drop, @Nullable String runId)
            throws SQLException {
        StagingSchema schema = catalog.staging();
        List<HeapName> heaps =
                schema.heaps(session).stream()
                        .filter(heap -> runId == null || heap.run().equalsIgnoreCase(runId))
                        .toList();
        Instant now = Instant.now();
        Set<String> activeRuns =
                heaps.stream()
                        .filter(heap -> Duration.between(heap.created(), now).compareTo(age) < 0)
                        .map(HeapName::run)
                        .collect(toSet());
        List<Row> rows = new ArrayList<>();
        for (HeapName heap : heaps) {
            rows.add(
                    activeRuns.contains(heap.run())
                            ? row(heap, null, "kept", activeNote(age))
                            : heap.held() && runId == null
                                    ? row(heap, null, "kept", HELD_NOTE)
                                    : settle(session, heap, drop));
        }
        for (TableName standIn : schema.standIns(session)) {
            String id = StandInName.of(standIn.table()).orElseThrow().id();
            if (runId == null || id.equalsIgnoreCase(runId)) {
                rows.add(settle(session, standIn, id, drop && runId != null));
            }
        }
        for (WaitingRows.Entry waiting : new WaitingRows(session, schema).all()) {
            String owner = WaitingBatch.of(waiting).owner().toString();
            if (runId == null || owner.equalsIgnoreCase(runId)) {
                rows.add(settle(session, waiting, owner, drop && runId != null));
            }
        }
        DroppedTables dropped = new DroppedTables(session, catalog.options());
        for (KeptTable kept : dropped.kept()) {
            if (runId == null || kept.tag().equalsIgnoreCase(runId)) {
                rows.add(
                        settle(dropped, kept, runId != null || kept.expires().isBefore(now), drop));
            }
        }
        if (drop) {
            Duration retention = catalog.options().get(MssqlOptions.LEDGER_RETENTION);
            new Ledger(session, schema).pruneAll(retention);
            Marks.prune(session, schema, null, retention);
        }
        return rows.toArray(Row[]::new);
    }

    private static Duration parse(String age) {
        try {
            return TimeUtils.parseDuration(age);
        } catch (IllegalArgumentException e) {
            throw new ValidationException(
                    "older_than must be a duration such as '12 h' or '7 d', not '" + age + "'.");
        }
    }

    private static String activeNote(Duration age) {
        return "Its run staged rows within the last "
                + TimeUtils.formatWithHighestUnit(age)
                + ", so the job may be running.";
    }

    private static Row settle(Session session, HeapName heap, boolean drop) throws SQLException {
        long rowCount = new Heap(heap.name()).count(session).orElse(0);
        if (drop) {
            new Ddl(session).dropIfExists(heap.name());
        }
        return row(
                heap,
                rowCount,
                drop ? "dropped" : "would drop",
                "A savepoint or checkpoint of its job with an id above "
                        + heap.afterCheckpoint()
                        + " may need these rows, and cannot be restored without them.");
    }

    /** Its age says nothing, as a session may last for months. So it goes only by its id. */
    private static Row settle(Session session, TableName standIn, String id, boolean drop)
            throws SQLException {
        if (drop) {
            new Ddl(session).dropIfExists(standIn);
        }
        return Row.of(
                standIn.toString(),
                id,
                null,
                null,
                drop ? "dropped" : "kept",
                "It stands in for a session's temp table. Once that has ended, drop it by run_id.");
    }

    /** Nothing else has these rows, so they go only by their sink's id. */
    private Row settle(Session session, WaitingRows.Entry waiting, String owner, boolean drop)
            throws SQLException {
        if (drop) {
            new WaitingRows(session, catalog.staging()).discard(waiting);
        }
        return Row.of(
                waiting.heap().toString(),
                owner,
                null,
                waiting.rowCount(),
                drop ? "dropped" : "kept",
                "These rows of "
                        + waiting.target()
                        + " wait for a parent or a child, and "
                        + (waiting.format() == 1
                                ? "their job tries them again once it is restored"
                                : "the table's next load tries them again")
                        + ". To give them up, drop them by run_id.");
    }

    private static Row settle(DroppedTables dropped, KeptTable kept, boolean due, boolean drop)
            throws SQLException {
        String note =
                "It was %s, and is kept for sys.undrop until %s."
                        .formatted(dropped.oldName(kept), kept.expires());
        if (due && drop) {
            dropped.purge(kept.name());
        }
        return Row.of(
                kept.name().toString(),
                kept.tag(),
                kept.dropped(),
                null,
                !due ? "kept" : drop ? "dropped" : "would drop",
                note);
    }

    private static Row row(HeapName heap, @Nullable Long rowCount, String action, String note) {
        return Row.of(heap.name().toString(), heap.run(), heap.created(), rowCount, action, note);
    }
}
