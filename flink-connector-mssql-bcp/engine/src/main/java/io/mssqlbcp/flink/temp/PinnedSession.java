package io.mssqlbcp.flink.temp;

import io.mssqlbcp.flink.connection.ConnectionFactory;
import io.mssqlbcp.flink.connection.PermanentException;
import io.mssqlbcp.flink.connection.Session;
import io.mssqlbcp.flink.connection.Sql;
import io.mssqlbcp.flink.connection.TableName;
import io.mssqlbcp.flink.connection.UserSql;
import io.mssqlbcp.flink.schema.Ddl;
import io.mssqlbcp.flink.schema.TableDefinition;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.flink.util.function.ThrowingConsumer;

/** The connection that owns a catalog's temp tables. It is never replaced without a word. */
final class PinnedSession implements AutoCloseable {
    /** Matches, without consuming it, each name that starts with #: bracketed, quoted or bare. */
    private static final Pattern TEMP_NAME =
            Pattern.compile(
                    "(?=\\[(#(?:[^\\]\\x00]|]]){0,115})]|\"(#[^\"\\x00]{0,115})\""
                            + "|(?<![#\\[\"])(#[\\p{L}\\p{N}_@$#]{0,115}))");

    /** What Flink declared, since a temp table takes no extended properties. */
    private record Declared(long objectId, TableDefinition definition) {}

    private final Session session;
    private final Set<String> names = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
    private final Map<String, Declared> declared = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);

    PinnedSession(ConnectionFactory connector) {
        this.session = Session.autoCommit(connector);
    }

    /** Valid after {@link #check}. */
    Session session() {
        return session;
    }

    /** Fails, once, if temp tables were lost with their connection. The next use opens another. */
    void check() throws SQLException {
        if ((session.reset() && session.isConnected()) || names.isEmpty()) {
            return;
        }
        String lost = Sql.quoteAll(names);
        names.clear();
        declared.clear();
        throw new PermanentException(
                "The connection that held this session's temp tables was lost, and the server has"
                        + " dropped them: "
                        + lost
                        + ". Create and load them again.");
    }

    /** The temp tables that this session has made or used, and that are still there. */
    List<String> names() throws SQLException {
        // Another session may have dropped a global one.
        forgetDropped();
        return List.copyOf(names);
    }

    void create(TableName table, TableDefinition definition) throws SQLException {
        Ddl ddl = new Ddl(session);
        ddl.create(table, definition);
        names.add(table.table());
        declared.put(table.table(), new Declared(ddl.objectId(table), definition));
    }

    Optional<TableDefinition> declaration(TableName table) throws SQLException {
        long id = new Ddl(session).objectId(table);
        return Optional.ofNullable(declared.get(table.table()))
                .filter(found -> found.objectId() == id)
                .map(Declared::definition);
    }

    /** Runs {@code work} so that all of it lasts or none. */
    void atomically(ThrowingConsumer<Session, SQLException> work) throws SQLException {
        try {
            session.atomically(() -> work.accept(session));
        } finally {
            forgetDropped();
        }
    }

    /** Runs a user's batch, and undoes what would change the meaning of later statements. */
    long run(String sql, Session.ResultReader results) throws SQLException {
        UserSql before = new UserSql(session);
        // Only a batch can leave a local temp table behind, and so its text has the name.
        for (Matcher name = TEMP_NAME.matcher(sql); name.find(); ) {
            names.add(
                    name.group(1) != null
                            ? name.group(1).replace("]]", "]")
                            : name.group(name.group(2) != null ? 2 : 3));
        }
        long count;
        try {
            count = session.runUnsettling(sql, results);
        } catch (SQLException e) {
            try {
                restore(before);
            } catch (SQLException unrestored) {
                e.addSuppressed(unrestored);
                session.disconnect();
            }
            throw e;
        }
        if (restore(before)) {
            throw new PermanentException(
                    "The batch left a transaction open, which was rolled back. COMMIT in the same"
                            + " call.");
        }
        return count;
    }

    /** Returns whether a transaction was open. */
    private boolean restore(UserSql before) throws SQLException {
        boolean wasOpen = before.restore();
        forgetDropped();
        return wasOpen;
    }

    private void forgetDropped() throws SQLException {
        if (session.isConnected()) {
            for (String name : new ArrayList<>(names)) {
                if (!new Ddl(session).exists(TableName.temp(name))) {
                    names.remove(name);
                    declared.remove(name);
                }
            }
        }
    }

    @Override
    public void close() {
        session.close();
    }
}
