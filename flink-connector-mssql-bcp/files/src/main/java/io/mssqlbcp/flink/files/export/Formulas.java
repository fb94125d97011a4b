package io.mssqlbcp.flink.files.export;

import io.mssqlbcp.flink.connection.Sql;
import io.mssqlbcp.flink.files.Records;
import java.io.IOException;
import java.util.regex.Pattern;

/** What becomes of text that a spreadsheet would run, were it to open a CSV file. */
enum Formulas {
    FAIL,
    KEEP,
    ESCAPE;

    /** Some spreadsheets skip leading blanks, and take the full-width signs too. */
    private static final Pattern FORMULA =
            Pattern.compile("[\\h\\v]*+[-+=@\uFF0D\uFF0B\uFF1D\uFF20][\\h\\v]*+\\S");

    /** A number, an amount, a phone number or a run of dashes. */
    private static final Pattern HARMLESS =
            Pattern.compile(
                    "(?i)\\h*+[-+][-\\d\\h().,/'%\\p{Sc}]*+((?<=[\\d\\h.])(e[-+]?|x|ext\\.?\\h?)\\d++)?");

    /** The text to write for a column's name or value. */
    String apply(String text, String column) throws IOException {
        if (this == KEEP
                || !FORMULA.matcher(text).lookingAt()
                || HARMLESS.matcher(text).matches()) {
            return text;
        } else if (this == FAIL) {
            throw new IOException(
                    "Column "
                            + Sql.quote(column)
                            + " has the text "
                            + Records.shown(text)
                            + ", which a spreadsheet would run as a formula. Pass formulas =>"
                            + " 'keep' to write it as it is, or formulas => 'escape' to put an"
                            + " apostrophe before it.");
        }
        return "'" + text;
    }
}
