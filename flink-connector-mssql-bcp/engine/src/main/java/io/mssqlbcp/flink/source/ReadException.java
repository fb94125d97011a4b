package io.mssqlbcp.flink.source;

import io.mssqlbcp.flink.connection.ServerErrors;
import io.mssqlbcp.flink.source.query.Query;
import io.mssqlbcp.flink.source.query.Select;
import io.mssqlbcp.flink.staging.StandInName;
import java.io.IOException;
import java.sql.SQLDataException;
import java.sql.SQLException;
import org.apache.flink.runtime.throwable.ThrowableAnnotation;
import org.apache.flink.runtime.throwable.ThrowableType;

/** Why rows could not be read. It has no cause, so that clients show its own message. */
class ReadException extends IOException {
    private static final long serialVersionUID = 1L;

    private ReadException(Query query, String reason) {
        super(
                "Cannot read "
                        + query
                        + ": "
                        + reason
                        + (query instanceof Select select ? StandInName.note(select.table()) : ""));
    }

    /** Ends the job without a restart. */
    @ThrowableAnnotation(ThrowableType.NonRecoverableError)
    static final class Final extends ReadException {
        private static final long serialVersionUID = 1L;

        Final(Query query, String reason) {
            super(query, reason);
        }
    }

    /**
     * Only a value that does not fit ends a lookup's job. A stream must outlast a swapped table or
     * a changed password, as a job that ends may discard its checkpoint.
     */
    static ReadException ofLookup(Reading reading, Exception e) {
        return of(reading.query(), e, reading.failsFast() && e instanceof SQLDataException);
    }

    /** {@code last} is whether the job should end with it. */
    static ReadException of(Query query, Exception e, boolean last) {
        String reason =
                e instanceof SQLException server
                        ? ServerErrors.text(server)
                        : String.valueOf(e.getMessage());
        ReadException failure = last ? new Final(query, reason) : new ReadException(query, reason);
        failure.addSuppressed(e);
        return failure;
    }
}
