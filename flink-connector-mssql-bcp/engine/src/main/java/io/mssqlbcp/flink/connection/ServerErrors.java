package io.mssqlbcp.flink.connection;

import io.mssqlbcp.flink.connection.DatabaseException.Kind;
import java.sql.SQLException;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.flink.table.api.TableException;
import org.apache.flink.table.api.ValidationException;

/** What the server's error numbers mean to the connector. */
public final class ServerErrors {
    static final int READ_ONLY = 3906;
    private static final int LOGIN_FAILED = 18456;
    private static final int CANNOT_OPEN_DATABASE = 4060;
    private static final int FIREWALL = 40615;
    private static final int INVALID_OBJECT = 208;
    private static final int CONSTRAINT_CONFLICT = 547;
    private static final int OVERFLOW = 8115;
    private static final int RENAME_FAILED = 15248;
    public static final int LOCK_TIMEOUT = 1222;
    private static final String CONNECTION_STATE_CLASS = "08";

    private static final Pattern CONSTRAINT_KIND =
            Pattern.compile("(?i)(CHECK)|FOREIGN KEY|REFERENCE");

    /** The login is disabled or locked out, or its password has expired or must be changed. */
    private static final Set<Integer> LOGIN_BARRED = Set.of(18470, 18486, 18487, 18488);

    /**
     * Lock limit, deadlock; a snapshot conflict; DDL during a snapshot or a bulk load; a lack of
     * memory, and waits for it; a transaction that a replica ends to catch up; the conflicts and
     * quotas of in-memory tables; a scan without locks that lost its place; a temporal row that a
     * later transaction has changed; a log or a file that is full.
     */
    private static final Set<Integer> CONTENTION =
            Set.of(
                    1204, 1205, 3960, 3961, 4891, 701, 802, 8645, 8651, 3947, 3948, 41301, 41302,
                    41305, 41325, 41823, 41839, 41840, 601, 13535, 9002, 1101, 1105);

    /**
     * A database in transition, or read-only since a failover; and Azure SQL's failovers and
     * limits.
     */
    private static final Set<Integer> UNAVAILABLE =
            Set.of(
                    615, 921, 922, 926, READ_ONLY, 4060, 4221, 6005, 10928, 10929, 10936, 18401,
                    40020, 40143, 40166, 40197, 40501, 40540, 40613, 42108, 42109, 49918, 49919,
                    49920);

    private static final Set<Integer> DUPLICATE_KEY = Set.of(2601, 2627);

    /**
     * NULL, rule, view check option; truncation, overflow, a division by zero or a bad length in a
     * check or a computed column; the size of an index key or a row; a block predicate.
     */
    private static final Set<Integer> BAD_ROW =
            Set.of(
                    515, 513, 550, 2628, 8152, OVERFLOW, 220, 232, 242, 517, 535, 537, 8134, 1946,
                    511, 576, 611, 33504);

    private static final Set<Integer> DENIED = Set.of(229, 230, 262, 2760, 15247);

    private ServerErrors() {}

    static SQLException cannotConnect(String address, SQLException e) {
        int number = e.getErrorCode();
        String reason =
                String.valueOf(e.getMessage()).replaceFirst(" ?ClientConnectionId:\\S+", "");
        // The driver quotes a malformed part of the URL, which may be a piece of the password.
        if (e.getSQLState() == null && number == 0 && reason.contains("connection string")) {
            return new SQLException(
                    "'url' is malformed. A value with ; or = in it goes in {braces}.");
        }
        // Trying a refused login again cannot help, and may lock it out.
        boolean refused = number == LOGIN_FAILED || LOGIN_BARRED.contains(number);
        return new SQLException(
                "Cannot connect to SQL Server at "
                        + address
                        + ": "
                        + reason
                        + remedy(number, reason),
                refused ? "28000" : CONNECTION_STATE_CLASS + "001",
                number);
    }

