package io.mssqlbcp.flink.connection;

import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import org.apache.flink.util.function.SupplierWithException;
import org.apache.flink.util.function.ThrowingRunnable;
import org.jspecify.annotations.Nullable;

/**
 * An error of the server's or of the connector's own. A {@link Session} classifies the server's as
 * it meets them, so that callers catch a {@link TransientException} or a {@link PermanentException}
 * and never look at numbers.
 */
public abstract class DatabaseException extends SQLException {
    private static final long serialVersionUID = 1L;

    private final Kind kind;
    private @Nullable TableName table;

    /** What has gone wrong, as far as any caller tells errors apart. */
    public enum Kind {
        LOCK_TIMEOUT,
        /** Other sessions were in the way, in any other manner. */
        CONTENTION,
        /** After a failover, only a new connection reaches the healthy copy of the database. */
        UNAVAILABLE,
        NO_CONNECTION,
        DUPLICATE_KEY,
        PARENT_MISSING,
        CHILD_REMAINS,
        /** A row has any other value that its table does not take. */
        BAD_VALUE,
        DENIED,
        OBJECT_MISSING,
        /** A query of the catalog has failed because some other table has just lost a column. */
        CATALOG_CHANGED,
        /** {@code sp_rename} reports a lock that it did not get as a name that it did not find. */
        RENAME_FAILED,
        OTHER
    }

    protected DatabaseException(String message, Kind kind, @Nullable Throwable cause) {
        super(message, cause);
        this.kind = kind;
    }

    /** Has the message and the number of {@code original}. */
    protected DatabaseException(SQLException original, Kind kind) {
        super(original.getMessage(), original.getSQLState(), original.getErrorCode(), original);
        this.kind = kind;
        this.table = original instanceof DatabaseException known ? known.table : null;
    }

    public boolean is(Kind... any) {
        return List.of(any).contains(kind);
    }

    /** Notes the table that it concerns, unless the code that was closer to it has. */
    public DatabaseException about(TableName concerned) {
        table = table().orElse(concerned);
        return this;
    }

    public Optional<TableName> table() {
        return Optional.ofNullable(table);
    }

    /** Runs work whose errors concern that table. */
    public static <T> T about(TableName table, SupplierWithException<T, SQLException> work)
            throws SQLException {
        try {
            return work.get();
        } catch (DatabaseException e) {
            throw e.about(table);
        }
    }

    /** The same for work without a result. */
    public static void runAbout(TableName table, ThrowingRunnable<SQLException> work)
            throws SQLException {
        about(
                table,
                () -> {
                    work.run();
                    return true;
                });
    }
}
