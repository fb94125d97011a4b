package io.mssqlbcp.flink.connection;

import java.sql.SQLException;

/** The same work may succeed on another try. */
public class TransientException extends DatabaseException {
    private static final long serialVersionUID = 1L;

    /** Another session has changed what the work relied on. */
    public TransientException(String message) {
        super(message, Kind.CONTENTION, null);
    }

    public TransientException(SQLException original, Kind kind) {
        super(original, kind);
    }
}
