package io.mssqlbcp.flink.procedure;

import io.mssqlbcp.flink.files.Arguments;
import io.mssqlbcp.flink.files.Outcome;
import io.mssqlbcp.flink.files.copy.FileCopy;
import io.mssqlbcp.flink.table.OpenCatalog;
import org.apache.flink.table.annotation.ArgumentHint;
import org.apache.flink.table.annotation.DataTypeHint;
import org.apache.flink.table.annotation.ProcedureHint;
import org.apache.flink.table.procedure.ProcedureContext;
import org.apache.flink.table.procedures.Procedure;
import org.apache.flink.types.Row;
import org.jspecify.annotations.Nullable;

/**
 * {@code CALL sys.copy_into('dbo.sales', '/data/sales/')} loads each file that is not loaded yet.
 */
public record CopyInto(OpenCatalog catalog) implements Procedure {
    /** Those of {@code load_history} too. */
    static final String COLUMNS =
            "load_time TIMESTAMP_LTZ(3), file_name STRING, file_size BIGINT, rows_loaded"
                    + " BIGINT, rows_rejected BIGINT, status STRING, first_error STRING";

    @ProcedureHint(
            argument = {
                @ArgumentHint(name = "target", type = @DataTypeHint("STRING")),
                @ArgumentHint(name = "path", type = @DataTypeHint("STRING")),
                @ArgumentHint(name = "format", type = @DataTypeHint("STRING"), isOptional = true),
                @ArgumentHint(name = "on_error", type = @DataTypeHint("STRING"), isOptional = true),
                @ArgumentHint(
                        name = "on_changed",
                        type = @DataTypeHint("STRING"),
                        isOptional = true),
                @ArgumentHint(name = "force", type = @DataTypeHint("BOOLEAN"), isOptional = true),
                @ArgumentHint(name = "match_by", type = @DataTypeHint("STRING"), isOptional = true),
                @ArgumentHint(name = "columns", type = @DataTypeHint("STRING"), isOptional = true),
                @ArgumentHint(name = "header", type = @DataTypeHint("BOOLEAN"), isOptional = true),
                @ArgumentHint(name = "skip_lines", type = @DataTypeHint("INT"), isOptional = true),
                @ArgumentHint(
                        name = "delimiter",
                        type = @DataTypeHint("STRING"),
                        isOptional = true),
                @ArgumentHint(name = "encoding", type = @DataTypeHint("STRING"), isOptional = true),
                @ArgumentHint(
                        name = "null_value",
                        type = @DataTypeHint("STRING"),
                        isOptional = true),
                @ArgumentHint(
                        name = "date_format",
                        type = @DataTypeHint("STRING"),
                        isOptional = true),
                @ArgumentHint(
                        name = "decimal_mark",
                        type = @DataTypeHint("STRING"),
                        isOptional = true),
                @ArgumentHint(
                        name = "total_rows",
                        type = @DataTypeHint("STRING"),
                        isOptional = true),
                @ArgumentHint(name = "options", type = @DataTypeHint("STRING"), isOptional = true),
                @ArgumentHint(
                        name = "quote_char",
                        type = @DataTypeHint("STRING"),
                        isOptional = true),
                @ArgumentHint(
                        name = "escape_char",
                        type = @DataTypeHint("STRING"),
                        isOptional = true),
                @ArgumentHint(
                        name = "row_delimiter",
                        type = @DataTypeHint("STRING"),
                        isOptional = true),
                @ArgumentHint(
                        name = "json_path",
                        type = @DataTypeHint("STRING"),
                        isOptional = true),
                @ArgumentHint(
                        name = "file_column",
                        type = @DataTypeHint("STRING"),
                        isOptional = true)
            },
            output = @DataTypeHint("ROW<" + COLUMNS + ">"))
    public Row[] call(
            ProcedureContext context,
            @Nullable String target,
            @Nullable String path,
            @Nullable String format,
            @Nullable String onError,
            @Nullable String onChanged,
            @Nullable Boolean force,
            @Nullable String matchBy,
            @Nullable String columns,
            @Nullable Boolean header,
            @Nullable Integer skipLines,
            @Nullable String delimiter,
            @Nullable String encoding,
            @Nullable String nullValue,
            @Nullable String dateFormat,
            @Nullable String decimalMark,
            @Nullable String totalRows,
            @Nullable String options,
            @Nullable String quoteChar,
            @Nullable String escapeChar,
            @Nullable String rowDelimiter,
            @Nullable String jsonPath,
            @Nullable String fileColumn) {
        Arguments arguments =
                new Arguments()
                        .with("target", target)
                        .with("path", path)
                        .with("format", format)
                        .with("on_error", onError)
                        .with("on_changed", onChanged)
                        .with("force", force)
                        .with("match_by", matchBy)
                        .with("columns", columns)
                        .with("header", header)
                        .with("skip_lines", skipLines)
                        .with("delimiter", delimiter)
                        .with("encoding", encoding)
                        .with("null_value", nullValue)
                        .with("date_format", dateFormat)
                        .with("decimal_mark", decimalMark)
                        .with("total_rows", totalRows)
                        .with("options", options)
                        .with("quote_char", quoteChar)
                        .with("escape_char", escapeChar)
                        .with("row_delimiter", rowDelimiter)
                        .with("json_path", jsonPath)
                        .with("file_column", fileColumn);
        return new FileCopy(catalog.options(), arguments, context.getExecutionEnvironment())
                .run().stream().map(CopyInto::row).toArray(Row[]::new);
    }

    static Row row(Outcome file) {
        return Row.of(
                file.time(),
                file.file(),
                file.size(),
                file.rowsLoaded(),
                file.rowsRejected(),
                file.status(),
                file.error().isEmpty() ? null : file.error());
    }
}
