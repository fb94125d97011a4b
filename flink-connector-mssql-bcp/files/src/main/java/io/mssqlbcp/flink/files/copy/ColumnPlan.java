package io.mssqlbcp.flink.files.copy;

import io.mssqlbcp.flink.common.RowTypes;
import io.mssqlbcp.flink.files.convert.ValueReader;
import io.mssqlbcp.flink.types.SqlType;
import java.io.Serializable;
import java.util.List;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.logical.VarCharType;
import org.jspecify.annotations.Nullable;

/**
 * The fields of the rows that a call gives the sink.
 *
 * @param tableColumns empty if the call creates the table
 */
record ColumnPlan(List<String> tableColumns, List<Target> targets) implements Serializable {
    /**
     * One field.
     *
     * @param type its column's; null if the sink does not load it
     * @param inferred the type for its column, should the sink create that
     */
    record Target(String name, @Nullable SqlType type, LogicalType inferred)
            implements Serializable {}

    RowType rowType() {
        return RowTypes.of(
                targets,
                Target::name,
                target ->
                        target.type() == null
                                ? VarCharType.STRING_TYPE
                                : ValueReader.carrier(target.type()));
    }

    RowType declaredType() {
        return RowTypes.of(targets, Target::name, Target::inferred);
    }

    /** -1 if there is none. */
    int indexOf(String name) {
        return targets.stream().map(Target::name).toList().indexOf(name);
    }
}
