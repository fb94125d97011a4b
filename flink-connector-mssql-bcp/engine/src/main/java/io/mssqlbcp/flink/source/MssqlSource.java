package io.mssqlbcp.flink.source;

import static java.util.stream.Collectors.joining;

import io.mssqlbcp.flink.MssqlOptions;
import io.mssqlbcp.flink.connection.ConnectionFactory;
import io.mssqlbcp.flink.connection.Sql;
import io.mssqlbcp.flink.source.query.KeyRange;
import io.mssqlbcp.flink.source.query.Query.Reads;
import java.util.List;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.connector.source.Boundedness;
import org.apache.flink.api.connector.source.Source;
import org.apache.flink.api.connector.source.SourceReader;
import org.apache.flink.api.connector.source.SourceReaderContext;
import org.apache.flink.api.connector.source.SplitEnumerator;
import org.apache.flink.api.connector.source.SplitEnumeratorContext;
import org.apache.flink.core.io.SimpleVersionedSerializer;
import org.apache.flink.streaming.api.datastream.DataStreamSource;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.runtime.typeutils.InternalTypeInfo;

/**
 * Reads a query's rows once. With a key, ranges of it are read in parallel, and a restored job goes
 * on after each range's last key. Without one, a single reader reads all rows, and a job that is
 * restored from the middle of them stops.
 *
 * @param keepsKeys whether to read in the key's order, which only a job with checkpoints needs
 */
public record MssqlSource(Reading reading, long minSplitRows, boolean keepsKeys)
        implements Source<RowData, Split, PendingSplits> {
    /**
     * Whether it reads a table of that connector's database, which its query's names make as likely
     * as {@code byName}.
     */
    public Reads reads(ConnectionFactory connector, Reads byName) {
        if (byName == Reads.NO || connector.hasSameDatabase(reading.connector())) {
            return byName;
        }
        return connector.address().equalsIgnoreCase(reading.connector().address())
                ? Reads.MAYBE
                : Reads.NO;
    }

    /** All that decides the order of the key. */
    String key() {
        return reading.query().key().stream()
                .map(column -> Sql.quote(column.name()) + " " + column.type().declaration())
                .collect(joining(", ", "(", ")"));
    }

    @Override
    public Boundedness getBoundedness() {
        return Boundedness.BOUNDED;
    }

    @Override
    public SourceReader<RowData, Split> createReader(SourceReaderContext context) {
        return new ScanReader(this, context);
    }

    @Override
    public SplitEnumerator<Split, PendingSplits> createEnumerator(
            SplitEnumeratorContext<Split> context) {
        return restoreEnumerator(
                context, new PendingSplits(List.of(), new Split(0, key(), KeyRange.ALL, true), 0));
    }

    @Override
    public SplitEnumerator<Split, PendingSplits> restoreEnumerator(
            SplitEnumeratorContext<Split> context, PendingSplits state) {
        return new Splitter(this, context, state);
    }

    @Override
    public SimpleVersionedSerializer<Split> getSplitSerializer() {
        return ScanFormat.SPLIT;
    }

    @Override
    public SimpleVersionedSerializer<PendingSplits> getEnumeratorCheckpointSerializer() {
        return ScanFormat.UNASSIGNED;
    }

    /** Adds it to a job. */
    public DataStreamSource<RowData> addTo(StreamExecutionEnvironment env) {
        String name = MssqlOptions.IDENTIFIER + " " + reading.query();
        return env.fromSource(
                this,
                WatermarkStrategy.noWatermarks(),
                name,
                InternalTypeInfo.of(reading.rowType()));
    }
}