    private static String remedy(int number, String reason) {
        if (LOGIN_BARRED.contains(number)) {
            return " Have a DBA enable the login, unlock it or renew its password.";
        }
        return switch (number) {
            case LOGIN_FAILED -> " Check 'username' and the password.";
            case CANNOT_OPEN_DATABASE ->
                    " Check databaseName in 'url', and that the login has a user there.";
            case FIREWALL ->
                    " Let the client, the JobManager and every TaskManager through the server's"
                            + " firewall.";
            case 0 ->
                    reason.contains("PKIX")
                            ? " Trust the server's certificate with 'properties.trustStore' or"
                                    + " 'properties.serverCertificate'."
                            : " Check the host and port in 'url'.";
            // The server was reached, and has said why.
            default -> "";
        };
    }

    /** Runs the work of a user's statement, and turns its errors into those that clients show. */
    public static <T> T forUser(Retries.Work<T> work) {
        try {
            return work.run();
        } catch (SQLException e) {
            throw refusal(e);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new TableException("The statement was interrupted.");
        }
    }

    /** The error for a statement that is refused. It has no cause, so clients show its message. */
    public static ValidationException refusal(SQLException e) {
        ValidationException refusal = new ValidationException(text(e));
        refusal.addSuppressed(e);
        return refusal;
    }

    /**
     * Only errors in the rows of a {@linkplain Session#stream streamed} result reach callers
     * without this.
     */
    public static DatabaseException classify(SQLException e) {
        if (e instanceof DatabaseException known) {
            return known;
        }
        int number = e.getErrorCode();
        String message = String.valueOf(e.getMessage());
        // Babelfish has no number of its own for it.
        if (number == LOCK_TIMEOUT || message.equals("canceling statement due to lock timeout")) {
            return new TransientException(e, Kind.LOCK_TIMEOUT);
        } else if (UNAVAILABLE.contains(number)) {
            return new TransientException(e, Kind.UNAVAILABLE);
        } else if (CONTENTION.contains(number) || "40001".equals(e.getSQLState())) {
            return new TransientException(e, Kind.CONTENTION);
        }
        return String.valueOf(e.getSQLState()).startsWith(CONNECTION_STATE_CLASS)
                ? new TransientException(e, Kind.NO_CONNECTION)
                : new PermanentException(e, permanentKind(number, message));
    }

    private static Kind permanentKind(int number, String message) {
        if (DUPLICATE_KEY.contains(number)) {
            return Kind.DUPLICATE_KEY;
        } else if (number == CONSTRAINT_CONFLICT) {
            return constraintKind(message);
        } else if (BAD_ROW.contains(number)) {
            // An identity that is used up is no row's fault. The keyword is in its message in any
            // language.
            return number == OVERFLOW && message.contains("IDENTITY") ? Kind.OTHER : Kind.BAD_VALUE;
        } else if (DENIED.contains(number)) {
            return Kind.DENIED;
        } else if (message.matches("(?s).*column \".*\" of relation \".*\" does not exist")) {
            // Babelfish's sys.columns reads all tables, and fails if one of them loses a column.
            return Kind.CATALOG_CHANGED;
        } else if (number == INVALID_OBJECT || message.endsWith("does not exist")) {
            return Kind.OBJECT_MISSING;
        }
        return number == RENAME_FAILED ? Kind.RENAME_FAILED : Kind.OTHER;
    }

    /**
     * {@code CHECK} has the number of a foreign key. In any language, the first keyword tells them
     * apart.
     */
    private static Kind constraintKind(String message) {
        // A table or a column may have such a name. Babelfish quotes the table before the keyword.
        Matcher keyword = CONSTRAINT_KIND.matcher(message.replaceAll("\"[^\"]*\"", ""));
        if (!keyword.find() || keyword.group(1) != null) {
            return Kind.BAD_VALUE;
        }
        return message.matches("(?s)(update or delete on.*|[^\"]*\\bREFERENCE\\b.*)")
                ? Kind.CHILD_REMAINS
                : Kind.PARENT_MISSING;
    }

    /** The server's first error and its number, as one or more sentences. */
    public static String text(SQLException e) {
        String message = String.valueOf(e.getMessage()).strip().replaceFirst("\\.$", "");
        // One of the connector's own may end with a statement to run.
        return message
                + (e.getErrorCode() != 0
                        ? " (error " + e.getErrorCode() + ")."
                        : message.endsWith(";") ? "" : ".");
    }
}
