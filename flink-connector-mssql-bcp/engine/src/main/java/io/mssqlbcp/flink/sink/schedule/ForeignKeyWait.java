package io.mssqlbcp.flink.sink.schedule;

import io.mssqlbcp.flink.MssqlOptions;
import io.mssqlbcp.flink.bcp.Layout;
import io.mssqlbcp.flink.connection.Sql;
import io.mssqlbcp.flink.connection.TableName;
import io.mssqlbcp.flink.sink.plan.JobSink;
import io.mssqlbcp.flink.sink.plan.SinkRequest;
import io.mssqlbcp.flink.sink.plan.SyncPlan;
import io.mssqlbcp.flink.sink.state.Load;
import io.mssqlbcp.flink.sink.work.WorkSql;
import io.mssqlbcp.flink.sink.work.WorkTable;
import java.time.Duration;
import java.time.Instant;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Which of a sink's early rows may wait for a later load. While a row waits, its order number is
 * the time at which it began to, made so low that any later change of its key beats it. So no
 * restart gives it more time.
 *
 * @param allowed false once the input has ended
 * @param cutoff a row that began to wait before this has waited long enough
 * @param changesItself tells the tables whose rows the job deletes or moves itself, so that a
 *     cascade into them must wait for that; null if there are none
 */
public record ForeignKeyWait(
        boolean allowed,
        Instant now,
        Instant cutoff,
        @Nullable Predicate<TableName> changesItself) {
    private static final long EPOCH_ORDER = Long.MIN_VALUE / 2;
    private static final long ORDERS_PER_MILLISECOND = 100_000;

    public static ForeignKeyWait of(JobSink sink, Load load, boolean mayWait) {
        Duration wait = sink.settings().get(MssqlOptions.FOREIGN_KEY_WAIT);
        Instant now = Instant.now();
        // An overwrite, and the T-SQL around an input that ends, happen once and take all of its
        // rows.
        boolean allAtOnce =
                load.purpose() == SinkRequest.Purpose.OVERWRITE
                        || (!sink.job().publishesAtCheckpoints() && sink.settings().hasUserSql());
        Set<TableName> children = sink.job().restOfJob().changingChildren();
        Predicate<TableName> own = sink.plan() instanceof SyncPlan many ? many::mayLoad : null;
        return new ForeignKeyWait(
                mayWait && !wait.isZero() && !allAtOnce,
                now,
                now.minus(wait),
                own == null && children.isEmpty()
                        ? null
                        : child -> children.contains(child) || (own != null && own.test(child)));
    }

    /**
     * For rows that another sink has left waiting. That may still be about to move any child.
     *
     * @param wait null to let them wait for ever
     */
    public static ForeignKeyWait ofInherited(@Nullable Duration wait) {
        Instant now = Instant.now();
        return new ForeignKeyWait(
                true, now, wait == null ? Instant.EPOCH : now.minus(wait), child -> true);
    }

    /** The same with twice the time. */
    ForeignKeyWait doubled() {
        return new ForeignKeyWait(
                allowed, now, cutoff.minus(Duration.between(cutoff, now)), changesItself);
    }

    /**
     * Whether only the rows' owner may give up on them, so that they wait for whatever may still
     * change.
     */
    boolean isEndless() {
        return cutoff.equals(Instant.EPOCH);
    }

    /** Whether a cascade into some table must wait. */
    public boolean holdsCascades() {
        return allowed && changesItself != null;
    }

    boolean holdsCascadeInto(TableName child) {
        return allowed && changesItself != null && changesItself.test(child);
    }

    /** The condition that row {@code w} has time left. */
    String hasTime() {
        return "w." + WorkTable.ORIGIN + " > " + cutoffOrder();
    }

    long cutoffOrder() {
        return orderAt(cutoff);
    }

    /**
     * The order number that a row waits with, from the one that it has. A key's rows keep their
     * order.
     *
     * @param followers how many work tables with later changes of the same table follow the row's
     *     own
     */
    public String order(Layout layout, int followers) {
        String place =
                layout.isUpsert()
                        ? WorkSql.of(
                                " + ROW_NUMBER() OVER (PARTITION BY {key} ORDER BY {order})",
                                Sql.names("", layout.keyColumns()))
                        : "";
        return WorkSql.of(
                "CASE WHEN {order} < {noOrigin} THEN {order} ELSE {now}{place} END",
                orderAt(now.minusMillis(followers)),
                place);
    }

    /** No row that has begun to wait by that time has a higher order number. */
    static long lastOrder(Instant time) {
        return orderAt(time.plusMillis(1)) - 1;
    }

    private static long orderAt(Instant time) {
        return EPOCH_ORDER + time.toEpochMilli() * ORDERS_PER_MILLISECOND;
    }

    /** When the row with that order number began to wait. */
    public static Instant timeOf(long order) {
        return Instant.ofEpochMilli((order - EPOCH_ORDER) / ORDERS_PER_MILLISECOND);
    }
}
