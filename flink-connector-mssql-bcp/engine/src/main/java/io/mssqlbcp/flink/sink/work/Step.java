package io.mssqlbcp.flink.sink.work;

import java.util.List;

/** What a row needs done to the target, in the order that suits most loads. */
public enum Step {
    DELETE,
    UPDATE,
    /**
     * An update that changes the primary key, or the spelling of the upsert key. No other names
     * those, as even an unchanged key then replicates as a delete, and is checked in every child.
     */
    REKEY,
    INSERT;

    public static final List<Step> ALL = List.of(values());
    public static final List<Step> WRITES = List.of(UPDATE, REKEY, INSERT);

    /** As a {@link WorkTable} has it. */
    int state() {
        return ALL.indexOf(this) + 1;
    }
}
