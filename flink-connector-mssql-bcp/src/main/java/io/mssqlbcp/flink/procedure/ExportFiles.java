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

    @ProcedureHint(
            argument = {
                @ArgumentHint(name = "source", type = @DataTypeHint("STRING"), isOptional = true),
                @ArgumentHint(name = "path", type = @DataTypeHint("STRING")),
                @ArgumentHint(name = "format", type = @DataTypeHint("STRING"), isOptional = true),
                @ArgumentHint(
                        name = "compression",
                        type = @DataTypeHint("STRING"),
                        isOptional = true),
                @ArgumentHint(
                        name = "overwrite",
                        type = @DataTypeHint("BOOLEAN"),
                        isOptional = true),
                @ArgumentHint(name = "columns", type = @DataTypeHint("STRING"), isOptional = true),
                @ArgumentHint(name = "query", type = @DataTypeHint("STRING"), isOptional = true),
                @ArgumentHint(name = "formulas", type = @DataTypeHint("STRING"), isOptional = true)
            },
            output = @DataTypeHint("ROW<file_name STRING, file_size BIGINT>"))
    public Row[] call(
            ProcedureContext context,
            @Nullable String source,
            @Nullable String path,
            @Nullable String format,
            @Nullable String compression,
            @Nullable Boolean overwrite,
            @Nullable String columns,
            @Nullable String query,
            @Nullable String formulas) {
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
