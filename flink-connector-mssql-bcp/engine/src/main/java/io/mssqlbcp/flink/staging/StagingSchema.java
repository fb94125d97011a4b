package io.mssqlbcp.flink.staging;

import io.mssqlbcp.flink.MssqlOptions;
import io.mssqlbcp.flink.connection.DatabaseException;
import io.mssqlbcp.flink.connection.PermanentException;
import io.mssqlbcp.flink.connection.ServerErrors;
import io.mssqlbcp.flink.connection.Session;
import io.mssqlbcp.flink.connection.TableName;
import io.mssqlbcp.flink.options.Options;
import io.mssqlbcp.flink.schema.CatalogViews;
import io.mssqlbcp.flink.schema.Ddl;
import io.mssqlbcp.flink.schema.Listings;
import io.mssqlbcp.flink.schema.Permissions;
import io.mssqlbcp.flink.types.SqlColumn;
import java.io.Serializable;
import java.sql.SQLException;
import java.util.List;
import java.util.stream.Stream;
import org.apache.flink.util.function.SupplierWithException;
import org.apache.flink.util.function.ThrowingRunnable;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The schema that holds the connector's own tables. */
public record StagingSchema(String name) implements Serializable {
    private static final Logger LOG = LoggerFactory.getLogger(StagingSchema.class);

    public static StagingSchema of(Options options) {
        return new StagingSchema(options.get(MssqlOptions.STAGING_SCHEMA));
    }

    public TableName table(String table) {
        return new TableName(name, table);
    }

    public TableName table(OwnTable own) {
        return table(own.tableName());
    }

    public TableName newHeap(String run, long afterCheckpoint, boolean held) {
        return table(HeapName.own(run, afterCheckpoint, held));
    }

    public void createHeap(Session session, TableName heap, List<SqlColumn> columns)
            throws SQLException {
        refuseLedgerDatabase(session);
        ensure(session, heap, () -> new Ddl(session).createHeap(heap, columns));
    }

    /** Like {@link #createHeap}, within the session's transaction. The schema must be there. */
    public void createHeapUncommitted(Session session, TableName heap, List<SqlColumn> columns)
            throws SQLException {
        refuseLedgerDatabase(session);
        try {
            new Ddl(session).createHeap(heap, columns);
        } catch (PermanentException e) {
            throw withGrants(session, heap, e);
        }
    }

    private static void refuseLedgerDatabase(Session session) throws SQLException {
        // The column is there from SQL Server 2022 on.
        String ledger = "sys.databases WHERE name = DB_NAME() AND is_ledger_on = 1";
        if (session.dialect().hasSqlServerEngine()
                && session.number("SELECT COL_LENGTH('sys.databases', 'is_ledger_on')") > 0
                && new CatalogViews(session).has(ledger)) {
            throw new PermanentException(
                    "The rows need a staging table, and a database with LEDGER = ON would keep each"
                            + " of those for ever. Set 'sink.staging' = 'files'.");
        }
    }

    /**
     * Whether it is one of the connector's own tables. Two kinds stand in their target's schema.
     */
    public boolean owns(TableName table) {
        return HeapName.isShared(table)
                || KeptTable.of(table).isPresent()
                || (table.schema().equalsIgnoreCase(name) && owns(table.table()));
    }

    private boolean owns(String table) {
        return Stream.of(OwnTable.values()).anyMatch(own -> own.tableName().equals(table))
                || WaitingRows.HEAP.matcher(table).matches()
                || HeapName.of(table(table)).isPresent()
                || StandInName.of(table).isPresent();
    }

    public List<HeapName> heaps(Session session) throws SQLException {
        return new Listings(session)
                .tablesBeginning(HeapName.OWN, HeapName.SHARED).stream()
                        .filter(this::owns)
                        .flatMap(table -> HeapName.of(table).stream())
                        .toList();
    }

    /** The tables that stand in for the temp tables of catalogs, open or dead. */
    public List<TableName> standIns(Session session) throws SQLException {
        return new Listings(session)
                .tables(name).stream()
                        .filter(table -> StandInName.of(table).isPresent())
                        .map(this::table)
                        .toList();
    }

    /** Drops a run's staging tables from before a checkpoint, and commits each drop. */
    public void dropHeaps(Session session, String run, long beforeCheckpoint) throws SQLException {
        for (HeapName heap : heaps(session)) {
            if (heap.run().equals(run) && heap.afterCheckpoint() < beforeCheckpoint) {
                new Ddl(session).dropIfExists(heap.name());
                session.commit();
            }
        }
    }

