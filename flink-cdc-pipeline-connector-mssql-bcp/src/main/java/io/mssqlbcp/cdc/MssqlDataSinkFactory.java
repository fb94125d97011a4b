package io.mssqlbcp.cdc;

import io.mssqlbcp.flink.MssqlDatabaseSink;
import io.mssqlbcp.flink.MssqlOptions;
import io.mssqlbcp.flink.debezium.Placeholders;
import java.util.Map;
import java.util.Set;
import org.apache.flink.cdc.common.configuration.ConfigOption;
import org.apache.flink.cdc.common.factories.DataSinkFactory;
import org.apache.flink.cdc.common.pipeline.PipelineOptions;
import org.apache.flink.cdc.common.sink.DataSink;

/** Makes the sink of a pipeline with {@code type: mssql-bcp}. The connector checks its options. */
public final class MssqlDataSinkFactory implements DataSinkFactory {
    @Override
    public String identifier() {
        return MssqlOptions.IDENTIFIER;
    }

    @Override
    public Set<ConfigOption<?>> requiredOptions() {
        return Set.of();
    }

    @Override
    public Set<ConfigOption<?>> optionalOptions() {
        return Set.of();
    }

    @Override
    public DataSink createDataSink(Context context) {
        MssqlDatabaseSink.Builder sink = MssqlDatabaseSink.builder();
        context.getPipelineConfiguration()
                .getOptional(PipelineOptions.PIPELINE_LOCAL_TIME_ZONE)
                .filter(
                        zone ->
                                !zone.equals(
                                        PipelineOptions.PIPELINE_LOCAL_TIME_ZONE.defaultValue()))
                .ifPresent(zone -> sink.option(MssqlOptions.TIME_ZONE, zone));
        Map<String, String> options = context.getFactoryConfiguration().toMap();
        return new MssqlDataSink(sink.options(options).build(), Placeholders.of(options));
    }
}
