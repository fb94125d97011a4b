package io.mssqlbcp.flink.sink.input;

import io.mssqlbcp.flink.bcp.RowFormat;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.state.StateTtlConfig;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.java.functions.KeySelector;
import org.apache.flink.api.java.typeutils.ListTypeInfo;
import org.apache.flink.configuration.ReadableConfig;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.datastream.SingleOutputStreamOperator;
import org.apache.flink.streaming.api.functions.KeyedProcessFunction;
import org.apache.flink.table.api.config.ExecutionConfigOptions;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.utils.ProjectedRowData;
import org.apache.flink.table.runtime.typeutils.InternalTypeInfo;
import org.apache.flink.table.runtime.typeutils.RowDataSerializer;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.types.RowKind;
import org.apache.flink.util.Collector;

/**
 * Pairs each retraction with the row that it retracts. After a join, a row's new version can
 * overtake the retraction of its old one, which would then delete it. Flink prevents that only for
 * a key that is declared to it, so this does for any other.
 */
public final class RetractionMatcher extends KeyedProcessFunction<RowData, RowData, RowData> {
    private static final long serialVersionUID = 1L;

    private final RowType rowType;
    private final Duration timeToLive;

    /** The key's rows that have not been retracted, oldest first. */
    private transient ValueState<List<RowData>> live;

    private transient RowDataSerializer serializer;

    @SuppressWarnings("NullAway.Init") // Flink calls open first
    private RetractionMatcher(RowType rowType, Duration timeToLive) {
        this.rowType = rowType;
        this.timeToLive = timeToLive;
    }

    /** Empty if the session has switched such state off, as it can for Flink's own. */
    public static Optional<SingleOutputStreamOperator<RowData>> apply(
            DataStream<RowData> changes, RowFormat format) {
        ReadableConfig config = changes.getExecutionEnvironment().getConfiguration();
        if (config.get(ExecutionConfigOptions.TABLE_EXEC_SINK_UPSERT_MATERIALIZE)
                == ExecutionConfigOptions.UpsertMaterialize.NONE) {
            return Optional.empty();
        }
        int[] fields = format.keyFields().stream().mapToInt(Integer::intValue).toArray();
        RowType keyType =
                RowType.of(
                        Arrays.stream(fields)
                                .mapToObj(field -> format.rowType().getTypeAt(field).copy(true))
                                .toArray(LogicalType[]::new));
        RowDataSerializer keys = new RowDataSerializer(keyType);
        KeySelector<RowData, RowData> key =
                row -> comparable(keys, ProjectedRowData.from(fields).replaceRow(row));
        return Optional.of(
                changes.keyBy(key, InternalTypeInfo.of(keyType))
                        .process(
                                new RetractionMatcher(
                                        format.rowType(),
                                        config.get(ExecutionConfigOptions.IDLE_STATE_RETENTION)),
                                InternalTypeInfo.of(format.rowType()))
                        // One ordered input stays in order, also across the spellings of a key.
                        .setParallelism(changes.getParallelism())
                        .name("Retractions"));
    }

    @Override
    public void open(OpenContext context) {
        ValueStateDescriptor<List<RowData>> descriptor =
                new ValueStateDescriptor<>(
                        "live", new ListTypeInfo<RowData>(InternalTypeInfo.of(rowType)));
        if (!timeToLive.isZero()) {
            descriptor.enableTimeToLive(StateTtlConfig.newBuilder(timeToLive).build());
        }
        live = getRuntimeContext().getState(descriptor);
        serializer = new RowDataSerializer(rowType);
    }

    @Override
    public void processElement(RowData change, Context context, Collector<RowData> out)
            throws IOException {
        List<RowData> rows = Objects.requireNonNullElseGet(live.value(), ArrayList::new);
        RowData row = comparable(serializer, change);
        if (change.getRowKind() == RowKind.INSERT || change.getRowKind() == RowKind.UPDATE_AFTER) {
            rows.add(row);
            live.update(rows);
            out.collect(change);
        } else if (rows.size() <= 1) {
            live.clear();
            out.collect(change);
        } else {
            // One that equals no row, as when it has only its key, stands for the oldest.
            int retracted = Math.max(0, rows.indexOf(row));
            rows.remove(retracted);
            live.update(rows);
            if (retracted == rows.size()) {
                out.collect(rows.get(retracted - 1));
            }
        }
    }

    private static RowData comparable(RowDataSerializer serializer, RowData row) {
        RowData copy = serializer.toBinaryRow(row).copy();
        copy.setRowKind(RowKind.INSERT);
        return copy;
    }
}
