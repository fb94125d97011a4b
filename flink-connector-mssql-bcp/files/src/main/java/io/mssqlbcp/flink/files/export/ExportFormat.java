package io.mssqlbcp.flink.files.export;

import io.mssqlbcp.flink.files.Arguments;
import io.mssqlbcp.flink.files.FileFormat;
import io.mssqlbcp.flink.types.ShownTypes;
import io.mssqlbcp.flink.types.SqlColumn;
import java.io.Serializable;
import java.util.List;
import org.apache.flink.api.common.serialization.BulkWriter;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.RowType;

/** How an export's files are written. */
record ExportFormat(FileFormat format, boolean gzip, Formulas formulas) implements Serializable {
    private enum Compression {
        NONE,
        GZIP
    }

    static ExportFormat of(Arguments arguments, String folder) {
        return new ExportFormat(
                arguments
                        .choice("format", FileFormat.class)
                        .or(() -> FileFormat.ofFile(folder))
                        .orElse(FileFormat.CSV),
                arguments
                        .choice("compression", Compression.class)
                        .map(Compression.GZIP::equals)
                        .orElse(FileFormat.isGzip(folder)),
                arguments.choice("formulas", Formulas.class).orElse(Formulas.FAIL));
    }

    String suffix() {
        return format.suffix()
                + (gzip && format != FileFormat.PARQUET ? FileFormat.GZIP_SUFFIX : "");
    }

    static RowType rowOf(List<SqlColumn> columns) {
        return new ShownTypes(true, false).rowOf(columns);
    }

    BulkWriter.Factory<RowData> writers(RowType rowType) {
        return out ->
                format == FileFormat.PARQUET
                        ? new ParquetOutput(out, rowType, gzip)
                        : TextOutput.open(out, this, rowType);
    }
}
