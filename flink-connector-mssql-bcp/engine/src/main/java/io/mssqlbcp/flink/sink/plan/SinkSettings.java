package io.mssqlbcp.flink.sink.plan;

import io.mssqlbcp.flink.MssqlOptions;
import io.mssqlbcp.flink.MssqlOptions.CreateTable;
import io.mssqlbcp.flink.MssqlOptions.OnError;
import io.mssqlbcp.flink.MssqlOptions.TableLock;
import io.mssqlbcp.flink.MssqlOptions.WriteMode;
import io.mssqlbcp.flink.MssqlPublishOptions;
import io.mssqlbcp.flink.bcp.Folding;
import io.mssqlbcp.flink.bcp.Layout;
import io.mssqlbcp.flink.connection.ConnectionFactory;
import io.mssqlbcp.flink.connection.Retries;
import io.mssqlbcp.flink.connection.Sql;
import io.mssqlbcp.flink.connection.TableName;
import io.mssqlbcp.flink.options.OptionGroups;
import io.mssqlbcp.flink.options.Options;
import io.mssqlbcp.flink.schema.BulkInsert;
import io.mssqlbcp.flink.schema.WrittenName;
import io.mssqlbcp.flink.staging.OwnTable;
import io.mssqlbcp.flink.staging.StagingSchema;
import io.mssqlbcp.flink.types.SqlColumn;
import java.io.Serializable;
import java.time.ZoneId;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.connector.base.DeliveryGuarantee;

/**
 * A sink's options, checked once for SQL and DataStream, and what follows from them.
 *
 * @param rule with its columns as the user wrote them or, in a {@link TablePlan}, as the server
 *     does
 */
