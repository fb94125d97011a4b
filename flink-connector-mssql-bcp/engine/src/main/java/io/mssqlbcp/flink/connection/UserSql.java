package io.mssqlbcp.flink.connection;

import java.sql.SQLException;

/** Runs a user's T-SQL, and undoes what would change the meaning of the connector's statements. */
public final class UserSql {
    private final Session session;
    private final String database;

    /** Remembers where the session is. */
    public UserSql(Session session) throws SQLException {
        this.session = session;
        this.database = session.database();
    }

    /** Within the session's transaction. After a failure, the session must be reset. */
    public void runInTransaction(String sql) throws SQLException {
        long depth = session.transactionDepth();
        session.runUnsettling(sql, Session::skip);
        // First, so that if it fails, the reset does not keep a connection that is elsewhere.
        returnToDatabase();
        session.settle();
        // A commit would end only the inner one, and report success.
        if (session.transactionDepth() > depth) {
            throw new PermanentException(
                    "The batch left a transaction of its own open. Give each BEGIN TRANSACTION its"
                            + " COMMIT.");
        }
    }

    /** For a session without a transaction. Returns whether one was open, and so rolled back. */
    public boolean restore() throws SQLException {
        session.settle();
        boolean wasOpen = session.isInTransaction();
        if (wasOpen) {
            session.update("ROLLBACK TRANSACTION");
        }
        returnToDatabase();
        return wasOpen;
    }

    private void returnToDatabase() throws SQLException {
        if (!session.database().equals(database)) {
            session.update("USE " + Sql.quote(database));
        }
    }
}
