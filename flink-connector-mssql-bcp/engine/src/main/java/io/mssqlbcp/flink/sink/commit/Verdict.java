package io.mssqlbcp.flink.sink.commit;

import io.mssqlbcp.flink.staging.Ledger;
import org.jspecify.annotations.Nullable;

/** What the ledger says of a part that could not be claimed. */
enum Verdict {
    /** Another committer had claimed it, and has rolled back. */
    CLAIM_AGAIN,
    /** The ledger has this very load: go on after the parts that it counts. */
    GO_ON,
    /** An earlier try of a job without checkpoints made a load of the same input. */
    FINISH_RECORDED,
    ROWS_LOST,
    ROWS_REPEATED,
    CANNOT_TELL;

    /**
     * @param newest the lineage's highest sequence number
     * @param entry the row with the load's key, if there is one
     * @param wholeRun whether the load is the whole input of a job without checkpoints
     */
    static Verdict of(
            NextPart progress, long newest, Ledger.@Nullable Entry entry, boolean wholeRun) {
        long sequence = progress.load().key().sequence();
        if (entry == null) {
            return newest >= sequence
                    ? ROWS_REPEATED
                    : newest == sequence - 1 && progress.part() == 0 ? CLAIM_AGAIN : ROWS_LOST;
        } else if (entry.open()) {
            return CANNOT_TELL;
        } else if (entry.loadId().equals(progress.load().id())) {
            return GO_ON;
        }
        return wholeRun ? FINISH_RECORDED : ROWS_REPEATED;
    }
}
