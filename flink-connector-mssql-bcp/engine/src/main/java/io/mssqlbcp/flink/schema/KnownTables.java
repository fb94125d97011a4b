package io.mssqlbcp.flink.schema;

import static java.util.Objects.requireNonNull;

import io.mssqlbcp.flink.connection.Session;
import io.mssqlbcp.flink.connection.TableName;
import io.mssqlbcp.flink.connection.TransientException;
import java.sql.SQLException;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * The descriptions that a committer keeps from one transaction to the next. Every transaction must
 * describe its tables at its end, when its locks keep them from changing. So it begins with what
 * the last one saw, which spares it a second description, and {@link #verify} has it start again if
 * a table has changed since.
 */
public final class KnownTables {
    private final Describer describer;

    /** By each name that was asked for, and by the server's own. */
    private final Map<TableName, Optional<TableDescription>> known = new HashMap<>();

    private final Set<TableName> used = new LinkedHashSet<>();
    private final Set<TableName> fresh = new HashSet<>();

    /** Whether some descriptions may show DDL that a rollback would undo. */
    private boolean uncommitted;

    public KnownTables(Session session, List<TableDescription> planned) {
        this.describer = new Describer(session);
        planned.forEach(table -> known.put(table.name(), Optional.of(table)));
    }

    /** Called before each try at a transaction. */
    public void begin() {
        known.values().removeIf(table -> uncommitted || table.isEmpty());
        uncommitted = false;
        used.clear();
        fresh.clear();
    }

    public void committed() {
        uncommitted = false;
    }

    /** Describes those that are not known yet, in one round trip for hundreds of them. */
    public void read(Collection<TableName> names) throws SQLException {
        List<TableName> unknown = names.stream().filter(name -> !known.containsKey(name)).toList();
        Iterator<Optional<TableDescription>> found = describer.describeAll(unknown).iterator();
        for (TableName name : unknown) {
            Optional<TableDescription> table = found.next();
            for (TableName spelling :
                    List.of(name, table.map(TableDescription::name).orElse(name))) {
                known.put(spelling, table);
                fresh.add(spelling);
            }
        }
    }

    /** Empty if there is no such table, or the login may not see it. */
    public Optional<TableDescription> find(TableName name) throws SQLException {
        read(List.of(name));
        used.add(name);
        return requireNonNull(known.get(name));
    }

    public TableDescription require(TableName name) throws SQLException {
        return find(name).orElseThrow(() -> Describer.gone(name));
    }

    /** For tables on which the transaction has run DDL. */
    public void changed(Collection<TableName> names) {
        forget(names);
        uncommitted = true;
    }

    /** For tables that the transaction must not be wrong about. */
    public void forget(Collection<TableName> names) {
        names.forEach(known::remove);
        names.forEach(used::remove);
    }

    public void forgetAll() {
        known.clear();
        used.clear();
    }

    /**
     * Whether the transaction has gone by a description from before it began, and has yet to verify
     * that.
     */
    public boolean mayBeStale() {
        return !fresh.containsAll(used);
    }

    /** Fails, for another try, unless the tables are as the transaction took them to be. */
    public void verify() throws SQLException {
        Map<TableName, Optional<TableDescription>> assumed = new HashMap<>(known);
        assumed.keySet().retainAll(used);
        forget(assumed.keySet());
        read(assumed.keySet());
        if (!known.entrySet().containsAll(assumed.entrySet())) {
            throw new TransientException("The table's definition has changed.");
        }
    }
}
