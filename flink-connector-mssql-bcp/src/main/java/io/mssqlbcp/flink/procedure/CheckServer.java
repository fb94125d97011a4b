package io.mssqlbcp.flink.procedure;

import io.mssqlbcp.flink.connection.ServerErrors;
import io.mssqlbcp.flink.procedure.check.ServerCheck;
import io.mssqlbcp.flink.table.OpenCatalog;
import org.apache.flink.table.annotation.DataTypeHint;
import org.apache.flink.table.annotation.ProcedureHint;
import org.apache.flink.table.procedure.ProcedureContext;
import org.apache.flink.table.procedures.Procedure;
import org.apache.flink.types.Row;

/**
 * {@code CALL sys.check_server()} tries what the connector assumes of the server, and returns a row
 * for each check.
 */
public record CheckServer(OpenCatalog catalog) implements Procedure {

    @ProcedureHint(
            output =
                    @DataTypeHint(
                            "ROW<check_name STRING, status STRING, detail STRING, what_to_do"
                                    + " STRING>"))
    public Row[] call(ProcedureContext context) {
        return ServerErrors.forUser(() -> ServerCheck.run(catalog.options())).toArray(Row[]::new);
    }
}
