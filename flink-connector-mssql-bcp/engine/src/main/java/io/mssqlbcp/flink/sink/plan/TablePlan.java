package io.mssqlbcp.flink.sink.plan;

import io.mssqlbcp.flink.MssqlSyncOptions.SchemaChanges;
import io.mssqlbcp.flink.bcp.Layout;
import io.mssqlbcp.flink.bcp.RowFormat;
import io.mssqlbcp.flink.connection.TableName;
import io.mssqlbcp.flink.schema.TableDefinition;
import io.mssqlbcp.flink.schema.TableDescription;
import io.mssqlbcp.flink.sink.plan.SinkRequest.Purpose;
import io.mssqlbcp.flink.source.MssqlSource;
import io.mssqlbcp.flink.source.query.Query.Reads;
import io.mssqlbcp.flink.staging.RetryOptions;
import io.mssqlbcp.flink.staging.RowJson;
import io.mssqlbcp.flink.types.Dialect;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.Collection;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The plan of a sink of one table.
 *
 * @param target the table as it will be once the job has created or widened it
 * @param created the table to create, if the job is to
 * @param added the columns that the job adds to the table
 */
public record TablePlan(
        SinkSettings settings,
        Purpose purpose,
        TableDescription target,
        RowFormat format,
        @Nullable TableDefinition created,
        @Nullable TableDefinition added,
        @Nullable Provenance provenance,
        @Nullable Swap swap,
        boolean avoidsHeaps)
        implements SinkPlan {

    /**
     * For rows that are encoded already. It does not ask the server, so a load's transaction may
     * call it.
     *
     * @param layout with the target's present names and types
     */
    public static TablePlan ofEncoded(
            SinkSettings settings, TableDescription target, Layout layout) {
        MergeRule rule =
                new RuleColumns(target, layout.values()).resolve(settings.rule(), layout.key());
        RowFormat format =
                RowJson.format(layout, settings.zoneOr(ZoneOffset.UTC), Dialect.SQL_SERVER);
        return new TablePlan(
                settings.with(rule), Purpose.INSERT, target, format, null, null, null, null, false);
    }

    @Override
    public TableName table() {
        return target.name();
    }

    @Override
    public Optional<TableDescription> described() {
        return Optional.of(target);
    }

    @Override
    public ZoneId zone() {
        return format.zone();
    }

    @Override
    public boolean upserts() {
        return format.layout().isUpsert();
    }

    @Override
    public boolean mayLoad(TableName other) {
        return table().equals(other);
    }

    @Override
    public Reads isReadBy(Object source) {
        return source instanceof MssqlSource scan
                ? scan.reads(settings.connector(), scan.reading().query().reads(target))
                : Reads.NO;
    }

    @Override
    public @Nullable String retryOptions() {
        return RetryOptions.write(settings.options(), zone(), null);
    }

    @Override
    public boolean changesDefinition() {
        return created != null || added != null;
    }

    /** Planning has decided what the table needs, so the rows do not matter. */
    @Override
    public SchemaChange change(
            TableName name,
            @Nullable TableDescription now,
            Collection<SchemaChange.Demand> demands,
            Dialect dialect) {
        SchemaChange change = new SchemaChange(name, now, dialect, SchemaChanges.APPLY);
        if (mayLoad(name)) {
            Optional.ofNullable(created).ifPresent(change::create);
            Optional.ofNullable(added).ifPresent(change::add);
        }
        return change;
    }

    @Override
    public MergeRule ruleFor(TableDescription table, Layout layout) {
        return settings.rule();
    }

    boolean keepsIdentity() {
        return !(settings.rule() instanceof MergeRule.StoredKeys)
                && format.layout().names().stream().anyMatch(target::isIdentity);
    }
}
