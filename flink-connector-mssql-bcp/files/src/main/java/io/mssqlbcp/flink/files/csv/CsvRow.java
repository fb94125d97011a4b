package io.mssqlbcp.flink.files.csv;

import de.siegmar.fastcsv.reader.CsvCallbackHandler;
import de.siegmar.fastcsv.reader.RecordType;
import io.mssqlbcp.flink.files.BadFileException;
import io.mssqlbcp.flink.files.Records;
import io.mssqlbcp.flink.files.parse.WrittenNumber;
import java.io.UncheckedIOException;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.Objects;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Takes FastCSV's fields, and is itself the record: one object for a whole file. */
public final class CsvRow extends CsvCallbackHandler<CsvRow> {
    /** Marks a row of NULLs, which would otherwise be an empty row. */
    public static final String NULL_ROW = "\\N";

    /** What bcp writes for an empty string, and for no bytes. */
    public static final String BCP_EMPTY = "\0";

    private static final Records.Literal EMPTY = new Records.Literal("");

    public static final Pattern TOTAL = Pattern.compile("(?i)(grand |sub-?)?totals?:?|sum:?");

    private static final Pattern DASHES = Pattern.compile(" *+-*+ *+");

    private final StandIns standIns;
    private final boolean padded;
    private final @Nullable String nullValue;

    /** The value of an unquoted empty field. */
    private final @Nullable String empty;

    private @Nullable Object[] cells = new Object[16];
    private int count;
    private int filled;
    private int extent;
    private boolean firstQuoted;
    private boolean spansLines;
    private long line;
    private String rowEnd = "";

    /** A field that goes on over several lines. */
    private final StringBuilder unfinished = new StringBuilder();

    private boolean continued;

    CsvRow(StandIns standIns, boolean padded, @Nullable String nullValue, @Nullable String empty) {
        this.empty = empty;
        this.standIns = standIns;
        this.padded = padded;
        this.nullValue = nullValue;
    }

    @Override
    protected void beginRecord(long startingLine) {
        if (continued) {
            return;
        }
        line = startingLine;
        count = 0;
        filled = 0;
        extent = 0;
        spansLines = false;
    }

    @Override
    protected void addField(char[] buffer, int offset, int length, boolean quoted) {
        String text = standIns.restore(buffer, offset, length, quoted);
        if (continued) {
            continued = false;
            unfinished.append(text);
        } else {
            finishField();
            add(text, quoted);
        }
    }

    private void finishField() {
        if (!unfinished.isEmpty()) {
            add(unfinished.toString(), false);
            unfinished.setLength(0);
        }
    }

    private void add(String written, boolean quoted) {
        if (count == cells.length) {
            if (count >= Records.MAX_FIELDS) {
                throw new UncheckedIOException(
                        new BadFileException(
                                "a record has more than the limit of "
                                        + Records.MAX_FIELDS
                                        + " fields. If its rows do not end at line breaks, pass"
                                        + " row_delimiter"));
            }
            cells = Arrays.copyOf(cells, 2 * count);
        }
        String text = padded && !quoted ? written.strip() : written;
        spansLines |= quoted && (text.indexOf('\n') >= 0 || text.indexOf('\r') >= 0);

        if (count == 0) {
            firstQuoted = quoted;
        }
        boolean blank = text.isBlank();
        if (quoted || !blank) {
            filled++;
        }
        if (!blank) {
            extent = count + 1;
        }
        cells[count++] = quoted ? text : bareValue(text);
    }

    private @Nullable Object bareValue(String text) {
        if (text.equals(nullValue)) {
            return null;
        }
        return text.isEmpty() ? empty : text.equals(BCP_EMPTY) ? EMPTY : text;
    }

    @Override
    protected void setComment(char[] buffer, int offset, int length) {
        throw new IllegalStateException("Comments are switched off.");
    }

    @Override
    protected void setEmpty() {
        addField(new char[0], 0, 0, false);
    }

    @Override
    protected RecordType getRecordType() {
        return RecordType.DATA;
    }

    @Override
    protected int getFieldCount() {
        return count;
    }

    @Override
    protected CsvRow buildRecord() {
        rowEnd = standIns.takeRowEnd();
        if (filled == 1 && !firstQuoted && NULL_ROW.equals(cells[0])) {
            cells[0] = null;
        }
        return this;
    }

    long line() {
        return line;
    }

    int count() {
        return count;
    }

    /** The number of fields up to the last that is not blank. */
    int extent() {
        return extent;
    }

    /** Whether it has nothing but delimiters and spaces. */
    boolean isEmptyRow() {
        return filled == 0;
    }

    /** Whether it is the word "Total", unquoted, and then only numbers and blanks. */
    boolean looksLikeTotals() {
        return cells[0] instanceof String first
                && !firstQuoted
                && extent > 1
                && !first.isEmpty()
                && "TtGgSs".indexOf(first.charAt(0)) >= 0
                && TOTAL.matcher(first).matches()
                && texts().stream()
                        .skip(1)
                        .map(String::strip)
                        .allMatch(
                                cell ->
                                        cell.isEmpty()
                                                || WrittenNumber.parse(cell) != null
                                                || WrittenNumber.parseAmount(cell) != null);
    }

    boolean isDashes() {
        return cells[0] instanceof String first && first.startsWith("-") && areDashes(texts());
    }

    /** A single dash in each field is as likely to stand for a missing value. */
    static boolean areDashes(List<String> fields) {
        return fields.stream().allMatch(field -> DASHES.matcher(field).matches())
                && fields.stream().anyMatch(field -> field.contains("--"));
    }

    /** The text of a record that is one unquoted field, or null. */
    @Nullable String bareLine() {
        return count == 1 && !firstQuoted && cells[0] instanceof String text ? text : null;
    }

    /** Whether a quoted field has a line break. */
    boolean spansLines() {
        return spansLines;
    }

    @Nullable Object get(int field) {
        return field < count ? cells[field] : null;
    }

    /** Its fields, with "" for NULL. */
    List<String> texts() {
        return Arrays.stream(cells, 0, count).map(cell -> Objects.toString(cell, "")).toList();
    }

    /**
     * Adds the next lines until it has {@code width} fields, as bcp does: only in the last field
     * does a line break end the row.
     */
    void extendTo(int width, Iterator<CsvRow> lines) throws BadFileException {
        boolean inFirstField = count == 1;
        while (count + (unfinished.isEmpty() ? 0 : 1) < width) {
            if (unfinished.isEmpty()) {
                unfinished.append(Objects.toString(cells[--count], ""));
            }
            unfinished.append(rowEnd);
            continued = true;
            if (!lines.hasNext()) {
                break;
            }
            lines.next();
        }
        finishField();
        if (inFirstField && count > 1) {
            throw new BadFileException(
                    "the line could end the last value of the row above, or start the first value"
                        + " of the next. Write the file with a row terminator that no value has,"
                        + " and pass that as row_delimiter");
        }
    }
}
