package io.mssqlbcp.flink.sink.writer;

import io.mssqlbcp.flink.bcp.BulkSender;
import io.mssqlbcp.flink.connection.Session;
import io.mssqlbcp.flink.connection.TableName;
import io.mssqlbcp.flink.schema.BulkInsert;
import io.mssqlbcp.flink.schema.Describer;
import io.mssqlbcp.flink.schema.TableDescription;
import io.mssqlbcp.flink.sink.plan.JobShape;
import io.mssqlbcp.flink.sink.plan.TablePlan;
import io.mssqlbcp.flink.sink.work.Target;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/** The target of an at-least-once sink, which gets the writers' rows with no staging in between. */
final class DirectTarget implements BulkChannel.Receiver {
    private final TablePlan plan;
    private final JobShape job;

    /**
     * The writer waits while the table is described, so that is done only once between two
     * checkpoints.
     */
    private volatile @Nullable TableDescription described;

    DirectTarget(TablePlan plan, JobShape job) {
        this.plan = plan;
        this.job = job;
    }

    void describeAgain() {
        described = null;
    }

    @Override
    public TableName target() {
        return plan.table();
    }

    @Override
    public void load(Session session, BulkSender<?>.Rows rows) throws SQLException {
        TableDescription now = described;
        if (now == null) {
            now = new Describer(session).require(plan.table());
            Target.current(plan.format().layout(), now);
            described = now;
        }
        // On a bare heap, bulk table locks do not block each other. On any other table they slow
        // the load.
        boolean tableLock =
                plan.settings()
                        .locksTable(
                                job.bounded()
                                        && !job.checkpointed()
                                        && plan.target().storage()
                                                == TableDescription.Storage.BARE_HEAP);
        BulkInsert insert =
                plan.settings()
                        .bulkInsert(plan.table(), plan.format().layout().values(), tableLock);
        if (now.isPlain()) {
            insert.run(session, rows, rows::count);
        } else {
            insert.run(session, rows);
        }
    }
}
