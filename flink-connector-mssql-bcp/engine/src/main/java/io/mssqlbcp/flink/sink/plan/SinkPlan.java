package io.mssqlbcp.flink.sink.plan;

import io.mssqlbcp.flink.bcp.Layout;
import io.mssqlbcp.flink.connection.TableName;
import io.mssqlbcp.flink.schema.TableDescription;
import io.mssqlbcp.flink.sink.plan.SinkRequest.Purpose;
import io.mssqlbcp.flink.source.query.Query.Reads;
import io.mssqlbcp.flink.types.Dialect;
import java.io.Serializable;
import java.time.ZoneId;
import java.util.Collection;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A request that has been checked against the server. Only this, and how records are routed,
 * differs between a sink of one table and a sink of many.
 */
public sealed interface SinkPlan extends Serializable permits TablePlan, SyncPlan {
    SinkSettings settings();

    /**
     * What the ledger and messages call its target. For many tables, that is the pattern of their
     * names.
     */
    TableName table();

    /** Empty if its tables are known only once their records come. */
    Optional<TableDescription> described();

    /** Where instants are taken. */
    ZoneId zone();

    Purpose purpose();

    /** Whether some of its rows may be changes of a key. */
    boolean upserts();

    boolean mayLoad(TableName table);

    Reads isReadBy(Object source);

    /** What a rejected row keeps of the sink's options. */
    @Nullable String retryOptions();

    /**
     * Whether the server limits the log that staging tables would fill, or the login may not create
     * them.
     */
    boolean avoidsHeaps();

    /** Null unless the rows are unpacked. */
    default @Nullable Provenance provenance() {
        return null;
    }

    /** Null if the rows are to be copied into the target. */
    default @Nullable Swap swap() {
        return null;
    }

    /** Whether planning has found that its table must be created or get columns. */
    default boolean changesDefinition() {
        return false;
    }

    /**
     * What one of its tables needs before it can take these rows.
     *
     * @param now null if there is no such table
     */
    SchemaChange change(
            TableName name,
            @Nullable TableDescription now,
            Collection<SchemaChange.Demand> demands,
            Dialect dialect);

    /** The rule for rows of that layout, with its columns as the table spells them. */
    MergeRule ruleFor(TableDescription table, Layout layout);

    /** Whether the whole input is one load, however many checkpoints pass. */
    default boolean isOneLoad() {
        return purpose() != Purpose.INSERT;
    }

    /** Those that are known before the job starts. */
    default TableDescription.Rules rules() {
        return described().map(TableDescription::rules).orElse(TableDescription.Rules.NONE);
    }

    /** Whether a foreign key may refuse its rows. */
    default boolean mayBeRelated() {
        return described().map(TableDescription::isRelated).orElse(true);
    }
}
