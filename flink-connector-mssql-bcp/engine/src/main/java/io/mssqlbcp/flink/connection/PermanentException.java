package io.mssqlbcp.flink.connection;

import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/** The same work would fail again. */
public class PermanentException extends DatabaseException {
    private static final long serialVersionUID = 1L;

    public PermanentException(String message) {
        this(message, null);
    }

    /** It is of no {@link Kind}, so it is not taken for a bad row, whatever its cause is. */
    public PermanentException(String message, @Nullable Throwable cause) {
        super(message, Kind.OTHER, cause);
    }

    PermanentException(SQLException original, Kind kind) {
        super(original, kind);
    }

    public boolean isForeignKeyConflict() {
        return is(Kind.PARENT_MISSING, Kind.CHILD_REMAINS);
    }

    /** Whether another row is the cause, so that another order of the rows may help. */
    public boolean isConflict() {
        return is(Kind.DUPLICATE_KEY) || isForeignKeyConflict();
    }

    /** Whether a row's values are the cause, so that the other rows could still be loaded. */
    public boolean refusesRow() {
        return isConflict() || is(Kind.BAD_VALUE);
    }
}
