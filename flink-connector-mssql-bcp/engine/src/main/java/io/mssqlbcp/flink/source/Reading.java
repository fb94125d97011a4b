package io.mssqlbcp.flink.source;

import io.mssqlbcp.flink.connection.ConnectionFactory;
import io.mssqlbcp.flink.source.query.Query;
import io.mssqlbcp.flink.types.TimeGuard;
import java.io.Serializable;
import java.time.ZoneId;
import org.apache.flink.table.types.logical.RowType;

/**
 * What to read, from where, and as which rows.
 *
 * @param zone where a time without an offset is taken to be, when it is read as an instant
 */
public record Reading(
        ConnectionFactory connector, Query query, RowType rowType, ZoneId zone, TimeGuard guard)
        implements Serializable {
    /** As types that the caller chose. */
    public Reading(ConnectionFactory connector, Query query, RowType rowType, ZoneId zone) {
        this(connector, query, rowType, zone, TimeGuard.OFF);
    }
}
