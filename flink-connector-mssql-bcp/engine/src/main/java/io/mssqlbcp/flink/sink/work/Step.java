package io.mssqlbcp.flink.sink.work;

import java.util.List;

/** What a row needs done to the target, in the order that suits most loads. */
public enum Step {
    DELETE(1),
    UPDATE(2),
    /**
     * An update that changes the primary key, or the spelling of the upsert key. No other names
     * those, as even an unchanged key then replicates as a delete, and is checked in every child.
     */
    REKEY(3),
    INSERT(4);

    public static final List<Step> ALL = List.of(values());
    public static final List<Step> WRITES = List.of(UPDATE, REKEY, INSERT);

    private final int state;

    Step(int state) {
        this.state = state;
    }

    /** As a {@link WorkTable} has it. */
    int state() {
        return state;
    }
}
