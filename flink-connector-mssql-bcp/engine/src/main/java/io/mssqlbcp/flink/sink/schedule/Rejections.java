package io.mssqlbcp.flink.sink.schedule;

import io.mssqlbcp.flink.bcp.OwnRows;
import io.mssqlbcp.flink.common.Lists;
import io.mssqlbcp.flink.connection.DatabaseException;
import io.mssqlbcp.flink.connection.PermanentException;
import io.mssqlbcp.flink.connection.ServerErrors;
import io.mssqlbcp.flink.connection.Session;
import io.mssqlbcp.flink.connection.TableName;
import io.mssqlbcp.flink.sink.plan.Provenance;
import io.mssqlbcp.flink.sink.plan.SinkPlan;
import io.mssqlbcp.flink.sink.plan.SinkSettings;
import io.mssqlbcp.flink.sink.state.Batch;
import io.mssqlbcp.flink.sink.state.CarriedRows;
import io.mssqlbcp.flink.sink.work.RivalKeys;
import io.mssqlbcp.flink.sink.work.ScratchTables;
import io.mssqlbcp.flink.sink.work.ShownRow;
import io.mssqlbcp.flink.sink.work.Step;
import io.mssqlbcp.flink.sink.work.WorkTable;
import io.mssqlbcp.flink.staging.OwnTable;
import io.mssqlbcp.flink.staging.RejectedRow;
import io.mssqlbcp.flink.staging.RejectedRows;
import io.mssqlbcp.flink.types.SqlColumn;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** What becomes of the rows that the server refuses: they are kept, or they fail the load. */
public final class Rejections {

    private final SinkSettings settings;
    private final @Nullable Provenance provenance;
    private final @Nullable String retryOptions;
    private final UUID loadId;
    private final long allowed;
    private final ScratchTables scratch;
    private final Session session;

    private @Nullable CarriedRows unstored;
    private long count;
    private final Map<TableName, Long> countsByTable = new HashMap<>();

    /** {@code allowed} is how many more rows may be rejected. */
    public Rejections(
            SinkPlan plan, UUID loadId, long allowed, Session session, ScratchTables scratch) {
        this.settings = plan.settings();
        this.provenance = plan.provenance();
        this.retryOptions = plan.retryOptions();
        this.loadId = loadId;
        this.allowed = allowed;
        this.session = session;
        this.scratch = scratch;
    }

    public long count() {
        return count;
    }

    public long count(TableName table) {
        return countsByTable.getOrDefault(table, 0L);
    }

    /**
     * The server's words, and what they mean. {@code cycle} names the keys over which rows wait for
     * each other.
     */
    static String reason(Step step, PermanentException refusal, Set<String> cycle) {
        String meaning = "";
        if (!cycle.isEmpty() && refusal.isConflict()) {
            meaning =
                    " Rows wait for each other in a cycle over %s, which no order satisfies. Make one of its foreign keys nullable, or load the change in two steps."
                            .formatted(String.join(", ", cycle));
        } else if (refusal.isForeignKeyConflict()) {
            meaning =
                    meaning(
                            step == Step.DELETE
                                            || (step != Step.INSERT
                                                    && refusal.is(
                                                            DatabaseException.Kind.CHILD_REMAINS))
                                    ? Obstacles.Kind.CHILD
                                    : Obstacles.Kind.NO_PARENT);
        }
        return ServerErrors.text(refusal) + meaning;
    }

    /** For rows that the server was not asked to take. */
    static String reason(Obstacles.Obstacle obstacle) {
        return "The row conflicts with " + obstacle.key() + "." + meaning(obstacle.kind());
    }

    private static String meaning(Obstacles.Kind kind) {
        return switch (kind) {
            case CHILD -> " A child row remains. Delete or move the child rows first.";
            case NO_PARENT -> " Its parent is missing. Load the parent rows first.";
            default -> "";
        };
    }

