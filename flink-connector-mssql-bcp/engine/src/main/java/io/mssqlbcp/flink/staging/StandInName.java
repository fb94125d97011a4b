package io.mssqlbcp.flink.staging;

import io.mssqlbcp.flink.connection.TableName;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The name of a table that stands in for a temp table: {@code temp_<random>_<the start of its
 * name>}.
 */
public record StandInName(String id, String temp) {
    private static final Pattern NAME = Pattern.compile("temp_(\\p{XDigit}{16})_(#.*)");

    public static Optional<StandInName> of(String table) {
        return Optional.of(NAME.matcher(table))
                .filter(Matcher::matches)
                .map(name -> new StandInName(name.group(1), name.group(2)));
    }

    /** What to add to an error about {@code table}: nothing, unless it is a stand-in. */
    public static String note(TableName table) {
        return of(table.table())
                .map(
                        name ->
                                " That table stands in for the temp table "
                                        + name.temp
                                        + ", and is dropped when the session that holds it ends.")
                .orElse("");
    }

    @Override
    public String toString() {
        return "temp_" + id + "_" + temp;
    }
}
