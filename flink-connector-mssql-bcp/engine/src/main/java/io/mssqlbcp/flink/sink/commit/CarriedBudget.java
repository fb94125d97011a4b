package io.mssqlbcp.flink.sink.commit;

import io.mssqlbcp.flink.MssqlOptions;
import io.mssqlbcp.flink.bcp.Layout;
import io.mssqlbcp.flink.connection.Session;
import io.mssqlbcp.flink.connection.TableName;
import io.mssqlbcp.flink.schema.BulkInsert;
import io.mssqlbcp.flink.sink.plan.JobSink;
import io.mssqlbcp.flink.sink.plan.LoadException;
import io.mssqlbcp.flink.sink.state.Batch;
import io.mssqlbcp.flink.sink.state.Load;
import io.mssqlbcp.flink.sink.state.Message;
import io.mssqlbcp.flink.staging.Heap;
import java.io.IOException;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.TreeMap;
import org.apache.flink.api.common.JobInfo;
import org.apache.flink.streaming.api.connector.sink2.CommittableMessage;
import org.apache.flink.streaming.api.connector.sink2.CommittableSummary;
import org.apache.flink.streaming.api.connector.sink2.CommittableWithLineage;
import org.apache.flink.streaming.api.operators.Output;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;

/** Moves rows out of a collector's state, so that checkpoints that keep failing cannot grow it. */
final class CarriedBudget implements AutoCloseable {
    private final Session session;
    private final JobInfo info;
    private final long maxBytes;

    /** The carried bytes of what each checkpoint that has not completed is to publish. */
    private final TreeMap<Long, Long> unconfirmed = new TreeMap<>();

    final UnpublishedLoads unpublished = new UnpublishedLoads();

    CarriedBudget(List<JobSink> sinks, JobInfo info) {
        this.session = Session.autoCommit(sinks.get(0).settings().connector());
        this.info = info;
        this.maxBytes =
                sinks.stream()
                        .mapToLong(
                                sink ->
                                        sink.settings()
                                                .get(MssqlOptions.CARRIED_MAX_SIZE)
                                                .getBytes())
                        .max()
                        .orElseThrow();
    }

    boolean isExceededBy(long heldBytes) {
        return heldBytes > 0
                && heldBytes + unconfirmed.values().stream().mapToLong(Long::longValue).sum()
                        > maxBytes;
    }

    /** Sends loads to the committer, and counts their rows until the checkpoint completes. */
    void emit(
            List<Load> loads,
            long checkpointId,
            Output<StreamRecord<CommittableMessage<Load>>> output) {
        output.collect(
                new StreamRecord<>(
                        new CommittableSummary<>(0, 1, checkpointId, loads.size(), 0, 0)));
        loads.forEach(
                load ->
                        output.collect(
                                new StreamRecord<>(
                                        new CommittableWithLineage<>(load, checkpointId, 0))));
        unpublished.add(loads);
        if (loads.stream().anyMatch(load -> !load.isEmpty())) {
            unconfirmed.put(checkpointId, loads.stream().mapToLong(Load::carriedBytes).sum());
        }
    }

    void completed(long checkpointId) {
        unconfirmed.headMap(checkpointId, true).clear();
        unpublished.removeUpTo(checkpointId);
    }

    int unconfirmedCheckpoints() {
        return unconfirmed.size();
    }

    /** The same rows, in staging tables. */
    List<Message> stage(JobSink sink, List<Message> messages, long afterCheckpoint)
            throws IOException, InterruptedException {
        List<Batch> batches = Message.only(Batch.class, messages);
        // Parts are made of whole batches, in order.
        Collection<List<Batch>> groups =
                sink.settings().splitsLoads()
                        ? batches.stream().map(List::of).toList()
                        : Batch.byShape(batches);
        List<Message> staged = new ArrayList<>(messages);
        staged.removeIf(Batch.class::isInstance);
        for (List<Batch> alike : groups) {
            if (alike.get(0).destination() == Batch.Destination.RETRACTIONS
                    || Batch.rowsIn(alike) == 0) {
                // Retractions are few, and a later load may make them needless.
                staged.addAll(alike);
                continue;
            }
            staged.addAll(Message.only(Batch.Staged.class, alike));
            try {
                for (List<Batch.Carried> carried : Batch.Carried.byLayout(alike)) {
                    staged.add(
                            sink.settings()
                                    .retries()
                                    .run(session, () -> stageOnce(sink, carried, afterCheckpoint)));
                }
            } catch (SQLException e) {
                throw sink.failed(
                        info,
                        sink.plan().table(),
                        LoadException.of(e, sink.plan().table(), sink.job(), ""));
            }
        }
        return staged;
    }

    /** A table for each try, since a failed one may hold the rows. A sweep drops that. */
    private Batch stageOnce(JobSink sink, List<Batch.Carried> alike, long afterCheckpoint)
            throws SQLException {
        Batch first = alike.get(0);
        Layout layout = first.layout();
        TableName heap = sink.job().newHeap(sink.plan(), sink.run(info), afterCheckpoint);
        session.ensureConnected();
        sink.settings().staging().createHeap(session, heap, layout.stagedColumns());
        Batch.Carried.send(alike, BulkInsert.intoHeap(heap, layout), session);
        return new Batch.Staged(
                first.table(), first.destination(), layout, Batch.rowsIn(alike), new Heap(heap));
    }

    @Override
    public void close() {
        session.close();
    }
}
