package io.mssqlbcp.flink.bcp;

/** Which changes of an upsert replace a buffer's earlier change to their key. */
public enum Folding {
    NONE,
    ALL_BUT_DELETES,
    ALL
}