public record SinkSettings(Options options, ConnectionFactory connector, MergeRule rule)
        implements Serializable {
    /** Refuses options that are malformed or contradict each other. */
    public static SinkSettings of(Options options) {
        ConnectionFactory connector = new ConnectionFactory(options);
        WrittenName.parse(options.get(MssqlOptions.TABLE_NAME));
        Sql.quote(options.get(MssqlOptions.STAGING_SCHEMA));
        new SinkOptionChecks(options).check();
        return new SinkSettings(options, connector, MergeRule.of(options));
    }

    /**
     * For a load that no user's sink has defined. Of the {@code others}, a catalog's or a sink's,
     * those for sinks do not count.
     */
    public static SinkSettings of(Options others, TableName table, Map<String, String> given) {
        return of(
                others.without(OptionGroups.SINK)
                        .with(MssqlOptions.CREATE_TABLE, CreateTable.NEVER)
                        .with(given)
                        .with(MssqlOptions.TABLE_NAME, table.toString()));
    }

    /**
     * The same settings for changes by that rule to a table that must exist, and keeps its other
     * rows.
     */
    public SinkSettings forExisting(String table, WriteMode mode, MergeRule other) {
        return new SinkSettings(
                options.without(
                                List.of(
                                        MssqlOptions.TRUNCATE,
                                        MssqlOptions.UPSERT_KEY,
                                        MssqlOptions.REPLACE_WHERE))
                        .with(MssqlOptions.TABLE_NAME, table)
                        .with(MssqlOptions.CREATE_TABLE, CreateTable.NEVER)
                        .with(MssqlOptions.WRITE_MODE, mode),
                connector,
                other);
    }

    /** The same settings for a statement that changes all of its rows or none. */
    public SinkSettings allOrNothing() {
        return new SinkSettings(
                options.without(OptionGroups.PARTIAL_LOADS)
                        .without(
                                List.of(
                                        MssqlOptions.PUBLISH,
                                        MssqlOptions.ACCEPT_REPLAY,
                                        MssqlOptions.MAX_ERRORS)),
                connector,
                rule);
    }

    public SinkSettings with(MergeRule other) {
        return new SinkSettings(options, connector, other);
    }

    /** The value of an option that has a default. */
    public <T> T get(ConfigOption<T> option) {
        return options.get(option);
    }

    public WrittenName tableName() {
        return WrittenName.parse(get(MssqlOptions.TABLE_NAME));
    }

    public StagingSchema staging() {
        return StagingSchema.of(options);
    }

    public Retries retries() {
        return Retries.of(options);
    }

    public boolean exactlyOnce() {
        return get(MssqlOptions.DELIVERY_GUARANTEE) == DeliveryGuarantee.EXACTLY_ONCE;
    }

    /** Where instants are taken. */
    public ZoneId zoneOr(ZoneId otherwise) {
        return options.find(MssqlOptions.TIME_ZONE).map(ZoneId::of).orElse(otherwise);
    }

    /** Whether even an input that ends is published at each checkpoint. */
    public boolean atCheckpoints() {
        return get(MssqlOptions.PUBLISH) == MssqlOptions.Publish.CHECKPOINT;
    }

    /** The most rows in one transaction. */
    public long partRows() {
        return options.find(MssqlOptions.COMMIT_MAX_ROWS).orElse(Long.MAX_VALUE);
    }

    /** How many publish a large load. */
    public int connections() {
        return get(MssqlPublishOptions.COMMIT_PARALLELISM);
    }

    public boolean splitsLoads() {
        return partRows() != Long.MAX_VALUE || connections() > 1;
    }

    /** For a sink that splits its loads. */
    public String splittingOption() {
        return (connections() > 1
                        ? MssqlPublishOptions.COMMIT_PARALLELISM
                        : MssqlOptions.COMMIT_MAX_ROWS)
                .key();
    }

    public boolean hasPreSql() {
        return options.has(MssqlOptions.PRE_SQL);
    }

    public boolean hasUserSql() {
        return hasPreSql() || options.has(MssqlOptions.POST_SQL);
    }

    /** Whether the target's constraints and triggers all stay on. */
    public boolean keepsRulesOn() {
        return get(MssqlOptions.CHECK_CONSTRAINTS) && get(MssqlOptions.FIRE_TRIGGERS);
    }

    /**
     * Whether inserts lock the whole target, which by default they do only where that {@code pays}.
     */
    public boolean locksTable(boolean pays) {
        TableLock lock = get(MssqlOptions.TABLOCK);
        return lock == TableLock.TRUE || (lock == TableLock.AUTO && pays);
    }

    /** A bulk load straight into the target. */
    public BulkInsert bulkInsert(TableName target, List<SqlColumn> columns, boolean tableLock) {
        return new BulkInsert(
                target,
                columns,
                tableLock,
                get(MssqlOptions.CHECK_CONSTRAINTS),
                get(MssqlOptions.FIRE_TRIGGERS));
    }

    /**
     * The condition for the range of an overwrite, on lines of its own, as it may end in a comment.
     */
    public Optional<String> range() {
        return options.find(MssqlOptions.REPLACE_WHERE).map(condition -> "(\n" + condition + "\n)");
    }

    /**
     * When a writer may drop a key's change once a later one has come.
     *
     * @param cascades whether a delete changes child rows, which no later change of its key undoes
     */
    public Folding folding(Layout layout, boolean cascades) {
        // If the server refuses a change that is then skipped, the one before it counts. And the
        // changes before a delete tell whether it is that of an old spelling.
        return skipsBadRows() || cascades || !rule.lastChangeSuffices(layout)
                ? Folding.NONE
                : layout.hasTextKey() ? Folding.ALL_BUT_DELETES : Folding.ALL;
    }

    public boolean skipsBadRows() {
        return get(MssqlOptions.ON_ERROR) == OnError.SKIP;
    }

    public long maxErrors() {
        return options.find(MssqlOptions.MAX_ERRORS).orElse(Long.MAX_VALUE);
    }

    public String tooManyErrors(String last) {
        return "more rows were bad than the "
                + maxErrors()
                + " that 'sink.max-errors' allows. Fix the input, or raise the limit. The last: "
                + last;
    }

    public String skipAdvice() {
        return "set 'sink.on-error' = 'skip' to keep such rows in "
                + staging().table(OwnTable.REJECTED_ROWS)
                + ".";
    }
}
