package io.mssqlbcp.flink.sink.plan;

import io.mssqlbcp.flink.connection.ServerErrors;
import io.mssqlbcp.flink.connection.TableName;
import io.mssqlbcp.flink.connection.TransientException;
import io.mssqlbcp.flink.staging.Ledger;
import io.mssqlbcp.flink.staging.StandInName;
import java.io.IOException;
import java.sql.SQLException;
import org.apache.flink.runtime.throwable.ThrowableAnnotation;
import org.apache.flink.runtime.throwable.ThrowableType;

/** Why rows could not be loaded. It has no cause, so that clients show its own message. */
public class LoadException extends IOException {
    private static final long serialVersionUID = 1L;

    LoadException(String message) {
        super(message);
    }

    /** Ends the job without a restart. */
    @ThrowableAnnotation(ThrowableType.NonRecoverableError)
    public static final class Final extends LoadException {
        private static final long serialVersionUID = 1L;

        Final(String message) {
            super(message);
        }
    }

    /** What the server's error means for a job of this shape. */
    public static LoadException of(SQLException e, TableName table, JobShape job, String remedy) {
        String message =
                "Cannot load "
                        + table
                        + ": "
                        + ServerErrors.text(e)
                        + remedy
                        + StandInName.note(table);
        LoadException failure =
                e instanceof Ledger.Diverged
                        ? new Final(message)
                        : e instanceof TransientException
                                ? new LoadException(message)
                                : job.lasting(message);
        failure.addSuppressed(e);
        return failure;
    }
}