    /** Refuses unless the login may use one of this schema's tables so, or create it. */
    public void require(Session session, OwnTable table, List<String> needed) throws SQLException {
        Permissions permissions = new Permissions(session);
        if (permissions.has(table(table), needed)) {
            return;
        } else if (exists(session, table)) {
            permissions.require(table(table), needed, "");
        } else {
            permissions.requireCreateIn(
                    name,
                    table(table)
                            + (table == OwnTable.LEDGER
                                    ? ", which exactly-once needs"
                                    : ", which the sink needs"));
        }
    }

    public TargetRecords recordsOf(Session session, TableName target) {
        return new TargetRecords(session, this, target);
    }

    /**
     * Deletes from one of the tables that go by a target's id, if the login can read it; for null,
     * whatever the target.
     */
    void deleteOwnRows(
            Session session, OwnTable table, @Nullable TableName target, String condition)
            throws SQLException {
        if (isReadable(session, table)) {
            Ddl ddl = new Ddl(session);
            String ofTarget = target == null ? "" : "table_id = " + ddl.objectId(target) + " AND ";
            ddl.deleteIfAny("DELETE", " FROM " + table(table) + " WHERE " + ofTarget + condition);
        }
    }

    boolean isReadable(Session session, OwnTable table) throws SQLException {
        return exists(session, table)
                && new Permissions(session).has(table(table), List.of("SELECT"));
    }

    /** Creates one of the connector's tables and commits, unless it is there. */
    public void ensure(Session session, OwnTable own) throws SQLException {
        ensure(session, table(own), () -> own.create(session, table(own)));
    }

    /**
     * The same for a load that needs it only now. Made in that load's transaction, the table would
     * keep every other job waiting.
     */
    public void ensureApart(Session session, OwnTable own) throws SQLException {
        if (!exists(session, own)) {
            try (Session apart = Session.transactional(session.connector())) {
                ensure(apart, own);
            }
        }
    }

    /**
     * Creates a table, or adds the columns that it lacks if the login may and no other job is in
     * the way. Returns how many it still lacks.
     */
    int ensureCurrent(Session session, OwnTable own, TableName table) throws SQLException {
        if (own.missingColumns(session, table) == 0) {
            return 0;
        }
        ensure(session, table, () -> own.create(session, table));
        int missing = own.missingColumns(session, table);
        // Or the session's own locks would be in the way.
        session.commit();
        if (missing == 0) {
            return 0;
        }
        // It gives up within seconds, as other jobs wait behind it.
        try (Session brief = Session.brief(session.connector())) {
            own.upgrade(brief, table);
        } catch (SQLException e) {
            LOG.info(
                    "This job goes on without the newer columns of {}, which it could not add: {}",
                    table,
                    ServerErrors.text(e));
        }
        return own.missingColumns(session, table);
    }

    public boolean exists(Session session, OwnTable own) throws SQLException {
        return new Ddl(session).exists(table(own));
    }

    /** Creates one of this schema's tables unless it is there, and the schema first if need be. */
    public void ensure(Session session, TableName table, ThrowingRunnable<SQLException> creation)
            throws SQLException {
        Ddl ddl = new Ddl(session);
        try {
            ensure(
                    session,
                    () -> ddl.exists(table),
                    () -> {
                        ensure(session, () -> ddl.schemaExists(name), () -> ddl.createSchema(name));
                        creation.run();
                    });
        } catch (PermanentException e) {
            throw withGrants(session, table, e);
        }
    }

    private SQLException withGrants(Session session, TableName table, PermanentException e)
            throws SQLException {
        return e.is(DatabaseException.Kind.DENIED)
                ? new PermanentException(
                        "Cannot create %s: %s %s"
                                .formatted(
                                        table,
                                        ServerErrors.text(e),
                                        new Permissions(session).grantsToCreateIn(name)))
                : e;
    }

    /** Creates a thing and commits, unless it is there or another connection makes it first. */
    public static void ensure(
            Session session,
            SupplierWithException<Boolean, SQLException> exists,
            ThrowingRunnable<SQLException> creation)
            throws SQLException {
        if (exists.get()) {
            return;
        }
        try {
            creation.run();
            session.commit();
        } catch (SQLException e) {
            SQLException failure = session.resetAfter(e);
            // Without its connection, only the next try can tell whether another session has made
            // it.
            if (!failure.equals(e) || !exists.get()) {
                throw failure;
            }
        }
    }
}
