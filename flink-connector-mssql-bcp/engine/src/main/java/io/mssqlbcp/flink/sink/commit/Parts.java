package io.mssqlbcp.flink.sink.commit;

import io.mssqlbcp.flink.sink.state.Batch;
import io.mssqlbcp.flink.sink.state.Message;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** A load's messages, divided among transactions as {@link Load} has them. */
record Parts(List<List<Message>> inOrder, List<List<Message>> parallel) {
    static Parts of(List<Message> messages, long maxRows, int connections) {
        List<Batch> rows = Batch.boundFor(Batch.Destination.TARGET, messages);
        // A restored load may be an upsert. And one that fits in a checkpoint would gain nothing.
        if (connections > 1
                && rows.stream().noneMatch(batch -> batch.layout().isUpsert())
                && !rows.stream().allMatch(Batch.Carried.class::isInstance)) {
            long share = (Batch.rowsIn(rows) + connections - 1) / connections;
            List<List<Message>> parallel =
                    packed(rows.stream().flatMap(Parts::extentsOf).toList(), maxRows, share);
            if (parallel.size() > 1) {
                List<Message> others = new ArrayList<>(messages);
                others.removeIf(message -> message.isFor(Batch.Destination.TARGET));
                return new Parts(List.of(others, new ArrayList<>()), parallel);
            }
        }
        return new Parts(packed(messages, maxRows, Long.MAX_VALUE), List.of());
    }

    private static Stream<Batch> extentsOf(Batch batch) {
        return batch instanceof Batch.Spooled spooled
                ? spooled.extents().stream()
                        .map(extent -> spooled.in(spooled.file(), List.of(extent)))
                : Stream.of(batch);
    }

    /** A part ends before it would pass {@code maxRows}, or once it has {@code enough}. */
    private static List<List<Message>> packed(
            List<? extends Message> messages, long maxRows, long enough) {
        List<List<Message>> parts = new ArrayList<>(List.of(new ArrayList<>()));
        long rows = 0;
        for (Message message : messages) {
            long more = message instanceof Batch batch ? batch.rowCount() : 0;
            if (rows > 0 && (rows + more > maxRows || rows >= enough)) {
                parts.add(new ArrayList<>());
                rows = 0;
            }
            parts.get(parts.size() - 1).add(message);
            rows += more;
        }
        return parts;
    }
}
