package io.mssqlbcp.flink.temp;

import io.mssqlbcp.flink.MssqlOptions;
import io.mssqlbcp.flink.connection.Sessions;
import io.mssqlbcp.flink.connection.TableName;
import io.mssqlbcp.flink.internals.SubmittedJob;
import io.mssqlbcp.flink.internals.Upstream;
import io.mssqlbcp.flink.schema.TableDefinition;
import io.mssqlbcp.flink.schema.TableDescription;
import io.mssqlbcp.flink.schema.WrittenName;
import io.mssqlbcp.flink.sink.SinkTopology;
import io.mssqlbcp.flink.sink.input.RowAdapter;
import io.mssqlbcp.flink.sink.plan.ColumnMatch;
import io.mssqlbcp.flink.sink.plan.MergeRule;
import io.mssqlbcp.flink.sink.plan.SinkRequest;
import io.mssqlbcp.flink.sink.plan.SinkRequest.Purpose;
import io.mssqlbcp.flink.sink.plan.UpsertKey;
import java.util.List;
import java.util.Optional;
import org.apache.flink.runtime.execution.SuppressRestartsException;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.datastream.DataStreamSink;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.data.RowData;
import org.apache.flink.types.RowKind;
import org.apache.flink.util.function.SerializableFunction;
import org.jspecify.annotations.Nullable;

/** Adds a sink whose target may be one of a catalog's temp tables. */
public record TempTableSink(SinkRequest request, TempTables temps, TableName table) {

    /** {@code temps} is null for a sink with no catalog. */
    public static <T> DataStreamSink<T> attach(
            DataStream<T> input,
            RowAdapter<T> adapter,
            SinkRequest request,
            @Nullable TempTables temps,
            Sessions sessions) {
        WrittenName name = request.settings().tableName();
        return temps == null || !name.table().isTemp()
                ? SinkTopology.attach(input, adapter, request, sessions)
                : new TempTableSink(request, temps, temps.resolve(name))
                        .attach(input, adapter, sessions);
    }

    private <T> DataStreamSink<T> attach(
            DataStream<T> input, RowAdapter<T> adapter, Sessions sessions) {
        Optional<TableDescription> existing = temps.describe(table);
        boolean creates = creates(existing.isPresent());
        boolean bounded = Upstream.isBounded(input.getTransformation());
        SubmittedJob job = SubmittedJob.in(input.getExecutionEnvironment());
        if (table.isGlobalTemp() && !creates) {
            // Every connection sees it, so it is loaded like any other table.
            if (bounded) {
                temps.expectDirect(table, job);
            }
            return SinkTopology.attach(input, watched(adapter, job, ""), request, sessions);
        }
        if (!bounded) {
            throw refusal(
                    "it gets its rows when the job ends, and this input never ends. Bound the"
                            + " source, or load an ordinary table.");
        }
        if (!request.settings().rule().isPlain() || request.settings().range().isPresent()) {
            throw refusal(
                    "a temp table takes only plain appends, upserts and overwrites. Use CALL"
                            + " sys.exec_sql, or an ordinary table.");
        }
        if (request.settings().hasUserSql()) {
            throw refusal(
                    (request.settings().hasPreSql() ? "'sink.pre-sql'" : "'sink.post-sql'")
                            + " would run on a connection that cannot see it. Use CALL sys.exec_sql"
                            + " instead.");
        }
        TableDefinition created = creates ? request.definition() : null;
        ColumnMatch match =
                new ColumnMatch(
                        request,
                        created == null ? existing.orElseThrow() : created.describeAs(table));
        if (match.added() != null) {
            throw refusal("'sink.extra-columns' = 'add' cannot add columns to a temp table.");
        }
        boolean overwrites =
                request.purpose() == Purpose.OVERWRITE
                        || request.settings().get(MssqlOptions.TRUNCATE);
        boolean keepsRows = !creates && !overwrites;
        List<String> key =
                UpsertKey.choose(request, keepsRows ? Purpose.INSERT : Purpose.OVERWRITE, match)
                        .stream()
                        .map(index -> match.columns().get(index).name())
                        .toList();
        TempTableLoad delivery =
                new TempTableLoad(match.target(), match.columns(), key, created, overwrites);
        // The stand-in starts empty, so a delete can only undo one of the job's own rows.
        String noDeletes =
                keepsRows && !key.isEmpty() && !temps.isEmpty(table)
                        ? "Cannot load "
                                + table
                                + ": the input deletes rows, which works only on a temp table that"
                                + " starts empty. Use INSERT OVERWRITE, or batch mode."
                        : "";
        return SinkTopology.attach(
                input,
                watched(adapter, job, noDeletes),
                into(temps.expect(delivery, job), key, match),
                sessions);
    }

    private boolean creates(boolean exists) {
        if (exists && request.needsNoTable()) {
            throw refusal("it already exists. Use CREATE OR REPLACE TABLE, or INSERT INTO.");
        } else if (!exists && request.needsTable()) {
            throw refusal("this session has no such table. Create it first.");
        }
        return !exists || request.replaces();
    }

    /** The same rows, for a stand-in that the job must find and never create. */
    private SinkRequest into(TableName standIn, List<String> key, ColumnMatch match) {
        return new SinkRequest(
                request.settings()
                        .forExisting(
                                standIn.toString(),
                                key.isEmpty()
                                        ? MssqlOptions.WriteMode.APPEND
                                        : MssqlOptions.WriteMode.UPSERT,
                                new MergeRule.LastWins(null)),
                Purpose.INSERT,
                request.rowType(),
                request.declaredType(),
                match.fields(),
                key,
                request.comments(),
                request.changes(),
                request.zone());
    }

    private ValidationException refusal(String reason) {
        return new ValidationException("Cannot load " + table + ": " + reason);
    }

    private static <T> RowAdapter<T> watched(
            RowAdapter<T> adapter, SubmittedJob job, String noDeletes) {
        return new RowAdapter<>(
                adapter.rowType(),
                adapter.declaredType(),
                new Watched<>(adapter.toRow(), job, noDeletes));
    }

    /**
     * Puts {@code job} among what is serialized with the sink.
     *
     * @param noDeletes the error for a delete; empty if deletes are allowed
     */
    private record Watched<T>(
            SerializableFunction<T, RowData> toRow, SubmittedJob job, String noDeletes)
            implements SerializableFunction<T, RowData> {
        @Override
        public RowData apply(T record) {
            RowData row = toRow.apply(record);
            RowKind kind = row.getRowKind();
            if ((kind == RowKind.DELETE || kind == RowKind.UPDATE_BEFORE) && !noDeletes.isEmpty()) {
                throw new SuppressRestartsException(new ValidationException(noDeletes));
            }
            return row;
        }
    }
}
