package io.mssqlbcp.flink.files.export;

import io.mssqlbcp.flink.connection.PermanentException;
import io.mssqlbcp.flink.connection.Session;
import io.mssqlbcp.flink.temp.TempTables;
import io.mssqlbcp.flink.types.ResultRows;
import io.mssqlbcp.flink.types.SqlColumn;
import io.mssqlbcp.flink.types.SqlType;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.time.ZoneOffset;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.flink.api.common.serialization.BulkWriter;
import org.apache.flink.core.fs.FSDataOutputStream;
import org.apache.flink.core.fs.FileSystem.WriteMode;
import org.apache.flink.core.fs.Path;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.RowType;

/**
 * Writes the result of a user's T-SQL to one file. No job does this: it would have to run the batch
 * once more to learn its columns, and could not see the session's temp tables.
 */
final class QueryOutput implements Session.ResultReader {
    private final ExportFormat format;
    private final Path file;
    private boolean queried;
    private boolean written;

    private QueryOutput(ExportFormat format, Path file) {
        this.format = format;
        this.file = file;
    }

    /** Returns whether there were rows, and so a file. */
    static boolean write(TempTables session, String query, ExportFormat format, Path file) {
        QueryOutput output = new QueryOutput(format, file);
        session.run(query, output);
        if (!output.queried) {
            throw new ValidationException("The query ran, but has no result to export.");
        }
        return output.written;
    }

    /** It fails only with an SQLException, after which the session tidies up. */
    @Override
    public void read(ResultSet result) throws SQLException {
        if (queried) {
            throw new PermanentException("The query has several results. Export one at a time.");
        }
        queried = true;
        List<SqlColumn> columns = columns(result.getMetaData());
        RowType rowType = ExportFormat.rowOf(columns);
        ResultRows rows = new ResultRows(columns, rowType, ZoneOffset.UTC);
        written = result.next();
        if (written) {
            try (FSDataOutputStream out =
                    file.getFileSystem().create(file, WriteMode.NO_OVERWRITE)) {
                BulkWriter<RowData> writer = format.writers(rowType).create(out);
                do {
                    writer.addElement(rows.read(result));
                } while (result.next());
                writer.finish();
            } catch (IOException | UncheckedIOException e) {
                throw new PermanentException(String.valueOf(e.getMessage()), e);
            }
        }
    }

    private static List<SqlColumn> columns(ResultSetMetaData result) throws SQLException {
        Map<String, SqlColumn> columns = new LinkedHashMap<>();
        for (int i = 1; i <= result.getColumnCount(); i++) {
            String name = result.getColumnLabel(i);
            String typeName = result.getColumnTypeName(i);
            SqlType type = SqlType.described(result, i).orElse(null);
            if (type == null) {
                throw new PermanentException(
                        "Column "
                                + i
                                + " of the query is "
                                + typeName
                                + ", which cannot be exported. Convert it there.");
            } else if (name.isBlank()
                    || columns.put(name, new SqlColumn(name, type, true)) != null) {
                throw new PermanentException(
                        "Column "
                                + i
                                + " of the query needs a name of its own. Give it one with AS.");
            }
        }
        return List.copyOf(columns.values());
    }
}
