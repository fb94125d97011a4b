package io.mssqlbcp.flink.sink.publish;

import io.mssqlbcp.flink.sink.work.WorkTable;
import java.util.ArrayList;
import java.util.List;

/**
 * The work tables that schedulers have seen to in one try at a transaction. A table with waiting
 * rows has all of its changes among them.
 */
final class ScheduledLoads {
    /** A load has a second work table if some of its changes must follow the others. */
    record Entry(TableLoad load, WorkTable work) {}

    private final List<Entry> entries = new ArrayList<>();

    void add(TableLoad load, WorkTable work) {
        entries.add(new Entry(load, work));
    }

    List<WorkTable> all() {
        return entries.stream().map(Entry::work).toList();
    }

    /** Oldest first. */
    List<Entry> of(SinkLoad sink) {
        return entries.stream().filter(entry -> entry.load().sink().equals(sink)).toList();
    }

    /** Those of the other loads of the same table. */
    List<WorkTable> beside(TableLoad load) {
        return entries.stream()
                .filter(entry -> entry.load().hasTableOf(load) && !entry.load().equals(load))
                .map(Entry::work)
                .toList();
    }
}
