package io.mssqlbcp.flink.sink.commit;

import io.mssqlbcp.flink.common.Lists;
import io.mssqlbcp.flink.schema.KeyOrder;
import io.mssqlbcp.flink.schema.TableDescription;
import io.mssqlbcp.flink.sink.plan.JobSink;
import io.mssqlbcp.flink.sink.state.Load;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;

/** Divides the loads that arrive together among transactions. As a rule there is one. */
record Transactions(Function<Load, JobSink> sinkOf) {
    List<List<Load>> of(List<Load> loads) {
        if (loads.size() > 1 && loads.stream().anyMatch(load -> load.parts().size() > 1)) {
            return aroundParts(loads);
        }
        List<List<Load>> transactions = new ArrayList<>(List.of(new ArrayList<>()));
        for (Load load : loads) {
            if (goesAlone(load, loads)) {
                transactions.add(List.of(load));
            } else {
                transactions.get(0).add(load);
            }
        }
        transactions.removeIf(List::isEmpty);
        return transactions;
    }

    /**
     * A user's T-SQL must not run for rows that only go on waiting. Alone, such a try is rolled
     * back.
     */
    private boolean goesAlone(Load load, List<Load> all) {
        return load.mayWait()
                && sinkOf.apply(load).settings().hasUserSql()
                && all.stream()
                        .filter(other -> other.sender().equals(load.sender()))
                        .allMatch(Load::isEmpty);
    }

    /**
     * A load in parts goes alone, after its parents' loads and before its children's. A row that
     * needs a later one of these transactions waits for the last.
     */
    private List<List<Load>> aroundParts(List<Load> loads) {
        List<List<Load>> transactions = new ArrayList<>();
        boolean open = false;
        for (Load load : parentsFirst(loads.stream().filter(each -> !each.isEmpty()).toList())) {
            boolean whole = load.parts().size() == 1;
            if (!open || !whole) {
                transactions.add(new ArrayList<>());
            }
            transactions.get(transactions.size() - 1).add(load.withMayWait(true));
            open = whole;
        }
        transactions.addAll(of(loads.stream().map(Load::reminder).toList()));
        return transactions;
    }

    /** Those of many tables go last, as their keys are not known. */
    private List<Load> parentsFirst(List<Load> loads) {
        Function<Load, Optional<TableDescription>> table =
                load -> sinkOf.apply(load).plan().described();
        List<Load> known = loads.stream().filter(load -> table.apply(load).isPresent()).toList();
        return Lists.concat(
                KeyOrder.parentsFirst(known, table.andThen(Optional::orElseThrow)),
                loads.stream().filter(load -> table.apply(load).isEmpty()).toList());
    }
}
