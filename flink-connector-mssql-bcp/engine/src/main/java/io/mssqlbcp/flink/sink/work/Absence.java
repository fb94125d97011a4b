package io.mssqlbcp.flink.sink.work;

import io.mssqlbcp.flink.types.SqlColumn;

/**
 * A column of a replica that its source has lacked at some time, and the places in a load at which
 * that changes.
 *
 * @param appearedAt the order number from which on the source has it; rows below that get {@code
 *     fill}
 * @param droppedAt the order number from which on a row without it has NULL
 * @param fill T-SQL for the value of the rows that are older than the column
 * @param adopted whether it appears in this load, and has been the target's own so far. The values
 *     that it has then stay.
 */
public record Absence(
        SqlColumn column, long appearedAt, long droppedAt, String fill, boolean adopted) {
    public static final long BEFORE_THE_LOAD = Long.MIN_VALUE;
    public static final long NEVER = Long.MAX_VALUE;
    public static final String NULL = "NULL";
}
