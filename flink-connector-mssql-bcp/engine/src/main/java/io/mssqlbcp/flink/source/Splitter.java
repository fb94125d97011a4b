package io.mssqlbcp.flink.source;

import io.mssqlbcp.flink.connection.Session;
import io.mssqlbcp.flink.source.query.KeyRange;
import io.mssqlbcp.flink.source.query.Select;
import io.mssqlbcp.flink.types.ValueText;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.apache.flink.api.connector.source.SplitEnumerator;
import org.apache.flink.api.connector.source.SplitEnumeratorContext;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Cuts splits off the front of a table by counting along its key, and hands them to the readers
 * that ask. Counting needs no statistics, suits any key, and gives even splits however the keys are
 * spread. Readers start on the first split while the rest are cut.
 */
final class Splitter implements SplitEnumerator<Split, PendingSplits> {
    private static final Logger LOG = LoggerFactory.getLogger(Splitter.class);

    /** Splits grow, up to this share of a reader's rows so far, so a large table has few. */
    private static final int SPLITS_PER_READER = 4;

    private final MssqlSource scan;
    private final SplitEnumeratorContext<Split> context;
    private final Session session;
    private final Deque<Split> ready;
    private final Set<Integer> waiting = new LinkedHashSet<>();

    private @Nullable Split rest;
    private long rowsCut;
    private volatile boolean closed;

    Splitter(MssqlSource scan, SplitEnumeratorContext<Split> context, PendingSplits state) {
        this.scan = scan;
        this.context = context;
        this.session = Session.autoCommit(scan.reading().connector());
        this.ready = new ArrayDeque<>(state.ready());
        this.rest = state.rest();
        this.rowsCut = state.rowsCut();
    }

    @Override
    public void start() {
        cutNext();
    }

    private void cutNext() {
        Split whole = rest;
        if (whole == null) {
            return;
        }
        if (context.currentParallelism() == 1
                || !(scan.reading().query() instanceof Select select)
                || select.key().isEmpty()
                || select.limit() != Select.NO_LIMIT
                || !whole.key().equals(scan.key())) {
            stopCutting(whole);
            return;
        }
        long rows =
                Math.max(
                        scan.minSplitRows(),
                        rowsCut / SPLITS_PER_READER / context.currentParallelism());
        context.callAsync(
                () -> select.keyAt(session, whole.range().after(), rows),
                (end, failure) -> {
                    if (closed) {
                        return;
                    } else if (failure != null) {
                        // If the cause lasts, the reader meets it too and reports it.
                        LOG.warn("Cannot split {}, so one reader takes the rest.", select, failure);
                    }
                    cut(whole, failure == null ? end : Optional.empty(), rows);
                    assign();
                });
    }

    private void cut(Split whole, Optional<List<String>> end, long rows) {
        if (end.isEmpty() || !end.get().stream().allMatch(ValueText::isIntact)) {
            stopCutting(whole);
            return;
        }
        KeyRange front = new KeyRange(whole.range().after(), end.get());
        ready.add(new Split(whole.id(), whole.key(), front, true));
        rest = new Split(whole.id() + 1, whole.key(), new KeyRange(end.get(), List.of()), true);
        rowsCut += rows;
        cutNext();
    }

    private void stopCutting(Split last) {
        ready.add(last);
        rest = null;
        session.close();
    }

    private void assign() {
        waiting.retainAll(context.registeredReaders().keySet());
        for (int reader : List.copyOf(waiting)) {
            if (!ready.isEmpty()) {
                context.assignSplit(ready.remove(), reader);
            } else if (rest == null) {
                context.signalNoMoreSplits(reader);
            } else {
                return;
            }
            waiting.remove(reader);
        }
    }

    @Override
    public void handleSplitRequest(int reader, @Nullable String host) {
        waiting.add(reader);
        assign();
    }

    @Override
    public void addSplitsBack(List<Split> splits, int reader) {
        waiting.remove(reader);
        ready.addAll(splits);
        assign();
    }

    /** A reader asks when it wants a split. */
    @Override
    public void addReader(int reader) {}

    @Override
    public PendingSplits snapshotState(long checkpointId) {
        return new PendingSplits(List.copyOf(ready), rest, rowsCut);
    }

    @Override
    public void close() {
        closed = true;
        session.close();
    }
}
