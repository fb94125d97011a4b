package io.mssqlbcp.flink.internals;

import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import org.apache.flink.table.catalog.ObjectIdentifier;
import org.apache.flink.table.catalog.ObjectPath;

/**
 * Leads a table of a saved plan back to its catalog, whose connection options no plan holds.
 *
 * <p>Flink asks the catalog for the table when it loads the plan, but later makes a sink without
 * it. All that the two calls share is the table's name: the very {@code String} that was parsed
 * from the plan, which no other load has. So the catalog claims that object, for as long as the
 * loaded plan lives. If Flink came to copy the name, or two catalogs claimed it, none is found.
 */
public final class PlanClaims<T> {
    private record Claim<T>(WeakReference<String> name, T table) {}

    private final List<Claim<T>> claims = new ArrayList<>();

    /** {@code asked} is the path that Flink gave the catalog. */
    public synchronized void claim(ObjectPath asked, T table) {
        claims.removeIf(claim -> claim.name().refersTo(null));
        claims.add(new Claim<>(new WeakReference<>(asked.getObjectName()), table));
    }

    public synchronized void forget(Predicate<T> tables) {
        claims.removeIf(claim -> tables.test(claim.table()));
    }

    public synchronized Optional<T> find(ObjectIdentifier table) {
        List<T> found =
                claims.stream()
                        .filter(claim -> claim.name().refersTo(table.getObjectName()))
                        .map(Claim::table)
                        .toList();
        return found.size() == 1 ? Optional.of(found.get(0)) : Optional.empty();
    }
}
