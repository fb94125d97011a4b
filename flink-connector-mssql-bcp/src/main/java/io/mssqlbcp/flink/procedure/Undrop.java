package io.mssqlbcp.flink.procedure;

import io.mssqlbcp.flink.connection.ServerErrors;
import io.mssqlbcp.flink.connection.Session;
import io.mssqlbcp.flink.connection.TableName;
import io.mssqlbcp.flink.schema.Constraints.ForeignKey;
import io.mssqlbcp.flink.schema.Ddl;
import io.mssqlbcp.flink.schema.Names;
import io.mssqlbcp.flink.schema.WrittenName;
import io.mssqlbcp.flink.staging.DroppedTables;
import io.mssqlbcp.flink.staging.KeptTable;
import io.mssqlbcp.flink.table.OpenCatalog;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.flink.table.annotation.ArgumentHint;
import org.apache.flink.table.annotation.DataTypeHint;
import org.apache.flink.table.annotation.ProcedureHint;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.procedure.ProcedureContext;
import org.apache.flink.table.procedures.Procedure;
import org.apache.flink.types.Row;
import org.jspecify.annotations.Nullable;

/**
 * {@code CALL sys.undrop('dbo.orders')} brings back the table of that name that was dropped last.
 */
public record Undrop(OpenCatalog catalog) implements Procedure {

    @ProcedureHint(
            output =
                    @DataTypeHint(
                            "ROW<table_name STRING, dropped_at TIMESTAMP_LTZ(3), note STRING>"))
    public Row[] call(
            ProcedureContext context,
            @ArgumentHint(name = "target", type = @DataTypeHint("STRING NOT NULL")) String table,
            @ArgumentHint(name = "new_name", isOptional = true) @Nullable String newName) {
        return catalog.call(true, session -> undrop(session, table, newName));
    }

    private Row[] undrop(Session session, String table, @Nullable String newName)
            throws SQLException {
        DroppedTables dropped = new DroppedTables(session, catalog.options());
        TableName written = WrittenName.parse(table).in(session, catalog.options());
        KeptTable kept = find(dropped, written);
        TableName name =
                newName == null
                        ? dropped.oldName(kept)
                        : new TableName(kept.name().schema(), newName);
        if (name.isTemp()) {
            throw new ValidationException("new_name cannot be that of a temp table.");
        } else if (new Ddl(session).exists(name)) {
            throw new ValidationException(
                    "Cannot bring back %s: there is a %s now. Rename that, or pass new_name."
                            .formatted(written, name));
        }
        List<ForeignKey> keys = dropped.restore(kept, name);
        session.commit();
        return new Row[] {Row.of(name.toString(), kept.dropped(), add(keys, session))};
    }

    private static KeptTable find(DroppedTables dropped, TableName table) throws SQLException {
        // Newest first, so that one is the first of its name.
        Map<String, KeptTable> byOldName = new LinkedHashMap<>();
        for (KeptTable kept : dropped.kept()) {
            byOldName.putIfAbsent(dropped.oldName(kept).toString(), kept);
        }
        return Names.match(table.toString(), List.copyOf(byOldName.entrySet()), Map.Entry::getKey)
                .orElseThrow(
                        () ->
                                new ValidationException(
                                        "No dropped table %s is kept. Only a catalog with 'catalog.undrop-retention' keeps them, and CALL sys.clean_staging() lists them."
                                                .formatted(table)))
                .getValue();
    }

    /**
     * The rows are worth having even if a parent has gone since. Returns what could not be added.
     */
    private static @Nullable String add(List<ForeignKey> keys, Session session) {
        List<String> missing = new ArrayList<>();
        for (ForeignKey key : keys) {
            try {
                session.update(key.definition());
                session.commit();
            } catch (SQLException e) {
                session.reset();
                missing.add(
                        "A foreign key is missing: %s Mend that, and run: %s;"
                                .formatted(ServerErrors.text(e), key.definition()));
            }
        }
        return missing.isEmpty() ? null : String.join(" ", missing);
    }
}
