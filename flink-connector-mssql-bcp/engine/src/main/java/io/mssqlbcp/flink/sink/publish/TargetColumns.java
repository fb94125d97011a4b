package io.mssqlbcp.flink.sink.publish;

import io.mssqlbcp.flink.bcp.Layout;
import io.mssqlbcp.flink.connection.PermanentException;
import io.mssqlbcp.flink.connection.Sql;
import io.mssqlbcp.flink.schema.TableDescription;
import io.mssqlbcp.flink.sink.state.Batch;
import io.mssqlbcp.flink.types.SqlColumn;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;

/** Checks encoded rows against the table as it is now, which may have changed since planning. */
public final class TargetColumns {
    private TargetColumns() {}

    /** The layout with the target's names and types, which must still hold what was encoded. */
    public static Layout holding(Layout layout, TableDescription target) throws SQLException {
        List<SqlColumn> current = new ArrayList<>();
        for (SqlColumn encoded : layout.values()) {
            TableDescription.Column now = target.column(encoded.name()).orElse(null);
            if (now == null || now.type() == null || !now.type().holds(encoded.type())) {
                throw new PermanentException(
                        "A pending load no longer fits: it has column "
                                + Sql.quote(encoded.name())
                                + " as "
                                + encoded.type().declaration()
                                + ", and the table now "
                                + (now == null
                                        ? "lacks it"
                                        : "has it as "
                                                + (now.type() == null
                                                        ? now.typeName()
                                                        : now.type().declaration()))
                                + ". Change the column back, let the job publish, and stop it with"
                                + " a savepoint before changing it again.");
            }
            current.add(new SqlColumn(now.name(), now.type(), now.nullable()));
        }
        return new Layout(current, layout.key(), layout.ordered());
    }

    /** The same for each list of batches of one shape. */
    static List<Layout> holding(List<List<Batch>> shapes, TableDescription target)
            throws SQLException {
        List<Layout> layouts = new ArrayList<>();
        for (List<Batch> alike : shapes) {
            layouts.add(holding(alike.get(0).layout(), target));
        }
        return layouts;
    }
}
