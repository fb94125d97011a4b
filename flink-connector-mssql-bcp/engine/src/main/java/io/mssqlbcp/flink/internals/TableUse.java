package io.mssqlbcp.flink.internals;

import java.lang.StackWalker.StackFrame;
import java.util.Optional;

/**
 * Why Flink asks a catalog for a table.
 *
 * <p>No one schema serves reads and writes. Flink types its arithmetic by a column's precision, so
 * reads need the true one; and it casts written values to the column's type, silently cutting them,
 * so writes need the widest. {@code Catalog.getTable} is not told which is wanted, so this looks at
 * who calls it. If Flink's callers change, a source or sink refuses the other's schema.
 */
public enum TableUse {
    /** To query, describe or alter it. */
    READ,
    /** As a statement's target. */
    WRITE,
    /** As the model in {@code CREATE TABLE ... LIKE}. */
    LIKE,
    /** To compare it with the copy in a saved plan, which may be a source's or a sink's. */
    RESTORE;

    /** The use for which this thread is being asked. */
    public static TableUse current() {
        return StackWalker.getInstance()
                .walk(frames -> frames.flatMap(frame -> of(frame).stream()).findFirst())
                .orElse(READ);
    }

    private static Optional<TableUse> of(StackFrame frame) {
        String type = frame.getClassName();
        String method = frame.getMethodName();
        if (type.equals("org.apache.calcite.sql.validate.SqlValidatorImpl")) {
            // Also when it is called to expand the query of an INSERT with a column list.
            return Optional.of(READ);
        } else if (!type.startsWith("org.apache.flink.table.")) {
            return Optional.empty();
        } else if (method.equals("getTableOrError")
                || method.equals("appendPartitionAndNullsProjects")) {
            return Optional.of(WRITE);
        } else if (method.equals("lookupLikeSourceTable")) {
            return Optional.of(LIKE);
        }
        return type.endsWith(".ContextResolvedTableJsonDeserializer")
                ? Optional.of(RESTORE)
                : Optional.empty();
    }
}
