package io.mssqlbcp.flink.schema;

import static java.util.Objects.requireNonNull;

import io.mssqlbcp.flink.connection.Session;
import io.mssqlbcp.flink.connection.TableName;
import io.mssqlbcp.flink.connection.TransientException;
import java.sql.SQLException;
import java.util.Collection;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * The tables that one try at a transaction has described. Only its locks keep them from changing,
 * so {@link #verify} describes them again at its end.
 */
public final class KnownTables {
    private final Describer describer;

    /** By each name that was asked for, and by the server's own. */
    private final Map<TableName, Optional<TableDescription>> known = new HashMap<>();

    private final Map<TableName, Constraints> constraints = new HashMap<>();

    public KnownTables(Session session) {
        this.describer = new Describer(session);
    }

    /** Describes those that are not known yet, in one round trip for hundreds of them. */
    public void read(Collection<TableName> names) throws SQLException {
        List<TableName> unknown = names.stream().filter(name -> !known.containsKey(name)).toList();
        Iterator<Optional<TableDescription>> found = describer.describeAll(unknown).iterator();
        for (TableName name : unknown) {
            Optional<TableDescription> table = found.next();
            known.put(name, table);
            table.ifPresent(described -> known.put(described.name(), table));
        }
    }

    /** Empty if there is no such table, or the login may not see it. */
    public Optional<TableDescription> find(TableName name) throws SQLException {
        read(List.of(name));

        return requireNonNull(known.get(name));
    }

    public TableDescription require(TableName name) throws SQLException {
        return find(name).orElseThrow(() -> Describer.gone(name));
    }

    /** For tables on which the transaction has run DDL. */
    public void changed(Collection<TableName> names) {
        names.forEach(known::remove);
    }

    /** For when the transaction has switched some on or off. */
    public void constraintsChanged() {
        constraints.clear();
    }

    public void forgetAll() {
        known.clear();
        constraintsChanged();
    }

    /** Fails, for another try, unless the tables are as the transaction took them to be. */
    public void verify() throws SQLException {
        Map<TableName, Optional<TableDescription>> assumed = new HashMap<>(known);
        known.clear();
        read(assumed.keySet());
        if (!known.entrySet().containsAll(assumed.entrySet())) {
            throw new TransientException("The table's definition has changed.");
        }
    }

    /** Only a table that a scheduler or a cascade reaches needs these. */
    public Constraints constraintsOf(TableName table) throws SQLException {
        if (!constraints.containsKey(table)) {
            constraints.put(table, Constraints.read(describer.session(), table));
        }
        return constraints.get(table);
    }
}
