package io.mssqlbcp.flink.procedure;

import io.mssqlbcp.flink.files.Arguments;
import io.mssqlbcp.flink.files.export.FileExport;
import io.mssqlbcp.flink.table.OpenCatalog;
import org.apache.flink.table.annotation.ArgumentHint;
import org.apache.flink.table.annotation.DataTypeHint;
import org.apache.flink.table.annotation.ProcedureHint;
import org.apache.flink.table.procedure.ProcedureContext;
import org.apache.flink.table.procedures.Procedure;
import org.apache.flink.types.Row;
import org.jspecify.annotations.Nullable;

/**
 * {@code CALL sys.export_files('dbo.sales', '/data/out/')} writes a table's or a query's rows to a
 * folder.
 */
public record ExportFiles(OpenCatalog catalog) implements Procedure {

    @ProcedureHint(output = @DataTypeHint("ROW<file_name STRING, file_size BIGINT>"))
    public Row[] call(
            ProcedureContext context,
            @ArgumentHint(name = "source", isOptional = true) @Nullable String source,
            @ArgumentHint(name = "path") @Nullable String path,
            @ArgumentHint(name = "format", isOptional = true) @Nullable String format,
            @ArgumentHint(name = "compression", isOptional = true) @Nullable String compression,
            @ArgumentHint(name = "overwrite", isOptional = true) @Nullable Boolean overwrite,
            @ArgumentHint(name = "columns", isOptional = true) @Nullable String columns,
            @ArgumentHint(name = "query", isOptional = true) @Nullable String query,
            @ArgumentHint(name = "formulas", isOptional = true) @Nullable String formulas) {
        Arguments arguments =
                new Arguments()
                        .with("source", source)
                        .with("path", path)
                        .with("format", format)
                        .with("compression", compression)
                        .with("overwrite", overwrite)
                        .with("columns", columns)
                        .with("query", query)
                        .with("formulas", formulas);
        return new FileExport(
                        catalog.options(),
                        catalog.tempTables(),
                        arguments,
                        context.getExecutionEnvironment())
                .run().stream().map(file -> Row.of(file.file(), file.size())).toArray(Row[]::new);
    }
}
