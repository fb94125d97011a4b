package io.mssqlbcp.flink.procedure;

import com.fasterxml.jackson.core.JsonGenerator;
import io.mssqlbcp.flink.connection.Session;
import io.mssqlbcp.flink.table.OpenCatalog;
import io.mssqlbcp.flink.types.JsonText;
import io.mssqlbcp.flink.types.Vectors;
import java.io.IOException;
import java.math.BigDecimal;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.Timestamp;
import java.time.LocalDateTime;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.table.annotation.ArgumentHint;
import org.apache.flink.table.annotation.DataTypeHint;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.procedure.ProcedureContext;
import org.apache.flink.table.procedures.Procedure;

/**
 * {@code CALL sys.exec_sql('<T-SQL>')} runs a batch on the connection that has the catalog's temp
 * tables. It returns the batch's result rows as JSON or, with no query in it, the rows that it last
 * affected.
 */
public record ExecSql(OpenCatalog catalog) implements Procedure {
    /** Flink keeps a procedure's whole result in the client's memory. */
    private static final int MAX_RESULT_CHARS = 16_000_000;

    public String[] call(
            ProcedureContext context,
            @ArgumentHint(name = "tsql", type = @DataTypeHint("STRING NOT NULL")) String sql) {
        JsonRows results = new JsonRows();
        long affected = catalog.tempTables().run(sql, results);
        if (results.chars > MAX_RESULT_CHARS) {
            throw new ValidationException(
                    "The batch ran to its end, but its result is over "
                            + MAX_RESULT_CHARS
                            + " characters. Read it with SELECT, or with 'scan.query'.");
        }
        return results.queried
                ? results.rows.toArray(String[]::new)
                : new String[] {Long.toString(affected)};
    }

    private static final class JsonRows implements Session.ResultReader {
        private final List<String> rows = new ArrayList<>();
        private boolean queried;
        private long chars;

        @Override
        public void read(ResultSet result) throws SQLException {
            queried = true;
            while (result.next()) {
                if (chars <= MAX_RESULT_CHARS) {
                    String row = JsonText.<SQLException>write(out -> write(result, out));
                    chars += row.length();
                    rows.add(row);
                }
            }
        }

        private static void write(ResultSet row, JsonGenerator out)
                throws SQLException, IOException {
            ResultSetMetaData columns = row.getMetaData();
            out.writeStartObject();
            for (int i = 1; i <= columns.getColumnCount(); i++) {
                String name = columns.getColumnLabel(i);
                out.writeFieldName(name.isEmpty() ? "column" + i : name);
                Object value = row.getObject(i);
                if (columns.getColumnTypeName(i).equals("vector")) {
                    out.writeString(Vectors.json(row, i));
                } else if (value instanceof BigDecimal decimal) {
                    out.writeNumber(decimal.toPlainString());
                } else if (value == null
                        || value instanceof Number
                        || value instanceof Boolean
                        || value instanceof byte[]) {
                    out.writeObject(value);
                } else if (value instanceof Timestamp) {
                    // A Timestamp would be shifted by the JVM's daylight saving time.
                    out.writeString(row.getObject(i, LocalDateTime.class).toString());
                } else {
                    out.writeString(row.getString(i));
                }
            }
            out.writeEndObject();
        }
    }
}
