package io.mssqlbcp.flink.sink.publish;

import io.mssqlbcp.flink.connection.BatchedUpdate;
import io.mssqlbcp.flink.connection.PermanentException;
import io.mssqlbcp.flink.connection.Retries;
import io.mssqlbcp.flink.connection.ServerErrors;
import io.mssqlbcp.flink.connection.Session;
import io.mssqlbcp.flink.connection.TableName;
import io.mssqlbcp.flink.schema.TableDescription;
import io.mssqlbcp.flink.sink.plan.JobSink;
import io.mssqlbcp.flink.sink.work.Shortcut;
import io.mssqlbcp.flink.sink.work.Shortcuts;
import java.sql.SQLException;
import java.util.Collections;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * All that a committer's transactions do between claiming and confirming their ledger rows. Each
 * takes the fastest way first, and starts over if the server refuses one of its {@link Shortcuts}.
 */
public final class LoadTransaction {
    private static final Logger LOG = LoggerFactory.getLogger(LoadTransaction.class);

    /** Stands for all tables with foreign keys, which are published as one family. */
    private static final TableName RELATED = TableName.temp("#related");

    final Session session;

    /** Those that concern the whole transaction. */
    final Shortcuts shortcuts = new Shortcuts();

    private final Map<TableName, Shortcuts> byFamily = new HashMap<>();

    /**
     * The sinks that have committed a load, and with it the DDL that was planned for their tables.
     */
    private final Set<JobSink> committed = Collections.newSetFromMap(new IdentityHashMap<>());

    private @Nullable SQLException swapRefusal;

    public LoadTransaction(Session session) {
        this.session = session;
    }

    /**
     * Repeats a try at one transaction after transient errors, and each time that it gives up a
     * shortcut.
     */
    public <T> T run(Retries retries, Retries.Work<T> attempt)
            throws SQLException, InterruptedException {
        shortcuts.startAfresh();
        byFamily.values().forEach(Shortcuts::startAfresh);
        swapRefusal = null;
        while (true) {
            try {
                return retries.run(session, attempt);
            } catch (Shortcuts.StartOver e) {
                LOG.info(
                        "Starting over without the shortcut {}, after: {}",
                        e.shortcut,
                        ServerErrors.text(e));
                swapRefusal = e.shortcut == Shortcut.SWAP ? e : swapRefusal;
            }
        }
    }

    /** Within {@link #run}. Returns the counts of each share. */
    public List<SinkShare.Counts> apply(List<SinkShare> shares) throws SQLException {
        return new Attempt(this).apply(shares);
    }

    /** Marks the claimed parts as published. It is the last thing before the {@code COMMIT}. */
    public void confirm(List<BatchedUpdate> confirmations) throws SQLException {
        if (!BatchedUpdate.runTogether(session, confirmations)) {
            throw new PermanentException(
                    "A trigger, 'sink.pre-sql' or 'sink.post-sql' rolled the load's transaction"
                            + " back without raising an error.");
        }
        session.runDeferred();
    }

    public void committed(List<SinkShare> shares) {
        shares.forEach(share -> committed.add(share.sink()));
    }

    boolean hasCommitted(JobSink sink) {
        return committed.contains(sink);
    }

    /** Why the last transaction copied its rows, if it had tried to swap them in. */
    public Optional<SQLException> swapRefusal() {
        return Optional.ofNullable(swapRefusal);
    }

    static TableName familyOf(TableDescription table) {
        return table.isRelated() ? RELATED : table.name();
    }

    Shortcuts shortcutsOf(TableDescription table) {
        return byFamily.computeIfAbsent(familyOf(table), any -> new Shortcuts());
    }
}
