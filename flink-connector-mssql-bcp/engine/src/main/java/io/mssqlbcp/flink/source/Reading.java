package io.mssqlbcp.flink.source;

import io.mssqlbcp.flink.connection.ConnectionFactory;
import io.mssqlbcp.flink.connection.JobFailure;
import io.mssqlbcp.flink.connection.ServerErrors;
import io.mssqlbcp.flink.source.query.Query;
import io.mssqlbcp.flink.source.query.Select;
import io.mssqlbcp.flink.staging.StandInName;
import io.mssqlbcp.flink.types.TimeGuard;
import java.io.Serializable;
import java.sql.SQLDataException;
import java.sql.SQLException;
import java.time.ZoneId;
import org.apache.flink.table.types.logical.RowType;

/**
 * What to read, from where, and as which rows.
 *
 * @param zone where a time without an offset is taken to be, when it is read as an instant
 * @param failsFast whether an error that no restart can cure should end the job at once
 */
public record Reading(
        ConnectionFactory connector,
        Query query,
        RowType rowType,
        ZoneId zone,
        TimeGuard guard,
        boolean failsFast)
        implements Serializable {
    JobFailure failure(String reason, boolean endsJob) {
        String note = query instanceof Select select ? StandInName.note(select.table()) : "";
        return JobFailure.of("Cannot read " + query + ": " + reason + note, endsJob);
    }

    JobFailure failure(Exception e, boolean mayEndJob) {
        String reason =
                e instanceof SQLException server
                        ? ServerErrors.text(server)
                        : String.valueOf(e.getMessage());
        return failure(reason, failsFast && mayEndJob).after(e);
    }

    /**
     * Only a value that does not fit ends a lookup's job. A stream must outlast a swapped table or
     * a changed password, as a job that ends may discard its checkpoint.
     */
    JobFailure lookupFailure(Exception e) {
        return failure(e, e instanceof SQLDataException);
    }
}
