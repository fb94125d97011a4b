package io.mssqlbcp.flink.table;

import io.mssqlbcp.flink.MssqlOptions;
import io.mssqlbcp.flink.options.Options;
import io.mssqlbcp.flink.source.MssqlSource;
import io.mssqlbcp.flink.source.Reading;
import java.util.Optional;
import java.util.function.Supplier;
import org.apache.flink.api.common.RuntimeExecutionMode;
import org.apache.flink.configuration.ExecutionOptions;
import org.apache.flink.configuration.ReadableConfig;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.datastream.DataStreamSource;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.connector.ProviderContext;
import org.apache.flink.table.connector.source.DataStreamScanProvider;
import org.apache.flink.table.data.RowData;

/**
 * Adds a scan to a job. The planner also asks for a provider before it knows which columns are
 * used, so {@code reading} is called only when the job is built.
 */
record ScanProvider(Options options, Supplier<Reading> reading) implements DataStreamScanProvider {
    ScanProvider {
        options.require(MssqlOptions.SCAN_PARALLELISM, readers -> readers > 0, "1 or more");
        options.require(MssqlOptions.SPLIT_MIN_ROWS, rows -> rows > 0, "1 or more");
    }

    @Override
    public DataStream<RowData> produceDataStream(
            ProviderContext context, StreamExecutionEnvironment env) {
        ReadableConfig config = env.getConfiguration();
        MssqlSource scan =
                new MssqlSource(
                        reading.get(),
                        options.get(MssqlOptions.SPLIT_MIN_ROWS),
                        config.get(ExecutionOptions.RUNTIME_MODE) != RuntimeExecutionMode.BATCH
                                && env.getCheckpointConfig().isCheckpointingEnabled());
        DataStreamSource<RowData> rows = scan.addTo(env);
        context.generateUid("scan").ifPresent(rows::uid);
        // For a sink that loads this table to find, whatever the rows go to.
        env.addOperator(rows.getTransformation());
        return rows;
    }

    @Override
    public Optional<Integer> getParallelism() {
        return options.find(MssqlOptions.SCAN_PARALLELISM);
    }

    @Override
    public boolean isBounded() {
        return true;
    }
}
