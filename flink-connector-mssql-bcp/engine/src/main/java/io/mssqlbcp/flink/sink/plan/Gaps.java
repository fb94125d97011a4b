package io.mssqlbcp.flink.sink.plan;

import io.mssqlbcp.flink.connection.Sql;

/** Why a replica may lack some of its source's content, as {@code replicas} stores it. */
public final class Gaps {
    public static final String NONE = "";
    public static final String SNAPSHOT_RUNS = "Its snapshot has not ended.";
    public static final String STARTS_WITH_CHANGE =
            "Its first record was an update or a delete, so the source had rows before.";
    public static final String ADDED_BY_RESTORE = "The job has selected it only since a restore.";
    public static final String REPLACED =
            "Another table has taken the place of the one that was loaded.";

    public static final String HELD_ROWS =
            "Its rejected rows can no longer be retried, as the source has given a new column the"
                    + " name of an old one.";

    public static final String FORMER_KEY =
            "A change by its former key has come after the key changed.";

    private Gaps() {}

    public static String lost(String column) {
        return "Column "
                + Sql.quote(column)
                + " was dropped from the target, but not from the source.";
    }

    public static String unfilled(String column) {
        return "The source has given its older rows values in column "
                + Sql.quote(column)
                + " that it has not sent.";
    }
}
