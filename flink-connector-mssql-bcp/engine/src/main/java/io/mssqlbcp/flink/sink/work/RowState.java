package io.mssqlbcp.flink.sink.work;

import java.util.Arrays;

/** What has become of a work table's row. One that is yet to be applied has its {@link Step}'s. */
enum RowState {
    /** A write that has been applied. */
    DONE,

    /** A delete that has been applied. */
    DELETED,
    /** By the server or by the rule, and its key's next best change has yet to come in. */
    REFUSED,
    /** Refused, and done with. */
    REJECTED,
    /** Applied without its references. */
    UNLINKED,
    /** A write that is left to a later load. */
    WAITING,

    /** A delete that is left to a later load. */
    WAITING_DELETE,
    /** The target has these values already, or the rule leaves its row alone. */
    UNCHANGED,
    /** The target has a higher version. */
    STALE,
    /** Its key has been deleted with a higher version. */
    BELOW_MARK,

    /** About to be refused, for the same reason as the change of its key that outranked it. */
    REFUSED_ALIKE,

    /** A delete whose key the target lacks. */
    NO_ROW,
    /** A soft delete, which another work table takes. */
    LEFT_OUT,
    /** Outside the range of an overwrite, or older than a change that it cannot go before. */
    AGAINST_RULE,
    /** Its key is in the target more than once. */
    AMBIGUOUS,
    /** Its key has several spellings, which {@link Spellings} must settle. */
    RESPELLED;

    /** Above those of all steps, held back or not. */
    static final int FIRST = 20;

    int code() {
        return FIRST + Arrays.asList(values()).indexOf(this);
    }

    /** As T-SQL has it. */
    @Override
    public String toString() {
        return String.valueOf(code());
    }
}
