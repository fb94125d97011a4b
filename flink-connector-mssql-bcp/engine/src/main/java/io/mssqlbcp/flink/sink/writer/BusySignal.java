package io.mssqlbcp.flink.sink.writer;

import io.mssqlbcp.flink.connection.Session;
import io.mssqlbcp.flink.sink.plan.JobShape;
import io.mssqlbcp.flink.sink.plan.RunId;
import io.mssqlbcp.flink.types.Dialect;
import java.sql.SQLException;
import org.apache.flink.api.common.JobInfo;

/**
 * An application lock that a committer holds while it publishes, retries included, for its writers
 * to see. It is shared, so no one ever waits for it.
 */
public record BusySignal(RunId run) {

    /** The one of a sink's transaction group. */
    public static BusySignal of(JobShape job, JobInfo info) {
        return new BusySignal(job.restOfJob().runs(info).get(0));
    }

    /** Each of these two goes with the session's next update. */
    public void switchOn(Session session) throws SQLException {
        session.beforeNextUpdate(lock(session).take());
    }

    public void switchOff(Session session) throws SQLException {
        session.beforeNextUpdate(lock(session).release());
    }

    boolean isOn(Session session) throws SQLException {
        return session.number(lock(session).test()) > 0;
    }

    private Dialect.SharedLock lock(Session session) throws SQLException {
        return session.dialect()
                .sharedLock("flink_bcp_" + run.tag(), run.id().hashCode() & Integer.MAX_VALUE);
    }
}
