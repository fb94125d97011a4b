package io.mssqlbcp.flink.sink.commit;

import static org.assertj.core.api.Assertions.assertThat;

import io.mssqlbcp.flink.bcp.Layout;
import io.mssqlbcp.flink.bcp.RowFormat;
import io.mssqlbcp.flink.bcp.Twins;
import io.mssqlbcp.flink.connection.TableName;
import io.mssqlbcp.flink.options.Options;
import io.mssqlbcp.flink.schema.Comments;
import io.mssqlbcp.flink.schema.TableDefinition;
import io.mssqlbcp.flink.sink.plan.JobShape;
import io.mssqlbcp.flink.sink.plan.JobSink;
import io.mssqlbcp.flink.sink.plan.RestOfJob;
import io.mssqlbcp.flink.sink.plan.SinkRequest;
import io.mssqlbcp.flink.sink.plan.SinkSettings;
import io.mssqlbcp.flink.sink.plan.TablePlan;
import io.mssqlbcp.flink.sink.state.Batch;
import io.mssqlbcp.flink.sink.state.Batch.Destination;
import io.mssqlbcp.flink.sink.state.Load;
import io.mssqlbcp.flink.sink.state.Message;
import io.mssqlbcp.flink.sink.state.StateFormat;
import io.mssqlbcp.flink.staging.Heap;
import io.mssqlbcp.flink.types.Dialect;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.time.ZoneOffset;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Stream;
import org.apache.flink.api.common.serialization.SerializerConfigImpl;
import org.apache.flink.runtime.checkpoint.OperatorSubtaskState;
import org.apache.flink.streaming.api.connector.sink2.CommittableMessage;
import org.apache.flink.streaming.api.connector.sink2.CommittableMessageTypeInfo;
import org.apache.flink.streaming.api.connector.sink2.CommittableWithLineage;
import org.apache.flink.streaming.util.OneInputStreamOperatorTestHarness;
import org.apache.flink.table.types.logical.IntType;
import org.apache.flink.table.types.logical.RowType;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** The collector in Flink's operator harness. No server is there. */
class LoadCollectorTest {
    private static final TableName TABLE = new TableName("dbo", "t");
    private static final RowType TYPE = RowType.of(new IntType());

    private OneInputStreamOperatorTestHarness<CommittableMessage<Message>, CommittableMessage<Load>>
            harness;
    private Layout layout;

    private void start(boolean finite, OperatorSubtaskState state, Map<String, String> given)
            throws Exception {
        close();
        Map<String, String> all = new HashMap<>(given);
        all.putAll(Map.of("url", "jdbc:sqlserver://127.0.0.1:1", "table-name", "t"));
        Options options = new Options(all);
        TableDefinition table = TableDefinition.of(TYPE, List.of(), Comments.NONE, options);
        layout = new Layout(table.columns(), List.of(0));
        TablePlan plan =
                new TablePlan(
                        SinkSettings.of(options),
                        SinkRequest.Purpose.INSERT,
                        table.describeAs(TABLE),
                        new RowFormat(TYPE, List.of(0), layout, ZoneOffset.UTC, Dialect.SQL_SERVER),
                        null,
                        null,
                        null,
                        null,
                        false);
        JobShape job =
                new JobShape(
                        finite,
                        false,
                        Duration.ofSeconds(1),
                        new RestOfJob(List.of(), false, Set.of(), finite),
                        !finite,
                        false,
                        false,
                        null);
        harness =
                new OneInputStreamOperatorTestHarness<>(
                        new LoadCollector(new JobSink("sink", new UUID(0, 1), plan, job)));
        harness.setup(
                CommittableMessageTypeInfo.of(() -> StateFormat.LOAD)
                        .createSerializer(new SerializerConfigImpl()));
        harness.initializeState(state);
        harness.open();
    }

    @AfterEach
    void close() throws Exception {
        if (harness != null) {
            harness.close();
        }
    }

    private void receive(long checkpoint, Batch batch) throws Exception {
        harness.processElement(new CommittableWithLineage<>(batch, checkpoint, 0), 0);
    }