    WorkTable.BadRows because(String reason) {
        return refusing(reason, UnaryOperator.identity());
    }

    /** For rows that lie, or whose key's stored row lies, outside the range of an overwrite. */
    WorkTable.BadRows outsideRange(String reason) {
        return refusing(
                reason, row -> row.held("It would change the table outside 'sink.replace-where'."));
    }

    /** For updates that keep values of a row that there is not. */
    public WorkTable.BadRows withoutRow() {
        return refusing(
                "The update leaves some values unchanged, and the table has no row with its key to"
                        + " take them from, or has rejected that row's last change. Have the source"
                        + " send whole rows.",
                RejectedRow::lackingValues);
    }

    /** For rows whose keys the table cannot tell from those of others. */
    public WorkTable.BadRows rivals() {
        return refusing(
                RivalKeys.REASON,
                row -> row.held("It would overwrite the row whose key is spelled another way."));
    }

    private WorkTable.BadRows refusing(String reason, UnaryOperator<RejectedRow> hold) {

        return (changes, rows) -> {
            for (ShownRow row : rows) {
                List<SqlColumn> key =
                        row.delete() || changes.layout().isUpsert() ? changes.key() : List.of();
                reject(
                        row,
                        hold.apply(
                                RejectedRow.of(
                                        changes.target().name(),
                                        row.json(),
                                        reason
                                                + (row.origin() < WorkTable.NO_ORIGIN
                                                        ? waited()
                                                        : ""),
                                        new RejectedRow.Change(
                                                key, row.delete(), row.origin(), retryOptions))));
            }
        };
    }

    private String waited() {
        return " The row has waited until the input ended, or for 'sink.foreign-key.wait'."
                + (settings.skipsBadRows()
                        ? ""
                        : " A restart gives it no more time, but raising that option does.");
    }

    private void reject(ShownRow row, RejectedRow rejected) throws SQLException {
        Provenance known = row.origin() < 0 ? null : provenance;
        Provenance.Place place = known == null ? null : known.place(row.origin());
        String error = (place == null ? "" : place.text() + ": ") + rejected.reason();
        if (!settings.skipsBadRows()) {
            String shown = "%s The row is %s.".formatted(error, row);
            throw known == null
                    ? new Refused(shown)
                    : new PermanentException(
                            shown + " Nothing was loaded. Fix that, or " + known.skipAdvice());
        } else if (++count > allowed) {
            throw new PermanentException(settings.tooManyErrors(error));
        } else if (unstored == null) {
            unstored =
                    new CarriedRows(
                            rejected.target(),
                            Batch.Destination.REJECTED_ROWS,
                            OwnRows.format(RejectedRow.LAYOUT));
        }
        countsByTable.merge(rejected.target(), 1L, Long::sum);
        if (unstored.add(
                (place == null ? rejected : rejected.from(place.source(), place.line())).values(),
                0,
                false)) {
            keep(List.of());
        }
        if (known != null) {
            known.refused(session, rejected.target(), row.origin(), error);
        }
    }

    /** Stores the rows that were rejected since the last call, and these batches of a writer's. */
    public void keep(List<Batch> ofWriters) throws SQLException {
        List<Batch> batches =
                Lists.concat(ofWriters, unstored == null ? List.of() : unstored.take());
        unstored = null;
        RejectedRows kept = new RejectedRows(session, settings.staging());

        if (!batches.isEmpty()) {
            // The rows may be inherited by a sink that skips none of its own.
            settings.staging().ensureApart(session, OwnTable.REJECTED_ROWS);
        }
        // A restored batch may have the columns of an earlier version.
        for (List<Batch> alike :
                Lists.groupBy(batches, batch -> batch.layout().withOrder()).values()) {
            kept.add(scratch.stage(alike), loadId);
        }
    }

    /** A bad row that fails its load. */
    public static final class Refused extends PermanentException {
        private static final long serialVersionUID = 1L;

        Refused(String message) {
            super(message);
        }
    }
}
