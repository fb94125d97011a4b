package io.mssqlbcp.flink.files.csv;

import static java.util.Objects.requireNonNullElse;

import de.siegmar.fastcsv.reader.CsvReader;
import de.siegmar.fastcsv.reader.FieldMismatchStrategy;
import io.mssqlbcp.flink.files.CsvDialect;
import io.mssqlbcp.flink.files.FileText;
import java.io.Reader;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * How one file is split into rows and fields.
 *
 * @param rowEnd null for any line break
 * @param quote empty for none
 * @param padded whether the spaces around a field are layout
 */
record CsvSyntax(
        String delimiter,
        @Nullable String rowEnd,
        String quote,
        @Nullable String escape,
        boolean padded) {
    /** What the arguments say, for a file that starts with {@code head}. */
    static CsvSyntax of(CsvDialect dialect, String delimiter, String head) {
        String rowEnd = dialect.rowDelimiter();
        // Where each one ends a line, the line break is not the start of the next row's first
        // value.
        if (rowEnd != null
                && !rowEnd.endsWith("\n")
                && !rowEnd.endsWith("\r")
                && Pattern.compile(Pattern.quote(rowEnd) + "\r?\n").matcher(head).find()
                && !Pattern.compile(Pattern.quote(rowEnd) + "[^\r\n]").matcher(head).find()) {
            rowEnd += "\n";
        }
        return new CsvSyntax(
                delimiter,
                rowEnd,
                requireNonNullElse(
                        dialect.quote(),
                        dialect.namesTerminators() && dialect.escape() == null ? "" : "\""),
                dialect.escape(),
                false);
    }

    /** Whether only the count of a row's fields tells its end from a line break in a value. */
    boolean breaksLinesInFields() {
        return quote.isEmpty() && escape == null && rowEnd != null && rowEnd.matches("\r?\n");
    }

    CsvSyntax withPadding(boolean isLayout) {
        return new CsvSyntax(delimiter, rowEnd, quote, escape, isLayout);
    }

    CsvSyntax withoutQuotes() {
        return new CsvSyntax(delimiter, rowEnd, "", escape, padded);
    }

    /** {@code empty} is the value of an unquoted empty field. */
    CsvReader<CsvRow> reader(
            Reader text, int skippedLines, @Nullable String nullValue, @Nullable String empty) {
        StandIns standIns = new StandIns(delimiter, rowEnd, quote, escape);
        CsvReader<CsvRow> reader =
                CsvReader.builder()
                        .fieldSeparator(delimiter)
                        .quoteCharacter(quote.isEmpty() ? StandIns.NO_QUOTE : quote.charAt(0))
                        .skipEmptyLines(false)
                        .extraFieldStrategy(FieldMismatchStrategy.IGNORE)
                        .missingFieldStrategy(FieldMismatchStrategy.IGNORE)
                        .allowUnclosedQuote(false)
                        .trimWhitespacesAroundQuotes(padded)
                        .maxBufferSize(2 * FileText.MAX_RECORD_CHARS)
                        .build(
                                new CsvRow(standIns, padded, nullValue, empty),
                                standIns.apply(text));
        for (int i = 0; i < skippedLines; i++) {
            // Unparsed, since such lines need not be CSV.
            reader.skipLines(1);
            standIns.takeRowEnd();
        }
        return reader;
    }
}
