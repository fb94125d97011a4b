package io.mssqlbcp.flink.sink.commit;

import io.mssqlbcp.flink.bcp.OwnRows;
import io.mssqlbcp.flink.connection.BatchedUpdate;
import io.mssqlbcp.flink.connection.PermanentException;
import io.mssqlbcp.flink.connection.Retries;
import io.mssqlbcp.flink.connection.Session;
import io.mssqlbcp.flink.connection.Sessions;
import io.mssqlbcp.flink.connection.TableName;
import io.mssqlbcp.flink.options.Options;
import io.mssqlbcp.flink.schema.TableDescription;
import io.mssqlbcp.flink.sink.plan.JobShape;
import io.mssqlbcp.flink.sink.plan.JobSink;
import io.mssqlbcp.flink.sink.plan.SinkPlanner;
import io.mssqlbcp.flink.sink.plan.SinkRequest;
import io.mssqlbcp.flink.sink.plan.SinkRequest.Purpose;
import io.mssqlbcp.flink.sink.plan.SinkSettings;
import io.mssqlbcp.flink.sink.plan.TablePlan;
import io.mssqlbcp.flink.sink.publish.Inheritance;
import io.mssqlbcp.flink.sink.publish.LoadTransaction;
import io.mssqlbcp.flink.sink.publish.SinkShare;
import io.mssqlbcp.flink.sink.schedule.ForeignKeyWait;
import io.mssqlbcp.flink.sink.state.Batch;
import io.mssqlbcp.flink.sink.state.CarriedRows;
import io.mssqlbcp.flink.sink.state.Load;
import io.mssqlbcp.flink.staging.Ledger;
import io.mssqlbcp.flink.staging.WaitingRows;
import java.sql.SQLException;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.function.BiFunction;
import java.util.stream.Stream;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.util.function.SupplierWithException;

/**
 * A load that a procedure publishes itself, with no job. It takes the way of a sink's load, in a
 * transaction that may do other work too.
 */
public final class LocalLoad {
    /** Rows, with the plan that they were encoded by. */
    public record Rows(TablePlan plan, List<Batch> batches) {
        /**
         * For trials. Each change has its values joined by {@code |}. An empty one is NULL, and a
         * leading {@code -} deletes.
         */
        public static Rows parse(TablePlan plan, String... changes) {
            CarriedRows rows =
                    new CarriedRows(plan.table(), Batch.Destination.TARGET, plan.format());
            for (int i = 0; i < changes.length; i++) {
                Stream<String> values =
                        Stream.of(changes[i].replaceFirst("^-", "").split("\\|", -1));
                rows.add(
                        OwnRows.row(values.map(value -> value.isEmpty() ? null : value).toList()),
                        i,
                        changes[i].startsWith("-"));
            }
            return new Rows(plan, rows.take());
        }
    }

    private final Session session;
    private final Options options;
    private final String name;
    private final LoadTransaction transaction;
    private final Ledger ledger;
    private final UUID id = UUID.randomUUID();
    private final List<BatchedUpdate> confirmations = new ArrayList<>();

    /** {@code name} stands in the ledger for the job's. */
    public LocalLoad(Session session, Ledger ledger, Options options, String name) {
        this.session = session;
        this.options = options;
        this.name = name;
        this.transaction = new LoadTransaction(session);
        this.ledger = ledger;
    }

    public UUID id() {
        return id;
    }

    /** Why the rows were copied, if the server has refused to swap them in. */
    public Optional<SQLException> swapRefusal() {
        return transaction.swapRefusal();
    }

    /** Plans rows of this type. */
    public static TablePlan plan(
            Options catalog,
            TableName table,
            Map<String, String> given,
            RowType rowType,
            List<String> key,
            Sessions sessions) {

        return SinkPlanner.plan(
                SinkRequest.of(
                        SinkSettings.of(catalog, table, given),
                        rowType,
                        rowType,
                        key,
                        ZoneOffset.UTC),
                true,
                null,
                sessions);
    }

    /**
     * Runs {@code work} in a transaction, and commits. It starts over if the server asks for
     * another way, or after a transient error; but never once the {@code COMMIT} has been sent.
     */
    public <T> T run(SupplierWithException<T, SQLException> work)
            throws SQLException, InterruptedException {
        ledger.ensureExists();
        T result = transaction.run(Retries.of(options), () -> attempt(work));
        session.commit();
        return result;
    }

    private <T> T attempt(SupplierWithException<T, SQLException> work) throws SQLException {
        confirmations.clear();
        T result = session.patiently(work);
        transaction.confirm(confirmations);
        return result;
    }

    /**
     * Once within {@link #run}: a table's {@code waiting} rows, and then the given ones. Returns
     * what has become of those.
     */
    public SinkShare.Counts publish(
            TableDescription table, List<WaitingRows.Entry> waiting, List<Rows> all)
            throws SQLException {
        long start = System.nanoTime();
        Ledger.Key key = new Ledger.Key(id, 1);
        if (!Ledger.claim(session, List.of(ledger.claimFirst(key, id, table.name(), 1)))) {
            throw new PermanentException("The ledger already has this load.");
        }
        BiFunction<Purpose, List<Batch>, Load> loadOf =
                (purpose, batches) ->
                        new Load(
                                new Load.Sender(name, id),
                                key,
                                id,
                                0,
                                true,
                                false,
                                table.name(),
                                purpose,
                                List.of(List.copyOf(batches)));
        List<SinkShare> shares =
                new ArrayList<>(
                        new Inheritance(options, loadOf.apply(Purpose.INSERT, List.of()), true)
                                .shares(session, table, waiting));
        int inherited = shares.size();
        for (Rows rows : all) {
            JobSink sink = new JobSink(name, UUID.randomUUID(), rows.plan(), JobShape.NONE);
            Load load = loadOf.apply(rows.plan().purpose(), rows.batches());
            shares.add(
                    new SinkShare(
                            sink,
                            load,
                            0,
                            load.parts().get(0),
                            List.of(),
                            Set.of(),
                            ForeignKeyWait.of(sink, load, false),
                            name));
        }
        List<SinkShare.Counts> counts = transaction.apply(shares);
        SinkShare.Counts total = sum(counts);
        Ledger.Report report = total.report(name, LoadPublisher.millisSince(start));
        confirmations.add(ledger.confirm(key, id, true, total.checkedRejects(), report));
        return sum(counts.subList(0, inherited));
    }

    private static SinkShare.Counts sum(List<SinkShare.Counts> counts) {
        return counts.stream().reduce(SinkShare.Counts.NONE, SinkShare.Counts::plus);
    }
}
