package io.mssqlbcp.flink.sink.publish;

import static java.util.Objects.requireNonNull;

import io.mssqlbcp.flink.MssqlOptions;
import io.mssqlbcp.flink.bcp.Layout;
import io.mssqlbcp.flink.connection.PermanentException;
import io.mssqlbcp.flink.connection.Session;
import io.mssqlbcp.flink.options.Options;
import io.mssqlbcp.flink.schema.Permissions;
import io.mssqlbcp.flink.schema.TableDescription;
import io.mssqlbcp.flink.sink.plan.JobShape;
import io.mssqlbcp.flink.sink.plan.JobSink;
import io.mssqlbcp.flink.sink.plan.SinkPlanner;
import io.mssqlbcp.flink.sink.plan.SinkRequest.Purpose;
import io.mssqlbcp.flink.sink.plan.SinkSettings;
import io.mssqlbcp.flink.sink.plan.TablePlan;
import io.mssqlbcp.flink.sink.schedule.ForeignKeyWait;
import io.mssqlbcp.flink.sink.state.Load;
import io.mssqlbcp.flink.sink.state.WaitingBatch;
import io.mssqlbcp.flink.sink.work.Target;
import io.mssqlbcp.flink.staging.RetryOptions;
import io.mssqlbcp.flink.staging.WaitingRows;
import java.sql.SQLException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.flink.table.api.ValidationException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Waiting rows belong to their table, so whoever loads it tries them too, by the rule of the sink
 * that they came through. That sink may have been removed, or started anew, or be running still.
 *
 * @param options those of the sink or the catalog that inherits them
 * @param host the load in whose name they are published
 * @param expires whether a row that has waited its time is bad. A job leaves that to their owner,
 *     which may only be paused.
 */
public record Inheritance(Options options, Load host, boolean expires) {
    private static final Logger LOG = LoggerFactory.getLogger(Inheritance.class);

    /**
     * A share for each of a table's entries that fit it and that the login may load, oldest first.
     */
    public List<SinkShare> shares(
            Session session, TableDescription table, List<WaitingRows.Entry> entries)
            throws SQLException {
        List<Map.Entry<Instant, SinkShare>> shares = new ArrayList<>();
        for (WaitingRows.Entry entry : entries) {
            WaitingBatch waiting = WaitingBatch.of(entry);
            WaitingBatch.Terms terms = requireNonNull(waiting.terms());
            try {
                TablePlan plan = plan(table, waiting.rows().layout(), terms);
                SinkPlanner.checkTablePermissions(session, plan);
                new Permissions(session)
                        .requireCreateIn(entry.heap().schema(), "a table of waiting rows");
                JobSink sink = new JobSink("", waiting.owner(), plan, JobShape.NONE);
                Load load =
                        new Load(
                                new Load.Sender("", waiting.owner()),
                                host.key(),
                                host.id(),
                                host.checkpointId(),
                                false,
                                true,
                                table.name(),
                                Purpose.INSERT,
                                List.of(List.of()));
                shares.add(
                        Map.entry(
                                terms.since(),
                                new SinkShare(
                                        sink,
                                        load,
                                        0,
                                        List.of(),
                                        List.of(entry),
                                        Set.of(),
                                        ForeignKeyWait.ofInherited(
                                                expires ? terms.longestWait() : null),
                                        "")));
            } catch (PermanentException | ValidationException e) {
                LOG.warn(
                        "The rows that wait in {} cannot be loaded into {}, and stay there: {}",
                        entry.heap(),
                        table.name(),
                        e.getMessage());
            }
        }
        return shares.stream().sorted(Map.Entry.comparingByKey()).map(Map.Entry::getValue).toList();
    }

    private TablePlan plan(TableDescription table, Layout encoded, WaitingBatch.Terms terms)
            throws SQLException {
        Layout layout = Target.current(encoded, table);
        Map<String, String> given =
                RetryOptions.toLoad(RetryOptions.read(terms.options()), layout.keyColumns());
        given.put(MssqlOptions.FOREIGN_KEY_WAIT.key(), terms.longestWait().toMillis() + " ms");
        return TablePlan.ofEncoded(SinkSettings.of(options, table.name(), given), table, layout);
    }
}
