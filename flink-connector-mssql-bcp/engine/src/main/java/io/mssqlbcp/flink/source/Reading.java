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
 * @param failsFast whether an error that no restart can cure should end the job at once
 */
public record Reading(
        ConnectionFactory connector,
        Query query,
        RowType rowType,
        ZoneId zone,
        TimeGuard guard,
        boolean failsFast)
        implements Serializable {}