    private Batch carried(Destination destination, long rows) {
        return new Batch.Carried(TABLE, destination, layout, rows, ByteBuffer.allocate(1));
    }

    private OperatorSubtaskState checkpoint(long id) throws Exception {
        harness.prepareSnapshotPreBarrier(id);
        return harness.snapshot(id, 0);
    }

    /** Each load as its number, and the row counts of each part's batches for the target. */
    private List<String> loads() {
        return harness.extractOutputValues().stream()
                .flatMap(
                        message ->
                                message instanceof CommittableWithLineage<Load> load
                                        ? Stream.of(load.getCommittable())
                                        : Stream.empty())
                .map(
                        load ->
                                load.key().sequence()
                                        + ": "
                                        + load.parts().stream()
                                                .map(
                                                        part ->
                                                                Batch.changes(part).stream()
                                                                        .map(Batch::rowCount)
                                                                        .toList())
                                                .toList())
                .toList();
    }

    @Test
    void loadsAreNumberedWithoutAGapAcrossIdleCheckpointsAndRestores() throws Exception {
        start(false, null, Map.of());
        receive(1, carried(Destination.TARGET, 3));
        receive(1, carried(Destination.TARGET, 4));
        checkpoint(1);
        OperatorSubtaskState idle = checkpoint(2);
        assertThat(loads()).containsExactly("1: [[3, 4]]");

        start(false, idle, Map.of());
        receive(3, carried(Destination.TARGET, 5));
        checkpoint(3);
        assertThat(loads()).containsExactly("2: [[5]]");
    }

    @Test
    void partsAreMadeOfWholeBatchesInOrder() throws Exception {
        start(false, null, Map.of("sink.commit.max-rows", "5"));
        for (long rows : List.of(3, 2, 1, 5)) {
            receive(1, carried(Destination.TARGET, rows));
        }
        checkpoint(1);

        assertThat(loads()).containsExactly("1: [[3, 2], [1], [5]]");
    }

    @Test
    void finiteInputIsOneLoadThatCountsAGrowingStagingTableOnce() throws Exception {
        TableName heap = new TableName("flink_bcp", "heap");
        start(true, null, Map.of());
        receive(
                1,
                new Batch.Staged(
                        TABLE,
                        Destination.TARGET,
                        layout,
                        10,
                        new Heap(heap, Twins.NONE, List.of(new Heap.Range(0, 10)))));
        checkpoint(1);
        receive(
                2,
                new Batch.Staged(
                        TABLE,
                        Destination.TARGET,
                        layout,
                        25,
                        new Heap(heap, Twins.NONE, List.of(new Heap.Range(0, 25)))));
        OperatorSubtaskState state = checkpoint(2);
        assertThat(loads()).isEmpty();

        start(true, state, Map.of());
        receive(3, carried(Destination.TARGET, 1));
        harness.endInput();
        assertThat(loads()).containsExactly("1: [[25, 1]]");
    }

    @Test
    void sqlOfAnEmptyInputIsNotRunAgainAfterARestore() throws Exception {
        Map<String, String> options =
                Map.of("sink.pre-sql", "DELETE FROM t", "sink.accept-replay", "true");
        start(true, null, options);
        harness.endInput();
        assertThat(loads()).containsExactly("1: [[]]");

        start(true, checkpoint(1), options);
        harness.endInput();
        assertThat(loads()).containsExactly("0: []");
    }

    @Test
    void onlyTheRestoredCheckpointsRetractionsBecomeDeletesAndTheyWait() throws Exception {
        start(false, null, Map.of());
        // Checkpoint 1 is aborted before its barrier gets here.
        receive(1, carried(Destination.RETRACTIONS, 7));
        receive(2, carried(Destination.RETRACTIONS, 2));

        start(false, checkpoint(2), Map.of());
        receive(3, carried(Destination.TARGET, 1));
        checkpoint(3);
        assertThat(loads()).isEmpty();
        harness.endInput();
        assertThat(loads()).containsExactly("1: [[1, 2]]");
    }
}
