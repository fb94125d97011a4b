package io.mssqlbcp.flink.connection;

import java.io.IOException;
import org.apache.flink.runtime.throwable.ThrowableAnnotation;
import org.apache.flink.runtime.throwable.ThrowableType;

/** Why a job cannot read or load rows. It has no cause, so that clients show its own message. */
public class JobFailure extends IOException {
    private static final long serialVersionUID = 1L;

    private JobFailure(String message) {
        super(message);
    }

    /** Ends the job without a restart. */
    @ThrowableAnnotation(ThrowableType.NonRecoverableError)
    public static final class Final extends JobFailure {
        private static final long serialVersionUID = 1L;

        private Final(String message) {
            super(message);
        }
    }

    public static JobFailure of(String message, boolean endsJob) {
        return endsJob ? new Final(message) : new JobFailure(message);
    }

    /** Keeps the error behind it for the log. */
    public JobFailure after(Exception error) {
        addSuppressed(error);
        return this;
    }
}
