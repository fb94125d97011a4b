package io.mssqlbcp.flink.files.export;

import com.fasterxml.jackson.core.JsonGenerator;
import de.siegmar.fastcsv.writer.CsvWriter;
import de.siegmar.fastcsv.writer.LineDelimiter;
import de.siegmar.fastcsv.writer.QuoteStrategy;
import io.mssqlbcp.flink.files.FileFormat;
import io.mssqlbcp.flink.files.csv.CsvRow;
import io.mssqlbcp.flink.types.JsonText;
import java.io.IOException;
import java.io.OutputStream;
import java.io.OutputStreamWriter;
import java.io.Writer;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.zip.GZIPOutputStream;
import org.apache.commons.io.output.CloseShieldOutputStream;
import org.apache.flink.api.common.serialization.BulkWriter;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeFamily;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.apache.flink.table.types.logical.RowType;
import org.jspecify.annotations.Nullable;

/** Writes rows as CSV, TSV, JSON Lines or a JSON array, in UTF-8. */
abstract class TextOutput implements BulkWriter<RowData> {
    final List<String> names;
    final List<LogicalType> types;
    final List<RowData.FieldGetter> getters;

    private TextOutput(RowType rowType) {
        this.names = rowType.getFieldNames();
        this.types = rowType.getChildren();
        this.getters = getters(rowType);
    }

    static BulkWriter<RowData> open(OutputStream file, ExportFormat export, RowType rowType)
            throws IOException {
        // The file sink closes its streams itself.
        OutputStream keptOpen = CloseShieldOutputStream.wrap(file);
        OutputStream bytes = export.gzip() ? new GZIPOutputStream(keptOpen, 64 << 10) : keptOpen;
        // An encoder of its own reports half a surrogate pair, which a Charset would have replaced.
        Writer text = new OutputStreamWriter(bytes, StandardCharsets.UTF_8.newEncoder());
        FileFormat format = export.format();
        return format.isDelimited()
                ? new Csv(text, format == FileFormat.CSV ? ',' : '\t', rowType, export.formulas())
                : new Json(text, format == FileFormat.JSON, rowType);
    }

    static List<RowData.FieldGetter> getters(RowType rowType) {
        return IntStream.range(0, rowType.getFieldCount())
                .mapToObj(i -> RowData.createFieldGetter(rowType.getTypeAt(i), i))
                .toList();
    }

    @Override
    public void flush() {
        // A batch job's file is of use only once it is finished.
    }

    private static final class Csv extends TextOutput implements QuoteStrategy {
        private final CsvWriter out;
        private final Pattern misleading = Pattern.compile("[,;|\\t\\uFEFF]");
        private final Formulas formulas;
        private boolean nullRow;

        Csv(Writer text, char delimiter, RowType rowType, Formulas formulas) throws IOException {
            super(rowType);
            this.formulas = formulas;
            this.out =
                    CsvWriter.builder()
                            .fieldSeparator(delimiter)
                            .lineDelimiter(LineDelimiter.LF)
                            .quoteStrategy(this)
                            .build(text);
            List<String> header = new ArrayList<>();
            for (String name : names) {
                header.add(formulas.apply(name, name));
            }
            out.writeRecord(header);
        }

        @Override
        public boolean quoteEmpty(int line, int field) {
            return true;
        }

        /** Whatever a reader could take for layout. */
        @Override
        public boolean quoteValue(int line, int field, String value) {
            return !nullRow
                    && (value.equals(CsvRow.NULL_ROW)
                            || value.equals(CsvRow.BCP_EMPTY)
                            || (field == 0
                                    && (value.endsWith("-")
                                            || CsvRow.TOTAL.matcher(value).matches()))
                            || value.strip().length() < value.length()
                            || misleading.matcher(value).find());
        }

        @Override
        public void addElement(RowData row) throws IOException {
            @Nullable String[] cells = new String[getters.size()];
            nullRow = true;
            for (int i = 0; i < cells.length; i++) {
                Object value = getters.get(i).getFieldOrNull(row);
                cells[i] =
                        value == null
                                ? null
                                : value instanceof StringData
                                        ? formulas.apply(value.toString(), names.get(i))
                                        : JsonText.plain(value, types.get(i));
                nullRow &= value == null;
            }
            if (nullRow) {
                cells[0] = CsvRow.NULL_ROW;
            }
            out.writeRecord(cells);
        }

        @Override
        public void finish() throws IOException {
            out.close();
        }
    }

    private static final class Json extends TextOutput {
        private final JsonGenerator out;
        private final boolean array;
        private boolean started;

        Json(Writer text, boolean array, RowType rowType) throws IOException {
            super(rowType);
            this.out = JsonText.FACTORY.createGenerator(text).setRootValueSeparator(null);
            this.array = array;
            out.writeRaw(array ? "[\n" : "");
        }

        @Override
        public void addElement(RowData row) throws IOException {
            out.writeRaw(!started ? "" : array ? ",\n" : "\n");
            started = true;
            out.writeStartObject();
            for (int i = 0; i < names.size(); i++) {
                Object value = getters.get(i).getFieldOrNull(row);
                LogicalType type = types.get(i);
                out.writeFieldName(names.get(i));
                if (value == null) {
                    out.writeNull();
                } else if (type.is(LogicalTypeFamily.NUMERIC)
                        || type.isAnyOf(LogicalTypeRoot.BOOLEAN, LogicalTypeRoot.ARRAY)) {
                    out.writeRawValue(JsonText.plain(value, type));
                } else {
                    out.writeString(JsonText.plain(value, type));
                }
            }
            out.writeEndObject();
        }

        @Override
        public void finish() throws IOException {
            out.writeRaw(array ? "\n]\n" : "\n");
            out.close();
        }
    }
}
