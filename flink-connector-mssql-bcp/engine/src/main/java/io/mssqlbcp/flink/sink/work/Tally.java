package io.mssqlbcp.flink.sink.work;

import io.mssqlbcp.flink.staging.Ledger;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.function.LongSupplier;

/** Counts what one sink's rows do to their table in one try at a load. */
public final class Tally {
    private final Map<Step, Long> applied = new EnumMap<>(Step.class);
    private final List<LongSupplier> unchanged = new ArrayList<>();

    public void add(Step step, long rows) {
        applied.merge(step == Step.REKEY ? Step.UPDATE : step, rows, Long::sum);
    }

    void addUnchanged(LongSupplier rows) {
        unchanged.add(rows);
    }

    public Ledger.Effects effects() {
        return new Ledger.Effects(
                applied.getOrDefault(Step.INSERT, 0L),
                applied.getOrDefault(Step.UPDATE, 0L),
                applied.getOrDefault(Step.DELETE, 0L),
                unchanged.stream().mapToLong(LongSupplier::getAsLong).sum());
    }
}
