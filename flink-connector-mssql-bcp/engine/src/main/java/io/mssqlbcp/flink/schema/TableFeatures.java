package io.mssqlbcp.flink.schema;

import io.mssqlbcp.flink.connection.DatabaseException;
import io.mssqlbcp.flink.connection.PermanentException;
import io.mssqlbcp.flink.connection.Session;
import io.mssqlbcp.flink.connection.TableName;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** What SQL Server may do with a table beside storing it, as far as that forbids a shortcut. */
public record TableFeatures(Session session, TableName table) {
    private static final String POLICIES =
            "sys.security_predicates WHERE target_object_id = OBJECT_ID(?)";

    private static final String TRACKING =
            "sys.change_tracking_tables WHERE object_id = OBJECT_ID(?)";

    private static final Map<String, String> AGAINST_DROPPING =
            Map.of(
                    "it is a temporal table, or the history of one",
                    "sys.tables WHERE object_id = OBJECT_ID(?) AND temporal_type <> 0",
                    "its changes are captured",
                    "sys.tables WHERE object_id = OBJECT_ID(?) AND is_tracked_by_cdc = 1",
                    "it is replicated",
                    "sys.tables WHERE object_id = OBJECT_ID(?) AND is_tracked_by_cdc = 0 AND"
                            + " (is_replicated = 1 OR is_merge_published = 1 OR is_published = 1)",
                    "its changes are tracked",
                    TRACKING,
                    "it is memory-optimized, so no transaction may drop it",
                    "sys.tables WHERE object_id = OBJECT_ID(?) AND is_memory_optimized = 1",
                    "a disabled foreign key points to it",
                    "sys.foreign_keys WHERE referenced_object_id = OBJECT_ID(?) AND is_disabled = 1"
                            + " AND parent_object_id <> referenced_object_id",
                    "it has a security policy",
                    POLICIES,
                    "a view or a function is bound to its schema",
                    "sys.sql_expression_dependencies AS d JOIN sys.objects AS o ON o.object_id ="
                            + " d.referencing_id WHERE d.referenced_id = OBJECT_ID(?) AND"
                            + " d.is_schema_bound_reference = 1 AND o.type NOT IN ('U', 'SP') AND"
                            + " o.parent_object_id = 0");

    /**
     * Why {@code DROP TABLE} would fail, or end something without a word; empty if it would not.
     */
    public List<String> reasonsNotToDrop() throws SQLException {
        List<String> reasons = new ArrayList<>();
        if (!session.dialect().hasSqlServerEngine() || table.isTemp()) {
            return reasons;
        }
        for (Map.Entry<String, String> reason : new TreeMap<>(AGAINST_DROPPING).entrySet()) {
            try {
                if (has(reason.getValue())) {
                    reasons.add(reason.getKey());
                }
            } catch (PermanentException e) {
                // Not every login may read the dependencies. The DROP itself then tells.
                if (!e.is(DatabaseException.Kind.DENIED)) {
                    throw e;
                }
            }
        }
        return reasons;
    }

    /**
     * Whether its rows must go by {@code DELETE}, though the server would take a {@code TRUNCATE}.
     * That would make every consumer of change tracking start again, and would remove the rows that
     * the login may not see.
     */
    boolean needsDeletes() throws SQLException {
        return (session.dialect().hasSqlServerEngine() && !table.isTemp() && has(TRACKING))
                || hidesRows();
    }

    /**
     * Whether row-level security may keep rows from the login. It errs towards yes while others
     * write the table.
     */
    public boolean hidesRows() throws SQLException {
        if (!session.dialect().hasSqlServerEngine() || table.isTemp()) {
            return false;
        } else if (has(POLICIES)) {
            return true;
        }
        // A login that may not see the policies can still see that the server's own count differs.
        return !new Permissions(session).hasInDatabase("VIEW DEFINITION")
                && session.number("SELECT COUNT_BIG(*) FROM " + table)
                        != new Listings(session).rowCount(table);
    }

    /** Whether the login can tell, without counting its rows, that no policy keeps rows from it. */
    public boolean showsAllRows() throws SQLException {
        return !session.dialect().hasSqlServerEngine()
                || (new Permissions(session).hasInDatabase("VIEW DEFINITION") && !has(POLICIES));
    }

    /**
     * Whether CDC, replication or change tracking follows its rows, none of which sees a {@code
     * SWITCH}.
     */
    boolean isFollowed() throws SQLException {
        return has(TRACKING)
                || has(
                        "sys.tables WHERE object_id = OBJECT_ID(?) AND (is_tracked_by_cdc = 1 OR"
                                + " is_replicated = 1)");
    }

    /**
     * Whether a column has an alias type or a property that {@code SWITCH} compares, and that a
     * staging table lacks.
     */
    boolean hasSpecialColumns() throws SQLException {
        return has(
                "sys.columns WHERE object_id = OBJECT_ID(?) AND (user_type_id <> system_type_id OR"
                        + " is_sparse = 1 OR is_rowguidcol = 1)");
    }

    /**
     * Whether rows or pages are compressed. Only {@code sys.partitions} tells, which waits for DDL
     * on any table despite all hints. So the answer is false if it would wait, and then a {@code
     * SWITCH} finds out.
     */
    public boolean isKnownToBeCompressed() throws SQLException {
        String compressed =
                "sys.partitions WHERE object_id = OBJECT_ID(?) AND data_compression NOT IN (0, 3)";
        return session.unlessBlocked(Duration.ZERO, () -> has(compressed)).orElse(false);
    }

    private boolean has(String rows) throws SQLException {
        return new CatalogViews(session).has(rows, table.toString());
    }
}
