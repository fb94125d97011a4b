package io.mssqlbcp.flink.source;

import io.mssqlbcp.flink.connection.Session;
import io.mssqlbcp.flink.source.Fetcher.Fetched;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.flink.api.connector.source.SourceReaderContext;
import org.apache.flink.connector.base.source.reader.SingleThreadMultiplexSourceReaderBase;
import org.apache.flink.table.data.RowData;
import org.jspecify.annotations.Nullable;

/** Emits one split's rows at a time, and remembers the key of the last. */
final class ScanReader
        extends SingleThreadMultiplexSourceReaderBase<
                Fetched, RowData, Split, ScanReader.Progress> {
    /** How far a split has been emitted. */
    static final class Progress {
        private final Split split;
        private @Nullable List<String> lastKey;

        private Progress(Split split) {
            this.split = split;
        }
    }

    private final Session session;
    private final AtomicBoolean closing;

    ScanReader(MssqlSource scan, SourceReaderContext context) {
        this(scan, context, Session.autoCommit(scan.reading().connector()), new AtomicBoolean());
    }

    private ScanReader(
            MssqlSource scan, SourceReaderContext context, Session session, AtomicBoolean closing) {
        super(
                () -> new Fetcher(scan, session, closing::get),
                (fetched, output, progress) -> {
                    output.collect(fetched.row());
                    progress.lastKey = fetched.key();
                },
                context.getConfiguration(),
                context);
        this.session = session;
        this.closing = closing;
    }

    @Override
    public void start() {
        askIfIdle();
    }

    @Override
    protected void onSplitFinished(Map<String, Progress> finished) {
        askIfIdle();
    }

    private void askIfIdle() {
        if (getNumberOfCurrentlyAssignedSplits() == 0) {
            context.sendSplitRequest();
        }
    }

    @Override
    protected Progress initializedState(Split split) {
        return new Progress(split);
    }

    @Override
    protected Split toSplitType(String splitId, Progress progress) {
        return progress.lastKey == null ? progress.split : progress.split.after(progress.lastKey);
    }

    @Override
    public void close() throws Exception {
        // First, since nothing else frees a fetcher that waits for the server.
        closing.set(true);
        session.close();
        super.close();
    }
}
